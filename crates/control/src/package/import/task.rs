//! Tasks. Open ones are filed in the backlog, and get their links and status once all are there.

use std::collections::BTreeSet;

use bulldog_model::id::{IssueId, IssueKey};
use bulldog_model::issue::{Issue, IssueStatus, Party, Unblock};
use bulldog_model::review::{ReviewStage, StageKind};
use bulldog_model::{actor::Actor, budget::BudgetScope, comment::Comment};
use bulldog_package::report::{Kind, Outcome};
use bulldog_package::{AuthorType, Stage, Task, TaskSetup};

use super::{Blame, Importer, Place};
use crate::Result;
use crate::comment::{self, NewComment};
use crate::document::{self, DocumentEdit};
use crate::issue::{self, IssueChange, IssueUpdate};

const PREFIX_MAX: usize = 10;
const NO_WAIT: &str = "It was blocked when it was exported. Decide how it goes on.";

impl Importer<'_, '_> {
    pub(super) fn tasks(&mut self, tasks: Vec<Task>) -> Result<()> {
        let numbers = if self.is_new { self.adopt_keys(&tasks)? } else { Vec::new() };
        let mut last =
            numbers.iter().flatten().copied().fold(self.cx.company.last_issue_number, u64::max);
        let mut filed = Vec::new();
        for (index, task) in tasks.into_iter().enumerate() {
            let place = Place::new(Kind::Task, &task.slug, task.path());
            if self.plan::<IssueId>(&place, &task.card.name).is_none() {
                continue;
            }
            let number = numbers.get(index).copied().flatten().unwrap_or_else(|| {
                last += 1;
                last
            });
            self.cx.query.company.last_issue_number = number - 1;
            filed.push((self.file(&place, &task).blame(&place)?, place, task));
        }
        self.cx.query.company.last_issue_number = last;
        self.cx.tx.update(&self.cx.company)?;
        for (id, place, task) in &filed {
            self.link(place, *id, task).blame(place)?;
        }
        for (id, place, task) in &filed {
            self.open(place, *id, task).blame(place)?;
        }
        filed.iter().try_for_each(|(id, _, task)| self.backdate(*id, &task.setup))
    }

    /// People's text cites issues by key, so a new company keeps the numbers, and the prefix if it is free.
    fn adopt_keys(&mut self, tasks: &[Task]) -> Result<Vec<Option<u64>>> {
        let parts = |task: &Task| {
            let IssueKey(key) = IssueKey::typed(task.setup.identifier.as_deref()?);
            let (prefix, number) = key.split_once('-')?;
            let is_plain = prefix.len() <= PREFIX_MAX
                && prefix.starts_with(|c: char| c.is_ascii_alphabetic())
                && prefix.chars().all(|c| c.is_ascii_alphanumeric());
            let number = number.parse::<std::num::NonZeroU32>().ok().filter(|_| is_plain)?;
            Some((prefix.to_owned(), u64::from(number.get())))
        };
        let Some((prefix, _)) = tasks.iter().find_map(parts) else { return Ok(Vec::new()) };
        if !self.cx.tx.is_prefix_taken(&prefix)? {
            self.cx.query.company.issue_prefix = prefix.clone();
        } else if prefix != self.cx.company.issue_prefix {
            let own = &self.cx.company.issue_prefix;
            self.report.warnings.push(format!(
                "Another company has the prefix {prefix}, so these issues have {own}"
            ));
        }
        let mut seen = BTreeSet::new();
        let number =
            |task| parts(task).filter(|(own, number)| *own == prefix && seen.insert(*number));
        Ok(tasks.iter().map(number).map(|key| Some(key?.1)).collect())
    }

    fn file(&mut self, place: &Place, task: &Task) -> Result<IssueId> {
        let Task { card, description, setup, extra, .. } = task;
        let assignee = card.assignee.as_ref().filter(|it| !it.trim().is_empty());
        let (agent, person) = match assignee.and_then(|name| self.party(place, name)) {
            Some(Party::Agent(agent)) => (Some(agent), None),
            Some(Party::Person(person)) => (None, Some(person)),
            None => (None, None),
        };
        let change = IssueChange {
            title: Some(card.name.clone()),
            description: Some(description.clone()),
            status: Some(setup.status.filter(|it| it.is_closed()).unwrap_or(IssueStatus::Backlog)),
            priority: setup.priority,
            assignee_agent_id: Some(agent),
            assignee_user_id: Some(person),
            project_id: Some(self.find_some(place, Kind::Project, &card.project)),
            goal_id: Some(self.find_some(place, Kind::Goal, &extra.goal)),
            label_ids: Some(self.find_all(place, Kind::Label, &setup.labels)),
            billing_code: Some(setup.billing_code.clone()),
            stages: Some(extra.stages.iter().map(|stage| self.stage(place, stage)).collect()),
            workspace_mode: Some(extra.workspace_mode),
            ..Default::default()
        };
        let Issue { id, title, .. } = issue::create(self.cx, change, None)?.value.issue;
        for it in &setup.documents {
            let edit = DocumentEdit {
                body: it.body.clone(),
                title: it.title.clone(),
                ..Default::default()
            };
            document::put(self.cx, id, &it.key, edit)?;
        }
        let mut said = setup.comments.iter().filter(|it| !it.body.trim().is_empty());
        said.try_for_each(|it| self.comment(id, it))?;
        self.budgets(place, BudgetScope::Issue, id.0, &extra.budgets)?;
        self.done(place, id.0, title, Outcome::Created);
        Ok(id)
    }

    /// A stage whose reviewers did not come falls to the person who imports, and is never dropped.
    fn stage(&mut self, place: &Place, stage: &Stage) -> ReviewStage {
        let mut participants: Vec<_> =
            stage.participants.iter().filter_map(|it| self.party(place, it)).collect();
        if participants.is_empty() {
            participants.push(Party::Person(self.person.clone()));
        }
        ReviewStage { kind: stage.kind.unwrap_or(StageKind::Review), participants }
    }

    /// It is history, so it wakes nobody.
    fn comment(&mut self, issue: IssueId, written: &bulldog_package::Comment) -> Result<()> {
        let slug = written.author_agent_slug.as_deref().map(bulldog_package::slug);
        let agent = slug.and_then(|slug| self.ids.get(&(Kind::Agent, slug)));
        let author = match (agent, written.author_type) {
            (Some(id), _) => Actor::Agent { id: (*id).into(), run: None },
            (None, Some(AuthorType::User) | None) => Actor::Person(self.person.clone()),
            (None, Some(AuthorType::Agent | AuthorType::System)) => Actor::System,
        };
        let (new, wakes) =
            (NewComment { body: written.body.clone(), ..Default::default() }, self.cx.wakes.len());
        let added = comment::add(self.cx, issue, new)?.value;
        self.cx.wakes.truncate(wakes);
        let created_at = written.created_at.map_or(added.created_at, |it| it.min(self.cx.now));
        Ok(self.cx.tx.update(&Comment { author, created_at, ..added })?)
    }

    fn link(&mut self, place: &Place, id: IssueId, task: &Task) -> Result<()> {
        let blockers = self.find_all(place, Kind::Task, &task.setup.blocked_by);
        let change = IssueChange {
            parent_id: self.find_some(place, Kind::Task, &task.setup.parent).map(Some),
            blocked_by_issue_ids: (!blockers.is_empty()).then_some(blockers),
            ..Default::default()
        };
        self.change(id, change)
    }

    fn open(&mut self, place: &Place, id: IssueId, task: &Task) -> Result<()> {
        let is_assigned = self.cx.get::<Issue>(id)?.assignee().is_some();
        let status = match task.setup.status {
            Some(IssueStatus::InProgress) if !is_assigned => IssueStatus::Todo,
            None if is_assigned => IssueStatus::Todo,
            Some(status) if status != IssueStatus::Backlog && !status.is_closed() => status,
            _ => return Ok(()),
        };
        let has_blocker = self.cx.tx.blockers_of(id)?.iter().any(|it| !it.status.is_closed());
        let unblock = match &task.extra.unblock {
            _ if status != IssueStatus::Blocked => None,
            Some(it) => {
                let owner = it.owner.as_ref().and_then(|name| self.party(place, name));
                Some(Unblock { owner, action: it.action.clone() })
            }
            None => (!has_blocker).then(|| Unblock { owner: None, action: NO_WAIT.to_owned() }),
        };
        let unblock_descriptor = unblock.map(Some);
        self.change(
            id,
            IssueChange { status: Some(status), unblock_descriptor, ..Default::default() },
        )
    }

    fn change(&mut self, id: IssueId, change: IssueChange) -> Result<()> {
        if change != IssueChange::default() {
            issue::update(self.cx, id, IssueUpdate { change, ..Default::default() })?;
        }
        Ok(())
    }

    fn backdate(&self, id: IssueId, setup: &TaskSetup) -> Result<()> {
        let (filed, now) = (self.cx.get::<Issue>(id)?, self.cx.now);
        let past = |written: Option<_>| written.map(|it| now.min(it));
        let closed = past(setup.completed_at.or(setup.cancelled_at));
        Ok(self.cx.tx.update(&Issue {
            created_at: past(setup.created_at).unwrap_or(filed.created_at),
            updated_at: past(setup.updated_at).unwrap_or(filed.updated_at),
            started_at: past(setup.started_at).or(filed.started_at),
            closed_at: filed.closed_at.map(|at| closed.unwrap_or(at)),
            ..filed
        })?)
    }
}
