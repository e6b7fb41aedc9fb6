//! The `Bulldog-Warning` header, which names the parts of a request that were ignored.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::HeaderValue;
use bulldog_model::text;

pub const HEADER: &str = "bulldog-warning";

const NAMES_MAX: usize = 20;
const NAME_MAX: usize = 80;

/// Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct Ignored(Arc<Mutex<Names>>);

#[derive(Debug, Default)]
struct Names {
    listed: BTreeSet<String>,
    unlisted: usize,
}

impl Ignored {
    pub fn note(&self, name: &str) {
        let escaped = text::head(name, NAME_MAX).escape_default().take(NAME_MAX).collect();
        let mut names = self.names();
        if names.listed.len() < NAMES_MAX {
            names.listed.insert(escaped);
        } else {
            names.unlisted += 1;
        }
    }

    pub fn header(&self) -> Option<HeaderValue> {
        let names = self.names();
        let listed = names.listed.iter().cloned().reduce(|list, name| format!("{list}, {name}"))?;
        let warning = match names.unlisted {
            0 => format!("unknown and ignored: {listed}"),
            more => format!("unknown and ignored: {listed} and {more} more"),
        };
        HeaderValue::try_from(warning).ok()
    }

    fn names(&self) -> MutexGuard<'_, Names> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn header_for(names: &[impl AsRef<str>]) -> Option<HeaderValue> {
        let ignored = Ignored::default();
        names.iter().for_each(|name| ignored.note(name.as_ref()));
        ignored.header()
    }

    #[test]
    fn each_name_is_given_once() {
        assert_eq!(header_for(&["b", "a", "b"]).unwrap(), "unknown and ignored: a, b");
        assert_eq!(header_for(&[""; 0]), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_names_make_a_short_printable_header(
            names in prop::collection::vec("(?s).{0,200}", 1..40),
        ) {
            let header = header_for(&names).unwrap();
            prop_assert!(header.len() < 2_000);
            prop_assert!(header.as_bytes().iter().all(|byte| (b' '..=b'~').contains(byte)));
        }
    }
}
