//! Review stages, and how far an issue has come through them.

use bulldog_model::id::{AgentId, UserId};
use bulldog_model::issue::{Issue, Party};
use bulldog_model::review::{ReviewOutcome, ReviewStage, ReviewStatus, StageKind};
use uuid::Uuid;

use crate::error::{ApiError, Result};

objects! {
    pub struct ExecutionStage {
        /// Given by Bulldog, from the stage's place.
        pub id: Option<Uuid>,
        #[serde(rename = "type")]
        pub kind: StageKind,
        /// The first who has not worked on the issue is asked.
        pub participants: Vec<Participant>,
    }

    pub struct Participant {
        #[serde(rename = "type")]
        pub kind: ParticipantType,
        pub agent_id: Option<AgentId>,
        pub user_id: Option<UserId>,
    }

    pub struct ExecutionState {
        pub status: ReviewStatus,
        pub current_stage_type: Option<StageKind>,
        pub current_stage_index: Option<usize>,
        pub current_participant: Option<Participant>,
        /// Who gets the issue back.
        pub return_assignee: Option<Participant>,
        pub completed_stage_ids: Vec<Uuid>,
        pub last_decision_outcome: Option<ReviewOutcome>,
    }
}

words! {
    pub enum ParticipantType { Agent, User }
}

impl ExecutionStage {
    pub fn new(kind: StageKind, participant: Party) -> Self {
        Self { id: None, kind, participants: vec![participant.into()] }
    }

    pub(super) fn all(issue: &Issue) -> Vec<Self> {
        let shown = |(place, stage): (usize, &ReviewStage)| Self {
            id: Some(stage_id(issue, place)),
            kind: stage.kind,
            participants: super::all(stage.participants.clone()),
        };
        issue.review.iter().flat_map(|review| &review.stages).enumerate().map(shown).collect()
    }

    pub(super) fn into_stage(self) -> Result<ReviewStage> {
        let participants = self.participants.into_iter().map(Participant::into_party);
        Ok(ReviewStage { kind: self.kind, participants: participants.collect::<Result<_>>()? })
    }
}

fn stage_id(issue: &Issue, place: usize) -> Uuid {
    Uuid::from_u128(issue.id.0.as_u128() ^ (place as u128 + 1))
}

impl Participant {
    fn into_party(self) -> Result<Party> {
        let (party, needed) = match self.kind {
            ParticipantType::Agent => (self.agent_id.map(Party::Agent), "agentId"),
            ParticipantType::User => (self.user_id.map(Party::Person), "userId"),
        };
        party.ok_or_else(|| {
            ApiError::malformed("executionPolicy.stages", format!("a participant has no {needed}"))
        })
    }
}

impl From<Party> for Participant {
    fn from(party: Party) -> Self {
        match party {
            Party::Agent(id) => {
                Self { kind: ParticipantType::Agent, agent_id: Some(id), user_id: None }
            }
            Party::Person(id) => {
                Self { kind: ParticipantType::User, agent_id: None, user_id: Some(id) }
            }
        }
    }
}

impl ExecutionState {
    pub(super) fn of(issue: &Issue) -> Option<Self> {
        let review = issue.review.as_ref()?;
        let under_way = !matches!(review.status, ReviewStatus::Idle | ReviewStatus::Completed);
        let stage = review.stages.get(review.stage).filter(|_| under_way);
        Some(Self {
            status: review.status,
            current_stage_type: stage.map(|it| it.kind),
            current_stage_index: stage.map(|_| review.stage),
            current_participant: issue.assignee().filter(|_| review.is_pending()).map(Into::into),
            return_assignee: review.author.clone().map(Into::into),
            completed_stage_ids: (0..review.stage).map(|place| stage_id(issue, place)).collect(),
            last_decision_outcome: review.last_outcome,
        })
    }
}
