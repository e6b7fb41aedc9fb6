//! `bulldog skill`.

mod source;

use bulldog_api::wire::{self, Skill, SyncMode};
use bulldog_model::id::CompanyId;
use clap::{Args, Subcommand};

use super::Session;
use crate::client::{Client, Roster};
use crate::error::Result;
use crate::terminal::{self, Fields, Table, phrase};
use crate::view;

#[derive(Subcommand)]
pub enum Command {
    /// List the company's skills
    List {
        /// Only this agent's
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Add the skills of a folder or a git repository, or new versions of them
    Import(Import),
    /// Show a skill, or one of its files
    Show {
        name: String,
        /// The file to print [default with `--version`: SKILL.md]
        file: Option<String>,
        /// Print the file as it was in this version
        #[arg(long, value_name = "N")]
        version: Option<u32>,
    },
    /// List a skill's versions
    History { name: String },
    /// Give a skill to agents
    Assign(Assignment),
    /// Take a skill from agents
    Unassign(Assignment),
    /// Delete a skill that no agent has, with its history
    Delete { name: String },
}

#[derive(Args)]
pub struct Import {
    /// One skill's folder, a folder of skills, or a git URL
    #[arg(value_name = "DIR|URL")]
    source: String,
    /// The branch or tag of a URL
    #[arg(long = "ref", value_name = "BRANCH")]
    git_ref: Option<String>,
    /// Also give them to this agent
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
}

#[derive(Args)]
pub struct Assignment {
    name: String,
    #[arg(required = true)]
    agents: Vec<String>,
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let company = client.company()?.id;
        let named = |name: &str| client.skill(company, name);
        match self {
            Self::List { agent } => list(session, company, agent),
            Self::Import(import) => import.run(session, company),
            Self::Show { name, file: None, version: None } => {
                format.show(&named(&name)?, |skill| print(skill, &client.roster(company)?))
            }
            Self::Show { name, file, version } => {
                let query = [("path", file), ("version", version.map(|it| it.to_string()))];
                let query: Vec<_> =
                    query.into_iter().filter_map(|(name, it)| Some((name, it?))).collect();
                format.show(
                    &client.get_with(&format!("{}/files", path(&named(&name)?)), &query)?,
                    view::file::print,
                )
            }
            Self::History { name } => history(session, &named(&name)?),
            Self::Assign(assignment) => assignment.run(session, company, SyncMode::Add),
            Self::Unassign(assignment) => assignment.run(session, company, SyncMode::Remove),
            Self::Delete { name } => {
                let skill: Skill = client.delete(&path(&named(&name)?))?;
                format.confirm(&skill, format!("Deleted {}.", skill.summary.slug))
            }
        }
    }
}

impl Import {
    fn run(self, session: &Session, company: CompanyId) -> Result {
        let client = &session.client;
        let agents = find_agents(client, company, &self.agent)?;
        let (found, before) =
            (source::read(&self.source, self.git_ref.as_deref())?, client.skills(company)?);
        let library = format!("/companies/{company}/skills");
        let skills: Vec<Skill> =
            found.iter().map(|new| client.post(&library, new)).collect::<Result<_>>()?;
        sync(client, &agents, SyncMode::Add, &skills)?;

        let news = |Skill { summary, version, .. }: &Skill| {
            let what = match before.iter().find(|old| old.summary.id == summary.id) {
                None => "is new".to_owned(),
                Some(old) if old.version == *version => {
                    format!("is unchanged, at version {version}")
                }
                Some(_) => format!("is now at version {version}"),
            };
            format!("{} {what}.", summary.slug)
        };
        session.format.confirm(&skills, skills.iter().map(news).collect::<Vec<_>>().join("\n"))?;
        if agents.is_empty()
            && skills
                .iter()
                .any(|skill| before.iter().all(|old| old.summary.id != skill.summary.id))
        {
            terminal::remark("An agent gets a skill with `bulldog skill assign SKILL AGENT`.");
        }
        Ok(())
    }
}

impl Assignment {
    fn run(self, session: &Session, company: CompanyId, mode: SyncMode) -> Result {
        let client = &session.client;
        let skill = client.skill(company, &self.name)?;
        sync(
            client,
            &find_agents(client, company, &self.agents)?,
            mode,
            std::slice::from_ref(&skill),
        )?;
        let users = users(&skill, &client.roster(company)?);
        session.format.confirm(&skill, format!("{} is assigned to {users}.", skill.summary.slug))
    }
}

fn find_agents(client: &Client, company: CompanyId, names: &[String]) -> Result<Vec<wire::Agent>> {
    names.iter().map(|name| client.agent(company, name)).collect()
}

fn sync(client: &Client, agents: &[wire::Agent], mode: SyncMode, skills: &[Skill]) -> Result {
    let desired_skills = skills.iter().map(|skill| skill.summary.key.clone()).collect();
    let change = wire::SkillSync { mode, desired_skills };
    agents.iter().try_for_each(|agent| {
        client
            .post::<wire::AgentSkills>(&format!("/agents/{}/skills/sync", agent.id), &change)
            .map(drop)
    })
}

fn path(skill: &Skill) -> String {
    format!("/companies/{}/skills/{}", skill.company_id, skill.summary.id)
}

fn has(agent: &wire::Agent, skill: &Skill) -> bool {
    agent.config.skill_ids.contains(&skill.summary.id)
}

/// `ada, bo`, or `nobody`.
fn users(skill: &Skill, roster: &Roster) -> String {
    let users =
        roster.0.iter().filter(|agent| has(agent, skill)).map(|agent| agent.url_key.clone());
    users.reduce(|all, one| format!("{all}, {one}")).unwrap_or_else(|| "nobody".to_owned())
}

fn list(session: &Session, company: CompanyId, agent: Option<String>) -> Result {
    let (mut skills, roster) = (session.client.skills(company)?, session.client.roster(company)?);
    if let Some(name) = agent {
        let agent = roster.find(&name)?;
        skills.retain(|skill| has(agent, skill));
    }
    let row = |skill: &Skill| {
        let wire::SkillSummary { slug, description, .. } = skill.summary.clone();
        [slug, skill.version.to_string(), users(skill, &roster), description]
    };
    session.format.show(&skills, |skills| {
        Table::new(["SKILL", "VERSION", "AGENTS", "DESCRIPTION"], skills.iter().map(row))
            .print_or("No skills; see `bulldog skill import` and `bulldog skill assign`.")
    })
}

fn print(skill: &Skill, roster: &Roster) -> Result {
    let fields = Fields::new()
        .with("Description", &skill.summary.description)
        .with("Version", skill.version)
        .with_some("Source", skill.source.as_ref())
        .with("Agents", users(skill, roster))
        .with_each("Files", skill.file_inventory.iter().map(|file| &file.path))
        .with("Updated", phrase::ago(skill.updated_at));
    fields.print_under(&skill.summary.slug)
}

fn history(session: &Session, skill: &Skill) -> Result {
    let versions: Vec<wire::BundleVersion> =
        session.client.all(&format!("{}/versions", path(skill)), &[])?;
    let roster = session.client.roster(skill.company_id)?;
    let people = session.client.people(skill.company_id)?;
    let row = |it: &wire::BundleVersion| {
        let agent = it.created_by_agent_id.map(|agent| roster.name(agent));
        let person = people.iter().find(|one| it.created_by_user_id.as_ref() == Some(&one.id));
        let author = agent.or(person.map(|one| &*one.name)).unwrap_or("-");
        [
            it.version.to_string(),
            phrase::ago(it.created_at),
            author.to_owned(),
            it.files.len().to_string(),
        ]
    };
    session.format.confirm(
        &versions,
        Table::new(["VERSION", "WHEN", "BY", "FILES"], versions.iter().map(row)).to_string(),
    )
}
