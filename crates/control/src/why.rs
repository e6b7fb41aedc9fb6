//! The chain of causes behind an issue, an agent or a run.

use bulldog_model::agent::{Agent, AgentStatus};
use bulldog_model::id::{AgentId, IssueId, RunId};
use bulldog_model::path::{PathKind, StoredPath};
use bulldog_model::remedy::{Remedy, Target};
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::{issue::Issue, text};

use crate::explain::{Explainer, sentence};
use crate::{Page, Query, Result, agent, gate};

/// The most links of a chain, or issues of an agent, that are spelt out.
const STEPS_MAX: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Why {
    /// From the thing asked about to the root cause.
    pub steps: Vec<WhyStep>,
    /// Empty unless the caller is a person.
    pub remedies: Vec<Remedy>,
    pub evidence: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct WhyStep {
    pub issue: Option<Target>,
    pub kind: Option<PathKind>,
    pub summary: String,
}

impl Why {
    fn say(&mut self, summary: String) {
        self.steps.push(WhyStep { issue: None, kind: None, summary });
    }

    fn say_of(&mut self, issue: &Issue, kind: Option<PathKind>, summary: String) {
        self.steps.push(WhyStep {
            issue: Some(Target { id: issue.id, key: issue.key.clone() }),
            kind,
            summary,
        });
    }

    fn offer(&mut self, remedies: Vec<Remedy>) {
        for remedy in remedies {
            if !self.remedies.contains(&remedy) {
                self.remedies.push(remedy);
            }
        }
    }
}

pub fn issue(q: &Query<'_>, id: IssueId) -> Result<Why> {
    let (mut why, mut explainer) = (Why::default(), Explainer::new(q));
    let chain = q.tx.wait_chain(id)?;
    if chain.is_empty() {
        let closed: Issue = q.get(id)?;
        why.say_of(&closed, None, format!("{} is {}.", closed.key, closed.status));
    }
    let left_out = STEPS_MAX - 1..chain.len().saturating_sub(1);
    for (position, link) in chain.iter().enumerate() {
        if position == left_out.start && !left_out.is_empty() {
            why.say(format!(
                "The wait goes on through {}.",
                text::count(left_out.len() as u64, "more issue")
            ));
        }
        if !left_out.contains(&position) {
            let issue: Issue = q.get(*link)?;
            let step = explainer.own_step(&issue)?;
            why.say_of(
                &issue,
                q.tx.find::<StoredPath>(issue.id)?.map(|it| it.path.kind()),
                step.sentence(),
            );
            why.offer(explainer.offered(step.remedies)?);
        }
    }
    why.evidence = evidence(q, &q.get(chain.last().copied().unwrap_or(id))?)?;
    Ok(why)
}

/// An escalation's own evidence, or else that of the issue's last run.
pub(crate) fn evidence(q: &Query<'_>, issue: &Issue) -> Result<Vec<String>> {
    Ok(match issue.escalation() {
        Some(escalation) => escalation.evidence.clone(),
        None => {
            q.tx.finished_runs_on(issue.id, 1)?
                .iter()
                .map(|run| run_evidence(q, run))
                .collect::<Result<_>>()?
        }
    })
}

pub(crate) fn run_evidence(q: &Query<'_>, run: &Run) -> Result<String> {
    let facts = run.outcome.as_ref().map(|outcome| outcome.evidence.join("; ")).unwrap_or_default();
    Ok(format!("Run {} of {}: {facts}", run.id.short(), agent::name(q, run.agent_id)?))
}

pub fn agent(q: &Query<'_>, id: AgentId) -> Result<Why> {
    let (mut why, mut explainer) = (Why::default(), Explainer::new(q));
    let (agent, status) = (q.get::<Agent>(id)?, agent::get(q, id)?.status);
    if let Some(hold) = gate::lasting(q, &agent, None, &[])?.hold {
        let step = explainer.hold(hold)?;
        why.say(step.sentence());
        why.offer(explainer.offered(step.remedies)?);
    } else {
        let (running, most) =
            (q.tx.running_count_of(q.company.id, id)?, agent.config.heartbeat.max_concurrent_runs);
        let state = match status {
            AgentStatus::Running => {
                format!("has {} going, of at most {most}", text::count(running, "run"))
            }
            AgentStatus::Error => "is idle, and its last run failed".to_owned(),
            other => format!("is {other}"),
        };
        why.say(format!("{} {state}.", agent.name()));
    }
    for issue in q.tx.inbox(id, Page::first(STEPS_MAX as u32))?.items {
        if let Some(path) = explainer.next_path(&issue)? {
            why.say_of(&issue, Some(path.kind), path.summary);
            why.offer(path.remedies);
        }
    }
    why.evidence =
        q.tx.finished_runs_of(id, 1)?
            .iter()
            .map(|run| run_evidence(q, run))
            .collect::<Result<_>>()?;
    Ok(why)
}

pub fn run(q: &Query<'_>, id: RunId) -> Result<Why> {
    let (mut why, mut explainer) = (Why::default(), Explainer::new(q));
    let run: Run = q.get(id)?;
    why.say(format!(
        "{} was woken because {}.",
        agent::name(q, run.agent_id)?,
        run.reason.in_words()
    ));
    match (run.status, &run.outcome) {
        (RunStatus::Queued, _) => {
            let step = explainer.queued_run(&run)?;
            why.say(step.sentence());
            why.offer(explainer.offered(step.remedies)?);
            return Ok(why);
        }
        (RunStatus::Running, _) => why.say("The run is still going.".to_owned()),
        (_, outcome) => {
            let verdict = outcome.as_ref().map(|outcome| outcome.verdict.in_words());
            why.say(sentence(&format!(
                "the run has ended: {}",
                run.error().or(verdict).unwrap_or("cancelled")
            )));
        }
    }
    if let Some(now) = run.issue_id.map(|id| issue(q, id)).transpose()? {
        why.steps.extend(now.steps);
        why.offer(now.remedies);
    }
    why.evidence = run.outcome.map(|outcome| outcome.evidence).unwrap_or_default();
    Ok(why)
}
