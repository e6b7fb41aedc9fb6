//! Projects, with their workspaces.

use bulldog_model::context_snapshot::{ExecutionMode, StrategyType};
use bulldog_model::{budget::BudgetScope, environment::Environment, id::ProjectId};
use bulldog_model::{delivery::DeliveryPolicy, worktree::WorkPolicy};
use bulldog_package::{Project, Workspace, report::Kind};

use super::{Blame, Importer, Place, Plan};
use crate::project::workspace::{self, WorkspaceChange};
use crate::project::{self, ProjectChange};
use crate::{Page, Result};

impl Importer<'_, '_> {
    pub(super) fn project(&mut self, mut project: Project) -> Result<()> {
        let place = Place::new(Kind::Project, &project.slug, project.path());
        if let Some(folder) = self.options.folders.get(&project.slug) {
            project.set_folder(folder.clone());
        }
        let Some(plan) = self.plan(&place, &project.card.name) else { return Ok(()) };
        self.store_project(&place, plan, project).blame(&place)
    }

    fn store_project(
        &mut self,
        place: &Place,
        plan: Plan<ProjectId>,
        project: Project,
    ) -> Result<()> {
        let policy = project.policy();
        let Project { card, description, setup, extra, .. } = project;
        let asked = &setup.execution_workspace_policy;
        let strategies = [Some(StrategyType::AdapterManaged), Some(StrategyType::CloudSandbox)];
        if asked.default_mode == Some(ExecutionMode::OperatorBranch)
            || strategies.contains(&asked.workspace_strategy.kind)
        {
            self.warn(
                place,
                "Bulldog isolates work only in git worktrees; check its policy".to_owned(),
            );
        }
        self.expose_policy(place, &policy);
        let had = match plan {
            Plan::Create => Environment::default(),
            Plan::Replace(id) => self.cx.get::<bulldog_model::project::Project>(id)?.env,
        };
        let needs_folder = policy.isolated;
        let change = ProjectChange {
            name: Some(card.name),
            description: Some(description),
            status: setup.status,
            goal_ids: Some(self.find_all(place, Kind::Goal, &extra.goals)),
            lead_agent_id: Some(self.find_some(
                place,
                Kind::Agent,
                &card.owner.or(setup.lead_agent_slug),
            )),
            target_date: Some(setup.target_date),
            env: Some(self.environment(place, setup.inputs.env, &had)?),
            policy: Some(policy),
        };
        let made = match plan {
            Plan::Create => project::create(self.cx, change, None),
            Plan::Replace(id) => project::update(self.cx, id, change),
        };
        let made = made?.project;
        setup
            .workspaces
            .into_iter()
            .try_for_each(|(key, it)| self.workspace(place, made.id, key, it))?;
        if needs_folder && self.cx.tx.primary_workspace(made.id)?.is_none() {
            self.warn(
                place,
                "it has no folder yet, and its issues need a git repository".to_owned(),
            );
        }
        self.budgets(place, BudgetScope::Project, made.id.0, &extra.budgets)?;
        self.done(place, made.id.0, made.name, plan.outcome());
        Ok(())
    }

    /// A project that is being replaced keeps the workspaces that it has.
    fn workspace(
        &mut self,
        place: &Place,
        project: ProjectId,
        key: String,
        written: Workspace,
    ) -> Result<()> {
        let Workspace { name, cwd, repo_url, repo_ref, is_primary } = written;
        if cwd.is_none() && repo_url.is_none() {
            self.warn(place, format!("the workspace {key} has no folder or URL, and is left out"));
            return Ok(());
        }
        for (setting, value) in [("cwd", &cwd), ("repoUrl", &repo_url)] {
            value.iter().for_each(|value| self.expose(place, setting, value));
        }
        let present = workspace::list(self.cx, project, Page::ALL)?.items;
        let same = present.iter().find(|it| {
            (&it.cwd, &it.repo_url) == (&cwd, &repo_url)
                && name.as_ref().is_none_or(|name| *name == it.name)
        });
        let change = WorkspaceChange {
            name,
            cwd: Some(cwd),
            repo_url: Some(repo_url),
            repo_ref: Some(repo_ref),
            make_primary: is_primary,
        };
        match same {
            Some(same) => workspace::update(self.cx, project, same.id, change).map(drop),
            None => workspace::create(self.cx, project, change).map(drop),
        }
    }

    fn expose_policy(&mut self, place: &Place, policy: &WorkPolicy) {
        let delivery = Some(policy.delivery).filter(|it| *it != DeliveryPolicy::None);
        for (setting, values) in [
            ("provisionCommand", policy.provision_command.as_slice()),
            ("verifyCommand", policy.verify_command.as_slice()),
            ("teardownCommand", policy.teardown_command.as_slice()),
            ("worktreeParentDir", policy.worktree_parent_dir.as_slice()),
            ("copyFiles", &policy.copy_files),
            ("delivery", delivery.map(|it| it.to_string()).as_slice()),
        ] {
            values.iter().for_each(|value| self.expose(place, setting, value));
        }
    }
}
