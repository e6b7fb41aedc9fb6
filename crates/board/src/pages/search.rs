//! Search: a page of results, and the same as options for the palette.

use axum::response::IntoResponse;
use bulldog_control::{IssueFilter, agent, issue, project, run};
use bulldog_model::text;
use strum::VariantArray;

use super::{issues::Wanted, prelude::*};

const TYPED_MAX: usize = 500;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/search", get(show))
        .route("/c/{company}/search/options", get(options))
}

#[derive(Deserialize)]
struct Typed {
    #[serde(default)]
    q: String,
}

/// Where it leads, and what it shows.
type Hit = (String, Markup);

fn hit(href: String, mark: impl maud::Render, words: &str, kind: &str) -> Hit {
    (href, html! { (mark) span.grow.clip { (words) } span.meta { (kind) } })
}

fn find(v: &View<'_>, typed: &str, each: usize) -> control::Result<Vec<Hit>> {
    let typed = text::head(typed.trim(), TYPED_MAX);
    let lower = typed.to_lowercase();
    let fits = |name: &str| name.to_lowercase().contains(&lower);
    let mut hits = Vec::new();
    if fits("New issue") && v.may(Member) {
        hits.push(hit(v.links.to("issues/new"), Icon::Plus, "New issue", ""));
    }
    for section in Section::VARIANTS.iter().filter(|it| fits(&it.to_string())) {
        hits.push(hit(v.links.to(section.path()), section.marks().0, &section.to_string(), "Page"));
    }
    if typed.is_empty() {
        return Ok(hits);
    }
    let agents = agent::roster(v.q)?.into_iter().filter(|it| fits(&it.name)).take(each);
    hits.extend(agents.map(|it| hit(v.links.agent(&it.url_key), Icon::Agent, &it.name, "Agent")));
    let projects = project::list(v.q, Page::ALL)?.items.into_iter().map(|it| it.project);
    let projects = projects.filter(|it| fits(&it.name)).take(each);
    hits.extend(
        projects.map(|it| hit(v.links.project(&it.url_key), Icon::Folder, &it.name, "Project")),
    );
    // A filter that is half typed names nothing yet.
    if let Ok(filter) = Wanted::searching(typed).filter(v.q, IssueFilter::default()) {
        for it in issue::list(v.q, &filter, Page::first(each as u32))?
            .items
            .into_iter()
            .map(|it| it.issue)
        {
            hits.push(hit(
                v.links.issue(&it.key),
                State::from(it.status).mark(),
                &it.title,
                &it.key.0,
            ));
        }
    }
    for it in run::with_error(v.q, typed, each)? {
        let whose = format!("Run of {}", ui::run::worker(&it));
        hits.push(hit(
            v.links.run(it.run.id),
            State::from(&it.run).mark(),
            &ui::run::upshot(&it),
            &whose,
        ));
    }
    Ok(hits)
}

async fn show(visit: Visit, Params(Typed { q }): Params<Typed>) -> Result {
    let screen = move |v: &View<'_>| {
        let hits = find(v, &q, 30)?;
        let body = html! {
            form #search.cluster role="search" aria-label="Everything" data-patches {
                input.grow type="search" name="q" value=(q) aria-label="Search" autofocus data-key="/"
                    data-submits
                    placeholder="Keys, titles, comments, agents and errors, or status: and assignee:";
                button.scriptless { "Search" }
            }
            @if hits.is_empty() {
                (ui::empty("Nothing matches.", html! {
                    a.button href=(v.links.to("search")) { "Clear filters" }
                }))
            } @else {
                ul.rows { @for (href, shown) in hits { li data-row { a.row href=(href) { (shown) } } } }
            }
        };
        Ok(Screen::new("Search", body))
    };
    visit.page(Section::Issues, screen).await
}

async fn options(visit: Visit, Params(Typed { q }): Params<Typed>) -> Result {
    let list = visit.read(move |v| {
        let mut hits = find(v, &q, 6)?;
        if !q.trim().is_empty() {
            let words = if hits.is_empty() { "Nothing matches" } else { "All results" };
            hits.push(
                hit(
                    v.links.to(format_args!("search?q={}", crate::links::escaped(&q))),
                    Icon::Search,
                    words,
                    "",
                ),
            );
        }
        Ok(html! {
            @for (place, (href, shown)) in hits.into_iter().enumerate() {
                a.option id={ "option-" (place) } role="option" tabindex="-1" href=(href) { (shown) }
            }
        })
    });
    Ok(list.await?.into_response())
}
