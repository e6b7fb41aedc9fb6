//! The model's phrases, and those that need the clock.

use std::time::SystemTime;

pub use bulldog_model::phrase::*;
use bulldog_model::time::Timestamp;

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

pub fn ago(moment: Timestamp) -> String {
    match now().since(moment) {
        time if time.as_secs() < 10 => "just now".to_owned(),
        time => format!("{} ago", duration(time)),
    }
}
