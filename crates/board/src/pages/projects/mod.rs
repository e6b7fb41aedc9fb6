//! Projects. One is the view of its issues, with its goal, its repository and its budget.

mod settings;

use bulldog_control::project::{self, ProjectView};
use bulldog_control::{IssueFilter, budget, issue};
use bulldog_model::{id::ProjectId, issue::IssueStatus};

use super::{issues, prelude::*};
use crate::site::Site;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/projects", get(list).post(create))
        .route("/c/{company}/projects/{id}", get(show))
        .merge(settings::routes())
}

fn place(view: &ProjectView) -> Option<String> {
    let first = view.workspaces.first()?;
    first
        .cwd
        .clone()
        .or(first.repo_url.as_deref().map(|url| bulldog_git::without_password(url).to_string()))
}

pub fn folder_field() -> Markup {
    let hint = "An absolute path on the server. In a git repository, each issue gets a \
        branch that you review and merge.";
    ui::hinted("Working folder (optional)", hint, ui::input("folder", ""))
}

async fn list(visit: Visit, Paging(page): Paging) -> Result {
    let screen = move |v: &View<'_>| {
        let all = project::list(v.q, page)?;
        let form = v.form(v.links.to("projects")).stacked().body(html! {
            (ui::field("Name", ui::required("name", ""))) (folder_field())
            (ui::submit("Create the project"))
        });
        let count = |id, statuses| {
            issue::count(v.q, &IssueFilter { project: Some(id), statuses, ..Default::default() })
        };
        let body = html! {
            @if all.items.is_empty() {
                (ui::empty(
                    "A project gives its issues a folder to be worked in.",
                    v.opens(Member, "new-project", "New project"),
                ))
            } @else {
                ul.rows {
                    @for it in &all.items {
                        @let (done, dropped) = (
                            count(it.project.id, vec![IssueStatus::Done])?,
                            count(it.project.id, vec![IssueStatus::Cancelled])?,
                        );
                        @let total = count(it.project.id, Vec::new())? - dropped;
                        li.row id={ "project-" (it.project.id) } data-row {
                            a.grow.clip href=(v.links.project(&it.project.url_key)) data-opens {
                                strong { (it.project.name) }
                                " " code.muted { (place(it).unwrap_or_default()) }
                            }
                            span.tag { (ui::spoken(it.project.status)) }
                            span.spend { (ui::progress(done, total)) }
                        }
                    }
                }
            }
            (v.pager(page, all.next_offset))
        };
        Ok(Screen::new("Projects", body).actions(v.opener(
            Member,
            "new-project",
            "New project",
            form,
        )))
    };
    visit.page(Section::Projects, screen).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct New {
    name: String,
    folder: String,
}

async fn create(visit: Visit, Form(new): Form<New>) -> Result {
    if !new.folder.trim().is_empty() && !visit.may(Owner) {
        return Err(Failure::bad("Only an owner may give a project a folder."));
    }
    let site = Site::survey(new.folder).await?;
    visit
        .act(move |cx, links| {
            Ok(Done::default().to(links.project(site.found(cx, new.name)?.project.url_key)))
        })
        .await
}

async fn show(
    visit: Visit,
    id: Ref<ProjectId>,
    Params(wanted): Params<issues::Wanted>,
    Paging(page): Paging,
) -> Result {
    let screen = move |v: &View<'_>| {
        let view = project::get(v.q, id.find(v.q)?)?;
        let (own, address) = (&view.project, v.links.project(&view.project.url_key));
        let body = html! {
            #about.stack {
                @if let Some(text) = &own.description { (v.markdown(text)) }
                p.cluster.loose {
                    @for goal in &view.goals {
                        span.state { (Icon::Flag) a href=(v.links.to("goals")) { (goal.title) } }
                    }
                    span.state.clip {
                        (Icon::Folder) code.clip { (place(&view).as_deref().unwrap_or("No folder")) }
                    }
                    @for it in budget::of_scope(v.q, own.id.0)? {
                        span.state { (Icon::Money) (it.budget.use_in_words()) }
                    }
                    @if let Some(date) = &own.target_date { span.state { (Icon::Clock) (date) } }
                }
            }
            (issues::browser(
                v,
                &wanted,
                IssueFilter { project: Some(own.id), ..Default::default() },
                page,
            )?)
        };
        let actions = html! {
            a.button href={ (address) "/settings" } { "Settings" }
            (issues::new_button(v, &format!("?project={}", own.id)))
        };
        Ok(Screen::new(&own.name, body)
            .under("Projects", v.links.to("projects"))
            .actions(actions)
            .full_width())
    };
    visit.page(Section::Projects, screen).await
}
