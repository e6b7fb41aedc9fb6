//! The gate: whether a queued run may start and, if not, why.

use crate::id::{BudgetId, IssueId, RunId};
use crate::{hold::Hold, placement::Unplaced, time::Timestamp};

#[derive(Clone, Debug, Default)]
pub struct GateFacts {
    /// The run that holds the issue.
    pub holder: Option<RunId>,
    /// A blocker that is not done.
    pub blocker: Option<IssueId>,
    /// One of the run's wakeups may pass blockers.
    pub passes_blockers: bool,
    pub hold: Option<Hold>,
    /// When the run's back-off ends.
    pub not_before: Option<Timestamp>,
    /// Left at its default by callers that ask only about lasting causes.
    pub load: Load,
}

#[derive(Clone, Debug, Default)]
pub struct Load {
    /// When the company's working hours next begin.
    pub closed_until: Option<Timestamp>,
    /// A budget whose whole remainder live runs have reserved.
    pub promised_away: Option<BudgetId>,
    pub agent: Option<Slots>,
    pub company: Option<Slots>,
    pub unplaced: Option<Unplaced>,
    /// Of the node that would take the run.
    pub node: Option<Slots>,
    /// The run that is working in the folder that this one needs.
    pub folder_user: Option<RunId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slots {
    pub used: u32,
    pub limit: u32,
}

/// Why the gate is closed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Closed {
    IssueOwned(RunId),
    Blocker(IssueId),
    Held(Hold),
    BackOff(Timestamp),
    OffHours(Timestamp),
    BudgetReserved(BudgetId),
    AgentFull { limit: u32 },
    CompanyFull { limit: u32 },
    Unplaced(Unplaced),
    NodeFull { limit: u32 },
    FolderBusy(RunId),
}

/// `None` means that the run may start. Lasting causes come before passing ones.
pub fn gate(facts: &GateFacts) -> Option<Closed> {
    let full = |slots: Option<Slots>| slots.filter(|s| s.used >= s.limit).map(|s| s.limit);
    let load = &facts.load;
    (facts.holder.map(Closed::IssueOwned))
        .or(facts.blocker.filter(|_| !facts.passes_blockers).map(Closed::Blocker))
        .or(facts.hold.map(Closed::Held))
        .or(load.closed_until.map(Closed::OffHours))
        .or(facts.not_before.map(Closed::BackOff))
        .or(load.unplaced.map(Closed::Unplaced))
        .or(full(load.agent).map(|limit| Closed::AgentFull { limit }))
        .or(full(load.company).map(|limit| Closed::CompanyFull { limit }))
        .or(full(load.node).map(|limit| Closed::NodeFull { limit }))
        .or(load.promised_away.map(Closed::BudgetReserved))
        .or(load.folder_user.map(Closed::FolderBusy))
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;

    #[test]
    fn the_gate_names_the_most_lasting_cause() {
        let (run, blocker) = (RunId(Uuid::from_u128(1)), IssueId(Uuid::from_u128(2)));
        let agent = |used| Load { agent: Some(Slots { used, limit: 2 }), ..Load::default() };
        let open = GateFacts::default;
        let blocked = || GateFacts { blocker: Some(blocker), ..open() };
        let paused = Some(Hold::CompanyPaused);
        for (case, facts, want) in [
            ("open", GateFacts { load: agent(1), ..open() }, None),
            ("full", GateFacts { load: agent(2), ..open() }, Some(Closed::AgentFull { limit: 2 })),
            ("owned", GateFacts { holder: Some(run), ..blocked() }, Some(Closed::IssueOwned(run))),
            ("blocked", GateFacts { load: agent(2), ..blocked() }, Some(Closed::Blocker(blocker))),
            ("mentioned", GateFacts { passes_blockers: true, ..blocked() }, None),
            (
                "mentioned but paused",
                GateFacts { passes_blockers: true, hold: paused, ..blocked() },
                paused.map(Closed::Held),
            ),
        ] {
            assert_eq!(gate(&facts), want, "{case}");
        }
    }
}
