//! Dispatch: fire what is due, and claim the queued runs that the gate lets through.
//!
//! A pass takes no input but the database, so recovery after a restart is an ordinary pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bulldog_model::checkout::{self, Grip};
use bulldog_model::id::{AgentId, CompanyId, RunId};
use bulldog_model::node::Node;
use bulldog_model::run::{AdapterIdentity, Run, RunStatus};
use bulldog_model::{agent::Agent, event::Action, gate::Closed, outage::Outage, time::Timestamp};
use bulldog_model::{budget::Budget, issue::Issue, routine::RoutineTrigger};
use bulldog_model::{callback::Callback, delivery::Job};
pub use bulldog_store::Due;
use bulldog_store::Startable;
use serde_json::json;

use crate::budget::ledger::{self, Payers};
use crate::issue::transition;
use crate::node::stay;
use crate::prepare::{Prepared, prepare};
use crate::{
    Command, Control, Credential, Instance, Pending, Result, Standby, gate, lock, monitor, outage,
    routine, run, timer, wakeup, worktree,
};

/// The most claims in one transaction, so that the first of a crowd starts promptly.
const CLAIMS_MAX: usize = 16;

/// What there is to do right now.
#[derive(Clone, Debug)]
pub struct Agenda {
    pub due: Vec<(CompanyId, Due)>,
    /// In the order of dispatch. The claim has the last word.
    pub startable: Vec<Startable>,
    pub room: Room,
    /// This node's running runs that have been told to stop.
    pub stopping: Vec<RunId>,
    /// The newest callback of each of this node's running runs.
    pub called_back: Vec<(RunId, Callback)>,
    pub next_due: Option<Timestamp>,
}

/// How many more runs could start when the agenda was read.
#[derive(Clone, Debug, Default)]
pub struct Room {
    node: u32,
    agents: BTreeMap<AgentId, u32>,
    /// The node has room, and no run waits for any.
    nothing_waits: bool,
}

impl Room {
    fn admits(&self, candidate: &Startable) -> bool {
        let for_agent = self.agents.get(&candidate.agent).is_some_and(|slots| *slots > 0);
        self.node > 0 && (candidate.job != Job::Agent || for_agent)
    }

    fn take(&mut self, run: &Run) {
        self.node = self.node.saturating_sub(1);
        if let Some(slots) = self.agents.get_mut(&run.agent_id).filter(|_| run.job == Job::Agent) {
            *slots = slots.saturating_sub(1);
        }
    }
}

/// What a pass leaves for the runner.
pub struct Pass<T> {
    pub stopping: Vec<RunId>,
    /// The newest callback of each of this node's running runs.
    pub called_back: Vec<(RunId, Callback)>,
    /// When to make the next pass, unless [`crate::Signals::work`] comes first. It may have passed.
    pub next_due: Option<Timestamp>,
    /// To be ended before the next pass.
    pub standby: Option<Standby<T>>,
}

/// A run whose claim has committed.
pub struct Claimed<T> {
    pub run: Run,
    pub ahead: Option<Ahead<T>>,
}

/// What a lone node begins for a run before its claim has committed. If the claim is undone, this
/// is dropped, the run is still queued, and nothing is prepared.
pub struct Ahead<T> {
    /// SQLite's one writer gives it the same commit as the claim.
    pub prepared: Pending<Option<Prepared>>,
    pub begun: T,
}

/// The runner's part of [`Ahead`]. It is called inside a transaction, and so must not block.
pub type Begin<T> = Arc<dyn Fn(RunId) -> T + Send + Sync>;

pub(crate) struct Claimant<T> {
    control: Control,
    /// Without it, nothing is begun ahead.
    begin: Option<Begin<T>>,
}

impl<T: Send + 'static> Claimant<T> {
    fn new(control: &Control, begin: Option<&Begin<T>>) -> Self {
        Self { control: control.clone(), begin: begin.filter(|_| !control.is_shared()).cloned() }
    }

    /// The first claims of a pass, as one write.
    pub fn claim_first(self) -> Pending<Vec<Claimed<T>>> {
        self.control.clone().write(Credential::System, move |instance| {
            let (queue, _) = startable(instance)?;
            let Some(batch) = batches(&queue).next() else { return Ok(Vec::new()) };
            let (company, _) = instance.lock(&batch[0].company)??;
            instance.command(company, |cx| self.claim(cx, batch))
        })
    }

    fn claim(&self, cx: &mut Command<'_>, batch: &[Startable]) -> Result<Vec<Claimed<T>>> {
        let claimed = |run: Run| Claimed {
            ahead: self.begin.as_ref().map(|begin| Ahead {
                begun: begin(run.id),
                prepared: self.control.command(Credential::System, run.id, prepare),
            }),
            run,
        };
        Ok(claim(cx, batch)?.into_iter().map(claimed).collect())
    }
}

/// Each run is handed to `start` as soon as its claim has committed. After an error, a claim may
/// have committed unseen: look at [`running_here`] again.
pub async fn pass<T: Send + 'static>(
    control: &Control,
    begin: &Begin<T>,
    mut start: impl FnMut(Claimed<T>),
) -> Result<Pass<T>> {
    let agenda = control.instance_query(Credential::System, agenda).await?;
    let firing = agenda.due.into_iter();
    let firing: Vec<_> = firing
        .map(|(company, due)| {
            control.command(Credential::System, company, move |cx, _| fire(cx, due))
        })
        .collect();
    // One company's fault must not keep the others' work from starting.
    let mut fault = Ok(());
    for fired in firing {
        fault = fault.and(fired.await);
    }
    let mut room = agenda.room;
    for batch in batches(&agenda.startable) {
        let batch: Vec<_> = batch.iter().copied().filter(|it| room.admits(it)).collect();
        let Some(company) = batch.first().map(|first| first.company) else { continue };
        // A failed claim takes no room, so a lasting fault would begin the whole queue.
        let claimant = Claimant::new(control, fault.is_ok().then_some(begin));
        let claim = move |cx: &mut Command<'_>, _| claimant.claim(cx, &batch);
        let claimed = control.command(Credential::System, company, claim).await;
        let none = claimed.as_ref().is_ok_and(Vec::is_empty);
        let hand_over = |claimed: Claimed<T>| {
            room.take(&claimed.run);
            start(claimed);
        };
        fault = fault.and(claimed.map(|runs| runs.into_iter().for_each(hand_over)));
        if none && control.is_shared() {
            // Another node may have filled the slots, and the rest of a long queue would not fare better.
            let fresh = control.instance_query(Credential::System, |it| Ok(startable(it)?.1)).await;
            room = fresh.unwrap_or(room);
        }
    }
    fault.map(|()| Pass {
        stopping: agenda.stopping,
        called_back: agenda.called_back,
        next_due: agenda.next_due,
        // Only with an empty queue, so that the writer reads no more of it than one commit adds.
        standby: (room.nothing_waits && !control.is_shared())
            .then(|| Standby::new(control, Claimant::new(control, Some(begin)))),
    })
}

fn batches(queue: &[Startable]) -> impl Iterator<Item = &[Startable]> {
    queue.chunk_by(|a, b| a.company == b.company).flat_map(|it| it.chunks(CLAIMS_MAX))
}

pub fn agenda(instance: &Instance<'_>) -> Result<Agenda> {
    let (tx, config) = (instance.tx, instance.config());
    let next_due = tx.next_due_time()?;
    let due = if next_due.is_some_and(|due| due <= instance.now) {
        tx.due(instance.now)?
    } else {
        Vec::new()
    };
    let (startable, room) = startable(instance)?;
    let (stopping, called_back) = (tx.stopping_on(&config.node)?, tx.callbacks_on(&config.node)?);
    Ok(Agenda { due, startable, room, stopping, called_back, next_due })
}

/// Leaves out what this node plainly cannot take, such as the long queues of agents that are full.
fn startable(instance: &Instance<'_>) -> Result<(Vec<Startable>, Room)> {
    let (tx, config) = (instance.tx, instance.config());
    let nodes = tx.nodes()?;
    // Past its lease, another node may be about to find this one gone.
    let is_alone = !instance.shared.is_shared || nodes.len() == 1;
    let may_claim = |own: &Node| own.takes_runs() && (is_alone || own.expires_at >= instance.now);
    let own = nodes.into_iter().find(|node| node.name == config.node).filter(may_claim);
    let free = config.limits.node_runs.saturating_sub(tx.running_count_on(&config.node)?);
    let Some(own) = own.filter(|_| free > 0) else { return Ok(Default::default()) };
    let mut queue = tx.startable_runs(&own.name, config.limits.priority_aging)?;
    let mut room = Room { node: free, agents: BTreeMap::new(), nothing_waits: queue.is_empty() };
    let mut choosy = BTreeSet::new();
    for (id, company) in queue.iter().map(|it| (it.agent, it.company)).collect::<BTreeMap<_, _>>() {
        let fits = |agent: &Agent| own.has(&agent.config.node_labels);
        if let Some(Agent { config, .. }) = tx.find::<Agent>(id)?.filter(fits) {
            let running = tx.running_count_of(company, id)?;
            room.agents.insert(id, config.heartbeat.max_concurrent_runs.saturating_sub(running));
            choosy.extend((!config.node_labels.is_empty()).then_some(id));
        }
    }
    // Only a label takes an issue from a node that is at work.
    queue.retain(|it| room.admits(it) && (!it.elsewhere || choosy.contains(&it.agent)));
    Ok((queue, room))
}

/// This node's runs that are running, or whose logs are due. After a restart, each is adopted,
/// finalized or launched.
pub fn running_here(instance: &Instance<'_>) -> Result<Vec<Run>> {
    let (tx, node) = (instance.tx, &instance.config().node);
    Ok([tx.running_on(node)?, tx.runs_with_due_logs(node)?].concat())
}

/// Does nothing if the thing is no longer due.
pub fn fire(cx: &mut Command<'_>, due: Due) -> Result<()> {
    let now = cx.now;
    let has_come = |at: Option<Timestamp>| at.is_some_and(|at| at <= now);
    let fired = match due {
        Due::Outage(id) => {
            cx.find::<Outage>(id)?.filter(|it| has_come(it.until)).map(|it| outage::end(cx, it))
        }
        Due::Budget(id) => cx
            .find::<Budget>(id)?
            .filter(|it| has_come(it.period_end()))
            .map(|it| ledger::recount(cx, it)),
        Due::Monitor(id) => cx
            .find::<Issue>(id)?
            .filter(|it| has_come(it.monitor_at))
            .map(|it| monitor::fire(cx, it)),
        Due::Timer(id) => cx
            .find::<Agent>(id)?
            .filter(|it| has_come(it.next_timer_at))
            .map(|it| timer::fire(cx, it)),
        Due::Trigger(id) => cx
            .find::<RoutineTrigger>(id)?
            .filter(|it| has_come(it.next_at))
            .map(|it| routine::fire::on_schedule(cx, it)),
        Due::AgentWakeup(id) => cx.find::<Agent>(id)?.map(|_| wakeup::admit_without_issue(cx, id)),
        Due::Run(id) => cx
            .find::<Run>(id)?
            .filter(|it| has_come(it.not_before))
            .map(|it| run::let_start(cx, it)),
        Due::Issue(id) => {
            cx.touch([id]);
            None
        }
    };
    fired.unwrap_or(Ok(()))
}

/// Claims, in order, those of the runs that are still queued and that the gate lets through.
pub fn claim(cx: &mut Command<'_>, candidates: &[Startable]) -> Result<Vec<Run>> {
    let (mut claimed, mut full) = (Vec::new(), BTreeSet::<AgentId>::new());
    for candidate in candidates {
        if candidate.job == Job::Agent && full.contains(&candidate.agent) {
            continue;
        }
        let Some(run) =
            cx.find::<Run>(candidate.run)?.filter(|run| run.status == RunStatus::Queued)
        else {
            continue;
        };
        let mut verdict = gate::ask(cx, &run)?;
        // The claim before this one may have been the first in its project's folder.
        if let Some(issue) = &verdict.issue
            && stay::inherit(cx, issue)?
        {
            cx.touch([issue.id]);
            verdict = gate::ask(cx, &run)?;
        }
        if let (None, true, Some(issue)) = (verdict.closed, verdict.placement.here, &verdict.issue)
            && stay::settle_here(cx, &verdict.agent, issue)?
        {
            cx.touch([issue.id]);
            verdict = gate::ask(cx, &run)?;
        }
        match verdict.closed {
            None if !verdict.placement.here => {}
            None => claimed.push(start(cx, run, verdict)?),
            Some(Closed::AgentFull { .. }) => drop(full.insert(run.agent_id)),
            Some(Closed::CompanyFull { .. }) => break,
            Some(Closed::OffHours(opens)) => {
                run::save(cx, &mut Run { not_before: Some(opens), ..run })?;
                cx.stir();
            }
            Some(_) => {}
        }
    }
    Ok(claimed)
}

fn start(cx: &mut Command<'_>, run: Run, verdict: gate::Verdict) -> Result<Run> {
    let gate::Verdict { agent, fallback, issue, blocked, berth, .. } = verdict;
    if run.job == Job::Agent {
        ledger::admit(cx, run.id, Payers::of(agent.id, issue.as_ref()))?;
    }
    let mut run = Run {
        status: RunStatus::Running,
        node: Some(cx.config().node.clone()),
        adapter: Some(AdapterIdentity {
            kind: agent.config.adapter.kind(),
            revision: agent.adapter_revision,
            level: agent.config.adapter.level(),
            fallback,
        }),
        place: Some(berth.place),
        locked_folder: berth.folder,
        claimed_at: Some(cx.now),
        ..run
    };
    run::save(cx, &mut run)?;
    run::announce(cx, &run, Action::RunStarted, "Claimed")?;
    if let Some(index) = fallback {
        let (number, name) = (index + 1, agent.config.adapter.kind().name());
        let message =
            format!("Switched to fallback {number}, {name}, while the agent's own account is held");
        run::announce(cx, &run, Action::RunFellBack, &message)?;
    }
    if let Some(issue) = issue.as_ref().filter(|_| run.job != Job::Agent) {
        lock::take(cx, issue.id, run.id, Grip::Visiting)?;
    } else if let Some(mut issue) = issue {
        worktree::claim(cx, &issue)?;
        let (grip, begins) = checkout::claim(&issue, agent.id, blocked);
        lock::take(cx, issue.id, run.id, grip)?;
        if begins {
            issue.take_up(cx.now);
            transition::save(cx, &mut issue)?;
        }
        if grip == Grip::CheckedOut {
            let details = json!({"identifier": issue.key, "agentId": agent.id, "runId": run.id});
            cx.record(Action::CheckedOut, issue.id.0, details)?;
        }
    }
    Ok(run)
}
