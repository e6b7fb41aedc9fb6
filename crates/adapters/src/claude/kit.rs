//! How an agent's skills and instructions reach Claude Code.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bulldog_model::failure::{Failure, FailureKind};

use crate::{KitFiles, RunContext, coding::prompt};

/// `own_file` is the agent's `instructionsFilePath`.
pub fn args(context: &RunContext, own_file: Option<&str>) -> Result<Vec<String>, Failure> {
    let kit = &context.kit;
    let mut args = vec![format!("--append-system-prompt={}", prompt::surroundings(context))];
    if !kit.skills.is_empty() || kit.instructions.is_some() {
        offer_skills(kit).map_err(cannot_write)?;
        args.push(format!("--add-dir={}", kit.folder.display()));
        args.extend(kit.skills.iter().map(|slug| format!("--allowedTools=Skill({slug})")));
    }
    if let Some(file) = system_prompt(context, own_file)? {
        args.push(format!("--append-system-prompt-file={}", file.display()));
        // Otherwise a resumed session keeps the instructions that it started with.
        args.push("--system-prompt-snapshot=off".to_owned());
    }
    Ok(args)
}

/// Claude Code looks for `.claude/skills` in each added directory.
fn offer_skills(kit: &KitFiles) -> io::Result<()> {
    let folder = kit.folder.join(".claude");
    fs::create_dir_all(&folder)?;
    symlink(kit.skills_folder(), folder.join("skills"))
}

/// Claude Code takes only one file, so the two kinds of instructions are joined.
fn system_prompt(context: &RunContext, own_file: Option<&str>) -> Result<Option<PathBuf>, Failure> {
    let kit = &context.kit;
    let own_file = own_file.map(|path| context.cwd.join(path));
    let own = own_file.as_deref().map(read).transpose()?;
    let Some(entry) = &kit.instructions else { return Ok(own_file) };
    if let Some(path) =
        own_file.filter(|path| context.is_sandboxed() && has_link(path, &context.cwd))
    {
        return Err(unreadable(&path, "the agent is sandboxed, and a link could lead out"));
    }
    let folder = kit.instructions_folder();
    let whereabouts =
        format!("The files that these instructions name are in {}.", folder.display());
    let parts: Vec<_> = [read(entry)?, whereabouts].into_iter().chain(own).collect();
    let file = kit.folder.join("system-prompt.md");
    fs::write(&file, parts.join("\n\n")).map_err(cannot_write)?;
    Ok(Some(file))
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

fn cannot_write(error: io::Error) -> Failure {
    Failure::new(
        FailureKind::Transient,
        format!("Cannot write the skills and instructions: {error}"),
    )
}
