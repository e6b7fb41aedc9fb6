//! Bundles: versioned sets of files. A skill is one, and so are an agent's instructions.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::id::{CompanyId, RevisionId};
use crate::{actor::Actor, refusal::Refusal, time::Timestamp};

pub const FILES_MAX: usize = 500;
/// The most bytes in all of a bundle's files, as they are stored.
pub const BYTES_MAX: usize = 8 << 20;
const PATH_MAX: usize = 255;

/// The file of an agent's instructions that is read first, unless another is named.
pub const INSTRUCTIONS_FILE: &str = "AGENTS.md";

#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub id: RevisionId,
    pub company_id: CompanyId,
    /// The skill or the agent.
    pub owner_id: Uuid,
    /// Counted from 1.
    pub version: u32,
    pub entry_file: String,
    pub files: Files,
    pub author: Actor,
    pub created_at: Timestamp,
}

/// By relative path, with `/` between the parts.
pub type Files = BTreeMap<String, File>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct File {
    pub content: String,
    /// The file is not text, and `content` is its bytes in Base64.
    pub base64: bool,
    pub executable: bool,
}

impl File {
    pub fn text(content: String) -> Self {
        Self { content, ..Self::default() }
    }

    pub fn into_base64(self) -> String {
        if self.base64 { self.content } else { BASE64_STANDARD.encode(self.content) }
    }

    pub fn bytes(&self) -> Result<Vec<u8>, base64::DecodeError> {
        if self.base64 {
            BASE64_STANDARD.decode(&self.content)
        } else {
            Ok(self.content.clone().into_bytes())
        }
    }
}

impl From<Vec<u8>> for File {
    fn from(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(
            |binary| Self {
                content: BASE64_STANDARD.encode(binary.as_bytes()),
                base64: true,
                executable: false,
            },
            Self::text,
        )
    }
}

/// Whether the path is relative, and can only lead down.
pub fn is_plain_path(path: &str) -> bool {
    !path.contains(['\0', '\\']) && !path.split('/').any(|part| ["", ".", ".."].contains(&part))
}

/// Refuses files that could not be written out, all of them inside one folder.
pub fn check(files: &Files) -> Result<(), Refusal> {
    let size: usize = files.values().map(|file| file.content.len()).sum();
    if files.len() > FILES_MAX || size > BYTES_MAX {
        return Err(Refusal::invalid(
            "files",
            format!("must be at most {FILES_MAX}, and {} MB", BYTES_MAX >> 20),
        ));
    }
    for (path, file) in files {
        let under_a_file = path.match_indices('/').any(|(end, _)| files.contains_key(&path[..end]));
        if !is_plain_path(path) || under_a_file || path.len() > PATH_MAX {
            return Err(Refusal::invalid(
                "path",
                format!(
                    "{path:?} is not a plain path inside the bundle, of up to {PATH_MAX} bytes"
                ),
            ));
        }
        if file.base64 && file.bytes().is_err() {
            return Err(Refusal::invalid("content", format!("{path} is not valid Base64")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_must_stay_inside_and_name_one_thing() {
        let accepts = |paths: &[&str]| {
            check(&paths.iter().map(|it| (it.to_string(), File::default())).collect()).is_ok()
        };
        assert!(accepts(&["SKILL.md", "scripts/run.sh", ".hidden"]));
        for bad in [&["../up"][..], &["/etc/passwd"], &["a//b"], &[""], &["a", "a/b"]] {
            assert!(!accepts(bad), "{bad:?}");
        }
    }

    #[test]
    fn any_bytes_survive() {
        for bytes in [b"caf\xc3\xa9\r\n".to_vec(), b"\x89PNG\0\xff".to_vec()] {
            assert_eq!(File::from(bytes.clone()).bytes().unwrap(), bytes);
        }
    }
}
