//! How an agent's instructions and skills reach its tool.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bulldog_model::failure::{Failure, FailureKind};

use crate::{KitFiles, RunContext};

const NOTES: &str =
    "The folder $AGENT_HOME is yours and outlasts this run, so keep your notes there.";
const SANDBOX: &str = "You work in a sandbox, where little outside your workspace can be written. \
    A git commit or merge works even if git complains about packed-refs.lock; do not rebase.";

/// All that the agent's system prompt is to gain. `own_file` is its `instructionsFilePath`.
pub fn instructions(context: &RunContext, own_file: Option<&str>) -> Result<String, Failure> {
    let mut parts = vec![NOTES.to_owned()];
    parts.extend(context.is_sandboxed().then(|| SANDBOX.to_owned()));
    if let Some(entry) = &context.kit.instructions {
        let folder = context.kit.instructions_folder();
        parts.push(read(entry)?);
        parts.push(format!("The files that these instructions name are in {}.", folder.display()));
    }
    if let Some(path) = own_file.map(|path| context.cwd.join(path)) {
        if context.is_sandboxed() && has_link(&path, &context.cwd) {
            return Err(unreadable(&path, "the agent is sandboxed, and a link could lead out"));
        }
        parts.push(read(&path)?);
    }
    Ok(parts.join("\n\n"))
}

/// The same with a list of the skills, for an agent that can be given nothing but text.
pub fn instructions_with_skills(context: &RunContext) -> Result<String, Failure> {
    let parts = [instructions(context, None)?].into_iter().chain(context.kit.skills_in_words());
    Ok(parts.collect::<Vec<_>>().join("\n\n"))
}

impl KitFiles {
    /// Adds a file for the tool to read, and gives its path.
    pub(crate) fn write(&self, name: &str, content: &str) -> Result<PathBuf, Failure> {
        self.add(name, |path| fs::write(path, content))
    }

    /// Makes the skills appear under `name` too, where a tool looks for them.
    pub(crate) fn link_skills(&self, name: &str) -> Result<PathBuf, Failure> {
        self.add(name, |path| symlink(self.skills_folder(), path))
    }

    /// The skills as a passage of the prompt, for a tool that cannot be given their folder.
    pub(crate) fn skills_in_words(&self) -> Option<String> {
        let file = |name| self.skills_folder().join(name).join("SKILL.md");
        let line = |name: &String| format!("\n- {name}: {}", file(name.clone()).display());
        let list: String = self.skills.iter().map(line).collect();
        (!list.is_empty()).then(|| {
            format!("You have these skills. Read one's file before work that it may bear on.{list}")
        })
    }

    fn add(&self, name: &str, make: impl Fn(&Path) -> io::Result<()>) -> Result<PathBuf, Failure> {
        let path = self.folder.join(name);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| make(&path));
        made.map_err(|error| {
            let message = format!("Cannot write {}: {error}", path.display());
            Failure::new(FailureKind::Transient, message)
        })?;
        Ok(path)
    }
}

fn has_link(path: &Path, cwd: &Path) -> bool {
    path.ancestors().take_while(|part| !cwd.starts_with(part)).any(Path::is_symlink)
}

fn read(path: &Path) -> Result<String, Failure> {
    let bytes = match path.metadata() {
        Ok(found) if !found.is_file() => return Err(unreadable(path, "it is not a file")),
        _ => fs::read(path).map_err(|error| unreadable(path, error))?,
    };
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> Failure {
    let message = format!("Cannot read the instructions {}: {why}", path.display());
    Failure::new(FailureKind::Configuration, message)
}
