//! What `init` has chosen, what agents may do, and who pays.

use std::fmt;

use bulldog_api::wire;
use bulldog_runner::tools::{SignIn, Tool};

use super::Setup;
use crate::terminal::Fields;
use crate::view;

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { company, project, agents, in_repository, .. } = self;
        let (folder, policy) =
            (view::project::folder(project).unwrap_or_default(), project.policy());
        let no_git = "It is no git repository, so edits there do not count as progress.";
        let checking = match policy.verify_command {
            Some(_) => {
                "Work must pass it. Change it with `bulldog init --verify CMD` or `--no-verify`."
            }
            None => "To have work checked before it counts as done: bulldog init --verify CMD",
        };
        let fields = Fields::new()
            .with(
                "Company",
                format!("{}, with issues such as {}-1", company.name, company.issue_prefix),
            )
            .with("Project", format!("{}, in {folder}", project.name))
            .with_some("", (!in_repository).then_some(no_git));
        let fields = view::project::with_policy(fields, &policy).with("", checking);
        let copied = "Agents can read what is copied, and it is not masked in their logs. \
                      `bulldog secret import` masks a file's values.";
        let fields = fields.with_some("", (!policy.copy_files.is_empty()).then_some(copied));
        let introduced =
            |fields: Fields, agent| fields.with_some("Agent", self.introduction(agent));
        agents.iter().fold(fields, introduced).fmt(f)
    }
}

impl Setup {
    /// Only a coding tool's agent has one.
    fn introduction(&self, agent: &wire::Agent) -> Option<String> {
        let settings = view::agent::settings(agent)?;
        let tool = Tool::of(&settings)?;
        let sandbox = match (settings.launch.sandbox, &self.no_sandbox_because) {
            (Some(true), _) => {
                "It is sandboxed: it writes only to its workspace, caches and own state.".to_owned()
            }
            (_, Some(reason)) => {
                format!("It has no sandbox, since a trial of one failed: {reason}.")
            }
            _ => format!(
                "It has no sandbox. For one: bulldog agent edit {} --sandbox",
                agent.url_key
            ),
        };
        // The API masks an agent's own variables, so the tool cannot be asked as it would be run.
        let payer = match settings.launch.env.is_empty().then(|| tool.sign_in()) {
            Some(Ok(SignIn::SignedIn { account })) => format!("It is paid for by {account}."),
            Some(Ok(SignIn::SignedOut { hint })) => format!("It is not signed in: {hint}."),
            Some(Err(error)) => format!("Which account pays is not known: {error}."),
            None => "Its own variables may decide which account pays.".to_owned(),
        };
        let (name, powers) = (&agent.config.name, tool.powers());
        Some(format!("{name}, which runs {}\n{powers}\n{sandbox}\n{payer}", tool.name()))
    }
}
