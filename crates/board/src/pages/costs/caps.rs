//! Setting, changing and removing caps.

use bulldog_control::budget::{self, BudgetChange};
use bulldog_model::budget::{BudgetScope, Quantity, Unit, Window};
use bulldog_model::{id::BudgetId, refusal::Refusal};

use crate::pages::prelude::*;
use crate::{links::Links, ui::budget::typed};

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/budgets", post(set))
        .route("/c/{company}/budgets/{id}", post(change))
}

pub fn section(v: &View<'_>) -> control::Result<Markup> {
    let all = budget::in_force(v.q, Page::first(100))?.items;
    let of = |scope: BudgetScope, all: Choices| {
        let scoped = all.into_iter().map(|(id, name)| (format!("{scope}:{id}"), name));
        html! { optgroup label={ (ui::spoken(scope)) "s" } { (ui::options("", scoped)) } }
    };
    let scope = html! {
        select name="scope" aria-label="Whose cap" {
            option value={ (BudgetScope::Company) ":" (v.company.id) } { "The company" }
            (of(BudgetScope::Agent, choices::agents(v.q)?))
            (of(BudgetScope::Project, choices::projects(v.q)?))
        }
    };
    let body = html! {
        .stack {
            @if all.is_empty() {
                p.muted { "Nothing limits what agents may spend." }
            } @else { ul.rows { @for it in &all { (v.budget_row(it)) } } }
            (v.new_budget(scope, Window::Month))
        }
    };
    Ok(ui::part("caps", "Caps", body))
}

#[derive(Deserialize)]
struct New {
    scope: String,
    amount: String,
    period: Window,
    /// These three bring back what a removed cap had.
    warn_percent: Option<u32>,
    hard_stop: Option<bool>,
    allowance: Option<u64>,
}

async fn set(visit: Visit, Form(new): Form<New>) -> Result {
    let scope =
        new.scope.split_once(':').and_then(|(scope, id)| scope.parse().ok().zip(id.parse().ok()));
    let (scope, id) = scope.ok_or(Refusal::invalid("scope", "is required"))?;
    let change = BudgetChange {
        warn_percent: new.warn_percent,
        hard_stop: new.hard_stop,
        allowance: new.allowance.map(Some),
        ..BudgetChange::new(scope, id, Quantity::read(&new.amount, Unit::Money)?, new.period)
    };
    visit.act(move |cx, _| budget::put(cx, change).map(|_| Done::saying("The cap is set."))).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Changed {
    amount: String,
    remove: bool,
}

async fn change(visit: Visit, id: Ref<BudgetId>, Form(changed): Form<Changed>) -> Result {
    let done = visit.act(move |cx, links: &Links| {
        let old = budget::get(cx, id.find(cx)?)?.budget;
        let amount =
            if changed.remove { 0 } else { Quantity::read_in(&changed.amount, old.unit)?.0 };
        let now = budget::put(cx, BudgetChange { amount, ..BudgetChange::from(&old) })?;
        let said = now.map_or("The cap is removed.".to_owned(), |it| {
            format!("The cap is now {}.", it.budget.in_words())
        });
        let undo = [
            ("scope", format!("{}:{}", old.scope, old.scope_id)),
            ("amount", typed(Quantity(old.amount, old.unit))),
            ("period", old.period.to_string()),
            ("warn_percent", old.warn_percent.to_string()),
            ("hard_stop", old.hard_stop.to_string()),
        ];
        let allowance = old.allowance.map(|it| ("allowance", it.to_string()));
        Ok(Done::saying(said).undo(links.to("budgets"), undo.into_iter().chain(allowance)))
    });
    done.await
}
