//! Who is calling a tool, and what the names in its arguments mean to them.

use bulldog_control::{self as control, AgentRef, Command, IssueRef, Me, Page, ProjectRef, Target};
use bulldog_control::{company, issue, run};
use bulldog_model::company::{Company, CompanyStatus};
use bulldog_model::id::{AgentId, CompanyId, IssueId, ProjectId, UserId};
use bulldog_model::{actor::Actor, issue::Party, refusal::Refusal, text};
use serde::Deserialize;

use crate::call::Call;
use crate::error::{ApiError, Result};
use crate::wire::{self, IssuePatch};

/// The query of the route: where a person's tools act when their arguments do not say.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Defaults {
    pub company_id: Option<CompanyId>,
    pub project_id: Option<ProjectId>,
}

#[derive(Clone)]
pub struct Caller {
    pub call: Call,
    pub actor: Actor,
    defaults: Defaults,
}

impl Caller {
    /// Fails unless the request's token is valid.
    pub async fn identify(call: Call, defaults: Defaults) -> Result<Self> {
        let actor =
            call.control.instance_query(call.credential.clone(), |it| Ok(it.actor().clone()));
        Ok(Self { actor: actor.await?, call, defaults })
    }

    /// The one named, or else the one for which the caller's run was woken.
    pub async fn issue(&self, named: Option<&str>) -> Result<wire::Issue> {
        let view = match named {
            Some(key) => self.find("issue", key, IssueRef::from(key), issue::get).await?,
            None => {
                let missing = ApiError::malformed("issue", "is required, since you are on none");
                self.call.read(self.own_issue().await?.ok_or(missing)?, issue::get).await?
            }
        };
        Ok(view.into())
    }

    async fn own_issue(&self) -> Result<Option<IssueId>> {
        let Some(run) = self.actor.run() else { return Ok(None) };
        Ok(self.call.read(run, run::get).await?.run.issue_id)
    }

    pub async fn issue_ids(&self, field: &str, keys: Option<Vec<String>>) -> Result<Vec<IssueId>> {
        let mut ids = Vec::new();
        for key in keys.iter().flatten() {
            ids.push(self.find(field, key, IssueRef::from(key.as_str()), |_, id| Ok(id)).await?);
        }
        Ok(ids)
    }

    /// An agent has only its own. A person need not name the only one that there is.
    pub async fn company(&self, named: Option<&str>) -> Result<CompanyId> {
        let known = self.companies().await?;
        let is_meant = |company: &&Company| match (named, self.defaults.company_id) {
            (Some(name), _) => [&company.name, &company.issue_prefix, &company.id.to_string()]
                .iter()
                .any(|it| it.to_lowercase() == name.to_lowercase()),
            (None, Some(usual)) => company.id == usual,
            (None, None) => company.status != CompanyStatus::Archived || known.len() == 1,
        };
        let problem = match known.iter().filter(is_meant).collect::<Vec<_>>()[..] {
            [only] => return Ok(only.id),
            _ if known.is_empty() => "there is none yet; `bulldog init` makes one".to_owned(),
            _ => {
                let choice = |it: &Company| format!("{} ({})", it.issue_prefix, it.name);
                format!("choose from {}", known.iter().map(choice).collect::<Vec<_>>().join(", "))
            }
        };
        Err(ApiError::malformed("company", problem))
    }

    async fn companies(&self) -> Result<Vec<Company>> {
        let Call { control, credential, .. } = &self.call;
        let views = if self.actor.is_agent() {
            vec![self.call.read(Me, |q, _| company::get(q, q.company_id())).await?]
        } else {
            control
                .instance_query(credential.clone(), |it| company::list(it, Page::ALL))
                .await?
                .items
        };
        Ok(views.into_iter().map(|view| view.company).collect())
    }

    pub async fn project(&self, company: CompanyId, name: &str) -> Result<ProjectId> {
        self.find("project", name, ProjectRef::new(name, Some(company)), |_, id| Ok(id)).await
    }

    /// That of the run's issue, or the one that the route's query names.
    pub async fn usual_project(&self, company: CompanyId) -> Result<Option<ProjectId>> {
        if let Some(own) = self.own_issue().await? {
            return Ok(self.call.read(own, issue::get).await?.issue.project_id);
        }
        Ok(self
            .defaults
            .project_id
            .filter(|_| self.defaults.company_id.is_none_or(|it| it == company)))
    }

    pub async fn agent(&self, company: CompanyId, name: &str) -> Result<AgentId> {
        self.find("assignee", name, AgentRef::new(name, Some(company)), |_, id| Ok(id)).await
    }

    /// `me` is the caller.
    pub async fn party(&self, company: CompanyId, name: &str) -> Result<Party> {
        Ok(match (name, self.actor.agent()) {
            ("me", Some(me)) => Party::Agent(me),
            ("me", None) => {
                Party::Person(self.actor.person().cloned().unwrap_or_else(UserId::operator))
            }
            _ => Party::Agent(self.agent(company, name).await?),
        })
    }

    /// A call can hold several names, so a refusal says which one is unknown.
    async fn find<G: Target, T: Send + 'static>(
        &self,
        field: &str,
        name: &str,
        target: G,
        query: fn(&control::Query<'_>, G::Id) -> control::Result<T>,
    ) -> Result<T>
    where
        G::Id: 'static,
    {
        self.call.read(target, query).await.map_err(|error| match error {
            ApiError::Refused(Refusal::NotFound(noun), _) => {
                ApiError::malformed(field, format!("no {noun} is named {:?}", text::gist(name, 60)))
            }
            other => other,
        })
    }

    /// Runs a command that gives an issue back, once for each idempotency key.
    pub async fn write<G: Target>(
        &self,
        target: G,
        command: impl FnOnce(&mut Command<'_>, G::Id) -> control::Result<issue::IssueView>
        + Send
        + 'static,
    ) -> Result<wire::Issue> {
        self.call.start(target, |cx, id| command(cx, id).map(Into::into)).await
    }

    pub async fn change(&self, issue: IssueId, patch: IssuePatch) -> Result<wire::Issue> {
        let update = patch.into_update()?;
        self.write(issue, |cx, id| Ok(issue::update(cx, id, update)?.issue)).await
    }

    /// Says what was done, and tells a run what to do now.
    pub fn answer(&self, done: String, next: &str) -> String {
        if self.actor.run().is_some() { format!("{done} {next}") } else { done }
    }
}
