//! Runs.

use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::id::RunId;
use bulldog_model::run::{RunStatus, Survival};
use bulldog_model::text;

use crate::error::Result;
use crate::terminal::{self, Fields, Style, Table, phrase};

/// As much of an error as a run's evidence repeats.
const ERROR_MAX: usize = 500;

/// The end of the id, since ids that were made close together begin alike.
pub fn short_id(id: RunId) -> String {
    format!("{:08x}", id.0.as_u128() as u32)
}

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

/// What these runs cost. One that never started cost nothing.
pub fn cost<'a>(runs: impl IntoIterator<Item = &'a wire::Run>) -> String {
    let started = runs.into_iter().filter(|run| run.started_at.is_some());
    let prices: Vec<_> = started.map(|run| run.usage_json.as_ref()?.cost_usd).collect();
    let unpriced = prices.iter().filter(|price| price.is_none()).count();
    phrase::cost(prices.into_iter().flatten().sum(), unpriced as u64)
}

/// `ACM-1 Ada`.
pub fn title(run: &wire::Run) -> String {
    match &run.issue_identifier {
        Some(key) => format!("{key} {}", run.agent_name),
        None => run.agent_name.clone(),
    }
}

/// One sentence for the end of a transcript.
pub fn ending(run: &wire::Run) -> String {
    let time = elapsed(run).map(|time| format!(" after {}", phrase::duration(time)));
    let error = run.error.as_ref().map(|error| format!(": {}", text::gist(error, ERROR_MAX)));
    format!("{}{}{}", outcome(run), time.unwrap_or_default(), error.unwrap_or_default())
}

pub fn table(runs: &[wire::Run]) -> Table<7> {
    let row = |run: &wire::Run| {
        [
            short_id(run.id),
            run.issue_identifier.as_ref().map_or("-".to_owned(), ToString::to_string),
            run.agent_name.clone(),
            outcome(run),
            phrase::ago(run.started_at.unwrap_or(run.created_at)),
            elapsed(run).map_or("-".to_owned(), phrase::duration),
            run.started_at.map_or("-".to_owned(), |_| cost([run])),
        ]
    };
    Table::new(["RUN", "ISSUE", "AGENT", "OUTCOME", "WHEN", "TOOK", "COST"], runs.iter().map(row))
}

/// Runs that are at work now.
pub fn live_table<'a>(runs: impl IntoIterator<Item = &'a wire::Run>) -> Table<4> {
    let row = |run: &wire::Run| {
        let output = run.last_output_at.map_or("none yet".to_owned(), phrase::ago);
        [
            short_id(run.id),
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
    terminal::print_in(Style::Heading, format!("{}: {}", title(run), outcome(run)))?;
    let fields = Fields::new()
        .with("Run", run.id)
        .with("Woken because", run.context_snapshot.wake_reason.in_words())
        .with_some("Waits because", run.gate_reason.as_ref())
        .with_some("Retry of", run.retry_of_run_id.map(short_id))
        .with_some("Started", run.started_at.map(|at| at.in_words()))
        .with_some("Took", elapsed(run).map(phrase::duration))
        .with_some("Last output", run.last_output_at.map(phrase::ago))
        .with_some("Exit", run.signal.clone().or(run.exit_code.map(|code| code.to_string())))
        .with_some("Error", run.error.as_ref())
        .with_each("Evidence", evidence)
        .with_each("Denied", &run.permission_denials)
        .with_some("Survived", run.survived.map(survival))
        .with_some("Tokens", run.usage_json.as_ref().map(tokens))
        .with_some("Cost", run.started_at.map(|_| cost([run])))
        .with_some("Session", run.session_id_after.as_ref());
    terminal::print(terminal::indent(&fields.to_string()))?;
    terminal::section("Final message", run.final_message.as_deref().unwrap_or_default())
}

fn tokens(usage: &wire::Usage) -> String {
    let model = usage.model.as_ref().map(|model| format!(", with {model}")).unwrap_or_default();
    let (fresh, cached) = (usage.input_tokens, usage.cached_input_tokens);
    format!("{fresh} in, {cached} cached, {} out{model}", usage.output_tokens)
}

fn survival(Survival { process, session, workspace }: Survival) -> String {
    let [process, session, workspace] = [process, session, workspace].map(phrase::spoken);
    format!("process {process}, session {session}, workspace {workspace}")
}
