//! A company: the boundary for access, and the unit in which commands are serialized.

use crate::{hours::WorkingHours, id::CompanyId, time::Timestamp, words};

words! {
    pub enum CompanyStatus { Active, Paused, Archived }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Company {
    pub id: CompanyId,
    pub name: String,
    pub description: Option<String>,
    pub status: CompanyStatus,
    pub issue_prefix: String,
    /// Counted here because a deleted issue's number is never given out again.
    pub last_issue_number: u64,
    /// Absent is all hours.
    pub working_hours: Option<WorkingHours>,
    pub hires_need_approval: bool,
    pub max_concurrent_runs: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

pub const DEFAULT_MAX_CONCURRENT_RUNS: u32 = 1_000;

/// The issue prefixes for a company, best first: `ACM`, `ACM2`, `ACM3`, and so on.
pub fn issue_prefixes(name: &str) -> impl Iterator<Item = String> + use<> {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).take(3).collect();
    let base = if letters.is_empty() { "CMP".to_owned() } else { letters.to_ascii_uppercase() };
    (1u32..).map(move |n| if n == 1 { base.clone() } else { format!("{base}{n}") })
}
