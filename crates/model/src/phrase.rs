//! Times and amounts in the words that every view uses.

use std::time::Duration;

use crate::{text, usage::Micros};

/// `0.4s`, `12s`, `3m 5s`, `2h 10m`, `4d 1h`.
pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        0..10 => format!("{:.1}s", time.as_secs_f64()),
        s @ 10..60 => format!("{s}s"),
        s @ 60..3_600 => format!("{}m {}s", s / 60, s % 60),
        s @ 3_600..86_400 => format!("{}h {}m", s / 3_600, s % 3_600 / 60),
        s => format!("{}d {}h", s / 86_400, s % 86_400 / 3_600),
    }
}

/// Small amounts keep enough digits not to look free.
pub fn dollars(amount: f64) -> String {
    match amount {
        // The sum of no amounts is -0.0.
        0.0 => "$0.00".to_owned(),
        0.1.. => format!("${amount:.2}"),
        0.0001.. => {
            let exact = format!("${amount:.4}");
            exact.strip_suffix("00").unwrap_or(&exact).to_owned()
        }
        _ => format!("${amount:.6}"),
    }
}

/// What some runs cost: the `known` sum, of which a part is `estimated`, and runs with no price.
pub fn cost(known: f64, estimated: f64, unpriced: u64) -> String {
    let amounts = [(known - estimated, "reported"), (estimated, "estimated")];
    let amounts = amounts.iter().filter(|(amount, _)| Micros::from_dollars(*amount).0 > 0);
    let amounts: Vec<_> = amounts.map(|(it, basis)| format!("{} {basis}", dollars(*it))).collect();
    match (amounts.join(", "), unpriced) {
        (none, 0) if none.is_empty() => dollars(0.0),
        (none, _) if none.is_empty() => "unknown".to_owned(),
        (some, 0) => some,
        (some, _) => format!("{some} and {} of unknown cost", text::count(unpriced, "run")),
    }
}

/// No tokens at all means that the agent gave only a cost.
pub fn tokens(fresh: u64, cached: u64, out: u64) -> Option<String> {
    ([fresh, cached, out] != [0; 3]).then(|| format!("{fresh} in, {cached} cached, {out} out"))
}

pub fn commit(id: &str) -> &str {
    text::head(id, 12)
}

/// A value such as `no_progress`, for a sentence.
pub fn spoken(word: impl ToString) -> String {
    word.to_string().replace('_', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_that_is_small_or_unknown_never_reads_as_free() {
        for (known, estimated, unpriced, want) in [
            (-0.0, 0.0, 0, "$0.00"),
            (1.5, 0.0, 0, "$1.50 reported"),
            (0.001224, 0.001224, 0, "$0.0012 estimated"),
            (0.000004, 0.0, 0, "$0.000004 reported"),
            (0.05, 0.0, 0, "$0.05 reported"),
            (0.0, 0.0, 2, "unknown"),
            (0.75, 0.5, 1, "$0.25 reported, $0.50 estimated and 1 run of unknown cost"),
        ] {
            assert_eq!(cost(known, estimated, unpriced), want);
        }
    }

    #[test]
    fn a_duration_has_its_two_largest_units() {
        for (seconds, want) in [(3, "3.0s"), (59, "59s"), (185, "3m 5s"), (90_000, "1d 1h")] {
            assert_eq!(duration(Duration::from_secs(seconds)), want);
        }
    }
}
