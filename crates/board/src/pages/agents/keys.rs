//! An agent's API keys.

use bulldog_control::agent::{AgentView, key};
use bulldog_model::id::{AgentId, KeyId};

use super::detail::action;
use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/agents/{id}/keys", post(change))
}

pub fn list(v: &View<'_>, view: &AgentView) -> control::Result<Markup> {
    let (mut all, form) =
        (key::list(v.q, view.agent.id, Page::ALL)?.items, || v.form(action(v, view, "keys")));
    all.retain(|it| it.revoked_at.is_none());
    Ok(html! {
        .stack {
            p.muted { "A run needs none. A key lets a program act as this agent outside its runs." }
            @if !all.is_empty() {
                ul.rows {
                    @for it in &all {
                        li.row id={ "key-" (it.id) } {
                            span.grow.clip { (it.name) } span.muted { (v.ago(it.created_at)) }
                            (form().carrying("revoke", it.id).confirm(
                                &format!("revoke-{}", it.id),
                                "Revoke",
                                "Whatever uses this key stops working.",
                            ))
                        }
                    }
                }
            }
            (form().id("new-key").body(html! {
                input name="name" aria-label="Name of the key" placeholder="What it is for" required;
                button { "Make a key" }
            }))
        }
    })
}

#[derive(Deserialize)]
struct KeyChange {
    name: Option<String>,
    revoke: Option<KeyId>,
}

async fn change(visit: Visit, id: Ref<AgentId>, Form(change): Form<KeyChange>) -> Result {
    if let Some(key) = change.revoke {
        return visit
            .act(move |cx, _| key::revoke(cx, id.find(cx)?, key).map(|()| Done::default()))
            .await;
    }
    let (_, token) = visit.command(move |cx| key::create(cx, id.find(cx)?, change.name)).await?;
    Ok(visit.person.browser.report(
        "The new key",
        true,
        ui::shown_once("Copy the key now. It is not shown again.", &token),
    ))
}
