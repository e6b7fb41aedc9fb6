//! What `init` has chosen, what agents may do, and who pays.

use std::fmt;

use bulldog_api::wire;
use bulldog_runner::tools::{SignIn, Tool};

use super::{Found, Setup};
use crate::terminal::Fields;
use crate::view;

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { company, project, agents, tools, in_repository, .. } = self;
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
        let introductions = agents.iter().map(|agent| introduction(agent, tools));
        let fields = introductions.fold(fields, |fields, it| fields.with_some("Agent", it));
        let left_out = tools.iter().filter(|it| !it.is_run_by_one_of(agents)).map(why_left_out);
        let fields = left_out.fold(fields, |fields, it| fields.with_some("Left out", it));
        let uncapped =
            self.budgets.is_empty().then_some("None. For $50 a month: bulldog budget set 50");
        let caps = self.budgets.iter().map(|budget| budget.summary.as_str()).chain(uncapped);
        let fields = fields.with_each("Budget", caps);
        let failed = self.no_sandbox_because.as_ref().map(|why| format!("A trial failed. {why}."));
        fields.with_some("Sandbox", failed).fmt(f)
    }
}

fn why_left_out(Found { tool, sign_in }: &Found) -> Option<String> {
    let Ok(SignIn::SignedOut { hint }) = sign_in else { return None };
    Some(format!("{} is not signed in: {hint}. Then run `bulldog init` again.", tool.name()))
}

/// Only a coding tool's agent has one.
fn introduction(agent: &wire::Agent, tools: &[Found]) -> Option<String> {
    let settings = view::agent::settings(agent)?;
    let tool = Tool::of(&settings)?;
    let sandbox = if settings.launch.sandbox == Some(true) {
        "It is sandboxed: it writes only to its workspace, caches and own state.".to_owned()
    } else {
        format!("It has no sandbox. For one: bulldog agent edit {} --sandbox", agent.url_key)
    };
    let names_a_provider = settings.options.model().is_some_and(|model| model.contains('/'));
    let launch = &settings.launch;
    let is_as_found = launch.env.is_empty() && launch.command.is_none() && !names_a_provider;
    let found = tools.iter().find(|it| is_as_found && it.tool.kind() == tool.kind());
    let payer = match found.map(|it| &it.sign_in) {
        Some(Ok(SignIn::SignedIn { account })) => format!("It is paid for by {account}."),
        Some(Ok(SignIn::SignedOut { hint })) => format!("It is not signed in: {hint}."),
        Some(Err(error)) => format!("Which account pays is not known: {error}."),
        None => format!("To see which account pays: bulldog agent test {}", agent.url_key),
    };
    let (name, powers) = (&agent.config.name, tool.powers());
    Some(format!("{name}, which runs {}\n{powers}\n{sandbox}\n{payer}", tool.name()))
}
