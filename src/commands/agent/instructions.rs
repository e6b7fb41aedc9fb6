//! `bulldog agent instructions`.

use std::path::Path;

use bulldog_api::wire;
use bulldog_model::bundle::{File, Files, INSTRUCTIONS_FILE};

use crate::commands::Session;
use crate::error::{Error, Result};
use crate::{folder, input, terminal, view};

pub fn show(session: &Session, agent: &wire::Agent) -> Result {
    let path = format!("/agents/{}/instructions-bundle", agent.id);
    session.format.show(&session.client.get(&path)?, |bundle: &wire::InstructionsBundle| {
        let (entry, others): (Vec<_>, Vec<_>) = bundle
            .files
            .iter()
            .map(|file| file.path.as_str())
            .partition(|it| *it == bundle.entry_file);
        let Some(entry) = entry.first() else {
            terminal::remark(format!("{} has no instructions.", agent.config.name));
            return Ok(());
        };
        view::file::print(
            &session.client.get_with(&format!("{path}/file"), &[("path", entry.to_string())])?,
        )?;
        if !others.is_empty() {
            terminal::remark(format!("\nThey also have {}.", others.join(", ")));
        }
        Ok(())
    })
}

pub fn replace(session: &Session, agent: &wire::Agent, source: &Path) -> Result {
    let text = |(path, file): (String, File)| match file.base64 {
        false => Ok((path, file.content)),
        true => Err(Error::new(
            format!("{path} is not UTF-8 text"),
            "save it as UTF-8, or make it part of a skill",
        )),
    };
    let files = read(source)?.into_iter().map(text).collect::<Result<_>>()?;
    let new = wire::NewInstructions { entry_file: None, files: Some(files) };
    let change = wire::AgentFields { instructions_bundle: Some(Some(new)), ..Default::default() };
    let path = format!("/agents/{}", agent.id);
    session.client.patch::<wire::Agent>(&path, &change)?;

    let bundle: wire::InstructionsBundle =
        session.client.get(&format!("{path}/instructions-bundle"))?;
    let (name, version) = (&agent.config.name, bundle.version.unwrap_or_default());
    session.format.confirm(&bundle, format!("{name}'s instructions are at version {version}."))
}

fn read(source: &Path) -> Result<Files> {
    if source.is_dir() {
        if !source.join(INSTRUCTIONS_FILE).symlink_metadata().is_ok_and(|entry| entry.is_file()) {
            let message = format!("{} has no plain file {INSTRUCTIONS_FILE}", source.display());
            return Err(Error::new(message, "add one, which is read first, or name a single file"));
        }
        return folder::read(source);
    }
    let file = if source == "-" { File::text(input::stdin()?) } else { folder::read_file(source)? };
    Ok(Files::from([(INSTRUCTIONS_FILE.to_owned(), file)]))
}
