//! What an agent is doing, has waiting, and has lately achieved.

use bulldog_model::{agent::Agent, issue::IssueSummary, remedy::Remedy, run::Run};

use crate::{Query, Result, explain::Explainer, gate};

const RECENT: u32 = 10;

#[derive(Clone, Debug)]
pub struct Workload {
    /// One sentence on what keeps all of its runs from starting.
    pub hold: Option<String>,
    pub remedies: Vec<Remedy>,
    /// The newest of its running runs.
    pub current: Option<(Run, Option<IssueSummary>)>,
    pub running: u32,
    pub queued: u32,
    /// The last to end first.
    pub recent: Vec<Run>,
}

pub fn of(q: &Query<'_>, agent: &Agent) -> Result<Workload> {
    let mut explainer = Explainer::new(q);
    let step = gate::lasting(q, agent, None, &[])?.hold.map(|it| explainer.hold(it)).transpose()?;
    let current = q.tx.latest_running_of(q.company.id, agent.id)?;
    let issue = current.as_ref().and_then(|run| run.issue_id);
    let issue = issue.map(|id| q.tx.summary(id)).transpose()?.flatten();
    Ok(Workload {
        hold: step.as_ref().map(|it| it.sentence()),
        remedies: explainer.offered(step.map(|it| it.remedies).unwrap_or_default())?,
        current: current.map(|run| (run, issue)),
        running: q.tx.running_count_of(q.company.id, agent.id)?,
        queued: q.tx.queued_count_of(q.company.id, agent.id)?,
        recent: q.tx.finished_runs_of(agent.id, RECENT)?,
    })
}
