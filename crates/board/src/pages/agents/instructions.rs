//! What an agent is told on every run: its instructions and its skills.

use bulldog_control::agent::equipment::{self, SyncMode};
use bulldog_control::{Query, agent::AgentView, skill};
use bulldog_model::bundle::{File, INSTRUCTIONS_FILE};
use bulldog_model::id::AgentId;

use super::detail::{action, tab};
use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/agents/{id}/instructions", get(show).post(save))
        .route("/c/{company}/agents/{id}/skills", post(equip))
}

/// The entry file's name and text, and the names of the others.
fn current(q: &Query<'_>, agent: AgentId) -> control::Result<(String, String, Vec<String>)> {
    let Some(mut bundle) = equipment::instructions(q, agent)? else {
        return Ok((INSTRUCTIONS_FILE.to_owned(), String::new(), Vec::new()));
    };
    let text = bundle.files.remove(&bundle.entry_file).unwrap_or_default().content;
    Ok((bundle.entry_file, text, bundle.files.into_keys().collect()))
}

async fn show(visit: Visit, id: Ref<AgentId>) -> Result {
    let body = |v: &View<'_>, view: &AgentView| {
        let (name, text, others) = current(v.q, view.agent.id)?;
        let skills = skill::list(v.q, Page::first(200))?.items;
        let equip = v.form(action(v, view, "skills")).stacked().body(html! {
            div {
                @for it in skills.iter().map(|it| &it.skill) {
                    label.check {
                        input type="checkbox" name="skill" value=(it.id)
                            checked[view.agent.config.skills.contains(&it.id)];
                        span {
                            (it.name)
                            " " span.muted { (bulldog_model::text::gist(&it.description, 120)) }
                        }
                    }
                }
            }
            .cluster { button { "Save the skills" } }
        });
        let none = ui::empty(
            "The company has no skills yet.",
            html! { a.button href=(v.links.to("settings/skills")) { "Write one" } },
        );
        Ok(html! {
            (v.form(action(v, view, "instructions")).stacked().id("instructions").body(html! {
                (ui::base(&text))
                (ui::hinted(
                    &name,
                    "Markdown. The agent reads it at the start of every session.",
                    html! { textarea.code.tall name="text" data-draft { "\n" (text) } },
                ))
                @if !others.is_empty() { p.muted { "Beside it: " (others.join(", ")) } }
                (ui::submit("Save"))
            }))
            (ui::part("skills", "Skills", if skills.is_empty() { none } else { equip }))
        })
    };
    tab(visit, id, "Instructions", body).await
}

#[derive(Deserialize)]
struct Written {
    text: String,
}

async fn save(visit: Visit, id: Ref<AgentId>, Form(written): Form<Written>) -> Result {
    let base = visit.base();
    let saved = visit.act(move |cx, _| {
        let id = id.find(cx)?;
        let (name, text, _) = current(cx, id)?;
        if let Some(conflict) = base.conflict(&text) {
            return Ok(conflict);
        }
        equipment::put_instructions_file(cx, id, name, Some(File::text(written.text)))?;
        Ok(Done::saying("Saved."))
    });
    saved.await
}

async fn equip(visit: Visit, id: Ref<AgentId>) -> Result {
    let chosen = visit.person.browser.submitted.all("skill");
    let saved = visit.act(move |cx, _| {
        equipment::sync_skills(cx, id.find(cx)?, SyncMode::Replace, &chosen)
            .map(|_| Done::saying("Saved."))
    });
    saved.await
}
