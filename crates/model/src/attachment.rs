//! Files attached to an issue. The bytes are kept outside the database.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::id::{AttachmentId, CompanyId, IssueId};
use crate::text;
use crate::{actor::Actor, time::Timestamp};

/// The most bytes in one file.
pub const BYTES_MAX: usize = 10 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub id: AttachmentId,
    pub company_id: CompanyId,
    pub issue_id: IssueId,
    pub filename: String,
    pub content_type: String,
    pub byte_size: u64,
    pub sha256: String,
    pub created_by: Actor,
    pub created_at: Timestamp,
}

/// A `Content-Disposition`. It gives the name twice, as RFC 6266 advises: in plain ASCII for old
/// clients, and in full.
pub fn disposition(manner: &str, filename: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    let name =
        text::head(filename, 200).replace(|c: char| c.is_control() || "/\\".contains(c), "_");
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && !".- ".contains(c), "_");
    let full = utf8_percent_encode(&name, ESCAPED);
    format!("{manner}; filename=\"{plain}\"; filename*=UTF-8''{full}")
}
