//! The skills in a file, a folder or a git repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bulldog_api::wire;
use bulldog_model::bundle::Files;
use bulldog_model::skill::{self, SKILL_FILE};
use bulldog_model::text;
use bulldog_package::{as_saved, is_litter};

use crate::error::{Error, Explain, Result};
use crate::folder;

/// How many folders down skills are looked for.
const DEPTH: usize = 5;

/// Reads and checks every skill of the source, so that a bad one is found before any is stored.
pub fn read(source: &str, git_ref: Option<&str>) -> Result<Vec<wire::NewSkill>> {
    if !source.contains(':') || Path::new(source).exists() {
        if git_ref.is_some() {
            return Err(Error::new("`--ref` is for a URL", "give the repository as file:///PATH"));
        }
        let path = Path::new(source)
            .canonicalize()
            .explain(format!("cannot read {source}"), "give a folder or a git URL")?;
        return read_all(&path, &path.display().to_string());
    }
    let clone =
        tempfile::tempdir().explain("cannot make a folder to clone into", "check TMPDIR")?;
    bulldog_git::folder::shallow_clone(source, git_ref, clone.path()).explain(
        "cannot fetch the skills",
        "check that `git clone` of it works without a prompt",
    )?;
    read_all(clone.path(), &bulldog_git::without_password(source))
}

/// `source` is what `root` is called in errors and in the library.
fn read_all(root: &Path, source: &str) -> Result<Vec<wire::NewSkill>> {
    let mut skills = BTreeMap::new();
    for place in find(root)? {
        let within = place.strip_prefix(root).ok().filter(|within| *within != Path::new(""));
        let name =
            within.map_or(source.to_owned(), |within| format!("{} in {source}", within.display()));
        let files = match place.is_dir() {
            true => folder::read(&place)?,
            false => Files::from([(SKILL_FILE.to_owned(), folder::read_file(&place)?)]),
        };
        let files = tidy(files, &name)?;
        let slug = slug(&files, &name)?;
        if skills.insert(slug.clone(), files).is_some() {
            let message = format!("two skills in {source} are named {slug}");
            return Err(Error::new(message, format!("rename {name}, or import just one folder")));
        }
    }
    if skills.is_empty() {
        let message = format!("{source} has no {SKILL_FILE} within {DEPTH} folders");
        return Err(Error::new(message, "name the skill's own folder; links are not followed"));
    }
    let new = |files| wire::NewSkill {
        files: Some(files),
        source: Some(Some(source.to_owned())),
        replace: Some(true),
        ..Default::default()
    };
    Ok(skills.into_values().map(new).collect())
}

/// A skill inside another one is only a part of it.
fn find(root: &Path) -> Result<Vec<PathBuf>> {
    if !root.is_dir() {
        return Ok(vec![root.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in folder::entries(root, DEPTH + 1) {
        let entry = entry?;
        if entry.file_name().eq_ignore_ascii_case(SKILL_FILE) && entry.file_type().is_file() {
            found.extend(entry.path().parent().map(Path::to_owned));
        }
    }
    found.sort();
    found.dedup_by(|inner, outer| inner.starts_with(outer));
    Ok(found)
}

/// The files as a package would bring them, however they were saved.
fn tidy(files: Files, name: &str) -> Result<Files> {
    let is_misspelt = !files.contains_key(SKILL_FILE);
    let kept = files.into_iter().filter(|(path, _)| !path.split('/').any(is_litter));
    kept.map(|(path, file)| {
        let is_entry = is_misspelt && path.eq_ignore_ascii_case(SKILL_FILE);
        let file = as_saved(&path, file).explain(format!("cannot import {name}"), "mend it")?;
        Ok((if is_entry { SKILL_FILE.to_owned() } else { path }, file))
    })
    .collect()
}

fn slug(files: &Files, name: &str) -> Result<String> {
    let (failure, hint) = (format!("cannot import {name}"), "mend it; nothing was imported");
    let Some(file) = files.get(SKILL_FILE).filter(|file| !file.base64) else {
        return Err(Error::new(format!("{failure}: {SKILL_FILE} must be saved as UTF-8"), hint));
    };
    let slug = text::slug(&skill::read(&file.content).explain(&failure, hint)?.0.name);
    if slug.len() > skill::SLUG_MAX {
        return Err(Error::new(
            format!("{failure}: its name is longer than {} bytes", skill::SLUG_MAX),
            hint,
        ));
    }
    Ok(slug)
}
