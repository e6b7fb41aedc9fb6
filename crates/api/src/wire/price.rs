//! The prices from which costs are estimated.

use bulldog_control::price::PriceView;
use bulldog_model::price::Price;

objects! {
    pub struct ModelPrice {
        pub model: String,
        #[serde(flatten)]
        pub price: Price,
        /// False if the company has set it.
        pub built_in: bool,
    }
}

impl From<PriceView> for ModelPrice {
    fn from(PriceView { model, price, built_in }: PriceView) -> Self {
        Self { model, price, built_in }
    }
}
