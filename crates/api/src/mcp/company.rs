//! The tools that look at a company as a whole.

use bulldog_control::{Page, agent, attention, company, project};
use bulldog_model::remedy::Remedy;
use serde_json::{Value, json};

use super::caller::Caller;
use super::tool::{Tool, compact};
use crate::error::Result;

const CAUSES_SHOWN: u32 = 20;

arguments! {
    /// List the company's agents, with what each is good at, and its projects. Other tools take
    /// these names.
    pub struct GetCompany {
        /// The company's name. Only a person with several needs it.
        company: Option<String>,
    }

    /// List what needs a person: one entry for each root cause, the one that holds most work first,
    /// with the command for each remedy.
    pub struct ListAttention {
        /// The company's name. Only a person with several needs it.
        company: Option<String>,
        /// The `nextOffset` of the last page.
        offset: Option<u32>,
    }
}

impl Tool for GetCompany {
    const NAME: &str = "get_company";
    const READS_ONLY: bool = true;

    async fn run(self, caller: &Caller) -> Result<String> {
        let company = caller.company(self.company.as_deref()).await?;
        let found = caller.call.read(company, |q, id| {
            let company = company::get(q, id)?.company;
            let agent = |agent::AgentView { agent, status, .. }| {
                json!({
                    "name": agent.url_key,
                    "isYou": (q.actor().agent() == Some(agent.id)).then_some(true),
                    "role": agent.config.role,
                    "title": agent.config.title,
                    "capabilities": agent.config.capabilities,
                    "status": status,
                })
            };
            let project = |project::ProjectView { project, workspaces, .. }| {
                json!({"name": project.url_key, "folder": workspaces.first().map(|it| &it.cwd)})
            };
            let (agents, projects) = (agent::list(q, Page::ALL)?, project::list(q, Page::ALL)?);
            Ok(json!({
                "name": company.name,
                "status": company.status,
                "agents": Value::from_iter(agents.items.into_iter().map(agent)),
                "projects": Value::from_iter(projects.items.into_iter().map(project)),
            }))
        });
        found.await.map(compact)
    }
}

impl Tool for ListAttention {
    const NAME: &str = "list_attention";
    const READS_ONLY: bool = true;

    async fn run(self, caller: &Caller) -> Result<String> {
        let company = caller.company(self.company.as_deref()).await?;
        let page = Page { limit: CAUSES_SHOWN, offset: self.offset.unwrap_or(0) };
        let found = caller.call.read(company, move |q, _| attention::list(q, page)).await?;
        if found.items.is_empty() {
            return Ok("Nothing needs a person.".to_owned());
        }
        let cause = |row: attention::AttentionRow| {
            json!({
                "summary": row.summary,
                "since": row.since,
                "workHeld": row.work_held,
                "heldIssues": row.held_issues,
                "evidence": row.evidence,
                "remedies": remedies(&row.remedies),
            })
        };
        let causes = Value::from_iter(found.items.into_iter().map(cause));
        Ok(compact(json!({"causes": causes, "nextOffset": found.next_offset})))
    }
}

pub fn remedies(remedies: &[Remedy]) -> Value {
    remedies.iter().map(|it| format!("{}: {}", it.label(), it.command())).collect()
}
