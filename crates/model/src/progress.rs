//! Progress: what a run achieved, and when automation must stop.

use serde::{Deserialize, Serialize};

use crate::failure::{FailureKind, Recovery};
use crate::id::{IssueId, RunId, UserId};
use crate::{issue::IssueStatus, limits::Limits, run::RunStatus, time::Timestamp, words};

words! {
    /// Something that a run did through the API.
    pub enum EffectKind {
        Closed,
        /// It said that the issue is done, which is still to be verified or merged.
        DeclaredDone,
        /// Any other status decision, apart from moves between `todo` and `in_progress`.
        StatusDecided,
        HandedOn,
        WaitRecorded,
        ChildCreated,
        IssueCreated,
        DocumentRevised,
        AttachmentAdded,
        WorkProductRecorded,
        Commented,
    }
}

impl EffectKind {
    /// Wording is never progress.
    fn is_progress(self) -> bool {
        self != Self::Commented
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Closed => "closed",
            Self::DeclaredDone => "finished its work on",
            Self::StatusDecided => "changed the status of",
            Self::HandedOn => "handed on",
            Self::WaitRecorded => "recorded a wait on",
            Self::ChildCreated => "delegated part of",
            Self::IssueCreated => "created",
            Self::DocumentRevised => "revised a document of",
            Self::AttachmentAdded => "attached a file to",
            Self::WorkProductRecorded => "recorded a work product of",
            Self::Commented => "commented on",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub kind: EffectKind,
    pub issue: IssueId,
    pub at: Timestamp,
}

words! {
    /// What a finished run amounted to.
    pub enum Verdict {
        /// It closed its issue, or declared it done.
        Completed,
        Advanced,
        /// It recorded a wait, and did nothing else.
        Waiting,
        /// It replied to a person's comment or to a mention.
        Answered,
        /// It handed the task to an agent that does not say how it ends.
        Delivered,
        NoProgress,
        Failed,
        Stopped,
    }
}

impl Verdict {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Completed => "Completed",
            Self::Advanced => "Made progress",
            Self::Waiting => "Ended to wait",
            Self::Answered => "Answered",
            Self::Delivered => "Delivered, with no word of the outcome",
            Self::NoProgress => "No progress",
            Self::Failed => "Failed",
            Self::Stopped => "Stopped",
        }
    }
}

/// What is known of a finished run's work on one issue, or on all if it had none.
#[derive(Clone, Debug)]
pub struct RunFacts {
    pub status: RunStatus,
    pub failure: Option<FailureKind>,
    pub effects: Vec<EffectKind>,
    pub changed_files: bool,
    /// The end of the time that an agent has for a task that it was only handed.
    pub awaited_until: Option<Timestamp>,
    /// The agent was the issue's owner, and not a visitor.
    pub owner: bool,
    pub asked_by_person: bool,
    pub mentioned: bool,
    /// An agent's comment or mention woke it.
    pub asked_by_agent: bool,
}

impl RunFacts {
    pub fn progressed(&self) -> bool {
        self.changed_files || self.effects.iter().any(|effect| effect.is_progress())
    }

    pub fn verdict(&self) -> Verdict {
        let did = |kind| self.effects.contains(&kind);
        if self.status == RunStatus::Cancelled || self.failure == Some(FailureKind::AllowanceSpent)
        {
            Verdict::Stopped
        } else if self.status.is_failure() {
            Verdict::Failed
        } else if did(EffectKind::Closed) || did(EffectKind::DeclaredDone) {
            Verdict::Completed
        } else if did(EffectKind::WaitRecorded)
            && !self.changed_files
            && !did(EffectKind::ChildCreated)
        {
            Verdict::Waiting
        } else if self.progressed() {
            Verdict::Advanced
        } else if did(EffectKind::Commented) && (self.asked_by_person || self.mentioned) {
            Verdict::Answered
        } else if self.awaited_until.is_some() {
            Verdict::Delivered
        } else {
            Verdict::NoProgress
        }
    }
}

/// An issue's durable counts since a person last acted on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub idle_runs: u32,
    pub exchanges: u32,
    pub unattended_runs: u32,
    /// Times that it passed between agents. A review round is two: there and back.
    pub handoffs: u32,
    /// How many times agents delegated on the way from a person to this issue.
    pub delegation_depth: u32,
    /// Times in a row that work declared done has failed its checks, or kept its conflicts.
    pub rejections: u32,
    /// Times in a row that a step of the delivery could not be carried out.
    pub failed_jobs: u32,
    /// The cancelled blocker about which the owner has been woken.
    pub told_of: Option<IssueId>,
    pub last: Option<LastRun>,
}

/// How the owner's last run left the issue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastRun {
    pub run: RunId,
    pub sequel: Sequel,
}

/// What follows a run if it leaves its issue with no path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sequel {
    FollowUp,
    Retry {
        at: Timestamp,
    },
    /// It was cut short, at no cost in attempts.
    Continue,
    /// Its agent works on out of sight.
    Await {
        until: Timestamp,
    },
    /// It answered a person, whose turn it now is.
    Rest,
}

impl Tally {
    /// Counts a finished run. `retry_at` gives the time for a retry after so many idle runs.
    pub fn count(&mut self, run: RunId, facts: &RunFacts, retry_at: impl FnOnce(u32) -> Timestamp) {
        let verdict = facts.verdict();
        let free = verdict == Verdict::Stopped
            || facts.failure.is_some_and(|kind| kind.recovery() != Recovery::Retry);
        if facts.progressed() {
            (self.idle_runs, self.exchanges) = (0, 0);
        } else if !free {
            self.idle_runs += u32::from(facts.owner && verdict != Verdict::Answered);
            self.exchanges += u32::from(facts.asked_by_agent && !facts.asked_by_person);
        }
        self.unattended_runs += u32::from(!free);
        let sequel = match (verdict, facts.awaited_until) {
            _ if free => Sequel::Continue,
            (Verdict::Failed, _) => Sequel::Retry { at: retry_at(self.idle_runs) },
            (Verdict::Answered, _) if facts.asked_by_person => Sequel::Rest,
            (_, Some(until)) => Sequel::Await { until },
            _ => Sequel::FollowUp,
        };
        if facts.owner {
            self.last = Some(LastRun { run, sequel });
        }
    }

    /// The limit that has been reached, if any.
    pub fn exhausted(&self, limits: &Limits) -> Option<EscalationCause> {
        let rounds = self.handoffs / 2;
        if self.idle_runs >= limits.idle_runs {
            Some(EscalationCause::NoProgress { runs: self.idle_runs })
        } else if self.rejections >= limits.idle_runs {
            Some(EscalationCause::WorkRejected { times: self.rejections })
        } else if self.exchanges >= limits.exchanges {
            Some(EscalationCause::AgentsAnswering { runs: self.exchanges })
        } else if rounds >= limits.review_rounds {
            Some(EscalationCause::ReviewRounds { rounds })
        } else if self.delegation_depth > limits.delegation_depth {
            Some(EscalationCause::DelegationDepth { depth: self.delegation_depth })
        } else if self.unattended_runs >= limits.unattended_runs {
            Some(EscalationCause::Unattended { runs: self.unattended_runs })
        } else {
            None
        }
    }
}

/// Automation has given an issue up to a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Escalation {
    pub cause: EscalationCause,
    pub to: UserId,
    /// What the last runs did, newest first, one line each.
    pub evidence: Vec<String>,
    /// The status to return to.
    pub was: IssueStatus,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EscalationCause {
    NoProgress {
        runs: u32,
    },
    AgentsAnswering {
        runs: u32,
    },
    Unattended {
        runs: u32,
    },
    ReviewRounds {
        rounds: u32,
    },
    DelegationDepth {
        depth: u32,
    },
    WorkRejected {
        times: u32,
    },
    DeliveryFailed {
        error: String,
    },
    /// While it stood still, its routine could not fire this many times.
    HoldsUpRoutine {
        firings: u32,
    },
    /// This run's remote agent may still be working.
    StopUnconfirmed(RunId),
    CancelledBlocker(IssueId),
    /// The issue waits for the first of these, and the last of them waits for the issue.
    Deadlock {
        through: Vec<IssueId>,
    },
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::{EffectKind::*, *};

    fn run(effects: &[EffectKind]) -> RunFacts {
        RunFacts {
            status: RunStatus::Succeeded,
            failure: None,
            effects: effects.to_vec(),
            changed_files: false,
            awaited_until: None,
            owner: true,
            asked_by_person: false,
            mentioned: false,
            asked_by_agent: false,
        }
    }

    fn failed(kind: FailureKind) -> RunFacts {
        RunFacts { status: RunStatus::Failed, failure: Some(kind), ..run(&[]) }
    }

    #[test]
    fn only_effects_are_progress_and_only_some_failures_cost_an_attempt() {
        let retry = |idle: i64| Sequel::Retry { at: Timestamp::from_millis(idle) };
        let reply = RunFacts { asked_by_person: true, ..run(&[Commented]) };
        let edit = RunFacts { changed_files: true, ..run(&[]) };
        for (case, facts, verdict, idle_runs, sequel) in [
            ("exit 0", run(&[]), Verdict::NoProgress, 2, Sequel::FollowUp),
            ("a promise", run(&[Commented]), Verdict::NoProgress, 2, Sequel::FollowUp),
            ("a reply", reply, Verdict::Answered, 1, Sequel::Rest),
            ("an edit", edit, Verdict::Advanced, 0, Sequel::FollowUp),
            ("a wait", run(&[WaitRecorded]), Verdict::Waiting, 0, Sequel::FollowUp),
            ("done", run(&[Commented, Closed]), Verdict::Completed, 0, Sequel::FollowUp),
            ("a crash", failed(FailureKind::Crash), Verdict::Failed, 2, retry(2)),
            ("a quota", failed(FailureKind::Quota), Verdict::Failed, 1, Sequel::Continue),
        ] {
            let mut tally = Tally { idle_runs: 1, ..Tally::default() };
            tally.count(RunId(Uuid::nil()), &facts, |idle| Timestamp::from_millis(idle.into()));
            let got = (facts.verdict(), tally.idle_runs, tally.last.unwrap().sequel);
            assert_eq!(got, (verdict, idle_runs, sequel), "{case}");
        }
    }

    #[test]
    fn even_steady_progress_needs_a_person_in_the_end() {
        let (limits, mut tally) = (Limits::default(), Tally::default());
        for _ in 0..limits.unattended_runs {
            assert_eq!(tally.exhausted(&limits), None);
            tally.count(RunId(Uuid::nil()), &run(&[DocumentRevised]), |_| unreachable!());
        }
        assert_eq!(tally.exhausted(&limits), Some(EscalationCause::Unattended { runs: 25 }));
    }
}
