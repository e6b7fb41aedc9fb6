//! Turns each new row of [`crate::attention`] into one event. Those rows are computed, so the
//! causes that have been announced are stored, and compared with those that are there now.

use std::collections::BTreeMap;

use bulldog_model::approval::{Approval, ApprovalStatus};
use bulldog_model::notice::{Announced, Landmark, Notice, Topic};
use bulldog_model::{budget::Budget, decision::Pending, event::Action, hold::Hold};
use bulldog_model::{id::NoticeId, outage::Outage, path::StoredPath};
use serde_json::json;

use crate::attention::{self, Cause, Group};
use crate::explain::{Explainer, Responsible};
use crate::{Command, Page, Query, Result, company};

struct News {
    fresh: Vec<(String, Group)>,
    gone: Vec<NoticeId>,
}

/// Whether [`announce`] has anything to do. Asking takes no lock.
pub fn has_news(q: &Query<'_>) -> Result<bool> {
    Ok(is_heard(q)? && news(q).map(|it| !it.fresh.is_empty() || !it.gone.is_empty())?)
}

/// With no channel to hear of them, causes are only noted.
pub fn announce(cx: &mut Command<'_>) -> Result<()> {
    let (News { fresh, gone }, is_heard) = (news(cx)?, is_heard(cx)?);
    gone.into_iter().try_for_each(|id| cx.tx.delete::<Announced>(id))?;
    for (cause, group) in fresh {
        let id: NoticeId = cx.new_id();
        cx.tx.insert(&Announced { id, company_id: cx.company.id, cause })?;
        if is_heard {
            let notice = notice(cx, group)?;
            cx.record(Action::AttentionRaised, id.0, json!(notice))?;
        }
    }
    Ok(())
}

fn is_heard(q: &Query<'_>) -> Result<bool> {
    let channels = q.tx.channels(q.company.id, Page::ALL)?.items;
    Ok(channels.iter().any(|channel| channel.wants(Topic::Attention)))
}

fn news(q: &Query<'_>) -> Result<News> {
    let announced = q.tx.announced(q.company.id)?.into_iter();
    let mut announced: BTreeMap<_, _> = announced.map(|it| (it.cause, it.id)).collect();
    let mut fresh = Vec::new();
    for group in attention::groups(q)? {
        if let Some(cause) = occasion(q, group.cause)?
            && announced.remove(&cause).is_none()
        {
            fresh.push((cause, group));
        }
    }
    fresh.sort_by_key(|(_, group)| group.since);
    Ok(News { fresh, gone: announced.into_values().collect() })
}

/// Names a cause, and which time this is: one that went and came back between two looks is new.
/// A request that was sent back for revision waits for its author, and so has no occasion.
fn occasion(q: &Query<'_>, cause: Cause) -> Result<Option<String>> {
    let time = match cause {
        Cause::Issue(id) => json!(q.tx.find::<StoredPath>(id)?.map(|it| (it.since, it.path))),
        Cause::Hold(Hold::Budget(id)) => json!(q.get::<Budget>(id)?.since),
        Cause::Decision(Pending::Approval(id)) => match q.get::<Approval>(id)? {
            Approval { status: ApprovalStatus::Pending, updated_at, .. } => json!(updated_at),
            _ => return Ok(None),
        },
        _ => json!(null),
    };
    Ok(Some(json!([cause, time]).to_string()))
}

fn notice(q: &Query<'_>, group: Group) -> Result<Notice> {
    let (cause, mut explainer) = (group.cause, Explainer::new(q));
    let row = attention::row(&mut explainer, group)?;
    let page = match cause {
        Cause::Decision(Pending::Approval(_)) => Landmark::Approvals,
        Cause::Hold(Hold::Budget(_)) => Landmark::Costs,
        Cause::Hold(Hold::AgentPaused(agent)) => Landmark::Agent(agent),
        Cause::Hold(Hold::Outage(id)) => Landmark::Agent(q.get::<Outage>(id)?.agent_id),
        Cause::Hold(Hold::Tree { root, .. }) => Landmark::Issue(explainer.target(root)?.key),
        _ => row.issue.map_or(Landmark::Home, |issue| Landmark::Issue(issue.key)),
    };
    let person = match row.responsible {
        Responsible::Person { id, .. } => id,
        Responsible::Agent { .. } | Responsible::Nobody => company::owner(q)?,
    };
    Ok(Notice {
        summary: row.summary,
        responsible: q.person_name(&person)?,
        path: page.path(&q.company.issue_prefix),
    })
}
