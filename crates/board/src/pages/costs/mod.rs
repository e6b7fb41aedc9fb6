//! Costs: where the money went, and where it is heading.

mod caps;
mod chart;

use bulldog_control::costs::{self, CostRow, Period};
use bulldog_control::{company, issue};
use bulldog_model::usage::{CostGroup, Micros};
use bulldog_model::{phrase, time::Timestamp};

use self::chart::Days;
use super::prelude::*;
use crate::{download::download, links::escaped};

const PERIODS: [(&str, &str, Period); 4] = [
    ("", "This month", Period::ThisMonth),
    ("last-month", "Last month", Period::LastMonth),
    ("7d", "7 days", Period::Days(7)),
    ("30d", "30 days", Period::Days(30)),
];
const GROUPS: [CostGroup; 4] =
    [CostGroup::Agent, CostGroup::Project, CostGroup::Model, CostGroup::Goal];

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/costs", get(show))
        .route("/c/{company}/costs.csv", get(save))
        .merge(caps::routes())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    period: String,
    by: String,
}

impl Wanted {
    fn period(&self) -> (&'static str, &'static str, Period) {
        PERIODS.into_iter().find(|it| it.0 == self.period).unwrap_or(PERIODS[0])
    }

    fn by(&self) -> CostGroup {
        self.by.parse().ok().filter(|it| GROUPS.contains(it)).unwrap_or_default()
    }
}

async fn show(visit: Visit, Params(wanted): Params<Wanted>) -> Result {
    let screen = move |v: &View<'_>| {
        let ((name, words, period), by) = (wanted.period(), wanted.by());
        let report = |by, daily, page| (costs::filter(v.q, by, period, daily), page);
        let [mut whole, groups, daily, costliest] = costs::reports(
            v.q,
            [
                report(CostGroup::Company, false, Page::first(1)),
                report(by, false, Page::first(50)),
                report(by, true, Page::ALL),
                report(CostGroup::Issue, false, Page::first(10)),
            ],
        )?;
        let (from, to) = period.bounds(v.now);
        let sum = whole.pop().map(|it| it.sum).unwrap_or_default();
        let days = Days::of(from.unwrap_or(v.now), to, name.is_empty(), v.now);
        let cap = if name.is_empty() { company::monthly_cap(v.q)? } else { Micros(0) };
        let forecast = name.is_empty().then(|| days.forecast(sum.totals.cost));
        let periods = PERIODS.map(|it| (it.1, v.with(&[("period", it.0)]), it.0 == name));
        let groupings =
            GROUPS.map(|it| (format!("By {it}"), v.with(&[("by", &it.to_string())]), it == by));
        let body = html! {
            (ui::tabs("Period", periods))
            #figures.figures {
                .box { span.muted { (words) } span.title { (ui::budget::spend_against(&sum.totals, cap)) } }
                @if let Some(forecast) = forecast {
                    .box {
                        span.muted { "Forecast for the month" }
                        strong.title { (phrase::dollars(forecast.dollars())) }
                        span.meta {
                            @if cap.0 > 0 && forecast > cap {
                                span.warn { "Above the cap" }
                            } @else { "At the pace so far" }
                        }
                    }
                }
                a.box href=(v.links.to("runs?only=fruitless")) {
                    span.muted { "On fruitless runs" }
                    strong.title { (phrase::dollars(sum.fruitless.dollars())) }
                    span.meta { "They failed, or made no progress" }
                }
            }
            @if groups.is_empty() {
                (ui::empty(
                    "No agent has reported any usage in this time.",
                    super::issues::new_button(v, ""),
                ))
            } @else {
                (ui::section("daily", "Each day", ui::tabs("Grouping", groupings), html! {
                    .stack { (days.bars(&groups, &daily, by)) (table(v, by, &groups)) }
                }))
                (ui::part("total", "Running total", days.running_total(&daily, cap, forecast)))
                (ui::part(
                    "costliest",
                    "Costliest issues",
                    table(v, CostGroup::Issue, &costliest),
                ))
            }
            (caps::section(v)?)
        };
        let csv = html! {
            a.button href=(v.links.to(format_args!("costs.csv?period={name}&by={by}"))) {
                "Download CSV"
            }
        };
        Ok(Screen::new("Costs", body).actions(csv))
    };
    visit.page(Section::Costs, screen).await
}

/// Where the runs behind a row are.
fn drill(v: &View<'_>, by: CostGroup, row: &CostRow) -> Option<String> {
    let value = match by {
        CostGroup::Model => escaped(row.sum.model.as_ref()?),
        CostGroup::Issue => {
            return issue::get(v.q, row.sum.id?.into()).ok().map(|it| v.links.issue(&it.issue.key));
        }
        _ => row.sum.id?.to_string(),
    };
    Some(v.links.to(format_args!("runs?{by}={value}")))
}

fn table(v: &View<'_>, by: CostGroup, rows: &[CostRow]) -> Markup {
    html! {
        table.costs {
            thead {
                tr {
                    th { (ui::spoken(by)) } th.number { "Runs" } th.number.wide-only { "Tokens" }
                    th.number.wide-only { "Fruitless" } th.number { "Cost" }
                }
            }
            tbody {
                @for (place, row) in rows.iter().enumerate() {
                    tr data-row {
                        td {
                            @if by != CostGroup::Issue { span.swatch.(chart::series(place)) {} }
                            a href=[drill(v, by, row)] { (row.label(by)) }
                        }
                        td.number { (row.sum.runs) }
                        td.number.wide-only { (thousands(row.sum.totals.tokens())) }
                        td.number.muted.wide-only {
                            @if row.sum.fruitless.0 > 0 {
                                (phrase::dollars(row.sum.fruitless.dollars()))
                            }
                        }
                        td.number { (ui::cost(&row.sum.totals)) }
                    }
                }
            }
        }
    }
}

fn thousands(count: u64) -> String {
    match count {
        ..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{}k", count / 1_000),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

async fn save(visit: Visit, Params(wanted): Params<Wanted>) -> Result {
    let (by, today) = (wanted.by(), Timestamp::date(visit.now));
    let rows = visit.read(move |v| {
        costs::report(v.q, &costs::filter(v.q, by, wanted.period().2, true), Page::ALL)
    });
    Ok(download(
        &format!("costs-{today}.csv"),
        bulldog_model::costs::to_csv(by, &rows.await?.items),
    ))
}
