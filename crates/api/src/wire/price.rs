//! What has been spent, and the prices from which costs are estimated.

use bulldog_control::price::PriceView;
use bulldog_model::{price::Price, usage::Totals};

objects! {
    pub struct MonthlySpend {
        pub spent_monthly_cents: i64,
        /// The part of it that is from the price table. The rest was reported.
        pub estimated_monthly_cents: i64,
        /// Runs whose cost is unknown, and so is missing from it.
        pub unpriced_monthly_runs: u64,
    }

    pub struct ModelPrice {
        pub model: String,
        #[serde(flatten)]
        pub price: Price,
        /// False if the company has set it.
        pub built_in: bool,
    }
}

impl From<Totals> for MonthlySpend {
    fn from(month: Totals) -> Self {
        Self {
            spent_monthly_cents: month.cost.cents(),
            estimated_monthly_cents: month.estimated.cents(),
            unpriced_monthly_runs: month.unpriced,
        }
    }
}

impl From<PriceView> for ModelPrice {
    fn from(PriceView { model, price, built_in }: PriceView) -> Self {
        Self { model, price, built_in }
    }
}
