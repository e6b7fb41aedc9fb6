//! Bulldog's records, and its rules as pure functions. Nothing here does I/O or reads a clock.

pub mod actor;
pub mod adapter;
pub mod agent;
pub mod approval;
pub mod attachment;
pub mod brief;
pub mod briefing;
pub mod budget;
pub mod bundle;
pub mod callback;
pub mod channel;
pub mod checkout;
pub mod comment;
pub mod company;
pub mod context_snapshot;
pub mod costs;
pub mod decision;
pub mod delivery;
pub mod document;
pub mod environment;
pub mod event;
pub mod failure;
pub mod front_matter;
pub mod gate;
pub mod goal;
pub mod hold;
pub mod home;
pub mod hours;
pub mod id;
pub mod interaction;
pub mod issue;
pub mod json;
pub mod kit;
pub mod label;
pub mod limits;
pub mod masking;
pub mod node;
pub mod notice;
pub mod outage;
pub mod path;
pub mod person;
pub mod phrase;
pub mod placement;
pub mod plugin;
pub mod price;
pub mod progress;
pub mod project;
pub mod quantity;
pub mod refusal;
pub mod remedy;
pub mod retention;
pub mod review;
pub mod routine;
pub mod run;
pub mod secret;
pub mod session;
pub mod signature;
pub mod skill;
pub mod spool;
pub mod text;
pub mod time;
pub mod trace;
pub mod usage;
pub mod wait;
pub mod wake_payload;
pub mod wakeup;
pub mod work_product;
pub mod worktree;

/// Declares an enum whose variants have one spelling in JSON, in SQL and on the screen.
macro_rules! words {
    ($(#[$meta:meta])* pub enum $name:ident { $($variants:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $(#[$meta])*
        pub enum $name { $($variants)* }
    };
}
pub(crate) use words;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
