//! Letting old logs, events and idempotency keys go. Costs and decisions stay.

use bulldog_model::retention::{self, Discard, FileKind, Retention};
use bulldog_model::run::{LogState, Run};
use bulldog_model::{event::Event, time::Timestamp};

use crate::{Command, Control, Credential::System, Instance, Page, Query, Result};

/// The most records in one transaction, so that no other command waits long.
const BATCH: u32 = 200;

/// Expires some of what is from before a moment, and says whether there may be more.
type Step = fn(&mut Command<'_>, Timestamp) -> Result<bool>;

pub async fn sweep(control: &Control, keep: Retention) -> Result<()> {
    let before = |span: Option<_>| span.map(|span: std::time::Duration| control.now() - span);
    let companies = control.instance_query(System, |it| Ok(it.tx.companies(Page::ALL)?.items));
    for company in companies.await? {
        let steps: [(_, Step); 2] = [(keep.logs, expire_logs), (keep.events, expire_events)];
        for (moment, step) in steps.into_iter().filter_map(|(span, it)| Some((before(span)?, it))) {
            while control.command(System, company.id, move |cx, _| step(cx, moment)).await? {}
        }
    }
    let Some(moment) = before(keep.idempotency_keys) else { return Ok(()) };
    control.write(System, move |it| Ok(it.tx.forget_keys_before(moment)?)).await
}

fn expire_logs(cx: &mut Command<'_>, before: Timestamp) -> Result<bool> {
    let old = cx.tx.runs_with_logs_from_before(cx.company.id, before, BATCH)?;
    let more = old.len() == BATCH as usize;
    for run in old {
        cx.discard(FileKind::Log, [run.id.0])?;
        cx.tx.delete_brief(run.id)?;
        cx.tx.update(&Run { log_state: LogState::Expired, ..run })?;
    }
    Ok(more)
}

fn expire_events(cx: &mut Command<'_>, before: Timestamp) -> Result<bool> {
    let (company, needed) = (cx.company.id, first_needed(cx)?);
    let mut horizon = cx.tx.horizon(company)?;
    let next = cx.tx.events_after(company, None, horizon.through, Page::first(BATCH))?.items;
    let is_old = |event: &&Event| event.created_at < before && event.seq < needed;
    let old: Vec<_> = next.iter().take_while(is_old).collect();
    for event in &old {
        horizon.through = event.seq;
        if !retention::is_kept(event.action) {
            cx.tx.delete_event(event)?;
            horizon.removed += 1;
        }
    }
    if !old.is_empty() {
        cx.tx.set_horizon(company, horizon)?;
    }
    Ok(old.len() == BATCH as usize)
}

/// The last event numbers the next, and a channel may be owed an earlier one.
fn first_needed(q: &Query<'_>) -> Result<u64> {
    let mut first = q.tx.last_event_seq(q.company.id)?;
    for channel in q.tx.channels(q.company.id, Page::ALL)?.items {
        let owed = q.tx.first_owed(&channel)?.map(|event| event.seq);
        first = owed.into_iter().chain(channel.test_seq).fold(first, u64::min);
    }
    Ok(first)
}

/// Some of the files that this node has yet to remove.
pub fn discards(instance: &Instance<'_>) -> Result<Vec<Discard>> {
    Ok(instance.tx.discards_for(&instance.config().node, BATCH)?)
}

pub async fn removed(control: &Control, discards: Vec<Discard>) -> Result<()> {
    let forget = move |it: &mut Instance<'_>| {
        Ok(discards.into_iter().try_for_each(|one| it.tx.delete_discard(&it.config().node, one))?)
    };
    control.write(System, forget).await
}
