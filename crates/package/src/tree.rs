//! A package's files as they arrive: checked, and rid of what the trip did to them.

use std::collections::BTreeMap;

use bulldog_model::bundle::{self, File, Files};
use bulldog_model::{front_matter, refusal::Refusal};

use crate::{COMPANY_FILE, composed, folded, problem};

pub const FILES_MAX: usize = 50_000;
/// The most bytes in all files together.
pub const BYTES_MAX: usize = 48 << 20;
/// The most parts in a path.
pub const DEPTH_MAX: usize = 20;
const PATH_MAX: usize = 1_000;

pub fn check_size(files: usize, bytes: usize) -> Result<(), Refusal> {
    if files > FILES_MAX || bytes > BYTES_MAX {
        let limit = format!("may have at most {FILES_MAX} files and {} MB", BYTES_MAX >> 20);
        return Err(problem("the package", limit));
    }
    Ok(())
}

/// Whether a file or folder of this name is one that file managers, editors and git leave behind.
pub fn is_litter(name: &str) -> bool {
    const NAMES: [&str; 5] = [".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", ".git"];
    NAMES.iter().any(|it| it.eq_ignore_ascii_case(name))
        || name.starts_with("._")
        || name.ends_with('~')
}

/// The files that have not been read yet, by their paths in lower case.
pub struct Tree(BTreeMap<String, Entry>);

pub struct Entry {
    /// As it was saved, from the package's top.
    pub path: String,
    pub file: File,
}

impl Tree {
    pub fn new(files: Files) -> Result<Self, Refusal> {
        check_size(files.len(), files.values().map(|file| file.content.len()).sum())?;
        let mut entries = Vec::new();
        for (path, file) in files {
            let path = composed(path.strip_prefix("./").unwrap_or(&path));
            check_path(&path)?;
            if !path.split('/').any(is_litter) {
                entries.push(Entry { path, file });
            }
        }
        let top = top(&entries)?;
        let mut tree = BTreeMap::new();
        for Entry { path, file } in entries {
            let Some(path) = path.strip_prefix(&top).map(str::to_owned) else { continue };
            let entry = Entry { file: as_saved(&path, file)?, path: path.clone() };
            if let Some(twin) = tree.insert(folded(&path), entry) {
                let cause = format!("differs from {} only in letter case or accents", twin.path);
                return Err(problem(&path, cause));
            }
        }
        Ok(Self(tree))
    }

    pub fn take(&mut self, path: &str) -> Option<Entry> {
        self.0.remove(&folded(path))
    }

    pub fn make_executable(&mut self, path: &str) {
        self.0.entry(folded(path)).and_modify(|entry| entry.file.executable = true);
    }

    /// The folders that hold a file called `name` and whose parts, in lower case, fit. Outer ones come first.
    pub fn folders_with(&self, name: &str, fits: impl Fn(&[&str]) -> bool) -> Vec<String> {
        let ending = format!("/{}", folded(name));
        let holds = |key: &str| {
            key.strip_suffix(&ending).is_some_and(|it| fits(&Vec::from_iter(it.split('/'))))
        };
        let found = self.0.iter().filter(|(key, _)| holds(key));
        let mut folders: Vec<_> = found
            .filter_map(|(_, entry)| Some(entry.path.rsplit_once('/')?.0.to_owned()))
            .collect();
        folders.sort_by_key(|folder| folder.matches('/').count());
        folders
    }

    /// All that is below a folder, by its path from there.
    pub fn take_folder(&mut self, folder: &str) -> Files {
        let (start, depth) = (format!("{}/", folded(folder)), folder.split('/').count());
        let below = self.0.range(start.clone()..).map(|(key, _)| key);
        let keys: Vec<_> = below.take_while(|key| key.starts_with(&start)).cloned().collect();
        let inner = |path: &str| path.splitn(depth + 1, '/').last().unwrap_or(path).to_owned();
        keys.iter()
            .filter_map(|key| self.0.remove(key))
            .map(|it| (inner(&it.path), it.file))
            .collect()
    }

    pub fn into_paths(self) -> impl Iterator<Item = String> {
        self.0.into_values().map(|entry| entry.path)
    }
}

impl Entry {
    pub fn text(&self) -> Result<&str, Refusal> {
        text(&self.path, &self.file)
    }
}

pub fn text<'a>(path: &str, file: &'a File) -> Result<&'a str, Refusal> {
    if file.base64 || file.content.contains('\0') {
        return Err(problem(path, "must be text, saved as UTF-8"));
    }
    Ok(&file.content)
}

fn check_path(path: &str) -> Result<(), Refusal> {
    let has_drive = path.split('/').next().is_some_and(|it| it.len() == 2 && it.ends_with(':'));
    let cause = if path.contains('\\') {
        "has a backslash; write paths with /".to_owned()
    } else if has_drive || !bundle::is_plain_path(path) {
        "is not a plain path inside the package".to_owned()
    } else if path.len() > PATH_MAX || path.split('/').count() > DEPTH_MAX {
        format!("a path may have at most {PATH_MAX} bytes and {DEPTH_MAX} parts")
    } else {
        return Ok(());
    };
    Err(problem(path, cause))
}

/// The folder of the outermost `COMPANY.md`, with its slash. An archive often wraps a package in one.
fn top(entries: &[Entry]) -> Result<String, Refusal> {
    let folder = |entry: &Entry| {
        let (folder, name) =
            entry.path.split_at(entry.path.rfind('/').map_or(0, |slash| slash + 1));
        name.eq_ignore_ascii_case(COMPANY_FILE)
            .then(|| (folder.matches('/').count(), folder.to_owned()))
    };
    let mut folders: Vec<_> = entries.iter().filter_map(folder).collect();
    folders.sort();
    folders.dedup();
    match &folders[..] {
        [] => Err(problem(COMPANY_FILE, "is missing; a package has one at its top")),
        [(depth, one), (next, other), ..] if depth == next => Err(problem(
            COMPANY_FILE,
            format!("is in both {one} and {other}; import one at a time"),
        )),
        [(_, folder), ..] => Ok(folder.clone()),
    }
}

/// Markdown, YAML and scripts get plain line ends and no BOM. Other files keep their bytes.
pub fn as_saved(path: &str, file: File) -> Result<File, Refusal> {
    let bytes = file.bytes().map_err(|_| problem(path, "is not valid Base64"))?;
    let (text, _, garbled) = encoding_rs::UTF_8.decode(&bytes);
    let is_markup = [".md", ".yaml", ".yml"].iter().any(|ending| folded(path).ends_with(ending));
    let is_script = text.trim_start_matches('\u{feff}').starts_with("#!");
    let saved = if !garbled && (is_markup || is_script) {
        File::text(plain(&text))
    } else {
        File::from(bytes)
    };
    Ok(File { executable: file.executable, ..saved })
}

/// A file that has been through several editors may have several byte order marks.
pub fn plain(text: &str) -> String {
    front_matter::plain_line_ends(text.trim_start_matches('\u{feff}'))
}
