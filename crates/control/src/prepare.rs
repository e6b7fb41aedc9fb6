//! Preparing a claimed run. Whatever is missing fails the run by name; nothing falls back.

use bulldog_model::bundle::{Bundle, Files};
use bulldog_model::delivery::{Job, Plan};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::kit::{Kit, Policy, SkillUse};
use bulldog_model::run::{AdapterIdentity, Place, Run};
use bulldog_model::spool::{Ending, RunResult};
use bulldog_model::{agent::Agent, brief::Brief, environment::Environment, id::RunId};
use bulldog_model::{issue::Issue, node::Node, project::Project, routine::Routine, text};

use crate::agent::{equipment, runtime};
use crate::budget::ledger;
use crate::lifecycle::{finalize, running};
use crate::{
    Command, Query, Result, access::TokenKind, brief, delivery, run, secret::binding, session,
    skill, worktree,
};

/// Everything that a supervisor needs. It holds secrets, so it is not `Debug`.
pub struct Prepared {
    pub run: Run,
    /// The node's term. The supervisor ends the run if a later one begins.
    pub term: u64,
    /// Its `config.adapter` is the run's own runtime, with its credentials opened.
    pub agent: Agent,
    /// If `place.source.is_managed()` the runner makes the `cwd`. If there is a `plan`, that may.
    pub place: Place,
    pub kit: Kit,
    /// The project's variables, the routine's, then the agent's, opened. A job lacks the agent's.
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
    let (mut agent, issue) = (runtime::agent_of(cx, &run)?, cx.get_some::<Issue>(run.issue_id)?);
    let now = cx.now;
    let end = |ending| Ok(Err(Box::new(RunResult::unheard(ending, now))));
    let fail = |kind, message| end(Ending::Failed(Failure::new(kind, message)));
    let (None, Some(place)) = (run.stop, run.place.clone()) else { return end(Ending::Stopped) };
    let name = &cx.config().node;
    let Some(Node { term, gone: false, .. }) = cx.tx.find(name.clone())? else {
        return end(crate::node::lease::lapsed(name));
    };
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
    let opened = match environment(cx, &mut run, &mut agent, issue.as_ref())? {
        Ok(opened) => opened,
        Err(failure) => return end(Ending::Failed(failure)),
    };
    opened.log(cx, &run)?;
    let binding::Opened { env, uses, values } = opened;
    let allowance_usd = ledger::money_for(cx, &run)?.map(|money| money.dollars());
    let policy = Policy { allowance_usd, ..policy(cx, &run, &agent)? };
    let mut kit = Kit { policy, skills: Vec::new(), instructions_version: None, secrets: uses };
    let turn = (run.job == Job::Agent)
        .then(|| turn(cx, &mut run, &agent, issue.as_ref(), &mut kit))
        .transpose()?;
    run.token_hash = turn.as_ref().map(|turn| text::digest(&turn.token));
    run.session_before = turn.as_ref().and_then(|turn| turn.session.clone());
    (run.kit, run.prepared_at) = (Some(kit.clone()), Some(cx.now));
    run::save(cx, &mut run)?;
    Ok(Ok(Prepared { run, term, agent, place, kit, env, secrets: values, plan, turn }))
}

/// Also completes the agent's runtime.
fn environment(
    q: &Query<'_>,
    run: &mut Run,
    agent: &mut Agent,
    issue: Option<&Issue>,
) -> Result<Result<binding::Opened, Failure>> {
    let project = q.get_some::<Project>(issue.and_then(|issue| issue.project_id))?;
    let routine = issue.and_then(|issue| issue.routine_id).map(|id| q.find::<Routine>(id));
    let layers = [project.map(|it| it.env), routine.transpose()?.flatten().map(|it| it.env)];
    let shared = layers.iter().flatten().fold(Environment::default(), Environment::overlaid);
    let own = &agent.config.adapter.launch.env;
    if run.job == Job::Agent {
        let variables = binding::open(q, &shared.overlaid(own))?;
        return Ok(runtime::complete(q, &mut agent.config.adapter)?.and_then(
            |(credentials, level)| {
                let mut opened = variables?;
                opened.uses.extend(credentials.uses);
                opened.values.extend(credentials.values);
                run.adapter = run.adapter.map(|claimed| AdapterIdentity { level, ..claimed });
                Ok(opened)
            },
        ));
    }
    // A job is not given the agent's secrets, but it may print a file in which the agent left one.
    let left_behind = binding::values(q, own)?;
    Ok(binding::open(q, &shared)?.map(|mut opened| {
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
    run: &mut Run,
    agent: &Agent,
    issue: Option<&Issue>,
    kit: &mut Kit,
) -> Result<Turn> {
    let wakeups = cx.tx.open_wakeups_for(run.id)?;
    let session = session::offer(cx, run, agent, &wakeups)?;
    let meter = session.as_ref().map(|session| session.meter.clone()).unwrap_or_default();
    (run.runtime.meter_before, run.runtime.meter) = (meter.clone(), meter);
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
