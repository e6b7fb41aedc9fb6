//! How many values a JSON body has. A parsed value takes up to 40 times the room of its text.

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::error::{ApiError, Result};

pub const VALUES_MAX: usize = 100_000;

/// It keeps nothing, and stops at the first value too many. Bad JSON is left to whoever parses it.
pub fn bound_values(body: &[u8], max: usize) -> Result<()> {
    let mut json = serde_json::Deserializer::from_slice(body);
    // Every value has a byte of its own.
    if body.len() > max
        && Left(&Cell::new(max)).deserialize(&mut json).is_err_and(|it| it.is_data())
    {
        return Err(ApiError::malformed("", format!("may have at most {max} JSON values")));
    }
    Ok(())
}

/// How many more values may come.
#[derive(Clone, Copy)]
struct Left<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Left<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        self.0.set(self.0.get().checked_sub(1).ok_or_else(|| de::Error::custom("too many"))?);
        value.deserialize_any(self)
    }
}

macro_rules! pass {
    ($($visit:ident($($scalar:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $scalar)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Left<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    pass!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while fields.next_key::<IgnoredAny>()?.is_some() {
            fields.next_value_seed(self)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_value_counts_once_and_neither_a_key_nor_a_comma_in_a_text_does() {
        let body = br#"{"a": [null, true, -1, 1, 1.5, "b, \"c\", [d]", {}], "e": []}"#;
        assert!(bound_values(body, 10).is_ok());
        assert!(bound_values(body, 9).is_err());
    }

    #[test]
    fn what_is_not_json_is_left_alone() {
        for body in ["--boundary\r\n1,2,3,4", "[1,", "[1, x, 3, 4]"] {
            assert!(bound_values(body.as_bytes(), 3).is_ok(), "{body}");
        }
    }
}
