//! Prices, from which a cost is estimated when a tool reports only tokens.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{refusal::Refusal, usage::Micros};

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Price {
    pub input: f64,
    pub cached_input: f64,
    pub output: f64,
}

const DOLLARS_MAX: f64 = 100_000.0;

/// By the model's name, in lower case.
pub type Prices = BTreeMap<String, Price>;

pub static BUILT_IN: LazyLock<Prices> = LazyLock::new(|| {
    serde_json::from_str(include_str!("prices.json")).expect("a test reads the price table")
});

impl Price {
    pub fn check(self) -> Result<Self, Refusal> {
        let parts =
            [("input", self.input), ("cached_input", self.cached_input), ("output", self.output)];
        match parts.into_iter().find(|(_, dollars)| !(0.0..=DOLLARS_MAX).contains(dollars)) {
            Some((field, _)) => Err(Refusal::invalid(field, format!("must be 0 to {DOLLARS_MAX}"))),
            None => Ok(self),
        }
    }

    pub fn of(self, input: u64, cached_input: u64, output: u64) -> Micros {
        let parts = [(self.input, input), (self.cached_input, cached_input), (self.output, output)];
        Micros(
            parts.iter().map(|(price, tokens)| price * *tokens as f64).sum::<f64>().round() as i64
        )
    }
}

/// A company's own price before the built-in one. Tools add a provider in front or a date behind.
pub fn find(own: &Prices, model: &str) -> Option<Price> {
    let whole = model.trim().to_lowercase();
    let bare = whole.rsplit('/').next().unwrap_or(&whole);
    let undated = ["-00000000", "-0000-00-00"].into_iter().find_map(|shape| {
        let (name, end) = bare.split_at_checked(bare.len().checked_sub(shape.len())?)?;
        (end.replace(|it: char| it.is_ascii_digit(), "0") == shape).then_some(name)
    });
    let names = [whole.as_str(), bare, undated.unwrap_or(bare)];
    [own, &BUILT_IN]
        .into_iter()
        .find_map(|table| names.iter().find_map(|it| table.get(*it)))
        .copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_priced_however_a_tool_spells_it_but_never_by_a_relative() {
        let price = Price { input: 3.0, cached_input: 0.3, output: 15.0 };
        let own = Prices::from([("fox-4".to_owned(), price)]);
        for name in ["fox-4", "Den/Fox-4", "fox-4-20260131", "fox-4-2026-01-31"] {
            assert_eq!(find(&own, name), Some(price), "{name}");
        }
        assert_eq!((find(&own, "fox-4-5"), find(&own, "fox-4-mini")), (None, None));
        assert_eq!(price.of(200, 80, 40), Micros(1_224));
        assert!(BUILT_IN.values().all(|price| price.check().is_ok()));
    }
}
