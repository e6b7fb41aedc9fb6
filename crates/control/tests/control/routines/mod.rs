//! Routines, on a clock that the tests move.

mod agents;
mod clock;
mod input;

use std::time::Duration;

use bulldog_control::routine::{self, FiringView, RoutineChange, RoutineView, TriggerChange};
use bulldog_control::{IssueFilter, Page, dispatch, issue};
use bulldog_model::id::{AgentId, RoutineId};
use bulldog_model::{issue::Issue, routine::TriggerKind};

use crate::rig::Rig;

const HOUR: Duration = Duration::from_secs(3600);
const HOURLY: &str = "0 * * * *";

fn sweep(agent: AgentId) -> RoutineChange {
    let (title, assignee_agent_id) = (Some("Sweep".to_owned()), Some(Some(agent)));
    RoutineChange { title, assignee_agent_id, ..RoutineChange::default() }
}

fn schedule(cron: &str, timezone: &str) -> TriggerChange {
    TriggerChange {
        kind: Some(TriggerKind::Schedule),
        cron_expression: Some(cron.to_owned()),
        timezone: Some(timezone.to_owned()),
        ..TriggerChange::default()
    }
}

impl Rig {
    fn hourly(&self, change: RoutineChange) -> RoutineId {
        self.board(|cx| routine::create(cx, change, vec![schedule(HOURLY, "UTC")])).routine.id
    }

    fn routine(&self, id: RoutineId) -> RoutineView {
        self.read(move |q| routine::get(q, id))
    }

    fn fire_what_is_due(&self) {
        for (_, due) in self.agenda().due {
            // A server that died before it heard of the commit would do it again.
            (0..2).for_each(|_| self.system(move |cx| dispatch::fire(cx, due)));
        }
    }

    /// With a server that is up.
    fn hours_pass(&self, hours: u32) {
        for _ in 0..hours {
            self.world.advance(HOUR);
            self.fire_what_is_due();
        }
    }

    /// Oldest first, as are the two below.
    fn firings(&self, id: RoutineId) -> Vec<FiringView> {
        self.read(move |q| routine::firings(q, id, Page::ALL)).items.into_iter().rev().collect()
    }

    fn outcomes(&self, id: RoutineId) -> Vec<String> {
        self.firings(id).iter().map(FiringView::in_words).collect()
    }

    fn issues_of(&self, id: RoutineId) -> Vec<Issue> {
        let filter = IssueFilter { routine: Some(id), ..IssueFilter::default() };
        let views = self.read(move |q| issue::list(q, &filter, Page::ALL)).items;
        let mut issues: Vec<_> = views.into_iter().map(|view| view.issue).collect();
        issues.sort_by_key(|issue| issue.id);
        issues
    }
}
