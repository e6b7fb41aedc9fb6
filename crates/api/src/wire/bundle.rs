//! The files of a skill or of an agent's instructions.

use std::collections::BTreeMap;

use bulldog_control::agent::equipment::Instructions;
use bulldog_model::bundle::{Bundle, File, Files, INSTRUCTIONS_FILE};
use bulldog_model::id::{AgentId, UserId};
use bulldog_model::{refusal::Refusal, skill::SKILL_FILE, time::Timestamp};

objects! {
    pub struct FileEntry {
        pub path: String,
        pub kind: FileKind,
        /// In bytes.
        pub size: usize,
    }

    pub struct BundleFile {
        pub path: String,
        pub kind: FileKind,
        /// The version of the whole bundle that this was read from.
        pub version: u32,
        #[serde(flatten)]
        pub file: File,
    }

    pub struct FileEdit {
        pub path: String,
        pub content: String,
        /// `content` is the file's bytes in Base64.
        pub base64: Option<bool>,
        /// Left out, it stays as it was.
        pub executable: Option<bool>,
    }

    pub struct BundleVersion {
        pub version: u32,
        pub files: Vec<FileEntry>,
        pub created_by_agent_id: Option<AgentId>,
        pub created_by_user_id: Option<UserId>,
        pub created_at: Timestamp,
    }

    pub struct InstructionsBundle {
        pub mode: InstructionsMode,
        pub entry_file: String,
        /// Null if the agent has never had instructions.
        pub version: Option<u32>,
        pub files: Vec<FileEntry>,
    }
}

words! {
    pub enum FileKind { Skill, Markdown, Script, Other }

    pub enum InstructionsMode { Managed }
}

requests! {
    /// Replaces all of an agent's instructions.
    pub struct NewInstructions {
        /// The file that is read first. `AGENTS.md` unless another is named.
        pub entry_file: Option<String>,
        /// Each file's text, by its path.
        pub files: Option<BTreeMap<String, String>>,
    }
}

impl FileKind {
    fn of(path: &str, file: &File) -> Self {
        match path {
            SKILL_FILE => Self::Skill,
            _ if path.ends_with(".md") => Self::Markdown,
            _ if file.executable => Self::Script,
            _ => Self::Other,
        }
    }
}

pub(super) fn inventory(files: &Files) -> Vec<FileEntry> {
    let entry = |(path, file): (&String, &File)| FileEntry {
        path: path.clone(),
        kind: FileKind::of(path, file),
        size: file.bytes().map_or(0, |bytes| bytes.len()),
    };
    files.iter().map(entry).collect()
}

impl BundleFile {
    /// With no path, it is the entry file.
    pub(crate) fn of(bundle: Option<Bundle>, path: Option<String>) -> Result<Self, Refusal> {
        let found = bundle.and_then(|Bundle { mut files, entry_file, version, .. }| {
            let (path, file) = files.remove_entry(&path.unwrap_or(entry_file))?;
            Some(Self { kind: FileKind::of(&path, &file), path, version, file })
        });
        found.ok_or(Refusal::NotFound("file"))
    }
}

impl FileEdit {
    /// The path, and the file that is to be there.
    pub(crate) fn onto(self, bundle: Option<Bundle>) -> (String, File) {
        let Self { path, content, base64, executable } = self;
        let before = bundle.and_then(|bundle| Some(bundle.files.get(&path)?.executable));
        let executable = executable.or(before) == Some(true);
        (path, File { content, base64: base64 == Some(true), executable })
    }
}

impl From<Bundle> for BundleVersion {
    fn from(bundle: Bundle) -> Self {
        Self {
            version: bundle.version,
            files: inventory(&bundle.files),
            created_by_agent_id: bundle.author.agent(),
            created_by_user_id: bundle.author.person().cloned(),
            created_at: bundle.created_at,
        }
    }
}

impl From<Option<Bundle>> for InstructionsBundle {
    fn from(bundle: Option<Bundle>) -> Self {
        Self {
            mode: InstructionsMode::Managed,
            version: bundle.as_ref().map(|it| it.version),
            files: bundle.as_ref().map(|it| inventory(&it.files)).unwrap_or_default(),
            entry_file: bundle.map_or_else(|| INSTRUCTIONS_FILE.to_owned(), |it| it.entry_file),
        }
    }
}

impl From<NewInstructions> for Instructions {
    fn from(NewInstructions { entry_file, files }: NewInstructions) -> Self {
        let files = files.into_iter().flatten().map(|(path, text)| (path, File::text(text)));
        Self { entry_file, files: files.collect() }
    }
}
