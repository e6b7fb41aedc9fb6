//! The server's settings, each a flag and a variable.

use std::time::Duration;

use bulldog_model::{limits::Limits, time::parse_duration};
use clap::{Args, value_parser};

#[derive(Args)]
pub struct Database {
    /// Keep the records in this PostgreSQL database, and not in SQLite in the home
    #[arg(long = "database-url", value_name = "URL")]
    #[arg(env = "BULLDOG_DATABASE_URL", hide_env_values = true)]
    url: Option<String>,
}

impl Database {
    /// An empty variable counts as unset.
    pub fn postgres_url(&self) -> Option<&str> {
        self.url.as_deref().filter(|url| !url.is_empty())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitSettings {
    /// Runs in a row without progress before an issue goes to a person
    #[arg(long, env = "BULLDOG_IDLE_RUNS", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = Limits::default().idle_runs)]
    idle_runs: u32,

    /// Runs in a row in which agents only answer each other
    #[arg(long, env = "BULLDOG_EXCHANGES", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = Limits::default().exchanges)]
    exchanges: u32,

    /// Runs on one issue with no person involved
    #[arg(long, env = "BULLDOG_UNATTENDED_RUNS", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = Limits::default().unattended_runs)]
    unattended_runs: u32,

    /// Times that agents pass an issue on and get it back
    #[arg(long, env = "BULLDOG_REVIEW_ROUNDS", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = Limits::default().review_rounds)]
    review_rounds: u32,

    /// Links in a chain of agents delegating to agents
    #[arg(long, env = "BULLDOG_DELEGATION_DEPTH", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = Limits::default().delegation_depth)]
    delegation_depth: u32,

    /// The wait before the first retry; each further one doubles it
    #[arg(long, env = "BULLDOG_RETRY_BASE", value_name = "TIME", value_parser = some_time)]
    #[arg(default_value = seconds(Limits::default().retry_base))]
    retry_base: Duration,

    /// The longest wait before a retry
    #[arg(long, env = "BULLDOG_RETRY_MAX", value_name = "TIME", value_parser = some_time)]
    #[arg(default_value = seconds(Limits::default().retry_max))]
    retry_max: Duration,

    /// The wait in the queue that makes up for one level of priority
    #[arg(long, env = "BULLDOG_PRIORITY_AGING", value_name = "TIME", value_parser = some_time)]
    #[arg(default_value = seconds(Limits::default().priority_aging))]
    priority_aging: Duration,

    /// The time between the starts of held runs, once a usage limit has been reset
    #[arg(long, env = "BULLDOG_RESUME_GAP", value_name = "TIME", value_parser = parse_duration)]
    #[arg(default_value = seconds(Limits::default().resume_gap))]
    resume_gap: Duration,

    /// Runs at once on this server
    #[arg(long, env = "BULLDOG_NODE_RUNS", value_name = "N", value_parser = positive())]
    #[arg(default_value_t = Limits::default().node_runs)]
    node_runs: u32,
}

impl From<&LimitSettings> for Limits {
    fn from(settings: &LimitSettings) -> Self {
        Self {
            idle_runs: settings.idle_runs,
            exchanges: settings.exchanges,
            unattended_runs: settings.unattended_runs,
            review_rounds: settings.review_rounds,
            delegation_depth: settings.delegation_depth,
            retry_base: settings.retry_base,
            retry_max: settings.retry_max,
            priority_aging: settings.priority_aging,
            resume_gap: settings.resume_gap,
            node_runs: settings.node_runs,
        }
    }
}

fn positive() -> clap::builder::RangedI64ValueParser<u32> {
    value_parser!(u32).range(1..=i64::from(u32::MAX))
}

fn seconds(time: Duration) -> String {
    format!("{}s", time.as_secs())
}

/// A length of time of at least a millisecond.
pub fn some_time(text: &str) -> Result<Duration, &'static str> {
    let time = parse_duration(text).ok().filter(|time| time.as_millis() > 0);
    time.ok_or("expected a length of time such as 10s, 30m, 2h or 1d")
}
