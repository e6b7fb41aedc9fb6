//! Runs: the list, and one run with its transcript.

mod detail;
mod entries;
mod transcript;

use bulldog_control::{RunFilter, run};
use bulldog_model::id::{AgentId, GoalId, IssueId, ProjectId};

use super::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/runs", get(show))
        .merge(detail::routes())
        .merge(transcript::routes())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    only: String,
    agent: Ref<AgentId>,
    issue: Ref<IssueId>,
    project: Ref<ProjectId>,
    goal: Ref<GoalId>,
    model: String,
}

async fn show(visit: Visit, Params(wanted): Params<Wanted>, Paging(page): Paging) -> Result {
    let screen = move |v: &View<'_>| {
        let filter = RunFilter {
            agent: wanted.agent.find_any(v.q)?,
            issue: wanted.issue.find_any(v.q)?,
            project: wanted.project.find_any(v.q)?,
            goal: wanted.goal.find_any(v.q)?,
            model: filled(wanted.model.clone()),
            live: wanted.only == "live",
            fruitless: wanted.only == "fruitless",
            jobs: !wanted.only.is_empty(),
            ended_since: None,
        };
        let narrowed = [
            filter.agent.map(|id| control::agent::name(v.q, id)).transpose()?,
            filter.issue.map(|_| wanted.issue.0.clone()),
            filter
                .project
                .map(|id| control::project::get(v.q, id))
                .transpose()?
                .map(|it| it.project.name),
            filter.goal.map(|id| control::goal::get(v.q, id)).transpose()?.map(|it| it.title),
            filter.model.clone(),
        ];
        let narrowed: Vec<_> = narrowed.into_iter().flatten().collect();
        let kinds = [
            ("Agents", ""),
            ("Live", "live"),
            ("Fruitless", "fruitless"),
            ("With checks and merges", "all"),
        ];
        let tabs =
            kinds.map(|(words, only)| (words, v.with(&[("only", only)]), only == wanted.only));
        let none = if narrowed.is_empty() && wanted.only.is_empty() {
            ui::empty("No agent has run yet.", super::issues::new_button(v, ""))
        } else {
            ui::empty(
                "No run matches.",
                html! { a.button href=(v.links.to("runs")) { "Clear filters" } },
            )
        };
        let body = html! {
            .tabbed {
                (ui::tabs("Kinds of run", tabs))
                @if !narrowed.is_empty() {
                    a.button.quiet href=(v.links.to("runs")) title="Clear filters" {
                        (Icon::Close) span.clip { (narrowed.join(", ")) }
                    }
                }
            }
            (list(v, &filter, page, none)?)
        };
        Ok(Screen::new("Runs", body).full_width())
    };
    visit.page(Section::Runs, screen).await
}

pub fn list(v: &View<'_>, filter: &RunFilter, page: Page, none: Markup) -> control::Result<Markup> {
    let runs = run::list(v.q, filter, page)?;
    Ok(html! {
        @if runs.items.is_empty() { (none) } @else {
            #runs.rows { @for it in &runs.items { (v.run_row(it, true)) } }
        }
        (v.pager(page, runs.next_offset))
    })
}
