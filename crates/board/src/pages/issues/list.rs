//! Issues as rows, in groups, with or without their children below them.

use bulldog_control::issue::{self, IssueView};
use bulldog_control::{IssueFilter, IssueGroup, costs, project};

use crate::links::escaped;
use crate::pages::prelude::*;

/// The most children that are shown below one issue, and on one page.
const CHILDREN: Page = Page::first(10);
const NESTED_MAX: usize = 100;

pub fn groups(
    v: &View<'_>,
    roster: &Roster,
    filter: &IssueFilter,
    page: Page,
) -> control::Result<Markup> {
    grouped(v, roster, filter, page, |it| {
        Ok(html! { li id={ "issue-" (it.issue.key) } { (row(v, roster, it)?) } })
    })
}

pub fn tree(
    v: &View<'_>,
    roster: &Roster,
    filter: &IssueFilter,
    page: Page,
) -> control::Result<Markup> {
    // Among the children of one issue, none is below another.
    let tops = IssueFilter { topmost: filter.parent.is_none(), ..filter.clone() };
    let mut room = NESTED_MAX;
    grouped(v, roster, &tops, page, |it| branch(v, roster, filter, it, &mut room))
}

fn branch(
    v: &View<'_>,
    roster: &Roster,
    filter: &IssueFilter,
    view: &IssueView,
    room: &mut usize,
) -> control::Result<Markup> {
    let issue = &view.issue;
    let mut children = Paged { items: Vec::new(), next_offset: None };
    if issue::child_progress(v.q, issue.id)?.1 > 0 {
        let below = IssueFilter { parent: Some(issue.id), group: None, ..filter.clone() };
        children = issue::list(v.q, &below, Page::first(CHILDREN.limit.min(*room as u32)))?;
        *room -= children.items.len();
    }
    Ok(html! {
        li id={ "issue-" (issue.key) } {
            (row(v, roster, view)?)
            @if !children.items.is_empty() || children.next_offset.is_some() {
                ul.nested {
                    @for child in &children.items { (branch(v, roster, filter, child, room)?) }
                    @if children.next_offset.is_some() {
                        li.row {
                            a.muted href=(v.with(&[("parent", &issue.key.0)])) {
                                "All children of " (issue.key)
                            }
                        }
                    }
                }
            }
        }
    })
}

fn grouped(
    v: &View<'_>,
    roster: &Roster,
    filter: &IssueFilter,
    page: Page,
    mut item: impl FnMut(&IssueView) -> control::Result<Markup>,
) -> control::Result<Markup> {
    let found = issue::list(v.q, filter, page)?;
    let mut groups: Vec<(Option<Group>, Vec<Markup>)> = Vec::new();
    for view in &found.items {
        let group = filter.group.map(|by| group_of(v, roster, by, view)).transpose()?;
        let field = group.as_ref().map(|it| &it.0);
        match groups.last_mut() {
            Some((last, items)) if last.as_ref().map(|it| &it.0) == field => {
                items.push(item(view)?)
            }
            _ => groups.push((group, vec![item(view)?])),
        }
    }
    Ok(html! {
        @for (group, items) in &groups {
            @let field = group.as_ref().map(|it| &it.0);
            section id={ "group-" (field.map_or("", |it| it)) } data-drop=[field] {
                @if let Some((_, heading)) = group { h2.group { (heading) } }
                ul.rows.issues { @for item in items { (item) } }
            }
        }
        (v.pager(page, found.next_offset))
    })
}

/// The field that a drop on the group sets, and the group's heading.
type Group = (String, Markup);

fn group_of(
    v: &View<'_>,
    roster: &Roster,
    by: IssueGroup,
    view: &IssueView,
) -> control::Result<Group> {
    let issue = &view.issue;
    Ok(match by {
        IssueGroup::Status => {
            (format!("status={}", issue.status), html! { (State::from(issue.status)) })
        }
        IssueGroup::Priority => {
            (format!("priority={}", issue.priority), html! { (State::from(issue.priority)) })
        }
        IssueGroup::Assignee => {
            let (value, name) = roster.assignee(v.q, issue)?;
            (format!("assignee={}", escaped(value)), html! { (name) })
        }
        IssueGroup::Project => {
            let project = issue.project_id.map(|id| project::get(v.q, id)).transpose()?;
            let name = project.map_or("No project".to_owned(), |it| it.project.name);
            (format!("project={}", choices::value_of(issue.project_id)), html! { (name) })
        }
    })
}

pub fn tick(view: &IssueView) -> Markup {
    let key = &view.issue.key;
    html! {
        label.tick {
            input type="checkbox" form="bulk" name="issue" value=(key) data-key="x"
                aria-label={ "Select " (key) };
        }
    }
}

fn row(v: &View<'_>, roster: &Roster, view: &IssueView) -> control::Result<Markup> {
    let issue = &view.issue;
    let ((done, children), (_, assignee)) =
        (issue::child_progress(v.q, issue.id)?, roster.assignee(v.q, issue)?);
    let (spent, _) = costs::of_tree(v.q, issue.id)?;
    Ok(html! {
        .row id={ "row-" (issue.key) } data-row draggable="true" data-drag={ "issue=" (issue.key) } {
            (tick(view))
            (State::from(issue.status).mark())
            span.key { (issue.key) }
            span.subject {
                a.clip href=(v.links.issue(&issue.key)) title=(issue.title) draggable="false"
                    data-opens {
                    (issue.title)
                }
                @if children > 0 { span.tag { (done) "/" (children) " done" } }
                @for label in view.labels.iter().take(2) { (ui::label(label)) }
            }
            (State::from(issue.priority).mark())
            (v.short_path(view))
            span.who.clip { @if issue.assignee().is_some() { (assignee) } }
            span.figure.muted.wide-only { @if spent != Default::default() { (ui::cost(&spent)) } }
            span.figure.age.muted { (v.age(issue.created_at)) }
        }
    })
}
