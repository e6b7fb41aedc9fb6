//! The company itself, and what all of it shares: goals, labels, skills and budgets.

use bulldog_model::budget::{Unit, Window};
use bulldog_model::goal::{GoalLevel, GoalStatus};
use bulldog_model::{bundle::Files, hours::WorkingHours};

parts! {
    pub struct Company {
        pub name: String,
        pub description: Option<String>,
        pub setup: CompanySetup,
        pub extra: CompanyExtra,
    }

    pub struct CompanySetup {
        pub require_board_approval_for_new_agents: Option<bool>,
    }

    pub struct CompanyExtra {
        pub budgets: Vec<Budget>,
        pub working_hours: Option<WorkingHours>,
        pub max_concurrent_runs: Option<u32>,
    }

    pub struct Budget {
        /// Money is in dollars, here and in `allowance`.
        pub amount: f64,
        pub unit: Option<Unit>,
        pub period: Option<Window>,
        pub warn_percent: Option<u32>,
        pub hard_stop: Option<bool>,
        pub allowance: Option<f64>,
    }

    pub struct Goal {
        /// Left out, it is made from the title.
        pub slug: String,
        pub title: String,
        pub description: Option<String>,
        pub level: Option<GoalLevel>,
        pub status: Option<GoalStatus>,
        pub parent: Option<String>,
        pub owner: Option<String>,
    }

    pub struct Label {
        pub name: String,
        pub color: String,
    }

    pub struct Skill {
        pub slug: String,
        /// With its `SKILL.md`.
        pub files: Files,
        pub extra: SkillExtra,
    }

    pub struct SkillExtra {
        /// Its name in the library, if that is not the one in its front matter.
        pub name: Option<String>,
    }
}

impl Budget {
    /// How many of the unit that Bulldog counts in make one of the unit that is written here.
    pub fn scale(unit: Unit) -> f64 {
        match unit {
            Unit::Money => 1e6,
            Unit::Tokens | Unit::Runs => 1.0,
        }
    }
}

impl Skill {
    pub fn path(&self) -> String {
        format!("skills/{}/{}", self.slug, bulldog_model::skill::SKILL_FILE)
    }

    /// Paperclip's own skills teach its API, which Bulldog's briefing does instead.
    pub fn is_bundled(key: &str) -> bool {
        key.starts_with("paperclipai/paperclip/")
    }
}
