//! Issues, and the links between them.

use bulldog_model::id::{AgentId, CompanyId, IssueId, IssueKey, LabelId, ProjectId, UserId};
use bulldog_model::issue::{Issue, IssueStatus, IssueSummary, Priority};
use bulldog_model::{id::GoalId, id::RoutineId, time::Timestamp};

use super::search;
use crate::tx::{Conditions, Params};
use crate::{Page, Paged, Result, Tx};

#[derive(Clone, Debug, Default)]
pub struct IssueFilter {
    /// Empty is any.
    pub statuses: Vec<IssueStatus>,
    /// `Some(None)` is issues that no agent has.
    pub assignee_agent: Option<Option<AgentId>>,
    pub assignee_user: Option<UserId>,
    /// Neither an agent nor a person has it.
    pub unassigned: bool,
    pub priority: Option<Priority>,
    pub goal: Option<GoalId>,
    /// The agent has the issue, or has acted on it.
    pub participant: Option<AgentId>,
    pub project: Option<ProjectId>,
    pub parent: Option<IssueId>,
    pub descendant_of: Option<IssueId>,
    pub label: Option<LabelId>,
    /// Whether a routine filed it.
    pub from_a_routine: Option<bool>,
    pub routine: Option<RoutineId>,
    pub updated_since: Option<Timestamp>,
    pub created_since: Option<Timestamp>,
    pub closed_since: Option<Timestamp>,
    /// A cursor for [`IssueOrder::Id`].
    pub after: Option<IssueId>,
    /// An issue's key, or the beginnings of words in its title and description or in one comment.
    pub text: Option<String>,
    /// Leaves out an issue whose parent passes the filter too.
    pub topmost: bool,
    /// It comes before `order`.
    pub group: Option<IssueGroup>,
    pub order: IssueOrder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IssueGroup {
    Status,
    Priority,
    Assignee,
    Project,
}

impl IssueGroup {
    fn order(self) -> &'static str {
        match self {
            Self::Status => {
                "CASE status WHEN 'in_review' THEN 0 WHEN 'in_progress' THEN 1 WHEN 'blocked' THEN 2
                 WHEN 'todo' THEN 3 WHEN 'backlog' THEN 4 WHEN 'done' THEN 5 ELSE 6 END, "
            }
            Self::Priority => "priority, ",
            Self::Assignee => "assignee_agent_id NULLS LAST, assignee_user_id NULLS LAST, ",
            Self::Project => "project_id NULLS LAST, ",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum IssueOrder {
    /// By priority, then latest activity.
    #[default]
    Priority,
    Updated {
        descending: bool,
    },
    Id {
        descending: bool,
    },
}

pub(super) const SUBTREE: &str = "WITH RECURSIVE below (id) AS (
    SELECT id FROM issues WHERE parent_id = ?
    UNION SELECT i.id FROM issues i JOIN below ON i.parent_id = below.id
) SELECT id FROM below";

impl Tx {
    pub fn issues(
        &self,
        company: CompanyId,
        filter: &IssueFilter,
        page: Page,
    ) -> Result<Paged<Issue>> {
        let order = match filter.order {
            IssueOrder::Priority => "priority, updated_at DESC, id DESC",
            IssueOrder::Updated { descending: true } => "updated_at DESC, id DESC",
            IssueOrder::Updated { descending: false } => "updated_at, id",
            IssueOrder::Id { descending: true } => "id DESC",
            IssueOrder::Id { descending: false } => "id",
        };
        let order = format!("{}{order}", filter.group.map_or("", IssueGroup::order));
        self.among_issues(company, filter, |only| self.page(&only.sql(&order), &only.params, page))
    }

    pub fn issue_count(&self, company: CompanyId, filter: &IssueFilter) -> Result<u32> {
        let count = |only: &Conditions<'_>| {
            self.count(&format!("issues t {}", only.filter()), &only.params)
        };
        self.among_issues(company, filter, count)
    }

    fn among_issues<T>(
        &self,
        company: CompanyId,
        filter: &IssueFilter,
        read: impl FnOnce(&Conditions<'_>) -> Result<T>,
    ) -> Result<T> {
        // SQLite would read a whole company or project in order, sooner than sort a few children.
        let broad = |column: &str| match filter.parent {
            Some(_) => format!("({column} = ?) IS TRUE"),
            None => format!("{column} = ?"),
        };
        let mut only = Conditions::default();
        only.with(&broad("company_id"), &company);
        if !filter.statuses.is_empty() {
            let set = filter.statuses.iter().collect::<std::collections::BTreeSet<_>>();
            let words: Vec<_> = set.iter().map(|status| format!("'{status}'")).collect();
            only.plain(format!("status IN ({})", words.join(", ")));
        }
        match &filter.assignee_agent {
            Some(Some(agent)) => only.with("assignee_agent_id = ?", agent),
            Some(None) => only.plain("assignee_agent_id IS NULL"),
            None => {}
        }
        only.with_some("assignee_user_id = ?", &filter.assignee_user);
        if filter.unassigned {
            only.plain("assignee_agent_id IS NULL AND assignee_user_id IS NULL");
        }
        only.with_some("priority = ?", &filter.priority);
        only.with_some("goal_id = ?", &filter.goal);
        only.with_some(
            "(assignee_agent_id = ?
              OR EXISTS (SELECT 1 FROM events e WHERE e.entity_id = t.id AND e.agent_id = ?))",
            &filter.participant,
        );
        only.with_some(&broad("project_id"), &filter.project);
        only.with_some("parent_id = ?", &filter.parent);
        only.with_some(&format!("id IN ({SUBTREE})"), &filter.descendant_of);
        only.with_some(
            "id IN (SELECT issue_id FROM issue_labels WHERE label_id = ?)",
            &filter.label,
        );
        if let Some(wanted) = filter.from_a_routine {
            only.plain(if wanted { "routine_id IS NOT NULL" } else { "routine_id IS NULL" });
        }
        only.with_some("routine_id = ?", &filter.routine);
        only.with_some("updated_at >= ?", &filter.updated_since);
        only.with_some("created_at >= ?", &filter.created_since);
        only.with_some("closed_at >= ?", &filter.closed_since);
        let backwards = filter.order == IssueOrder::Id { descending: true };
        only.with_some(if backwards { "id < ?" } else { "id > ?" }, &filter.after);

        let text = filter.text.as_deref().filter(|text| !text.trim().is_empty());
        let keyed = text.map(|text| self.issue_with_key(&IssueKey::typed(text))).transpose()?;
        let keyed = keyed.flatten().filter(|(owner, _)| *owner == company).map(|(_, id)| id);
        let words =
            text.filter(|_| keyed.is_none()).map(|text| search::query(self.dialect(), text));
        only.with_some("id = ?", &keyed);
        match &words {
            Some(Some(words)) => only.with(search::condition(self.dialect()), words),
            Some(None) => only.plain("1 = 0"),
            None => {}
        }
        if filter.topmost {
            let passing = format!("SELECT id FROM issues t {}", only.filter());
            only.plain(format!("(parent_id IS NULL OR parent_id NOT IN ({passing}))"));
        }
        read(&only)
    }

    /// What an agent has to work on. The planner would scan the company for the general list.
    pub fn inbox(&self, agent: AgentId, page: Page) -> Result<Paged<Issue>> {
        let rest = "WHERE assignee_agent_id = ?1 AND status IN ('todo', 'in_progress', 'blocked')
                    AND conversation = 0 ORDER BY priority, updated_at DESC, id DESC";
        self.page(rest, &[&agent], page)
    }

    pub fn issue_with_key(&self, key: &IssueKey) -> Result<Option<(CompanyId, IssueId)>> {
        let sql = "SELECT company_id, id FROM issues WHERE key = ?1";
        Ok(self.rows(sql, &[key], |row| Ok((row.take()?, row.take()?)))?.pop())
    }

    pub fn mark_issue_active(&self, issue: IssueId, now: Timestamp) -> Result<()> {
        self.execute("UPDATE issues SET updated_at = ?2 WHERE id = ?1", &[&issue, &now])
    }

    pub fn open_issues(&self, company: CompanyId) -> Result<Vec<IssueId>> {
        self.open_issues_where("company_id = ?1", &[&company])
    }

    pub fn open_issues_of(&self, agent: AgentId) -> Result<Vec<IssueId>> {
        self.open_issues_where("assignee_agent_id = ?1", &[&agent])
    }

    fn open_issues_where(&self, condition: &str, params: Params<'_>) -> Result<Vec<IssueId>> {
        let open = "status IN ('backlog', 'todo', 'in_progress', 'in_review', 'blocked')";
        self.column(
            &format!("SELECT id FROM issues WHERE {condition} AND {open} ORDER BY id"),
            params,
        )
    }

    pub fn agent_has_issues(&self, agent: AgentId) -> Result<bool> {
        self.exists("issues WHERE assignee_agent_id = ?1", &[&agent])
    }

    pub fn project_has_issues(&self, project: ProjectId) -> Result<bool> {
        self.exists("issues WHERE project_id = ?1", &[&project])
    }

    pub fn summary(&self, issue: IssueId) -> Result<Option<IssueSummary>> {
        Ok(self.summaries("WHERE t.id = ?1", &[&issue])?.pop())
    }

    fn summaries(&self, rest: &str, params: Params<'_>) -> Result<Vec<IssueSummary>> {
        let columns = "t.id, t.key, t.title, t.status, t.priority, t.assignee_agent_id";
        self.rows(&format!("SELECT {columns} FROM issues t {rest}"), params, |row| {
            Ok(IssueSummary {
                id: row.take()?,
                key: row.take()?,
                title: row.take()?,
                status: row.take()?,
                priority: row.take()?,
                assignee_agent_id: row.take()?,
            })
        })
    }

    pub fn parent_of(&self, issue: IssueId) -> Result<Option<IssueId>> {
        self.value("SELECT parent_id FROM issues WHERE id = ?1", &[&issue])
    }

    /// Each issue that has a parent, with that parent.
    pub fn parents(&self, company: CompanyId) -> Result<Vec<(IssueId, IssueId)>> {
        let sql =
            "SELECT id, parent_id FROM issues WHERE company_id = ?1 AND parent_id IS NOT NULL";
        self.rows(sql, &[&company], |row| Ok((row.take()?, row.take()?)))
    }

    /// The newest `limit` children, newest first.
    pub fn children(&self, parent: IssueId, limit: u32) -> Result<Vec<IssueSummary>> {
        self.summaries("WHERE parent_id = ?1 ORDER BY t.id DESC LIMIT ?2", &[&parent, &limit])
    }

    /// How many are done, and how many there are. The cancelled do not count.
    pub fn child_progress(&self, parent: IssueId) -> Result<(u32, u32)> {
        let sql = "SELECT COUNT(closed_at), COUNT(*) FROM issues
                   WHERE parent_id = ?1 AND status <> 'cancelled'";
        Ok(self
            .rows(sql, &[&parent], |row| Ok((row.take()?, row.take()?)))?
            .pop()
            .unwrap_or((0, 0)))
    }

    pub fn first_open_child(&self, parent: IssueId) -> Result<Option<IssueId>> {
        let sql =
            "SELECT id FROM issues WHERE parent_id = ?1 AND closed_at IS NULL ORDER BY id LIMIT 1";
        self.value(sql, &[&parent])
    }

    pub fn descendants(&self, root: IssueId) -> Result<Vec<IssueId>> {
        self.column(&format!("{} ORDER BY id", SUBTREE.replace('?', "?1")), &[&root])
    }

    pub fn blockers_of(&self, issue: IssueId) -> Result<Vec<IssueSummary>> {
        let rest =
            "JOIN blockers b ON b.blocker_id = t.id WHERE b.issue_id = ?1 ORDER BY b.blocker_id";
        self.summaries(rest, &[&issue])
    }

    pub fn blocked_by(&self, blocker: IssueId) -> Result<Vec<IssueSummary>> {
        let rest =
            "JOIN blockers b ON b.issue_id = t.id WHERE b.blocker_id = ?1 ORDER BY b.issue_id";
        self.summaries(rest, &[&blocker])
    }

    pub fn add_blocker(&self, issue: IssueId, blocker: IssueId) -> Result<()> {
        self.execute(
            "INSERT INTO blockers (issue_id, blocker_id) VALUES (?1, ?2)",
            &[&issue, &blocker],
        )
    }

    pub fn remove_blocker(&self, issue: IssueId, blocker: IssueId) -> Result<()> {
        self.execute(
            "DELETE FROM blockers WHERE issue_id = ?1 AND blocker_id = ?2",
            &[&issue, &blocker],
        )
    }
}
