//! The folder on the server in which a project is worked on.

use bulldog_control::project::workspace::WorkspaceChange;
use bulldog_control::project::{self, ProjectChange, ProjectView};
use bulldog_control::{self as control, Command};
use bulldog_model::{adapter::check_folder, project::ProjectStatus, worktree::WorkPolicy};

use crate::failure::{Failure, Result};
use crate::{input::filled, visit::blocking};

/// A folder that was typed, with the policy that suits what is in it.
pub struct Site(Option<(String, WorkPolicy)>);

impl Site {
    /// Only for someone who may set a folder, since the answer tells of the server's disk.
    pub async fn existing(typed: String) -> Result<Option<String>> {
        let Some(folder) = filled(typed.trim().to_owned()) else { return Ok(None) };
        check_folder("folder", &folder)?;
        blocking(move || match std::path::Path::new(&folder).is_dir() {
            true => Ok(Some(folder)),
            false => Err(Failure::bad(format!("The server has no folder {folder}."))),
        })
        .await
    }

    pub async fn survey(typed: String) -> Result<Self> {
        let Some(folder) = Self::existing(typed).await? else { return Ok(Self(None)) };
        blocking(move || {
            let unreadable = |why| Failure::bad(format!("{folder} cannot be read: {why}."));

            let Some(root) = bulldog_git::folder::root(folder.as_ref()) else {
                return Ok(Self(Some((folder, WorkPolicy::default()))));
            };
            if let Some((problem, hint)) =
                bulldog_git::folder::unbranchable(&root).map_err(unreadable)?
            {
                return Err(Failure::bad(format!("{problem}; {hint}")));
            }
            let policy = bulldog_git::usual_policy(&root).map_err(unreadable)?;
            Ok(Self(Some((root.display().to_string(), policy))))
        })
        .await
    }

    /// The last part of its path.
    pub fn name(&self) -> Option<String> {
        Some(std::path::Path::new(&self.0.as_ref()?.0).file_name()?.display().to_string())
    }

    pub fn found(self, cx: &mut Command<'_>, name: String) -> control::Result<ProjectView> {
        let (cwd, policy) = self.0.unzip();
        let change = ProjectChange {
            name: Some(name),
            status: Some(ProjectStatus::InProgress),
            policy,
            ..Default::default()
        };
        project::create(
            cx,
            change,
            cwd.map(|cwd| WorkspaceChange { cwd: Some(Some(cwd)), ..Default::default() }),
        )
    }
}
