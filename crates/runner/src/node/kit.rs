//! A run's kit, made real: its skills and instructions as files, and its policy as a sandbox.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use bulldog_adapters::{KitFiles, variables::Variables};
use bulldog_control::lifecycle::{Prepared, Turn};
use bulldog_model::{bundle::Files, failure::Failure};

use super::Node;
use crate::mailbox::Mailbox;
use crate::sandbox::{Grants, Sandbox};

/// Writes a turn's skills and instructions into an empty `folder`.
pub fn lay_out(folder: &Path, turn: Option<&Turn>) -> io::Result<KitFiles> {
    let mut kit = KitFiles { folder: folder.to_owned(), ..KitFiles::default() };
    let Some(turn) = turn else { return Ok(kit) };
    for (slug, files) in &turn.skills {
        write_out(&kit.skills_folder().join(slug), files)?;
        kit.skills.push(slug.clone());
    }
    if let Some(bundle) =
        turn.instructions.as_ref().filter(|it| it.files.contains_key(&it.entry_file))
    {
        write_out(&kit.instructions_folder(), &bundle.files)?;
        kit.instructions = Some(kit.instructions_folder().join(&bundle.entry_file));
    }
    Ok(kit)
}

fn write_out(folder: &Path, files: &Files) -> io::Result<()> {
    for (name, file) in files {
        let path = folder.join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        let mode = if file.executable { 0o700 } else { 0o600 };
        let bytes = file.bytes().map_err(io::Error::other)?;
        File::options().write(true).create_new(true).mode(mode).open(path)?.write_all(&bytes)?;
    }
    Ok(())
}

/// `None` if the run's policy asks for none.
pub fn sandbox(
    node: &Node,
    mailbox: &Mailbox,
    prepared: &Prepared,
    env: &Variables,
) -> Result<Option<Sandbox>, Failure> {
    let Prepared { agent, kit, place, turn, .. } = prepared;
    if !kit.policy.sandbox {
        return Ok(None);
    }
    let paths = |names: &[String]| names.iter().map(PathBuf::from).collect();
    let mut grants = Grants {
        workspace: place.project_folder.as_ref().map(PathBuf::from),
        adapter: None,
        readable: paths(&kit.policy.read_paths),
        writable: paths(&kit.policy.write_paths),
    };
    grants.readable.push(node.binary.folder().to_owned());
    grants.writable.push(mailbox.scratch());
    if turn.is_some() {
        grants.adapter = Some(agent.config.adapter.options.clone());
        grants.readable.push(mailbox.kit());
        grants.writable.push(node.home().agent_home(agent.id));
    }
    Sandbox::new(node.home().root(), &node.variables, env, grants).map(Some)
}
