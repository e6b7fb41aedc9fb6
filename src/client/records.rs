//! Records, by the names that people type, and the requests that several commands share.

use std::path::PathBuf;

use bulldog_api::wire;
use bulldog_model::company::CompanyStatus;
use bulldog_model::id::{AgentId, CompanyId, IssueId, RunId, UserId};
use bulldog_model::{delivery::Job, issue::Party};

use super::{Client, IssueRef, Page, names::pick, with_jobs};
use crate::error::{Error, Result};
use crate::repository::Here;

/// How far back the short form of a run's id is looked for.
const RECENT_RUNS: u32 = 1_000;

/// A company's agents.
pub struct Roster(pub Vec<wire::Agent>);

impl Roster {
    pub fn find(&self, name: &str) -> Result<&wire::Agent> {
        pick(&self.0, name)
    }

    /// Lists leave terminated agents out, so an unknown id is one of those.
    pub fn name(&self, id: AgentId) -> &str {
        self.0
            .iter()
            .find(|agent| agent.id == id)
            .map_or("a terminated agent", |it| &it.config.name)
    }
}

/// Someone to whom an issue can be given.
pub enum Owner {
    Agent(Box<wire::Agent>),
    Person { id: UserId, name: String },
}

impl Owner {
    pub fn agent(&self) -> Option<AgentId> {
        match self {
            Self::Agent(agent) => Some(agent.id),
            Self::Person { .. } => None,
        }
    }

    pub fn party(&self) -> Party {
        match self {
            Self::Agent(agent) => Party::Agent(agent.id),
            Self::Person { id, .. } => Party::Person(id.clone()),
        }
    }

    pub fn user(&self) -> Option<UserId> {
        match self {
            Self::Agent(_) => None,
            Self::Person { id, .. } => Some(id.clone()),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Agent(agent) => &agent.config.name,
            Self::Person { name, .. } => name,
        }
    }
}

impl Client {
    pub fn companies(&self) -> Result<Vec<wire::Company>> {
        self.all("/companies", &[])
    }

    pub fn company(&self) -> Result<wire::Company> {
        self.any_company()?
            .ok_or_else(|| Error::new("there is no company yet", "make one with `bulldog init`"))
    }

    /// The agent's own, the one that was named, the one that works in this folder, or the oldest.
    pub fn any_company(&self) -> Result<Option<wire::Company>> {
        if let Some(me) = self.own_agent()? {
            return self.get(&format!("/companies/{}", me.company_id)).map(Some);
        }
        let mut companies = self.companies()?;
        if let Some(name) = &self.company {
            return pick(&companies, name).cloned().map(Some);
        }
        companies.retain(|company| company.status != CompanyStatus::Archived);
        companies.sort_by_key(|company| company.created_at);
        if companies.len() > 1 {
            let here = Here::find()?;
            for company in &companies {
                if self.project_at(company.id, &here)?.is_some() {
                    return Ok(Some(company.clone()));
                }
            }
        }
        Ok(companies.into_iter().next())
    }

    /// What a printed command must add to mean this company, if there are several.
    pub fn company_flag(&self, company: CompanyId) -> Result<Option<String>> {
        let companies = self.companies()?;
        let meant = companies.iter().find(|it| it.id == company && companies.len() > 1);
        Ok(meant.map(|it| format!(" --company {}", it.issue_prefix)))
    }

    /// The agent whose key this client has. A key may also be a person's.
    pub fn own_agent(&self) -> Result<Option<wire::Agent>> {
        if !self.endpoint.has_key() {
            return Ok(None);
        }
        match self.get("/agents/me") {
            Err(error) if error.refusal("agent_required").is_some() => Ok(None),
            me => me.map(Some),
        }
    }

    pub fn roster(&self, company: CompanyId) -> Result<Roster> {
        self.all(&format!("/companies/{company}/agents"), &[]).map(Roster)
    }

    pub fn agent(&self, company: CompanyId, name: &str) -> Result<wire::Agent> {
        match name.parse::<AgentId>() {
            Ok(id) => self.get(&format!("/agents/{id}")),
            Err(_) => self.roster(company)?.find(name).cloned(),
        }
    }

    /// An agent, or else a person. `me` is whoever runs the command.
    pub fn owner(&self, company: CompanyId, name: &str) -> Result<Owner> {
        let agent = match name {
            "me" => self.own_agent(),
            _ => self.agent(company, name).map(Some),
        };
        match agent {
            Ok(Some(agent)) => Ok(Owner::Agent(agent.into())),
            Ok(None) => Ok(Owner::Person { id: self.me()?.id, name: "you".to_owned() }),
            Err(no_agent) if no_agent.is_missing() => match self.person(company, name) {
                Ok(wire::Person { id, name, .. }) => Ok(Owner::Person { id, name }),
                Err(error) => Err(if error.is_missing() { no_agent } else { error }),
            },
            Err(error) => Err(error),
        }
    }

    pub fn me(&self) -> Result<wire::Account> {
        self.get("/me")
    }

    pub fn people(&self, company: CompanyId) -> Result<Vec<wire::Person>> {
        self.all(&format!("/companies/{company}/people"), &[])
    }

    /// By address, name or id.
    pub fn person(&self, company: CompanyId, typed: &str) -> Result<wire::Person> {
        let address = bulldog_model::person::address(typed);
        pick(&self.people(company)?, address.as_deref().unwrap_or(typed)).cloned()
    }

    pub fn tokens(&self) -> Result<Vec<wire::PersonalToken>> {
        self.all("/me/tokens", &[])
    }

    pub fn token(&self, name: &str) -> Result<wire::PersonalToken> {
        pick(&self.tokens()?, name).cloned()
    }

    pub fn adapters(&self) -> Result<Vec<wire::Adapter>> {
        self.all("/adapters", &[])
    }

    pub fn projects(&self, company: CompanyId) -> Result<Vec<wire::Project>> {
        self.all(&format!("/companies/{company}/projects"), &[])
    }

    pub fn project(&self, company: CompanyId, name: &str) -> Result<wire::Project> {
        pick(&self.projects(company)?, name).cloned()
    }

    pub fn project_at(&self, company: CompanyId, here: &Here) -> Result<Option<wire::Project>> {
        let with_folder = |project: wire::Project| {
            Some((PathBuf::from(project.primary_workspace.as_ref()?.cwd.as_ref()?), project))
        };
        Ok(here.nearest(self.projects(company)?.into_iter().filter_map(with_folder)))
    }

    pub fn routines(&self, company: CompanyId) -> Result<Vec<wire::Routine>> {
        self.all(&format!("/companies/{company}/routines"), &[])
    }

    pub fn routine(&self, company: CompanyId, name: &str) -> Result<wire::Routine> {
        pick(&self.routines(company)?, name).cloned().map_err(|_| {
            let message = format!("{name:?} is not the title or the id of one routine");
            Error::missing(message, "take an id from `bulldog routine list`")
        })
    }

    pub fn secrets(&self, company: CompanyId) -> Result<Vec<wire::Secret>> {
        self.all(&format!("/companies/{company}/secrets"), &[])
    }

    /// Two secrets' names may differ only in letter case, as variables do.
    pub fn secret(&self, company: CompanyId, name: &str) -> Result<wire::Secret> {
        let secrets = self.secrets(company)?;
        secrets.iter().find(|it| it.name == name).map_or_else(|| pick(&secrets, name), Ok).cloned()
    }

    pub fn skills(&self, company: CompanyId) -> Result<Vec<wire::Skill>> {
        self.all(&format!("/companies/{company}/skills"), &[])
    }

    pub fn skill(&self, company: CompanyId, name: &str) -> Result<wire::Skill> {
        pick(&self.skills(company)?, name).cloned()
    }

    pub fn issue(&self, issue: &IssueRef) -> Result<wire::IssueDetail> {
        self.get(&format!("/issues/{issue}")).map_err(|error| match error.refusal("not_found") {
            Some(_) => Error::missing(
                format!("there is no issue {issue}"),
                "see `bulldog issue list --all`",
            ),
            None => error,
        })
    }

    pub fn issue_ids(&self, issues: &[IssueRef]) -> Result<Vec<IssueId>> {
        issues.iter().map(|issue| Ok(self.issue(issue)?.issue.id)).collect()
    }

    pub fn change_issue(&self, issue: IssueId, change: &wire::IssuePatch) -> Result<wire::Issue> {
        self.patch(&format!("/issues/{issue}"), change)
    }

    /// By its id, by the end of its id, or by the key of the issue whose latest run it is.
    pub fn run(&self, typed: &str) -> Result<wire::Run> {
        if let Ok(id) = typed.parse::<RunId>() {
            return self.get(&format!("/heartbeat-runs/{id}"));
        }
        if let Ok(issue) = typed.parse() {
            return self.latest_run(&self.issue(&issue)?.issue);
        }
        let path = format!("/companies/{}/heartbeat-runs", self.company()?.id);
        let query = [("limit", RECENT_RUNS.to_string()), with_jobs()];
        let recent = self.page::<wire::Run>(&path, &query)?.items;
        let named = |run: &wire::Run| run.id.short().eq_ignore_ascii_case(typed);
        let run = recent.into_iter().find(named).ok_or_else(|| {
            let hint = "give an issue's key, or an id from `bulldog run list`";
            Error::missing(format!("none of the last {RECENT_RUNS} runs is {typed:?}"), hint)
        })?;
        self.get(&format!("/heartbeat-runs/{}", run.id))
    }

    /// Newest first.
    pub fn latest_comments(&self, issue: IssueId, most: u32) -> Result<Page<wire::Comment>> {
        let query = [("order", "desc".to_owned()), ("limit", most.to_string())];
        self.page(&format!("/issues/{issue}/comments"), &query)
    }

    pub fn transcript(&self, run: RunId, offset: u64) -> Result<wire::Transcript> {
        self.get_with(
            &format!("/heartbeat-runs/{run}/transcript"),
            &[("offset", offset.to_string())],
        )
    }

    /// Newest first, with its checks and merges.
    pub fn runs_of(&self, issue: &wire::Issue) -> Result<Vec<wire::Run>> {
        let path = format!("/companies/{}/heartbeat-runs", issue.company_id);
        self.all(&path, &[("issueId", issue.id.to_string()), with_jobs()])
    }

    /// The last turn of an agent to have started, or else one that is waiting to.
    fn latest_run(&self, issue: &wire::Issue) -> Result<wire::Run> {
        let key = &issue.identifier;
        let turns = self.runs_of(issue)?.into_iter().filter(|run| run.job == Job::Agent);
        let latest = turns.max_by_key(|it| (it.started_at, it.created_at));
        let none =
            || Error::new(format!("{key} has had no run"), format!("see `bulldog why {key}`"));
        self.get(&format!("/heartbeat-runs/{}", latest.ok_or_else(none)?.id))
    }
}
