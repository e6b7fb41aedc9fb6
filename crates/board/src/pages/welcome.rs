//! The first run: a company, an agent, and an issue that it starts on at once.

use axum::response::IntoResponse;
use bulldog_adapters::side_by_side;
use bulldog_adapters::tools::{SignIn, Tool};
use bulldog_control::agent::config::{self, AgentChange};
use bulldog_control::budget::{self, BudgetChange};
use bulldog_control::company::{self, CompanyChange};
use bulldog_control::issue::{self, IssueChange};
use bulldog_control::{project, run};
use bulldog_model::budget::{BudgetScope, Quantity, Unit, Window};
use bulldog_model::{adapter::AdapterKind, agent::Role, id::AgentId};
use serde_json::json;

use super::{prelude::*, projects};
use crate::visit::{Person, blocking};
use crate::{frame, links::Links, site::Site};

const DEMO_SCRIPT: &str = include_str!("../../assets/demo-agent.sh");
const STEPS: [&str; 3] = ["Company", "Agent", "First issue"];

pub fn routes() -> Routes {
    Routes::new()
        .route("/welcome", get(company_page).post(found))
        .route("/c/{company}/welcome/agent", get(agent_page).post(hire))
        .route("/c/{company}/welcome/issue", get(issue_page).post(begin))
}

fn step(person: &Person, number: usize, title: &str, body: Markup, skip: Option<String>) -> Result {
    let body = html! {
        ol.phases.cluster aria-label="Steps" {
            @for (place, name) in STEPS.iter().enumerate() {
                li aria-current=[(place == number).then_some("step")] { (name) }
            }
        }
        (body)
        @if let Some(href) = skip { p { a.muted href=(href) { "Skip the rest" } } }
    };
    Ok(frame::alone(Some(&person.browser), title, body).into_response())
}

async fn company_page(person: Person) -> Result {
    let form = html! {
        form.stack method="post" action="/welcome" {
            (ui::hidden("_once", uuid::Uuid::new_v4()))
            (ui::hinted("Company name", "It holds your agents and their issues.", html! {
                input name="name" required autofocus autocomplete="off";
            }))
            (projects::folder_field())
            (ui::submit("Continue"))
        }
    };
    step(
        &person,
        0,
        "Welcome to Bulldog",
        form,
        (!person.account.companies.is_empty()).then(|| "/".to_owned()),
    )
}

#[derive(Deserialize)]
struct Founding {
    name: String,
    #[serde(default)]
    folder: String,
}

async fn found(person: Person, Form(new): Form<Founding>) -> Result {
    if !person.account.id.is_operator() {
        return Err(Failure::bad("Only the server's operator may make a company."));
    }
    let (site, control) = (Site::survey(new.folder).await?, person.browser.control());
    let change = CompanyChange { name: Some(new.name), ..CompanyChange::default() };
    let made =
        control.instance_command(person.credential.clone(), person.idempotency(), |instance| {
            company::create(instance, change).map(|it| (it.company.id, it.company.issue_prefix))
        });
    let control::Once { value: (id, prefix), repeated } = made.await?;
    if let Some(name) = site.name().filter(|_| !repeated) {
        control.command(person.credential.clone(), id, move |cx, _| site.found(cx, name)).await?;
    }
    Ok(person.browser.go_to(&Links::new(&prefix).to("welcome/agent")))
}

/// An installed tool's version, and whether it is signed in.
type Finding = Option<(String, Option<SignIn>)>;

async fn agent_page(visit: Visit) -> Result {
    if !visit.may(Owner) {
        return Ok(visit.person.browser.go_to(&visit.links.to("hire")));
    }
    let found = blocking(|| {
        let tools = Tool::all();
        let ask = |tool: &Tool| -> Finding {
            tool.is_installed().then(|| (tool.version().unwrap_or_default(), tool.sign_in().ok()))
        };
        Ok(side_by_side(&tools, ask).into_iter().zip(tools).collect::<Vec<_>>())
    });
    let (v, found) = (&*visit, found.await?);
    let choose = |kind: &str, label: &str, obstacle: Option<&str>| {
        v.form(v.links.to("welcome/agent"))
            .carrying("kind", kind)
            .unless(obstacle)
            .body(html! { button { "Use it" span.unseen { " (" (label) ")" } } })
    };
    let row = |name: &str, about: Markup, action: Markup| {
        html! {
            li.row { .grow { strong { (name) } p.muted { (about) } } (action) }
        }
    };
    let by_hand = |kind: AdapterKind| {
        html! {
            a.button href=(v.links.to(format_args!("hire?welcome=true&runtime={kind}"))) { "Set it up" }
        }
    };
    let missing: Vec<_> = found.iter().filter(|it| it.0.is_none()).map(|it| &it.1).collect();
    let body = html! {
        ul.rows {
            @for (finding, tool) in &found {
                @if let Some((version, sign_in)) = finding {
                    @let (about, obstacle) = match sign_in {
                        Some(SignIn::SignedIn { account }) => (
                            format!("Paid for by {account}. {}", tool.powers()),
                            None,
                        ),
                        Some(SignIn::SignedOut { hint }) => (
                            format!("Not signed in: {hint}. Then reload this page."),
                            Some("It is not signed in."),
                        ),
                        None => ("It did not say whether it is signed in.".to_owned(), None),
                    };
                    (row(
                        &format!("{} {version}", tool.name()),
                        v.sentence(&about),
                        choose(&tool.kind().to_string(), tool.name(), obstacle),
                    ))
                }
            }
            (row(
                "Demo agent",
                html! { "A short script that shows how a run looks. It is free." },
                choose("", "the demo agent", None),
            ))
            (row("Script", html! { "Any program on the server." }, by_hand(AdapterKind::Process)))
            (row("HTTP", html! { "A service that Bulldog calls." }, by_hand(AdapterKind::Http)))
        }
        @if !missing.is_empty() {
            details.stack open[missing.len() == found.len()] {
                summary.muted { "Not on the server's PATH. Install one there, and reload this page." }
                dl.facts {
                    @for tool in &missing { dt { (tool.name()) } dd { code { (tool.installer()) } } }
                }
            }
        }
    };
    step(&visit.person, 1, "Choose your first agent", body, Some(v.links.home()))
}

#[derive(Deserialize)]
struct Chosen {
    /// Blank is the demo agent.
    kind: String,
}

async fn hire(visit: Visit, Form(chosen): Form<Chosen>) -> Result {
    let kind = word::<AdapterKind>("kind", &chosen.kind)?;
    let (name, kind, settings) = match Tool::all().into_iter().find(|it| Some(it.kind()) == kind) {
        Some(tool) => {
            let browser = visit.person.browser.clone();
            let sandbox = blocking(move || Ok(browser.can_confine())).await?;
            (tool.agent_name(), tool.kind(), json!({"sandbox": sandbox}))
        }
        None => {
            ("Demo", AdapterKind::Process, json!({"command": "sh", "args": ["-c", DEMO_SCRIPT]}))
        }
    };
    let change = AgentChange {
        name: Some(name.to_owned()),
        role: Some(Role::Engineer),
        adapter_kind: Some(kind),
        adapter_settings: settings.as_object().cloned().unwrap_or_default(),
        max_concurrent_runs: Some(Tool::RUNS_AT_A_TIME),
        ..AgentChange::default()
    };
    visit
        .act(move |cx, links| {
            // Someone who went back a step wants no second one.
            if choices::agents(cx)?.last().is_none_or(|(_, newest)| newest != name) {
                config::create(cx, change)?;
            }
            Ok(Done::default().to(links.to("welcome/issue")))
        })
        .await
}

async fn issue_page(visit: Visit) -> Result {
    let (v, agents) = (&*visit, visit.read(|v| choices::agents(v.q)).await?);
    let Some((newest, name)) = agents.last() else {
        return Ok(visit.person.browser.go_to(&v.links.to("welcome/agent")));
    };
    let form = v.form(v.links.to("welcome/issue")).stacked().carrying("agent", newest).body(html! {
        (ui::field(&format!("What should {name} do?"), html! {
            input name="title" required autofocus autocomplete="off" placeholder="Fix the failing test";
        }))
        (ui::hinted(
            "Monthly cap",
            "Agents stop when the company has used this much. Such as $20 or 100 runs; blank is no cap.",
            ui::input("cap", "$20"),
        ))
        (ui::submit("Start"))
    });
    step(&visit.person, 2, "Give it an issue", form, Some(v.links.home()))
}

#[derive(Deserialize)]
struct First {
    agent: Ref<AgentId>,
    title: String,
    cap: String,
}

async fn begin(visit: Visit, Form(first): Form<First>) -> Result {
    let cap = filled(first.cap).map(|it| Quantity::read(&it, Unit::Money)).transpose()?;
    let begun = visit.act(move |cx, links| {
        if let Some(cap) = cap {
            budget::put(
                cx,
                BudgetChange::new(BudgetScope::Company, cx.company_id().0, cap, Window::Month),
            )?;
        }
        let change = IssueChange {
            title: Some(first.title),
            assignee_agent_id: Some(Some(first.agent.find(cx)?)),
            project_id: Some(
                project::list(cx, Page::first(1))?.items.pop().map(|it| it.project.id),
            ),
            ..IssueChange::default()
        };
        let issue = issue::create(cx, change, None)?.value.issue;
        let run = run::active_on(cx, issue.id)?;
        Ok(Done::default()
            .to(run.map_or_else(|| links.issue(&issue.key), |it| links.run(it.run.id))))
    });
    begun.await
}
