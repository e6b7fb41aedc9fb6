//! The audit log: who did what, the latest first.

use bulldog_control::{ActivityFilter, activity, agent, comment};
use bulldog_model::event::{EntityKind, Event};
use bulldog_model::{phrase, text};
use strum::VariantArray;

use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/settings/audit", get(show))
}

#[derive(Deserialize)]
struct Wanted {
    #[serde(default)]
    about: String,
}

async fn show(visit: Visit, Params(wanted): Params<Wanted>, Paging(page): Paging) -> Result {
    let body = move |v: &View<'_>| {
        let filter =
            ActivityFilter { entity_kind: word("about", &wanted.about)?, ..Default::default() };
        let events = activity::list(v.q, &filter, page)?;
        let kinds = EntityKind::VARIANTS
            .iter()
            .filter(|it| !matches!(it, EntityKind::Wakeup | EntityKind::Notice));
        let kinds = choices::with_first(
            "",
            "Everything but runs",
            kinds.map(|it| (it.to_string(), ui::spoken(it))).collect(),
        );
        Ok(html! {
            form #filters.cluster data-patches {
                select name="about" aria-label="About" data-submits { (ui::options(&wanted.about, kinds)) }
                button.scriptless { "Apply" }
            }
            @if events.items.is_empty() {
                (ui::empty("Nothing matches.", html! {
                    a.button href=(v.with(&[("about", "")])) { "Clear filters" }
                }))
            } @else {
                ul.rows {
                    @for it in &events.items {
                        li.row id={ "event-" (it.seq) } {
                            strong.who.clip { (ui::capital(&comment::author_name(v.q, &it.actor)?)) }
                            span.grow.clip { (what(v, it)?) }
                            span.muted { (v.clock(it.created_at)) }
                        }
                    }
                }
            }
            (v.pager(page, events.next_offset))
        })
    };
    super::tab(&visit, "/audit", body).await
}

/// Such as "Issue ACM-1: comment added", with the words that the event has kept.
fn what(v: &View<'_>, event: &Event) -> control::Result<Markup> {
    let action = event.action.to_string();
    let (subject, deed) = action.split_once('.').unwrap_or_default();
    let detail = |names: &[&str]| {
        names.iter().find_map(|name| event.details[name].as_str()).map(|it| text::gist(it, 200))
    };
    let name = match event.entity_kind {
        EntityKind::Agent => Some(agent::name(v.q, event.entity_id.into())?),
        _ => detail(&["identifier", "name", "slug", "title"]),
    };
    let changed = event.details["changes"].as_object().into_iter().flatten();
    let changed: Vec<_> = changed
        .map(|(field, _)| ui::label_of(field.trim_end_matches("Id")).to_lowercase())
        .collect();
    let more = detail(&["bodySnippet", "message", "email", "title"])
        .filter(|it| Some(it) != name.as_ref());
    Ok(html! {
        (ui::spoken(subject)) @if let Some(name) = &name { " " (v.sentence(name)) }
        ": " (phrase::spoken(deed)) " "
        span.muted { (more.unwrap_or_else(|| changed.join(", "))) }
    })
}
