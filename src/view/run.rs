//! Runs.

use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::adapter::{AdapterKind, Level};
use bulldog_model::id::RunId;
use bulldog_model::run::{RunStatus, Survival};
use bulldog_model::{delivery::Job, kit::Kit, text, usage::CostBasis};

use crate::error::Result;
use crate::terminal::{self, Fields, Table, phrase};

/// As much of an error as a run's evidence repeats.
const ERROR_MAX: usize = 500;

/// What the run amounted to, which for a run that exited 0 may be "no progress".
pub fn outcome(run: &wire::Run) -> String {
    match run.verdict {
        Some(verdict) if run.status == RunStatus::Succeeded => phrase::spoken(verdict),
        _ if run.stopping => "stopping".to_owned(),
        _ => phrase::spoken(run.status),
    }
}

pub fn elapsed(run: &wire::Run) -> Option<Duration> {
    Some(run.finished_at.unwrap_or_else(phrase::now).since(run.started_at?))
}

/// What these runs cost. Only an agent that has started costs anything.
pub fn cost<'a>(runs: impl IntoIterator<Item = &'a wire::Run>) -> String {
    let (mut known, mut estimated, mut unpriced) = (0.0, 0.0, 0);
    for run in runs.into_iter().filter(|run| may_cost(run)) {
        let priced = run.usage_json.as_ref().and_then(|it| Some((it.cost_usd?, it.cost_basis)));
        match priced {
            Some((cost, CostBasis::Estimated)) => {
                (known, estimated) = (known + cost, estimated + cost)
            }
            Some((cost, _)) => known += cost,
            None => unpriced += 1,
        }
    }
    phrase::cost(known, estimated, unpriced)
}

fn may_cost(run: &wire::Run) -> bool {
    run.job == Job::Agent && run.started_at.is_some()
}

/// `Ada`, or `(verify)` for a step that has no agent in it.
fn worker(run: &wire::Run) -> String {
    match run.job {
        Job::Agent => match run.runtime.fallback.and(run.runtime.adapter_type) {
            Some(kind) => format!("{} (fallback: {})", run.agent_name, kind.name()),
            None => run.agent_name.clone(),
        },
        job => format!("({})", phrase::spoken(job)),
    }
}

/// `ACM-1 Ada`.
pub fn title(run: &wire::Run) -> String {
    match &run.issue_identifier {
        Some(key) => format!("{key} {}", worker(run)),
        None => worker(run),
    }
}

/// Only an agent is woken.
pub fn wake_reason(run: &wire::Run) -> Option<&'static str> {
    (run.job == Job::Agent).then(|| run.context_snapshot.wake_reason.in_words())
}

/// `Codex 0.177.3 (fallback 1), instrumented`.
fn runtime(run: &wire::Run) -> Option<String> {
    let runtime = Some(&run.runtime).filter(|_| run.job == Job::Agent)?;
    let version = runtime.tool_version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
    let fallback = runtime.fallback.map(|it| format!(" (fallback {})", it + 1)).unwrap_or_default();
    let (name, level) = (runtime.adapter_type?.name(), phrase::spoken(runtime.level?));
    Some(format!("{name}{version}{fallback}, {level}"))
}

/// One sentence for the end of a transcript.
pub fn ending(run: &wire::Run) -> String {
    let time = elapsed(run).map(phrase::duration);
    if let (Some(landing), Some(time)) = (&run.landing, &time) {
        return format!("{landing} ({time})");
    }
    let time = time.map(|time| format!(" after {time}"));
    let error = run.error.as_ref().map(|error| format!(": {}", text::gist(error, ERROR_MAX)));
    format!("{}{}{}", outcome(run), time.unwrap_or_default(), error.unwrap_or_default())
}

pub fn table(runs: &[wire::Run]) -> Table<7> {
    let row = |run: &wire::Run| {
        [
            run.id.short(),
            run.issue_identifier.as_ref().map_or("-".to_owned(), ToString::to_string),
            worker(run),
            outcome(run),
            phrase::ago(run.started_at.unwrap_or(run.created_at)),
            elapsed(run).map_or("-".to_owned(), phrase::duration),
            if may_cost(run) { cost([run]) } else { "-".to_owned() },
        ]
    };
    Table::new(["RUN", "ISSUE", "AGENT", "OUTCOME", "WHEN", "TOOK", "COST"], runs.iter().map(row))
}

/// Runs that are at work now.
pub fn live_table<'a>(runs: impl IntoIterator<Item = &'a wire::Run>) -> Table<4> {
    let row = |run: &wire::Run| {
        let output = match run.runtime.level {
            Some(Level::Callable) => "not reported".to_owned(),
            _ => run.last_output_at.map_or("none yet".to_owned(), phrase::ago),
        };
        [
            run.id.short(),
            title(run),
            elapsed(run).map_or_else(String::new, phrase::duration),
            output,
        ]
    };
    Table::new(["RUN", "ON", "FOR", "LAST OUTPUT"], runs.into_iter().map(row))
}

pub fn print(run: &wire::Run) -> Result {
    let error = run.error.as_ref().map(|error| text::gist(error, ERROR_MAX));
    let evidence = run.evidence.iter().filter(|fact| Some(*fact) != error.as_ref());
    let fields = Fields::new()
        .with("Run", run.id)
        .with_some("Woken because", wake_reason(run))
        .with_some("Waits because", run.gate_reason.as_ref())
        .with_some("Runtime", runtime(run))
        .with_some("Retry of", run.retry_of_run_id.map(RunId::short))
        .with_some("Started", run.started_at.map(|at| at.in_words()))
        .with_some("Took", elapsed(run).map(phrase::duration))
        .with_some("Last output", run.last_output_at.map(phrase::ago))
        .with_some("Exit", run.signal.clone().or(run.exit_code.map(|code| code.to_string())))
        .with_some("Error", run.error.as_ref())
        .with_some(
            "Stop",
            run.stop_unconfirmed.then_some("not confirmed: the agent may still be working"),
        )
        .with_each("Evidence", evidence)
        .with_each("Denied", &run.permission_denials)
        .with_some("Survived", run.survived.map(survival))
        .with_some("Tokens", run.usage_json.as_ref().and_then(tokens))
        .with_some("Model", run.usage_json.as_ref().and_then(|it| it.model.as_ref()))
        .with_some("Context", run.runtime.context_tokens.map(|it| text::count(it, "token")))
        .with_some("Cost", may_cost(run).then(|| cost([run])))
        .with_some("Session", run.session_id_after.as_ref());
    let fields = run.git.iter().fold(fields, with_commits);
    let is_local = !run.runtime.adapter_type.is_some_and(AdapterKind::is_remote);
    let fields = run.kit.iter().fold(fields, |fields, kit| with_kit(fields, kit, is_local));
    fields.print_under(format!("{}: {}", title(run), outcome(run)))?;
    terminal::section("Final message", run.final_message.as_deref().unwrap_or_default())
}

fn with_commits(fields: Fields, git: &wire::RunGit) -> Fields {
    let unnamed = (git.uncommitted_count as usize).saturating_sub(git.uncommitted.len());
    let more = (unnamed > 0).then(|| format!("and {unnamed} more"));
    fields
        .with_some("Start commit", git.start_commit.as_deref().map(phrase::commit))
        .with_some("End commit", git.end_commit.as_deref().map(phrase::commit))
        .with_each("Uncommitted", git.uncommitted.iter().chain(&more))
}

fn with_kit(fields: Fields, kit: &Kit, is_local: bool) -> Fields {
    let versioned = |name: &str, version: u32| format!("{name}, version {version}");
    let time = |seconds: u32| phrase::duration(Duration::from_secs(seconds.into()));
    let policy = &kit.policy;
    fields
        .with_some("Sandbox", is_local.then_some(if policy.sandbox { "on" } else { "off" }))
        .with_each("May also read", &policy.read_paths)
        .with_each("May also write", &policy.write_paths)
        .with_some("Time limit", policy.timeout_sec.map(time))
        .with_some("Tools", policy.allowed_tools.as_ref().map(|tools| tools.join(", ")))
        .with_some("Instructions", kit.instructions_version.map(|it| format!("version {it}")))
        .with_each("Skills", kit.skills.iter().map(|it| versioned(&it.slug, it.version)))
        .with_each("Secrets", kit.secrets.iter().map(|it| versioned(&it.variable, it.version)))
}

fn tokens(usage: &wire::Usage) -> Option<String> {
    phrase::tokens(usage.input_tokens, usage.cached_input_tokens, usage.output_tokens)
}

fn survival(Survival { process, session, workspace }: Survival) -> String {
    let [process, session, workspace] = [process, session, workspace].map(phrase::spoken);
    format!("process {process}, session {session}, workspace {workspace}")
}
