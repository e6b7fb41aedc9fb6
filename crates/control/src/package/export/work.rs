//! Projects and issues.

use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::{actor::Actor, comment::Comment, project::Project, review::ReviewStage};
use bulldog_package::{self as package, AuthorType, TaskCard, TaskExtra, TaskSetup};

use super::Exporter;
use crate::{Page, Result, document};

impl Exporter<'_, '_> {
    pub(super) fn project(&mut self, project: Project) -> Result<package::Project> {
        let slug = self.own_slug(project.id.0);
        let lead = project.lead_agent_id.and_then(|it| self.slug(it.0));
        let workspaces = self.q.tx.workspaces(project.id, Page::ALL)?.items.into_iter().zip(1..);
        let workspaces = workspaces.map(|(it, number)| {
            let bulldog_model::project::Workspace {
                name, cwd, repo_url, repo_ref, is_primary, ..
            } = it;
            let repo_url = repo_url.map(|url| self.without_token(&slug, url));
            let workspace =
                package::Workspace { name: Some(name), cwd, repo_url, repo_ref, is_primary };
            (format!("workspace-{number}"), workspace)
        });
        let mut written = package::Project {
            card: package::ProjectCard {
                name: project.name,
                owner: lead.clone(),
                description: None,
            },
            description: project.description,
            setup: package::ProjectSetup {
                lead_agent_slug: lead,
                status: Some(project.status),
                target_date: project.target_date,
                workspaces: workspaces.collect(),
                inputs: package::Inputs { env: self.env(&format!("project {slug}"), &project.env) },
                ..Default::default()
            },
            extra: package::ProjectExtra {
                goals: project.goal_ids.iter().filter_map(|it| self.slug(it.0)).collect(),
                budgets: self.budgets(project.id.0)?,
                ..Default::default()
            },
            slug,
        };
        written.set_policy(project.policy);
        Ok(written)
    }

    /// Forges take a token in place of the user's name in an `https` address.
    fn without_token(&mut self, project: &str, url: String) -> String {
        let user = url.strip_prefix("https://").and_then(|rest| rest.split_once('@'));
        let Some((_, rest)) = user.filter(|(user, _)| !user.contains('/')) else { return url };
        self.warnings
            .push(format!("project {project}: the user name in its repository's URL stays behind"));
        format!("https://{rest}")
    }

    pub(super) fn task(&mut self, issue: Issue) -> Result<package::Task> {
        let (tx, id) = (self.q.tx, issue.id);
        let (mut assignee, mut status) = (issue.assignee(), issue.status);
        if issue.conversation && !status.is_closed() {
            status = IssueStatus::Done;
            self.warnings
                .push(format!("{} is a conversation, which ends in the package", issue.key));
        }
        if let Some(review) = issue.review.as_ref().filter(|it| it.is_pending()) {
            (assignee, status) = (review.author.clone(), IssueStatus::Todo);
            self.warnings.push(format!(
                "{} is with its author in the package, and its review starts again",
                issue.key
            ));
        }
        let overrides = self
            .q
            .get_some::<Project>(issue.project_id)?
            .is_none_or(|it| it.policy.allow_issue_override);
        let closed_as = |status| issue.closed_at.filter(|_| issue.status == status);
        let documents =
            document::list(self.q, id, Page::ALL)?.items.into_iter().map(|it| package::Document {
                key: it.document.key,
                title: it.latest.title,
                body: it.latest.body,
                path: None,
            });
        let comments = tx.comments(id, false, None, Page::ALL)?.items;
        let mut labels: Vec<_> =
            tx.labels_of(&[id])?.into_values().flatten().map(|it| it.name).collect();
        labels.sort();
        let mut blocked_by: Vec<_> =
            tx.blockers_of(id)?.iter().filter_map(|it| self.slug(it.id.0)).collect();
        blocked_by.sort();
        let setup = TaskSetup {
            identifier: Some(issue.key.0.clone()),
            status: Some(status),
            priority: Some(issue.priority),
            parent: issue.parent_id.and_then(|it| self.slug(it.0)),
            blocked_by,
            labels,
            billing_code: issue.billing_code.clone(),
            created_at: Some(issue.created_at),
            updated_at: Some(issue.updated_at),
            started_at: issue.started_at,
            completed_at: closed_as(IssueStatus::Done),
            cancelled_at: closed_as(IssueStatus::Cancelled),
            documents: documents.collect(),
            comments: comments.into_iter().map(|it| self.comment(it)).collect(),
        };
        let extra = TaskExtra {
            goal: issue.goal_id.and_then(|it| self.slug(it.0)),
            stages: issue
                .review
                .iter()
                .flat_map(|it| &it.stages)
                .map(|it| self.stage(it))
                .collect(),
            unblock: issue.unblock.map(|it| package::Unblock {
                owner: it.owner.and_then(|owner| self.party(&owner)),
                action: it.action,
            }),
            workspace_mode: issue.workspace_mode.filter(|_| overrides),
            budgets: self.budgets(id.0)?,
        };
        let card = TaskCard {
            name: issue.title,
            assignee: assignee.and_then(|it| self.party(&it)),
            project: issue.project_id.and_then(|it| self.slug(it.0)),
            recurring: false,
        };
        Ok(package::Task {
            slug: self.own_slug(id.0),
            card,
            description: issue.description,
            setup,
            extra,
        })
    }

    fn stage(&self, stage: &ReviewStage) -> package::Stage {
        let participants = stage.participants.iter().filter_map(|it| self.party(it)).collect();
        package::Stage { kind: Some(stage.kind), participants }
    }

    fn comment(&self, comment: Comment) -> package::Comment {
        package::Comment {
            author_type: Some(match comment.author {
                Actor::Person(_) => AuthorType::User,
                Actor::Agent { .. } => AuthorType::Agent,
                Actor::System => AuthorType::System,
            }),
            author_agent_slug: comment.author.agent().and_then(|it| self.slug(it.0)),
            created_at: Some(comment.created_at),
            body: comment.body,
        }
    }
}
