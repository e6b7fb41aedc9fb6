//! Fake supervisors for the runs that verify, merge, publish and clean up.

use bulldog_model::delivery::{DeliveryPolicy, Job, Landing, Obstruction};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Ending, RunResult};
use bulldog_model::worktree::WorkPolicy;

use super::{Phase, Simulation, agents::Process};

impl Simulation {
    pub(super) fn any_policy(&mut self) -> WorkPolicy {
        use DeliveryPolicy::*;
        let isolated = !self.one_in(4);
        WorkPolicy {
            isolated,
            verify_command: (!self.one_in(3)).then(|| "make test".to_owned()),
            delivery: if isolated {
                self.any(&[None, Review, Automatic, PullRequest])
            } else {
                None
            },
            ..WorkPolicy::default()
        }
    }

    pub(super) fn job_ends(&mut self, process: &Process) -> RunResult {
        let (now, troubled) = (self.rig.control.now(), self.phase != Phase::Morning);
        if process.told_to_stop && self.one_in(2) {
            return RunResult::unheard(Ending::Stopped, now);
        }
        if troubled && self.one_in(5) {
            let kind =
                self.any(&[FailureKind::Lost, FailureKind::Transient, FailureKind::Worktree]);
            return RunResult::unheard(Ending::Failed(Failure::new(kind, "git failed")), now);
        }
        let (main, files) = ("main".to_owned(), vec!["a.txt".to_owned()]);
        let landing = match (process.job, if troubled { self.any(&[0, 0, 1, 2, 3]) } else { 0 }) {
            (Job::CleanUp, 0) => Landing::Removed,
            (Job::CleanUp, _) => Landing::Kept { why: "it is not merged".to_owned() },
            (_, 1) => {
                Landing::CheckFailed { status: "failed".to_owned(), tail: "oh no".to_owned() }
            }
            (_, 2) => Landing::Conflict { with: main, files },
            (Job::Verify, _) => Landing::Verified { has_changes: !self.one_in(5) },
            (Job::Merge, 3) => {
                Landing::Obstructed(Obstruction { reason: "main is dirty".to_owned(), files })
            }
            (Job::Publish, 3) => Landing::Published { url: "https://example.test/1".to_owned() },
            _ => Landing::Merged { into: main, commit: "c0ffee".to_owned() },
        };
        RunResult { landing: Some(landing), ..RunResult::unheard(Ending::Completed, now) }
    }
}
