//! The column beside an issue, which on a phone is a sheet.

use bulldog_control::issue::{self, IssueChange, IssueDetail, IssueUpdate};
use bulldog_control::{budget, costs, label};
use bulldog_model::id::{IssueId, LabelId};
use bulldog_model::issue::{IssueStatus, IssueSummary, Priority};
use bulldog_model::{budget::BudgetScope, text};

use super::action;
use crate::input::issues_named;
use crate::pages::{issues::states, prelude::*};

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/issues/{id}/links", post(relink))
}

pub fn sheet(v: &View<'_>, detail: &IssueDetail) -> control::Result<Markup> {
    let (own, roster) = (&detail.view.issue, Roster::of(v.q)?);
    let form = || v.form(v.links.to("issues/edit")).carrying("issue", &own.key);
    let (assignee, assignee_name) = roster.assignee(v.q, own)?;
    let record = |name: &str, current: String, all: Choices| {
        let all = choices::with_first(choices::NONE, "None", all);
        let shown = html! {
            @for (_, it) in all.iter().filter(|it| it.0 == current) { span.clip { (it) } }
        };
        form().menu((&format!("{name}-menu"), name, None), (&current, shown), all)
    };
    let links = |issues: &[IssueSummary]| {
        html! {
            @for it in issues.iter().take(20) { (v.issue_link(it)) }
        }
    };
    let (spent, runs) = costs::of_tree(v.q, own.id)?;
    let budgets = budget::of_scope(v.q, own.id.0)?;
    Ok(html! {
        aside #properties popover aria-label="Properties" {
            dl.facts {
                dt { "Status" }
                dd {
                    (form().menu(
                        ("status-menu", "status", Some("s")),
                        (&own.status.to_string(), State::from(own.status)),
                        states::<IssueStatus>(),
                    ))
                }
                dt { "Assignee" }
                dd {
                    (form().menu(
                        ("assignee-menu", "assignee", Some("a")),
                        (&assignee, assignee_name),
                        roster.choices(),
                    ))
                }
                dt { "Priority" }
                dd {
                    (form().menu(
                        ("priority-menu", "priority", Some("p")),
                        (&own.priority.to_string(), State::from(own.priority)),
                        states::<Priority>(),
                    ))
                }
                dt { "Project" }
                dd { (record("project", choices::value_of(own.project_id), choices::projects(v.q)?)) }
                dt { "Goal" }
                dd { (record("goal", choices::value_of(own.goal_id), choices::goals(v.q)?)) }
                @if !detail.view.labels.is_empty() {
                    dt { "Labels" } dd.cluster { @for it in &detail.view.labels { (ui::label(it)) } }
                }
                @if let Some(parent) = detail.ancestors.first() {
                    dt { "Parent" } dd { (v.issue_link(parent)) }
                }
                @if !detail.blocked_by.is_empty() { dt { "Blocked by" } dd { (links(&detail.blocked_by)) } }
                @if !detail.blocks.is_empty() { dt { "Blocks" } dd { (links(&detail.blocks)) } }
                dt { "Cost" }
                dd {
                    a href={ (v.links.to("runs?only=all&issue=")) (own.key) } {
                        @if spent != Default::default() { (ui::cost(&spent)) " in " }
                        (text::count(runs, "run"))
                    }
                }
                @for it in &budgets { dt { "Cap" } dd { (it.budget.use_in_words()) } }
                @if let Some(tree) = &detail.view.worktree {
                    dt { "Branch" } dd.clip title=(tree.branch) { code { (tree.branch) } }
                }
            }
            @if v.may(Member) {
                .cluster {
                    a.button href={ (v.links.to("issues/new?parent=")) (own.key) } { "Add a child" }
                    (v.opener(Member, "links", "Links and labels", links_form(v, detail)?))
                    (super::files::attach_button(v, detail))
                    (v.opener(Owner, "cap", "Cap its cost", v.budgets((BudgetScope::Issue, own.id.0), &budgets)))
                }
            }
        }
    })
}

fn links_form(v: &View<'_>, detail: &IssueDetail) -> control::Result<Markup> {
    let blockers: Vec<_> = detail.blocked_by.iter().map(|it| it.key.0.as_str()).collect();
    let parent = detail.ancestors.first().map_or("", |it| &it.key.0);
    let labels = label::list(v.q, Page::ALL)?.items;
    Ok(v.form(action(v, detail, "links")).stacked().body(html! {
        (ui::hinted("Parent", "An issue's key.", ui::input("parent", parent)))
        (ui::hinted(
            "Blocked by",
            "Keys, with commas between.",
            ui::input("blockers", &blockers.join(", ")),
        ))
        .cluster {
            @for it in &labels {
                label.check {
                    input type="checkbox" name="label" value=(it.id)
                        checked[detail.view.labels.contains(it)];
                    (ui::label(it))
                }
            }
            @if labels.is_empty() {
                p.muted { "Labels are made in " a href=(v.links.to("settings")) { "Settings" } "." }
            }
        }
        (ui::submit("Save"))
    }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Links {
    parent: String,
    blockers: String,
    label: Vec<Ref<LabelId>>,
}

async fn relink(visit: Visit, id: Ref<IssueId>, Form(links): Form<Links>) -> Result {
    let relinked = visit.act(move |cx, _| {
        let change = IssueChange {
            parent_id: Some(issues_named(cx, "parent", &links.parent)?.pop()),
            blocked_by_issue_ids: Some(issues_named(cx, "blockers", &links.blockers)?),
            label_ids: Some(
                links.label.iter().map(|it| it.find(cx)).collect::<control::Result<_>>()?,
            ),
            ..IssueChange::default()
        };
        let updated =
            issue::update(cx, id.find(cx)?, IssueUpdate { change, ..IssueUpdate::default() })?;
        Ok(Done::saying(ui::what_follows(&updated.issue)))
    });
    relinked.await
}
