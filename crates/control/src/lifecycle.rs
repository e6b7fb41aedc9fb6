//! A claimed run's life, as the runner reports it. Every step is safe to repeat after a crash.
//!
//! The runner calls these with `Credential::System` and the run's id as the target.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::id::RunId;
use bulldog_model::run::{Place, Run, RunStatus, Survival};
use bulldog_model::spool::{Ending, Report, RunResult};
use bulldog_model::usage::{Micros, Spend, Usage};
use bulldog_model::{
    environment::Environment, agent::Agent, brief::Brief, event::Action, issue::Issue,
};
use bulldog_model::{project::Project, session::Session, text, wakeup::Wakeup};

pub use crate::finalize::finalize;
use crate::{Command, Query, Result, access::TokenKind, brief, run};

/// The most of anything that one run can book, which keeps sums far from overflow.
const USAGE_MAX: u64 = 1 << 40;

/// Everything that a supervisor needs. It holds secrets, so it is not `Debug`.
pub struct Prepared {
    pub run: Run,
    /// Its adapter's `env` is not masked.
    pub agent: Agent,
    pub token: String,
    pub brief: Brief,
    pub place: Place,
    /// If `place.source.is_managed()` the runner makes it. Otherwise it must exist.
    pub cwd: String,
    pub project_env: Environment,
    /// The provider session to continue.
    pub session: Option<String>,
}

/// `None` means that the run has ended instead, and nothing is to be started. Preparing again
/// gives a new token, so do that only for a run that is known never to have been launched.
pub fn prepare(cx: &mut Command<'_>, id: RunId) -> Result<Option<Prepared>> {
    let Some(mut run) = running(cx, id)? else { return Ok(None) };
    let agent: Agent = cx.get(run.agent_id)?;
    let (place, cwd) = match check(&run, &agent) {
        Ok(ready) => ready,
        Err(ending) => {
            return finalize(cx, id, RunResult::unheard(ending, cx.now), None).map(|()| None);
        }
    };
    let (issue, wakeups) = (cx.get_some::<Issue>(run.issue_id)?, cx.tx.open_wakeups_for(id)?);
    let session = session(cx, &run, &agent, &cwd, &wakeups)?;
    let brief = brief::build(cx, &agent, issue.as_ref(), &wakeups, session.as_ref())?;
    cx.tx.set_brief(id, &brief)?;

    let token = TokenKind::Run.mint(cx.world());
    run.token_hash = Some(text::digest(&token));
    run.session_before = session.map(|session| session.provider_id);
    run.prepared_at = Some(cx.now);
    run::save(cx, &mut run)?;
    let project = cx.get_some::<Project>(issue.and_then(|issue| issue.project_id))?;
    let (project_env, session) =
        (project.map(|it| it.env).unwrap_or_default(), run.session_before.clone());
    Ok(Some(Prepared { run, agent, token, brief, place, cwd, project_env, session }))
}

fn check(run: &Run, agent: &Agent) -> Result<(Place, String), Ending> {
    let fail = |kind, message: &str| Ending::Failed(Failure::new(kind, message));
    if run.stop.is_some() {
        return Err(Ending::Stopped);
    }
    if run.adapter.is_none_or(|claimed| claimed.revision != agent.adapter_revision) {
        return Err(fail(
            FailureKind::AdapterMismatch,
            "The adapter's settings changed after the run was claimed",
        ));
    }
    let ready = run.place.clone().and_then(|place| place.cwd.clone().map(|cwd| (place, cwd)));
    ready.ok_or_else(|| {
        fail(FailureKind::Workspace, "The project's primary workspace has no local folder")
    })
}

/// The session to continue. One that cannot be continued is dropped, and the run records why.
fn session(
    cx: &mut Command<'_>,
    run: &Run,
    agent: &Agent,
    cwd: &str,
    wakeups: &[Wakeup],
) -> Result<Option<Session>> {
    let known = run.issue_id.map(|issue| cx.tx.session(agent.id, issue)).transpose()?.flatten();
    let Some(session) = known else { return Ok(None) };
    let unwanted =
        wakeups.iter().filter_map(|it| it.cause.request.as_ref()).any(|it| it.fresh_session);
    let why_not = session
        .mismatch(agent.config.adapter.kind(), cwd)
        .or(unwanted.then_some("that was requested"));
    let Some(why_not) = why_not else { return Ok(Some(session)) };
    cx.tx.delete_session(agent.id, session.issue_id)?;
    run::announce(
        cx,
        run,
        Action::SessionDropped,
        &format!("A fresh session starts because {why_not}"),
    )?;
    Ok(None)
}

/// Applies the reports that end at byte `offset` of the reports file, unless they have been already.
pub fn report(cx: &mut Command<'_>, id: RunId, reports: Vec<Report>, offset: u64) -> Result<()> {
    let Some(mut run) = running(cx, id)?.filter(|run| run.reports_offset < offset) else {
        return Ok(());
    };
    for report in reports {
        match report {
            Report::Invoked { at, pid, command } => {
                (run.invoked_at, run.runtime.pid) = (Some(at), pid);
                run::announce(
                    cx,
                    &run,
                    Action::RunInvoked,
                    &format!("Started {}", text::gist(&command, 500)),
                )?;
            }
            Report::Tool { version } => run.runtime.tool_version = Some(version),
            Report::Session { id } => run.session_after = Some(id),
            Report::Usage(usage) => book(cx, &run, usage)?,
        }
    }
    run.reports_offset = offset;
    run::save(cx, &mut run)
}

fn book(cx: &Command<'_>, run: &Run, usage: Usage) -> Result<()> {
    let booked = cx.tx.spend_of(run.id)?;
    let spend = Spend {
        id: booked.as_ref().map_or_else(|| cx.new_id(), |booked| booked.id),
        company_id: run.company_id,
        agent_id: run.agent_id,
        issue_id: run.issue_id,
        project_id: cx.get_some::<Issue>(run.issue_id)?.and_then(|issue| issue.project_id),
        run_id: Some(run.id),
        provider: usage.provider,
        model: usage.model,
        input_tokens: usage.input_tokens.min(USAGE_MAX),
        cached_input_tokens: usage.cached_input_tokens.min(USAGE_MAX),
        output_tokens: usage.output_tokens.min(USAGE_MAX),
        cost: usage.cost.map(|cost| cost.clamp(Micros(0), Micros(USAGE_MAX as i64))),
        occurred_at: cx.now,
    };
    Ok(if booked.is_some() { cx.tx.update(&spend) } else { cx.tx.insert(&spend) }?)
}

/// Records that a restarted server found the run's supervisor alive.
pub fn adopt(cx: &mut Command<'_>, id: RunId, survival: Survival) -> Result<()> {
    let Some(mut run) = running(cx, id)? else { return Ok(()) };
    run.survival = Some(survival);
    run::save(cx, &mut run)?;
    run::announce(cx, &run, Action::RunAdopted, "The server restarted and found the run alive")
        .map(drop)
}

pub(crate) fn running(q: &Query<'_>, id: RunId) -> Result<Option<Run>> {
    Ok(q.find::<Run>(id)?.filter(|run| run.status == RunStatus::Running))
}
