//! An agent's heartbeat timer.

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::path::{Path, Rest, StoredPath};
use bulldog_model::{
    actor::Actor, company::CompanyStatus, issue::Issue, time::Timestamp, wakeup::WakeReason,
};

use crate::{Command, Page, Query, Result, wakeup::Wake};

/// Counts the interval from now. Ticks that were missed are never made up.
pub fn restart(agent: &mut Agent, now: Timestamp) {
    let interval = agent.config.heartbeat.timer().filter(|_| agent.standing == Standing::Active);
    agent.next_timer_at = interval.map(|interval| now + interval);
}

pub fn fire(cx: &mut Command<'_>, mut agent: Agent) -> Result<()> {
    restart(&mut agent, cx.now);
    cx.tx.update(&agent)?;
    let reason = WakeReason::HeartbeatTimer;
    if cx.company.status != CompanyStatus::Active || last_tick_is_pending(cx, &agent)? {
        return Ok(());
    }
    match work_for_timer(cx, &agent)? {
        // A coding tool needs the issue's briefing, and its runs must count against the issue.
        Some(issue) if agent.config.adapter.kind().calls_a_model() => {
            cx.wake(Wake::on(&issue, agent.id, reason, Actor::System));
        }
        None if !agent.runs_when_idle() => {}
        _ => cx.wake(Wake::of(agent.id, reason, Actor::System)),
    }
    Ok(())
}

/// A tick that is kept on a held or escalated issue does not stand in the way of the others.
fn last_tick_is_pending(q: &Query<'_>, agent: &Agent) -> Result<bool> {
    let open = q.tx.open_wakeups_of(agent.id)?;
    for tick in open.iter().filter(|wakeup| wakeup.reason == WakeReason::HeartbeatTimer) {
        let path = tick.issue_id.map(|issue| q.tx.find::<StoredPath>(issue)).transpose()?.flatten();
        if path.is_none_or(|it| matches!(it.path, Path::Running { .. } | Path::Queued { .. })) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Any other issue of the agent is waiting, or has a wakeup of its own.
fn work_for_timer(q: &Query<'_>, agent: &Agent) -> Result<Option<Issue>> {
    if agent.config.heartbeat.wake_on_demand {
        return Ok(None);
    }
    let resting = Path::Resting(Rest::TakesNoWakeups(agent.id));
    for issue in q.tx.inbox(agent.id, Page::ALL)?.items {
        if q.tx.find::<StoredPath>(issue.id)?.is_some_and(|stored| stored.path == resting) {
            return Ok(Some(issue));
        }
    }
    Ok(None)
}
