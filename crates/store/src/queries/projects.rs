//! Goals, projects, workspaces, worktrees and labels.

use std::collections::HashMap;

use bulldog_model::id::{CompanyId, GoalId, IssueId, LabelId, ProjectId};
use bulldog_model::project::{Project, Workspace};
use bulldog_model::{goal::Goal, label::Label, worktree::Worktree};

use crate::{Page, Paged, Record, Result, Tx};

impl Tx {
    pub fn goals(&self, company: CompanyId, page: Page) -> Result<Paged<Goal>> {
        self.page("WHERE company_id = ?1 ORDER BY created_at, id", &[&company], page)
    }

    /// The oldest company-level goal that is still pursued.
    pub fn company_goal(&self, company: CompanyId) -> Result<Option<GoalId>> {
        self.value(
            "SELECT id FROM goals
             WHERE company_id = ?1 AND level = 'company' AND status IN ('planned', 'active')
             ORDER BY created_at, id LIMIT 1",
            &[&company],
        )
    }

    pub fn has_subgoals(&self, goal: GoalId) -> Result<bool> {
        self.exists("goals WHERE parent_id = ?1", &[&goal])
    }

    pub fn projects(&self, company: CompanyId, page: Page) -> Result<Paged<Project>> {
        self.page("WHERE company_id = ?1 ORDER BY created_at, id", &[&company], page)
    }

    pub fn project_named(&self, company: CompanyId, url_key: &str) -> Result<Option<Project>> {
        self.first("WHERE company_id = ?1 AND url_key = ?2", &[&company, &url_key])
    }

    /// The primary one first.
    pub fn workspaces(&self, project: ProjectId, page: Page) -> Result<Paged<Workspace>> {
        self.page(
            "WHERE project_id = ?1 ORDER BY is_primary DESC, created_at, id",
            &[&project],
            page,
        )
    }

    pub fn primary_workspace(&self, project: ProjectId) -> Result<Option<Workspace>> {
        self.first("WHERE project_id = ?1 AND is_primary = 1", &[&project])
    }

    pub fn worktrees(&self, company: CompanyId, page: Page) -> Result<Paged<Worktree>> {
        self.page("WHERE company_id = ?1 ORDER BY issue_id DESC", &[&company], page)
    }

    pub fn forget_verified_commits(&self, project: ProjectId) -> Result<()> {
        let sql = "UPDATE worktrees SET verified_commit = NULL
                   WHERE project_id = ?1 AND merged_commit IS NULL";
        self.execute(sql, &[&project])
    }

    pub fn retarget_worktrees(&self, project: ProjectId, base: &str) -> Result<()> {
        let sql = "UPDATE worktrees SET base = ?2 WHERE project_id = ?1 AND merged_commit IS NULL";
        self.execute(sql, &[&project, &base])
    }

    pub fn labels(&self, company: CompanyId, page: Page) -> Result<Paged<Label>> {
        self.page("WHERE company_id = ?1 ORDER BY created_at, id", &[&company], page)
    }

    /// By issue, and then in the order of the labels' ids.
    pub fn labels_of(&self, issues: &[IssueId]) -> Result<HashMap<IssueId, Vec<Label>>> {
        let sql = format!(
            "SELECT l.issue_id, {} FROM issue_labels l CROSS JOIN labels t
             WHERE t.id = l.label_id AND l.issue_id",
            Label::sql().columns
        );
        let mut links =
            self.rows_among(&sql, issues, |row| Ok((row.take()?, Label::read(row)?)))?;
        links.sort_by_key(|(_, label)| label.id);
        let mut labels = HashMap::<_, Vec<_>>::new();
        for (issue, label) in links {
            labels.entry(issue).or_default().push(label);
        }
        Ok(labels)
    }

    pub fn set_labels(&self, issue: IssueId, labels: &[LabelId]) -> Result<()> {
        self.execute("DELETE FROM issue_labels WHERE issue_id = ?1", &[&issue])?;
        let sql = "INSERT INTO issue_labels (issue_id, label_id) VALUES (?1, ?2)";
        labels.iter().try_for_each(|label| self.execute(sql, &[&issue, label]))
    }
}
