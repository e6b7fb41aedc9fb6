//! Amounts of money, tokens or runs, as people type and read them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{refusal::Refusal, text, usage::Micros, words};

words! {
    #[derive(Default)]
    pub enum Unit {
        /// Reported or estimated.
        #[default] Money,
        /// Input, cached input and output together.
        Tokens,
        Runs,
    }
}

/// The most that an amount can be, in any unit. Every amount up to it is exact as an `f64`.
pub const AMOUNT_MAX: u64 = 1_000_000_000_000_000;

/// An amount with its unit. Money is in micro-dollars.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantity(pub u64, pub Unit);

impl Quantity {
    /// From a number above zero, with money in dollars.
    pub fn of(field: &'static str, number: f64, unit: Unit) -> Result<Self, Refusal> {
        let exact = number * unit.per_whole();
        let problem = if exact > AMOUNT_MAX as f64 {
            "is too large"
        } else if exact.is_nan() || exact.round() < 1.0 {
            "must be above zero"
        } else if unit != Unit::Money && (exact - exact.round()).abs() > 0.001 {
            "must be a whole number"
        } else {
            return Ok(Self(exact.round() as u64, unit));
        };
        Err(Refusal::invalid(field, problem))
    }

    /// Reads `20`, `$1.50`, `2.5M tokens` or `10 runs`. A bare number is in the `usual` unit.
    pub fn read(typed: &str, usual: Unit) -> Result<Self, Refusal> {
        let typed = typed.trim().to_lowercase();
        let named = UNIT_WORDS.iter().find_map(|(word, unit)| {
            Some((typed.strip_suffix(word)?.trim_end_matches([' ', '-']), *unit))
        });
        let in_dollars = || Some((typed.strip_prefix('$')?, Unit::Money));
        let (figure, unit) = named.or_else(in_dollars).unwrap_or((&typed, usual));
        let scaled = [('k', 1e3), ('m', 1e6), ('b', 1e9)]
            .into_iter()
            .find_map(|(letter, scale)| Some((figure.strip_suffix(letter)?, scale)));
        let (digits, scale) = scaled.unwrap_or((figure, 1.0));
        let problem = if digits.contains(',') {
            "has a comma, which could mean two things; write 1500 or 1.5"
        } else {
            "must be written like 20, 1.50, 2M tokens or 10 runs"
        };
        let plain = Some(digits.trim())
            .filter(|it| it.chars().all(|c| c.is_ascii_digit() || c == '.'))
            .and_then(|it| it.parse::<f64>().ok());
        Self::of("amount", plain.ok_or(Refusal::invalid("amount", problem))? * scale, unit)
    }

    /// As [`Self::read`], where only one unit will do.
    pub fn read_in(typed: &str, unit: Unit) -> Result<Self, Refusal> {
        let read = Self::read(typed, unit)?;
        if read.1 != unit {
            return Err(Refusal::invalid("amount", format!("must be in {unit}, as the budget is")));
        }
        Ok(read)
    }

    /// With money in dollars.
    pub fn number(self) -> f64 {
        self.0 as f64 / self.1.per_whole()
    }

    /// The exact number as a person types it, with money in dollars.
    pub fn figure(self) -> String {
        match self.1 {
            Unit::Money if self.0.is_multiple_of(CENT) => format!("{:.2}", self.number()),
            Unit::Money | Unit::Tokens | Unit::Runs => self.number().to_string(),
        }
    }

    /// Money is rounded to cents, unless it would then look free.
    pub fn in_words(self) -> String {
        match self.1 {
            Unit::Money if self.0 < CENT => format!("${}", self.figure()),
            Unit::Money => format!("${:.2}", self.number()),
            Unit::Tokens => text::count(self.0, "token"),
            Unit::Runs => text::count(self.0, "run"),
        }
    }

    /// Money is rounded up to a whole cent.
    pub fn rounded_up(self) -> Self {
        let step = if self.1 == Unit::Money { CENT } else { 1 };
        Self(self.0.next_multiple_of(step), self.1)
    }
}

const CENT: u64 = Micros::PER_CENT.unsigned_abs();

const UNIT_WORDS: [(&str, Unit); 7] = [
    ("tokens", Unit::Tokens),
    ("token", Unit::Tokens),
    ("runs", Unit::Runs),
    ("run", Unit::Runs),
    ("dollars", Unit::Money),
    ("dollar", Unit::Money),
    ("usd", Unit::Money),
];

impl Unit {
    fn per_whole(self) -> f64 {
        if self == Self::Money { 1e6 } else { 1.0 }
    }
}

impl From<Micros> for Quantity {
    fn from(money: Micros) -> Self {
        Self(money.0.unsigned_abs(), Unit::Money)
    }
}

impl FromStr for Quantity {
    type Err = Refusal;

    fn from_str(typed: &str) -> Result<Self, Refusal> {
        Self::read(typed, Unit::Money)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use strum::VariantArray;

    use super::{Unit::*, *};

    #[test]
    fn an_amount_is_read_as_people_write_it() {
        for (typed, want) in [
            ("20", Quantity(20_000_000, Money)),
            (" $1.50 ", Quantity(1_500_000, Money)),
            (".003 USD", Quantity(3_000, Money)),
            ("1.1M Tokens", Quantity(1_100_000, Tokens)),
            ("500k-tokens", Quantity(500_000, Tokens)),
            ("1run", Quantity(1, Runs)),
        ] {
            assert_eq!(typed.parse(), Ok(want), "{typed}");
        }
        for bad in ["", "0", "-1", "1,500", "1.5 runs", "1e3", "inf", "$5 tokens", "9b", "5 euros"]
        {
            assert!(bad.parse::<Quantity>().is_err(), "{bad}");
        }
        assert!(Quantity::read_in("$5", Runs).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_figure_reads_back_exactly(
            amount in 1_u64..=AMOUNT_MAX,
            shift in 0..50_u32,
            unit in proptest::sample::select(Unit::VARIANTS),
        ) {
            let quantity = Quantity((amount >> shift).max(1), unit);
            prop_assert_eq!(Quantity::read_in(&quantity.figure(), unit), Ok(quantity));
        }
    }
}
