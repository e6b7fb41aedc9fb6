//! A company's price table, which lies over the built-in one.

use bulldog_model::price::{self, Price};
use bulldog_model::{event::Action, refusal::Refusal, text, usage::Spend};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result};

const DEED: &str = "change a price";

#[derive(Clone, Debug)]
pub struct PriceView {
    pub model: String,
    pub price: Price,
    pub built_in: bool,
}

/// By model.
pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<PriceView>> {
    let (own, mut all) = (q.tx.prices(q.company.id)?, price::BUILT_IN.clone());
    all.extend(own.clone());
    let view = |(model, price)| PriceView { built_in: !own.contains_key(&model), model, price };
    Ok(Paged::slice(all.into_iter().map(view), page))
}

/// Also prices the bookings that had no cost. Earlier estimates stand.
pub fn set(cx: &mut Command<'_>, model: String, price: Price) -> Result<PriceView> {
    cx.require_operator(DEED)?;
    let (model, price) = (text::line("model", model)?.to_lowercase(), price.check()?);
    cx.tx.set_price(cx.company.id, &model, &price)?;
    let prices = cx.tx.prices(cx.company.id)?;
    for mut spend in cx.tx.unpriced_spend(cx.company.id)? {
        if estimate(&prices, &mut spend) {
            cx.tx.update(&spend)?;
        }
    }
    crate::budget::ledger::recount_all(cx, |_| true)?;
    cx.record(Action::PriceChanged, cx.company.id.0, json!({"model": model, "price": price}))?;
    Ok(PriceView { model, price, built_in: false })
}

/// The built-in price, if there is one, applies again.
pub fn remove(cx: &mut Command<'_>, model: &str) -> Result<()> {
    cx.require_operator(DEED)?;
    let model = model.trim().to_lowercase();
    if !cx.tx.prices(cx.company.id)?.contains_key(&model) {
        return Err(Refusal::NotFound("price of the company's own").into());
    }
    cx.tx.delete_price(cx.company.id, &model)?;
    cx.record(Action::PriceChanged, cx.company.id.0, json!({"model": model, "price": null}))
        .map(drop)
}

/// Fills in the cost of a booking that has none. False if its model has no price.
pub(crate) fn estimate(own: &price::Prices, spend: &mut Spend) -> bool {
    let price = spend.model.as_ref().and_then(|model| price::find(own, model));
    spend.cost =
        price.map(|it| it.of(spend.input_tokens, spend.cached_input_tokens, spend.output_tokens));
    spend.cost = spend.cost.map(|cost| cost.min(crate::spend::COST_MAX));
    spend.estimated = price.is_some();
    spend.estimated
}
