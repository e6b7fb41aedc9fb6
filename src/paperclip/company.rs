//! The company itself: its budgets, goals and skills, and the history that stays behind.

use bulldog_api::wire;
use bulldog_model::budget::Window;
use bulldog_model::goal::{GoalLevel, GoalStatus};
use bulldog_model::text;
use bulldog_package as package;
use serde_json::json;

use super::source::Source;
use super::translation::{Kind, Translation, records};
use crate::error::{Explain, Result};

records! {
    pub struct Company {
        pub id: String,
        name: String,
        description: Option<String>,
        issue_prefix: String,
        budget_monthly_cents: u32,
        spent_monthly_cents: u32,
        require_board_approval_for_new_agents: bool,
    }

    struct Overview {
        policies: Vec<Policy>,
    }

    pub struct Policy {
        scope_id: String,
        window_kind: PolicyWindow,
        /// In cents.
        amount: u32,
        warn_percent: Option<u32>,
        hard_stop_enabled: Option<bool>,
        is_active: bool,
    }

    struct Goal {
        id: String,
        title: String,
        description: Option<String>,
        level: Option<GoalLevel>,
        status: Option<GoalStatus>,
        parent_id: Option<String>,
        owner_agent_id: Option<String>,
    }

    struct Export {
        files: std::collections::BTreeMap<String, wire::PackageFile>,
        warnings: Vec<String>,
    }

    struct Secret {
        name: String,
    }

    struct Fidelity {
        counts: Counts,
    }

    struct Counts {
        issue_attachments: u64,
        issue_work_products: u64,
        approvals: u64,
        cost_events: u64,
    }
}

#[derive(Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum PolicyWindow {
    #[default]
    CalendarMonthUtc,
    Lifetime,
}

impl Company {
    pub fn label(&self) -> String {
        format!("{} ({})", self.name, self.issue_prefix)
    }

    pub fn answers_to(&self, name: &str) -> bool {
        let name = name.trim().to_lowercase();
        [&self.id, &self.name, &self.issue_prefix].iter().any(|it| it.to_lowercase() == name)
    }
}

pub fn itself(t: &Translation<'_>) -> package::Company {
    let company = &t.company;
    let mut made = package::Company {
        name: company.name.clone(),
        description: company.description.clone(),
        ..Default::default()
    };
    made.setup.require_board_approval_for_new_agents =
        Some(company.require_board_approval_for_new_agents);
    made.extra.budgets = budgets(t, &company.id, company.budget_monthly_cents);
    made
}

pub fn policies(source: &Source, company: &Company) -> Result<Vec<Policy>> {
    let overview: Overview = source.get(&format!("/companies/{}/budgets/overview", company.id))?;
    Ok(overview.policies)
}

/// A record's own monthly budget counts only if no policy says more about it.
pub fn budgets(t: &Translation<'_>, scope: &str, monthly_cents: u32) -> Vec<package::Budget> {
    let own = Policy { amount: monthly_cents, is_active: true, ..Policy::default() };
    let mut policies: Vec<_> = t.policies.iter().filter(|it| it.scope_id == scope).collect();
    if policies.iter().all(|it| it.window_kind != PolicyWindow::CalendarMonthUtc) {
        policies.push(&own);
    }
    let budget = |policy: &Policy| package::Budget {
        amount: f64::from(policy.amount) / 100.0,
        period: Some(match policy.window_kind {
            PolicyWindow::CalendarMonthUtc => Window::Month,
            PolicyWindow::Lifetime => Window::Lifetime,
        }),
        warn_percent: policy.warn_percent,
        hard_stop: policy.hard_stop_enabled,
        ..Default::default()
    };
    policies.into_iter().filter(|it| it.is_active && it.amount > 0).map(budget).collect()
}

pub fn goals(t: &mut Translation<'_>) -> Result<Vec<package::Goal>> {
    let goals: Vec<Goal> = t.get("goals")?;
    let slugs: Vec<_> = goals.iter().map(|it| t.admit(Kind::Goal, &it.id, &it.title)).collect();
    let translate = |(goal, slug): (Goal, String)| package::Goal {
        slug,
        parent: t.link(&goal.title, goal.parent_id.as_deref()),
        owner: t.link(&goal.title, goal.owner_agent_id.as_deref()),
        title: goal.title,
        description: goal.description,
        level: goal.level,
        status: goal.status,
    };
    Ok(goals.into_iter().zip(slugs).map(translate).collect())
}

pub fn skills(t: &mut Translation<'_>) -> Result<Vec<package::Skill>> {
    let include = json!({"company": true, "agents": false, "skills": true});
    let request = json!({"include": include, "expandReferencedSkills": true});
    let export: Export = t.source.export(&t.company.id, &request)?;
    let reading = package::read(wire::package_files(export.files));
    let reading = reading.explain("cannot read Paperclip's skills", "change that skill there")?;
    for warning in export.warnings {
        t.note("Paperclip's export says", warning);
    }
    Ok(reading.package.skills)
}

pub fn note_the_rest(t: &mut Translation<'_>) -> Result {
    for secret in t.get::<Vec<Secret>>("secrets")? {
        t.note(
            "Paperclip reveals no secret's value. Store these with `bulldog secret set`",
            secret.name,
        );
    }
    if t.company.spent_monthly_cents > 0 {
        let spent = format!("${:.2}", f64::from(t.company.spent_monthly_cents) / 100.0);
        t.note("Budgets start again from nothing, and this month Paperclip has spent", spent);
    }
    let Fidelity { counts } = t.get("export/fidelity")?;
    let counted = [
        (counts.issue_attachments, "attachment"),
        (counts.issue_work_products, "work product"),
        (counts.approvals, "approval"),
        (counts.cost_events, "cost event"),
    ];
    let counted = counted.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| text::count(*n, noun));
    let always = ["runs and their logs", "sessions", "activity", "questions", "agents' keys"];
    for what in counted.chain(always.map(str::to_owned)) {
        t.note("These stay in Paperclip", what);
    }
    Ok(())
}
