//! A project's settings: what it is for, and how its work is done.

use bulldog_control::budget;
use bulldog_control::project::workspace::{self, WorkspaceChange};
use bulldog_control::project::{self, ProjectChange, ProjectView};
use bulldog_model::id::{AgentId, GoalId, ProjectId};
use bulldog_model::{budget::BudgetScope, worktree::WorkPolicy};

use crate::pages::prelude::*;
use crate::site::Site;
use crate::variables::{self, Variables};

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/projects/{id}/settings", get(show).post(describe))
        .route("/c/{company}/projects/{id}/work", post(set_work))
        .route("/c/{company}/projects/{id}/delete", post(delete))
}

async fn show(visit: Visit, id: Ref<ProjectId>) -> Result {
    let screen = move |v: &View<'_>| {
        let view = project::get(v.q, id.find(v.q)?)?;
        let (own, address) = (&view.project, v.links.project(view.project.id));

        let about = v.form(format!("{address}/settings")).stacked().body(html! {
            (ui::field("Name", ui::required("name", &own.name)))
            (ui::description(own.description.as_ref()))
            (ui::columns(html! {
                (ui::variant("Status", "status", own.status))
                (ui::record("Goal", "goal", own.goal_ids.first(), choices::goals(v.q)?))
                (ui::record("Lead", "lead", own.lead_agent_id, choices::agents(v.q)?))
                (ui::field("Target date", html! {
                    input type="date" name="target_date" value=[&own.target_date];
                }))
            }))
            (ui::submit("Save"))
        });
        let delete = v.form(format!("{address}/delete")).confirm(
            "delete",
            "Delete the project",
            "Only a project with no issues can be deleted. Its folder is not touched.",
        );
        let body = html! {
            (about)
            (ui::part("work", "How its work is done", work_form(v, &view)?))
            (ui::part(
                "budget",
                "Budget",
                v.budgets((BudgetScope::Project, own.id.0), &budget::of_scope(v.q, own.id.0)?),
            ))
            .cluster { (delete) }
        };
        Ok(Screen::new("Settings", body)
            .under("Projects", v.links.to("projects"))
            .under(&own.name, v.links.project(&own.url_key)))
    };
    visit.page(Section::Projects, screen).await
}

fn work_form(v: &View<'_>, view: &ProjectView) -> control::Result<Markup> {
    let (policy, text) =
        (&view.project.policy, |it: &Option<String>| it.clone().unwrap_or_default());
    let folder = view.workspaces.first().map(|it| text(&it.cwd)).unwrap_or_default();
    let env = Variables::of(v.q)?.show(&serde_json::json!(view.project.env));
    Ok(v.form(format!("{}/work", v.links.project(view.project.id))).stacked().needs(Owner).body(html! {
        (ui::hinted("Working folder", "An absolute path on the server.", ui::input("folder", &folder)))
        (ui::checkbox("isolated", policy.isolated, "Give each issue a git worktree and a branch"))
        (ui::columns(html! {
            (ui::variant("Delivery", "delivery", policy.delivery))
            (ui::field("Base branch", html! {
                input name="base" value=[&policy.base_ref] placeholder="The current one";
            }))
        }))
        (ui::hinted(
            "Verify command",
            "Work is not done until this passes.",
            ui::code_area("verify", &text(&policy.verify_command)),
        ))
        (ui::hinted(
            "Set-up command",
            "It is run in each new worktree.",
            ui::code_area("provision", &text(&policy.provision_command)),
        ))
        (ui::hinted("Variables", variables::HINT, ui::code_area("env", &env)))
        (ui::submit("Save"))
    }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Described {
    name: String,
    description: String,
    status: String,
    goal: Ref<GoalId>,
    lead: Ref<AgentId>,
    target_date: String,
}

async fn describe(visit: Visit, id: Ref<ProjectId>, Form(new): Form<Described>) -> Result {
    let saved = visit.act(move |cx, links| {
        let (id, goal) = (id.find(cx)?, new.goal.find_any(cx)?);
        let others = project::get(cx, id)?
            .project
            .goal_ids
            .into_iter()
            .skip(1)
            .filter(|it| Some(*it) != goal);
        let change = ProjectChange {
            name: Some(new.name),
            description: Some(filled(new.description)),
            status: word("status", &new.status)?,
            goal_ids: Some(goal.into_iter().chain(others).collect()),
            lead_agent_id: Some(new.lead.find_any(cx)?),
            target_date: Some(filled(new.target_date)),
            ..Default::default()
        };
        let key = project::update(cx, id, change)?.project.url_key;
        Ok(Done::saying("Saved.").to(format!("{}/settings", links.project(key))))
    });
    saved.await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Work {
    folder: String,
    isolated: bool,
    delivery: String,
    base: String,
    verify: String,
    provision: String,
    env: String,
}

async fn set_work(visit: Visit, id: Ref<ProjectId>, Form(work): Form<Work>) -> Result {
    if visit.may(Owner) {
        Site::existing(work.folder.clone()).await?;
    }
    let saved = visit.act(move |cx, _| {
        let ProjectView { project, workspaces, .. } = project::get(cx, id.find(cx)?)?;
        let cwd = filled(work.folder.trim().to_owned());
        let change = WorkspaceChange { cwd: Some(cwd.clone()), ..Default::default() };
        match workspaces.first() {
            Some(first) if first.cwd == cwd => {}
            Some(first) if cwd.is_none() && first.repo_url.is_none() => {
                drop(workspace::delete(cx, project.id, first.id)?)
            }
            Some(first) => drop(workspace::update(cx, project.id, first.id, change)?),
            None if cwd.is_some() => drop(workspace::create(cx, project.id, change)?),
            None => {}
        }
        let policy = WorkPolicy {
            isolated: work.isolated,
            delivery: word("delivery", &work.delivery)?.unwrap_or_default(),
            base_ref: filled(work.base),
            verify_command: filled(work.verify),
            provision_command: filled(work.provision),
            ..project.policy
        };
        let env = Variables::of(cx)?.environment("env", &work.env)?;
        project::update(
            cx,
            project.id,
            ProjectChange { policy: Some(policy), env: Some(env), ..Default::default() },
        )?;
        Ok(Done::saying("Saved."))
    });
    saved.await
}

async fn delete(visit: Visit, id: Ref<ProjectId>) -> Result {
    let deleted = visit.act(move |cx, links| {
        let name = project::delete(cx, id.find(cx)?)?.project.name;
        Ok(Done::saying(format!("{name} is deleted.")).to(links.to("projects")))
    });
    deleted.await
}
