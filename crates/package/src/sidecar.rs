//! The files at the top of a package.

use std::collections::BTreeMap;

use crate::*;

parts! {
    /// The front matter of `COMPANY.md`.
    pub struct CompanyCard {
        pub schema: Option<String>,
        pub name: String,
        pub slug: Option<String>,
        pub description: Option<String>,
        /// The titles of company-level goals.
        pub goals: Vec<String>,
    }

    pub struct PaperclipFile {
        pub schema: Option<String>,
        pub schema_version: Option<u32>,
        pub company: CompanySetup,
        pub sidebar: Sidebar,
        pub labels: Vec<Label>,
        pub agents: BTreeMap<String, AgentSetup>,
        pub projects: BTreeMap<String, ProjectSetup>,
        pub routines: BTreeMap<String, RoutineSetup>,
        pub tasks: BTreeMap<String, TaskSetup>,
    }

    /// The order of the records.
    pub struct Sidebar {
        pub agents: Vec<String>,
        pub projects: Vec<String>,
    }

    pub struct BulldogFile {
        pub schema: Option<String>,
        pub company: CompanyExtra,
        pub goals: Vec<Goal>,
        pub agents: BTreeMap<String, AgentExtra>,
        pub projects: BTreeMap<String, ProjectExtra>,
        pub routines: BTreeMap<String, RoutineExtra>,
        pub tasks: BTreeMap<String, TaskExtra>,
        pub skills: BTreeMap<String, SkillExtra>,
        /// Paths. Many ways of passing files around lose this bit.
        pub executable: Vec<String>,
    }
}

pub const PAPERCLIP_SCHEMA: &str = "paperclip/v1";
pub const PAPERCLIP_SCHEMA_VERSION: u32 = 7;
pub const BULLDOG_SCHEMA: &str = "bulldog/v1";
