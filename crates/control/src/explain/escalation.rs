//! Why automation has given up on an issue.

use bulldog_model::progress::{Escalation, EscalationCause};
use bulldog_model::text::{count, gist};
use bulldog_model::{issue::Issue, remedy::Remedy::*, run::Run};

use super::step::{QUOTE_MAX, for_person};
use super::{Explainer, Step, target};
use crate::{Page, Result, RunFilter, agent};

impl Explainer<'_> {
    fn fruitless(&self, issue: &Issue, runs: u32) -> Result<String> {
        let owner = issue.assignee_agent_id.map(|id| agent::name(self.q, id)).transpose()?;
        let owner = owner.unwrap_or_else(|| "its agent".to_owned());
        let recent = self.q.tx.finished_runs_on(issue.id, runs)?;
        let error = recent.first().and_then(Run::error).map(|it| gist(it, QUOTE_MAX));
        Ok(match error {
            Some(error) if recent.iter().all(|run| run.error().is_some()) => {
                let how_often = if runs > 1 { format!(" {runs} times") } else { String::new() };
                format!("{owner} failed{how_often}: {error}")
            }
            _ => {
                let error = error.map(|it| format!(" (last error: {it})")).unwrap_or_default();
                format!("{owner} made no progress in {}{error}", count(runs, "run"))
            }
        })
    }

    pub(super) fn escalated(&mut self, issue: &Issue, escalation: &Escalation) -> Result<Step> {
        let it = target(issue);
        let usual = vec![Resume(it.clone()), Reply(it.clone()), Assign(it.clone())];
        let (why, remedies) = match &escalation.cause {
            EscalationCause::NoProgress { runs } => (self.fruitless(issue, *runs)?, usual),
            EscalationCause::AgentsAnswering { runs } => (
                format!(
                    "agents answered each other for {} and changed nothing",
                    count(*runs, "run")
                ),
                usual,
            ),
            EscalationCause::Unattended { runs } => {
                (format!("it has had {} with no person involved", count(*runs, "run")), usual)
            }
            EscalationCause::ReviewRounds { rounds } => {
                (format!("agents sent it back and forth for {}", count(*rounds, "round")), usual)
            }
            EscalationCause::DelegationDepth { depth } => {
                (format!("agents have delegated {} deep", count(*depth, "level")), usual)
            }
            EscalationCause::WorkRejected { times } => {
                let jobs = RunFilter { issue: Some(issue.id), jobs: true, ..RunFilter::default() };
                let recent = self.q.tx.runs(issue.company_id, &jobs, Page::first(5))?.items;
                let last = recent.iter().find_map(|run| {
                    Some((run.id.short(), run.outcome.as_ref()?.landing.as_ref()?.in_words()))
                });
                let last = last
                    .map(|(run, found)| format!(" (run {run}: {})", gist(&found, QUOTE_MAX)))
                    .unwrap_or_default();
                (format!("its work was sent back {} in a row{last}", count(*times, "time")), usual)
            }
            EscalationCause::HoldsUpRoutine { firings } => (
                format!("it stands still, and has held up {firings} firings of its routine"),
                vec![Finish(it.clone()), Resume(it.clone()), Assign(it)],
            ),
            EscalationCause::DeliveryFailed { error } => (
                format!("it could not be delivered ({error})"),
                vec![Resume(it.clone()), Finish(it)],
            ),
            EscalationCause::StopUnconfirmed(run) => {
                let name = agent::name(self.q, self.q.get::<Run>(*run)?.agent_id)?;
                (
                    format!("{name} did not confirm that it has stopped, and may still be working"),
                    vec![ConfirmStop(it)],
                )
            }
            EscalationCause::CancelledBlocker(blocker) => {
                let blocker = self.target(*blocker)?;
                (
                    format!("its blocker {} was cancelled", blocker.key),
                    vec![DropBlocker { issue: it, blocker }],
                )
            }
            EscalationCause::Deadlock { through } => {
                let keys = through
                    .iter()
                    .take(5)
                    .map(|id| Ok(self.target(*id)?.key.0))
                    .collect::<Result<Vec<_>>>()?;
                (
                    format!("it waits for itself, through {}", keys.join(", ")),
                    Vec::from_iter(self.blocker_among(through)?),
                )
            }
        };
        Ok(for_person(
            escalation.to.clone(),
            format!("{} needs {} because {why}", issue.key, self.q.name_or_you(&escalation.to)?),
            remedies,
        ))
    }
}
