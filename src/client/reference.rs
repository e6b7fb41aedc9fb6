//! An issue as a person names it.

use std::{fmt, str::FromStr};

use bulldog_model::id::{IssueId, IssueKey};

/// A key such as `acm-12`, or an id. Either is safe inside a URL.
#[derive(Clone, Debug, PartialEq)]
pub enum IssueRef {
    Key(IssueKey),
    Id(IssueId),
}

impl FromStr for IssueRef {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_key = |(prefix, number): (&str, &str)| {
            prefix.starts_with(|first: char| first.is_ascii_alphabetic())
                && prefix.chars().all(|c| c.is_ascii_alphanumeric())
                && !number.is_empty()
                && number.chars().all(|c| c.is_ascii_digit())
        };
        if text.trim().split_once('-').is_some_and(is_key) {
            return Ok(Self::Key(IssueKey::typed(text)));
        }
        text.parse().map(Self::Id).map_err(|_| "expected an issue's key, such as ACM-12")
    }
}

impl fmt::Display for IssueRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(f),
            Self::Id(id) => id.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_key_is_told_from_other_words() {
        assert_eq!("acm2-12".parse(), Ok(IssueRef::Key(IssueKey::new("ACM2", 12))));
        for word in ["-", "30m", "2026-01", "ACM-", "ACM-1 is fixed", "night-owl", "ACM-1/stop"] {
            assert!(word.parse::<IssueRef>().is_err(), "{word}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn whatever_is_accepted_is_one_plain_segment(text in "[aZ7/ .]{0,3}-[0-9?#/ é]{0,3}") {
            if let Ok(issue) = text.parse::<IssueRef>() {
                let plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
                prop_assert!(issue.to_string().chars().all(plain));
            }
        }
    }
}
