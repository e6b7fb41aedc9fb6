//! Spend beside its cap, and caps that are edited in place.

use bulldog_control::budget::BudgetView;
use bulldog_model::budget::{Budget, BudgetScope, BudgetState, Quantity, Unit, Window};
use bulldog_model::phrase;
use bulldog_model::usage::{Micros, Totals};
use maud::{Markup, html};
use uuid::Uuid;

use super::{Owner, Tone, capital, cost, gauge, hidden, options};
use crate::view::Scene;

/// Zero is no cap.
pub fn spend_against(month: &Totals, cap: Micros) -> Markup {
    let (spent, most) = (month.cost.0.unsigned_abs(), cap.0.unsigned_abs());
    html! {
        span.spend {
            span { (cost(month)) @if most > 0 { span.muted { " of " (phrase::dollars(cap.dollars())) } } }
            @if most > 0 { (gauge(spent, most, if spent < most { Tone::Accent } else { Tone::Warn })) }
        }
    }
}

/// As a person would type it again.
pub fn typed(amount: Quantity) -> String {
    match amount.1 {
        Unit::Money => format!("${}", amount.figure()),
        unit => format!("{} {unit}", amount.figure()),
    }
}

impl Scene {
    pub fn budget_row(&self, BudgetView { budget, scope_name, .. }: &BudgetView) -> Markup {
        let Budget { id, used, amount, unit, .. } = *budget;
        let tone = if budget.state() == BudgetState::Ok { Tone::Accent } else { Tone::Warn };
        let form = self.form(self.links.to(format_args!("budgets/{id}"))).needs(Owner);
        html! {
            li.row id={ "budget-" (id) } data-row {
                span.grow.clip {
                    strong { (capital(scope_name)) }
                    @if !budget.hard_stop { span.muted { " only warns" } }
                }
                span.spend.wide { (budget.use_in_words()) (gauge(used, amount, tone)) }
                (form.body(html! {
                    input.amount name="amount" value=(typed(Quantity(amount, unit))) required
                        aria-label={ "Cap of " (scope_name) };
                    button { "Save" }
                    button.quiet name="remove" value="true" formnovalidate { "Remove" }
                }))
            }
        }
    }

    /// The budgets of one record, and the way to add one.
    pub fn budgets(&self, (scope, id): (BudgetScope, Uuid), present: &[BudgetView]) -> Markup {
        html! {
            .stack {
                @if !present.is_empty() { ul.rows { @for it in present { (self.budget_row(it)) } } }
                (self.new_budget(hidden("scope", format!("{scope}:{id}")), scope.usual_period()))
            }
        }
    }

    /// `scope` is a field of that name, with a value such as `agent:ID`.
    pub fn new_budget(&self, scope: Markup, usual: Window) -> Markup {
        let periods =
            [(Window::Day, "a day"), (Window::Month, "a month"), (Window::Lifetime, "in all")];
        self.form(self.links.to("budgets")).needs(Owner).id("new-budget").body(html! {
            (scope)
            input name="amount" required aria-label="Amount" placeholder="$20, 5M tokens or 50 runs";
            select name="period" aria-label="Period" { (options(&usual.to_string(), periods)) }
            button { "Set a cap" }
        })
    }
}
