//! Hiring an agent.

use bulldog_control::agent::{config::AgentChange, hire};
use bulldog_model::adapter::{AdapterKind, Settings};
use bulldog_model::id::AgentId;

use super::runtime::{Runtime, test_button};
use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/hire", get(show).post(create))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hire {
    runtime: String,
    name: String,
    title: String,
    manager: Ref<AgentId>,
    /// It is a step of the first run.
    welcome: bool,
}

async fn show(visit: Visit, Params(wanted): Params<Hire>) -> Result {
    let all = Runtime::all(&visit).await?;
    let screen = move |v: &View<'_>| {
        let named = all.iter().find(|it| it.value() == wanted.runtime);
        let chosen =
            named.or(all.iter().find(|it| it.kind == AdapterKind::ClaudeLocal)).unwrap_or(&all[0]);
        let managers = choices::with_first(choices::NONE, "No agent", choices::agents(v.q)?);
        let form = v.form(v.links.to("hire")).stacked().id(format!("hire-{}", chosen.value())).body(html! {
            (ui::hidden("welcome", wanted.welcome))
            (ui::columns(html! {
                (ui::field("Name", html! { input name="name" required autocomplete="off" data-draft; }))
                (ui::field("Title (optional)", html! { input name="title" autocomplete="off" data-draft; }))
                (ui::field("Reports to", ui::select("manager", "", managers)))
            }))
            (chosen.fields(v.q, Settings::new())?)
            .cluster { button.filled { "Hire" } (test_button(v)) }
        });
        Ok(Screen::new("New agent", html! { (chosen.chooser(v, &all)) (form) })
            .under("Agents", v.links.to("agents")))
    };
    visit.page(Section::Agents, screen).await
}

async fn create(visit: Visit, Form(new): Form<Hire>) -> Result {
    let (runtime, sent) = (Runtime::of_form(&visit).await?, visit.person.browser.submitted.clone());
    let hired = visit.act(move |cx, links| {
        let change = AgentChange {
            name: Some(new.name),
            title: Some(filled(new.title)),
            reports_to: Some(new.manager.find_any(cx)?),
            adapter_kind: Some(runtime.kind),
            adapter_settings: runtime.read(cx, &sent)?.settings,
            ..AgentChange::default()
        };
        let hired = hire::hire(cx, change, Vec::new())?;
        let agent = hired.configured.agent.agent;
        let state =
            if hired.approval.is_some() { "waits for an owner's approval" } else { "is hired" };
        let next =
            if new.welcome { links.to("welcome/issue") } else { links.agent(&agent.url_key) };
        Ok(Done::saying(format!("{} {state}.", agent.name())).to(next))
    });
    hired.await
}
