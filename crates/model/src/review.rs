//! Review stages: who must agree before an issue is done.

use serde::{Deserialize, Serialize};

use crate::{id::AgentId, issue::Party, words};

pub const STAGES_MAX: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub stages: Vec<ReviewStage>,
    pub status: ReviewStatus,
    /// The stage that is pending, or that asked for changes. Its reviewer is the issue's assignee.
    pub stage: usize,
    /// Who gets the issue back.
    pub author: Option<Party>,
    /// Every agent that has had the work, and so may not review it.
    pub contributors: Vec<AgentId>,
    pub last_outcome: Option<ReviewOutcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReviewStage {
    pub kind: StageKind,
    /// The first who can is asked.
    pub participants: Vec<Party>,
}

words! {
    pub enum StageKind { Review, Approval }
}

words! {
    #[derive(Default)]
    pub enum ReviewStatus { #[default] Idle, Pending, ChangesRequested, Completed }
}

words! {
    pub enum ReviewOutcome { Approved, ChangesRequested }
}

impl Review {
    pub fn is_pending(&self) -> bool {
        self.status == ReviewStatus::Pending
    }

    pub fn may_review(&self, party: &Party) -> bool {
        !matches!(party, Party::Agent(agent) if self.contributors.contains(agent))
    }

    pub fn credit(&mut self, agent: Option<AgentId>) {
        self.contributors.extend(agent.filter(|agent| !self.contributors.contains(agent)));
    }

    /// Takes a "done", and gives the stage that is now to be asked. `None` means that all agree.
    pub fn advance(&mut self) -> Option<&ReviewStage> {
        match self.status {
            ReviewStatus::Idle | ReviewStatus::Completed => self.stage = 0,
            ReviewStatus::ChangesRequested => {}
            ReviewStatus::Pending => {
                self.stage += 1;
                self.last_outcome = Some(ReviewOutcome::Approved);
            }
        }
        let next = self.stages.get(self.stage);
        self.status = if next.is_some() { ReviewStatus::Pending } else { ReviewStatus::Completed };
        next
    }
}
