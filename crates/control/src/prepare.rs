//! Preparing a claimed run. Whatever is missing fails the run by name; nothing falls back.

use bulldog_model::bundle::{Bundle, Files};
use bulldog_model::delivery::{Job, Plan};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::kit::{Kit, Policy, SkillUse};
use bulldog_model::run::{Place, Run};
use bulldog_model::spool::{Ending, RunResult};
use bulldog_model::{
    agent::Agent, brief::Brief, environment::Environment, event::Action, id::RunId,
};
use bulldog_model::{issue::Issue, project::Project, session::Session, text, wakeup::Wakeup};

use crate::agent::equipment;
use crate::lifecycle::{finalize, running};
use crate::{
    Command, Query, Result, access::TokenKind, brief, delivery, run, secret::binding, skill,
    worktree,
};

/// Everything that a supervisor needs. It holds secrets, so it is not `Debug`.
pub struct Prepared {
    pub run: Run,
    pub agent: Agent,
    /// If `place.source.is_managed()` the runner makes the `cwd`. If there is a `plan`, that may.
    pub place: Place,
    pub kit: Kit,
    /// The project's variables under the agent's, with secrets opened. A job has the project's alone.
    pub env: Environment,
    /// The values to mask.
    pub secrets: Vec<String>,
    pub plan: Option<Plan>,
    /// Absent for a job.
    pub turn: Option<Turn>,
}

/// What only an agent's run has.
pub struct Turn {
    pub token: String,
    pub brief: Brief,
    /// The provider session to continue.
    pub session: Option<String>,
    /// By slug.
    pub skills: Vec<(String, Files)>,
    pub instructions: Option<Bundle>,
}

/// `None` means that the run has ended instead, and nothing is to be started. Preparing again
/// gives a new token, so do that only for a run that is known never to have been launched.
pub fn prepare(cx: &mut Command<'_>, id: RunId) -> Result<Option<Prepared>> {
    let Some(run) = running(cx, id)? else { return Ok(None) };
    match gather(cx, run)? {
        Ok(prepared) => Ok(Some(prepared)),
        Err(result) => finalize(cx, id, *result, None).map(|()| None),
    }
}

fn gather(cx: &mut Command<'_>, mut run: Run) -> Result<Result<Prepared, Box<RunResult>>> {
    let (agent, issue) = (cx.get::<Agent>(run.agent_id)?, cx.get_some::<Issue>(run.issue_id)?);
    let now = cx.now;
    let end = |ending| Ok(Err(Box::new(RunResult::unheard(ending, now))));
    let fail = |kind, message| end(Ending::Failed(Failure::new(kind, message)));
    let (None, Some(place)) = (run.stop, run.place.clone()) else { return end(Ending::Stopped) };
    if run.adapter.is_none_or(|claimed| claimed.revision != agent.adapter_revision) {
        return fail(
            FailureKind::AdapterMismatch,
            "The adapter's settings changed after the run was claimed",
        );
    }
    let plan = issue.as_ref().map(|issue| worktree::plan(cx, &run, issue)).transpose()?.flatten();
    if run.job != Job::Agent && plan.is_none() {
        return fail(FailureKind::Workspace, "The project no longer has a folder");
    }
    if let Some((issue, plan)) = issue.as_ref().zip(plan.as_ref())
        && let Some(result) = delivery::forestall(cx, issue, plan)?
    {
        return Ok(Err(Box::new(result)));
    }
    let binding::Opened { env, uses, values } = match environment(cx, &run, &agent, issue.as_ref())?
    {
        Ok(opened) => opened,
        Err(failure) => return end(Ending::Failed(failure)),
    };
    let policy = policy(cx, &run, &agent)?;
    let mut kit = Kit { policy, skills: Vec::new(), instructions_version: None, secrets: uses };
    let turn = (run.job == Job::Agent)
        .then(|| turn(cx, &run, &agent, issue.as_ref(), &mut kit))
        .transpose()?;
    run.token_hash = turn.as_ref().map(|turn| text::digest(&turn.token));
    run.session_before = turn.as_ref().and_then(|turn| turn.session.clone());
    (run.kit, run.prepared_at) = (Some(kit.clone()), Some(cx.now));
    run::save(cx, &mut run)?;
    Ok(Ok(Prepared { run, agent, place, kit, env, secrets: values, plan, turn }))
}

fn environment(
    cx: &mut Command<'_>,
    run: &Run,
    agent: &Agent,
    issue: Option<&Issue>,
) -> Result<Result<binding::Opened, Failure>> {
    let project = cx.get_some::<Project>(issue.and_then(|issue| issue.project_id))?;
    let (shared, own) =
        (project.map(|it| it.env).unwrap_or_default(), &agent.config.adapter.launch.env);
    if run.job == Job::Agent {
        return binding::open(cx, run, &shared.overlaid(own));
    }
    // A job is not given the agent's secrets, but it may print a file in which the agent left one.
    let left_behind = binding::values(cx, own)?;
    Ok(binding::open(cx, run, &shared)?.map(|mut opened| {
        opened.values.extend(left_behind);
        opened
    }))
}

/// A job runs what agents have written, so it is confined if any of them was.
fn policy(q: &Query<'_>, run: &Run, agent: &Agent) -> Result<Policy> {
    let own = Policy::of(&agent.config.adapter);
    let Some(issue) = run.issue_id.filter(|_| run.job != Job::Agent && !own.sandbox) else {
        return Ok(own);
    };
    let earlier =
        q.tx.finished_runs_on(issue, u32::MAX)?.into_iter().filter(|it| it.agent_id != agent.id);
    Ok(earlier.filter_map(|it| it.kit).map(|kit| kit.policy).find(|it| it.sandbox).unwrap_or(own))
}

fn turn(
    cx: &mut Command<'_>,
    run: &Run,
    agent: &Agent,
    issue: Option<&Issue>,
    kit: &mut Kit,
) -> Result<Turn> {
    let wakeups = cx.tx.open_wakeups_for(run.id)?;
    let session = session(cx, run, agent, &wakeups)?;
    let brief = brief::build(cx, agent, issue, &wakeups, session.as_ref())?;
    cx.tx.set_brief(run.id, &brief)?;
    let mut skills = Vec::new();
    for assigned in equipment::skills(cx, agent.id)? {
        let bundle = skill::get(cx, assigned.id, None)?.bundle;
        kit.skills.push(SkillUse {
            skill_id: assigned.id,
            slug: assigned.slug.clone(),
            version: bundle.version,
        });
        skills.push((assigned.slug, bundle.files));
    }
    let instructions = equipment::instructions(cx, agent.id)?;
    kit.instructions_version = instructions.as_ref().map(|bundle| bundle.version);
    let (token, session) =
        (TokenKind::Run.mint(cx.world()), session.map(|session| session.provider_id));
    Ok(Turn { token, brief, session, skills, instructions })
}

/// The session to continue. One that cannot be continued is dropped, and the run records why.
fn session(
    cx: &mut Command<'_>,
    run: &Run,
    agent: &Agent,
    wakeups: &[Wakeup],
) -> Result<Option<Session>> {
    let known = run.issue_id.map(|issue| cx.tx.session(agent.id, issue)).transpose()?.flatten();
    let (Some(session), Some(place)) = (known, &run.place) else { return Ok(None) };
    let unwanted =
        wakeups.iter().filter_map(|it| it.cause.request.as_ref()).any(|it| it.fresh_session);
    let why_not = session
        .mismatch(agent.config.adapter.kind(), &place.cwd)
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
