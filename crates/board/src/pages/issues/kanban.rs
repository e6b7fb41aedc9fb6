//! Issues as cards, with a column for each status. An empty column is folded.

use bulldog_control::issue::{self, IssueView};
use bulldog_control::{IssueFilter, IssueOrder};
use bulldog_model::issue::IssueStatus;
use strum::VariantArray;

use super::list::tick;
use crate::pages::prelude::*;

const CARDS: Page = Page::first(15);

pub fn columns(v: &View<'_>, roster: &Roster, filter: &IssueFilter) -> control::Result<Markup> {
    Ok(html! {
        .kanban { @for status in IssueStatus::VARIANTS { (column(v, roster, filter, *status)?) } }
    })
}

fn column(
    v: &View<'_>,
    roster: &Roster,
    filter: &IssueFilter,
    status: IssueStatus,
) -> control::Result<Markup> {
    let latest = IssueOrder::Updated { descending: true };
    let order = if status.is_closed() && filter.order == IssueOrder::Priority {
        latest
    } else {
        filter.order
    };
    let own = IssueFilter { statuses: vec![status], order, ..filter.clone() };
    let is_wanted = filter.statuses.is_empty() || filter.statuses.contains(&status);
    let count = if is_wanted { issue::count(v.q, &own)? } else { 0 };
    let cards = if count > 0 { issue::list(v.q, &own, CARDS)?.items } else { Vec::new() };
    Ok(html! {
        section.folded[count == 0] id={ "column-" (status) } data-drop={ "status=" (status) } {
            h2.group { (State::from(status)) " " span.muted { (count) } }
            ul.stack { @for view in &cards { (card(v, roster, view)?) } }
            @if count > CARDS.limit {
                a.muted href=(v.with(&[("view", "list"), ("status", &status.to_string())])) {
                    (count - CARDS.limit) " more"
                }
            }
        }
    })
}

fn card(v: &View<'_>, roster: &Roster, view: &IssueView) -> control::Result<Markup> {
    let issue = &view.issue;
    Ok(html! {
        li.card id={ "issue-" (issue.key) } data-row draggable="true" data-drag={ "issue=" (issue.key) } {
            .cluster { (tick(view)) span.key.grow { (issue.key) } (State::from(issue.priority).mark()) }
            a href=(v.links.issue(&issue.key)) draggable="false" data-opens { (issue.title) }
            (v.short_path(view))
            @if issue.assignee().is_some() { span.meta.clip { (roster.assignee(v.q, issue)?.1) } }
        }
    })
}
