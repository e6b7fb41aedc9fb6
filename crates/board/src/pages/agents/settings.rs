//! An agent's settings: who it is, what it runs on, when it wakes, and what it may do.

use bulldog_control::agent::config::{self, AgentChange, PermissionsChange};
use bulldog_control::agent::{self, AgentView, runtime::Written, standing};
use bulldog_control::budget;
use bulldog_model::adapter::{AdapterConfig, is_portable};
use bulldog_model::agent::{CONCURRENT_RUNS_MAX, OnSuccess};
use bulldog_model::id::AgentId;
use bulldog_model::{budget::BudgetScope, refusal::Refusal, time};

use super::detail::{action, tab};
use super::keys;
use super::runtime::{Runtime, test_button};
use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/agents/{id}/settings", get(show).post(describe))
        .route("/c/{company}/agents/{id}/runtime", post(set_runtime))
        .route("/c/{company}/agents/{id}/fallbacks", post(drop_fallback))
        .route("/c/{company}/agents/{id}/terminate", post(terminate))
}

#[derive(Deserialize)]
struct Wanted {
    #[serde(default)]
    runtime: String,
}

async fn show(visit: Visit, id: Ref<AgentId>, Params(wanted): Params<Wanted>) -> Result {
    let all = Runtime::all(&visit).await?;
    let body = move |v: &View<'_>, view: &AgentView| {
        let (own, id) = (&view.agent.config.adapter, view.agent.id);
        let chosen = all
            .iter()
            .find(|it| it.value() == wanted.runtime)
            .or(all.iter().find(|it| it.runs(own)))
            .unwrap_or(&all[0]);
        let mut settings = own.settings();
        settings.retain(|key, _| chosen.runs(own) || is_portable(key));
        let form = v.form(action(v, view, "runtime")).stacked();
        let runtime = form.id(format!("runtime-{}", chosen.value())).body(html! {
            (ui::hidden("agent", id))
            (chosen.fields(v.q, settings)?)
            .cluster {
                button.filled { (if chosen.runs(own) { "Save" } else { "Switch to it" }) }
                (test_button(v))
                @if !chosen.runs(own) { button name="fallback" value="true" { "Add it as a fallback" } }
            }
        });
        let terminate = v.form(action(v, view, "terminate")).needs(Owner).confirm(
            "terminate",
            "Terminate",
            html! {
                (view.agent.name())
                " never runs again. Its open issues and its reports pass to its manager."
            },
        );
        Ok(html! {
            (profile(v, view)?)
            (ui::part("runtime", "Adapter", html! { .stack { (chosen.chooser(v, &all)) (runtime) } }))
            @if !view.agent.config.fallbacks.is_empty() {
                (ui::part("fallbacks", "Fallbacks, for when its quota is spent", fallbacks(v, view)))
            }
            (ui::part(
                "budget",
                "Budget",
                v.budgets((BudgetScope::Agent, id.0), &budget::of_scope(v.q, id.0)?),
            ))
            @if v.may(Owner) { (ui::part("keys", "API keys", keys::list(v, view)?)) }
            .cluster { (terminate) }
        })
    };
    tab(visit, id, "Settings", body).await
}

fn profile(v: &View<'_>, view: &AgentView) -> control::Result<Markup> {
    let (config, may) = (&view.agent.config, &view.agent.permissions);
    let mut managers = choices::agents(v.q)?;
    managers.retain(|(id, _)| *id != view.agent.id.to_string());
    let timer = config.heartbeat.timer().map(|it| format!("{}s", it.as_secs())).unwrap_or_default();
    let outcomes = [
        (OnSuccess::Nothing, "Is left to the agent"),
        (OnSuccess::Done, "Is done"),
        (OnSuccess::Review, "Goes to review"),
    ];
    Ok(v.form(action(v, view, "settings")).stacked().id("profile").body(html! {
        (ui::columns(html! {
            (ui::field("Name", ui::required("name", &config.name)))
            (ui::field("Title", ui::input("title", config.title.as_deref().unwrap_or_default())))
            (ui::variant("Role", "role", config.role))
            (ui::record("Reports to", "manager", config.reports_to, managers))
        }))
        (ui::hinted(
            "Good at",
            "Its colleagues read this when they delegate.",
            ui::text_area("capabilities", config.capabilities.as_deref().unwrap_or_default()),
        ))
        (ui::columns(html! {
            (ui::field("Runs at once", html! {
                input type="number" name="at_once" min="1" max=(CONCURRENT_RUNS_MAX) required
                    value=(config.heartbeat.max_concurrent_runs);
            }))
            (ui::field("Also wake it every", html! {
                input name="timer" value=(timer) placeholder="Never, or such as 2h";
            }))
            (ui::field(
                "After exit 0, the issue",
                ui::select("on_success", &config.on_success.to_string(), outcomes),
            ))
        }))
        div {
            (ui::checkbox("wakes", config.heartbeat.wake_on_demand, "Wake it for assignments and comments"))
            (ui::checkbox("may_assign", may.can_assign_tasks, "It may assign work"))
            (ui::checkbox("may_hire", may.can_create_agents, "It may hire agents"))
            (ui::checkbox("may_teach", may.can_create_skills, "It may write skills"))
        }
        (ui::submit("Save"))
    }))
}

fn fallbacks(v: &Scene, view: &AgentView) -> Markup {
    html! {
        ol.rows {
            @for (place, it) in view.agent.config.fallbacks.iter().enumerate() {
                li.row {
                    span.grow {
                        (it.kind().name()) " " span.muted { (it.options.model().unwrap_or_default()) }
                    }
                    (v.form(action(v, view, "fallbacks"))
                        .needs(Owner).carrying("place", place).button("Remove"))
                }
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Profile {
    name: String,
    title: String,
    role: String,
    manager: Ref<AgentId>,
    capabilities: String,
    at_once: u32,
    timer: String,
    on_success: String,
    wakes: bool,
    may_assign: bool,
    may_hire: bool,
    may_teach: bool,
}

async fn describe(visit: Visit, id: Ref<AgentId>, Form(new): Form<Profile>) -> Result {
    let timer = filled(new.timer).map(|it| time::parse_duration(&it)).transpose();
    let timer = timer
        .map_err(|_| Refusal::invalid("timer", "must be a length of time, such as 30m or 2h"))?;
    let saved = visit.act(move |cx, links| {
        let change = AgentChange {
            name: Some(new.name),
            title: Some(filled(new.title)),
            role: word("role", &new.role)?,
            reports_to: Some(new.manager.find_any(cx)?),
            capabilities: Some(filled(new.capabilities)),
            max_concurrent_runs: Some(new.at_once),
            timer_enabled: Some(timer.is_some()),
            interval_sec: timer.map(|it| it.as_secs().try_into().unwrap_or(u32::MAX)),
            on_success: word("on_success", &new.on_success)?,
            wake_on_demand: Some(new.wakes),
            ..AgentChange::default()
        };
        let agent = config::update(cx, id.find(cx)?, change)?.agent.agent;
        let (may, changed) =
            (agent.permissions, |wanted, has| Some(wanted).filter(|it| *it != has));
        let change = PermissionsChange {
            can_create_agents: changed(new.may_hire, may.can_create_agents),
            can_create_skills: changed(new.may_teach, may.can_create_skills),
            can_assign_tasks: changed(new.may_assign, may.can_assign_tasks),
        };
        if change != PermissionsChange::default() {
            config::set_permissions(cx, agent.id, change)?;
        }
        Ok(Done::saying("Saved.").to(format!("{}/settings", links.agent(&agent.url_key))))
    });
    saved.await
}

fn written(runtime: &AdapterConfig) -> Written {
    Written { kind: runtime.kind(), settings: runtime.settings() }
}

async fn set_runtime(visit: Visit, id: Ref<AgentId>) -> Result {
    let (runtime, sent) = (Runtime::of_form(&visit).await?, visit.person.browser.submitted.clone());
    let saved = visit.act(move |cx, links| {
        let (agent, new) = (agent::get(cx, id.find(cx)?)?.agent, runtime.read(cx, &sent)?);
        let change = if sent.get("fallback").is_some() {
            AgentChange {
                fallbacks: Some(agent.config.fallbacks.iter().map(written).chain([new]).collect()),
                ..Default::default()
            }
        } else {
            AgentChange {
                adapter_kind: Some(new.kind),
                adapter_settings: new.settings,
                replace_adapter_settings: true,
                ..Default::default()
            }
        };
        config::update(cx, agent.id, change)?;
        Ok(Done::saying("Saved.").to(format!("{}/settings", links.agent(&agent.url_key))))
    });
    saved.await
}

#[derive(Deserialize)]
struct Fallback {
    place: usize,
}

async fn drop_fallback(visit: Visit, id: Ref<AgentId>, Form(gone): Form<Fallback>) -> Result {
    let dropped = visit.act(move |cx, _| {
        let agent = agent::get(cx, id.find(cx)?)?.agent;
        let kept =
            agent.config.fallbacks.iter().enumerate().filter(|(place, _)| *place != gone.place);
        let fallbacks = Some(kept.map(|(_, it)| written(it)).collect());
        config::update(cx, agent.id, AgentChange { fallbacks, ..Default::default() })
            .map(|_| Done::default())
    });
    dropped.await
}

async fn terminate(visit: Visit, id: Ref<AgentId>) -> Result {
    let ended = visit.act(move |cx, links| {
        let agent = standing::terminate(cx, id.find(cx)?)?.agent;
        Ok(Done::saying(format!("{} is terminated.", agent.name())).to(links.to("agents")))
    });
    ended.await
}
