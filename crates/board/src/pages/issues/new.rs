//! Filing an issue.

use bulldog_control::issue::{self, IssueChange};
use bulldog_model::id::{IssueId, ProjectId};
use bulldog_model::issue::{IssueStatus, Priority};

use super::edit::assign;
use crate::input::issues_named;
use crate::{links::escaped, pages::prelude::*};

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/issues/new", get(show).post(create))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct New {
    title: String,
    description: String,
    assignee: String,
    priority: String,
    project: Ref<ProjectId>,
    parent: Ref<IssueId>,
    blockers: String,
    backlog: bool,
    another: bool,
}

async fn show(visit: Visit, Params(new): Params<New>) -> Result {
    let screen = move |v: &View<'_>| {
        let (roster, projects) = (Roster::of(v.q)?, choices::projects(v.q)?);
        // With one project, work that has none would run in an empty folder.
        let project = match &projects[..] {
            [(only, _)] if new.project.0.is_empty() && new.parent.0.is_empty() => only.clone(),
            _ => new.project.0,
        };
        let none = if new.parent.0.is_empty() { "None" } else { "The parent's" };
        let form = v.form(v.links.to("issues/new")).stacked().id("new-issue").body(html! {
            (ui::field("Title", html! {
                input name="title" required autofocus autocomplete="off" data-draft;
            }))
            (ui::hinted(
                "Description",
                "Markdown. Say what done looks like.",
                ui::text_area("description", ""),
            ))
            (ui::columns(html! {
                (ui::field("Assignee", ui::select("assignee", &new.assignee, roster.choices())))
                (ui::variant("Priority", "priority", Priority::default()))
                (ui::field(
                    "Project",
                    ui::select("project", &project, choices::with_first("", none, projects)),
                ))
            }))
            (ui::columns(html! {
                (ui::hinted("Parent", "An issue's key.", ui::input("parent", &new.parent.0)))
                (ui::hinted("Blocked by", "Keys, with commas between.", ui::input("blockers", "")))
            }))
            (ui::checkbox("backlog", false, "Keep it in the backlog"))
            p.muted { "An agent starts as soon as it is assigned and nothing blocks the issue." }
            .cluster {
                button.filled { "File the issue" }
                button name="another" value="true" { "File it and add another" }
            }
        });
        Ok(Screen::new("New issue", form).under("Issues", v.links.to("issues")))
    };
    visit.page(Section::Issues, screen).await
}

async fn create(visit: Visit, Form(new): Form<New>) -> Result {
    let created = visit.act(move |cx, links| {
        let mut change = IssueChange {
            title: Some(new.title),
            description: Some(filled(new.description)),
            status: new.backlog.then_some(IssueStatus::Backlog),
            priority: word("priority", &new.priority)?,
            project_id: Some(new.project.find_any(cx)?),
            parent_id: Some(issues_named(cx, "parent", &new.parent.0)?.pop()),
            blocked_by_issue_ids: Some(issues_named(cx, "blockers", &new.blockers)?),
            ..IssueChange::default()
        };
        assign(&mut change, Roster::party(cx, &new.assignee)?);
        let view = issue::create(cx, change, None)?.value;
        let done = Done::saying(ui::what_follows(&view));
        let alike =
            [("assignee", &new.assignee), ("project", &new.project.0), ("parent", &new.parent.0)];
        let alike = alike.map(|(name, value)| format!("{name}={}", escaped(value))).join("&");
        Ok(done.to(match new.another {
            true => links.to(format_args!("issues/new?{alike}&after={}", view.issue.key)),
            false => links.issue(&view.issue.key),
        }))
    });
    created.await
}
