//! The server's settings, each a flag, a variable and a key of its file.

use std::time::Duration;

use bulldog_model::node::{self, Lease, NodeRole};
use bulldog_model::{limits::Limits, retention::Retention, time::parse_duration};
use clap::{Args, value_parser};

use super::address;
use crate::input;

#[derive(Args)]
pub struct Database {
    /// Keep the records in this PostgreSQL database, and not in SQLite in the home
    #[arg(long = "database-url", value_name = "URL")]
    #[arg(env = "BULLDOG_DATABASE_URL", hide_env_values = true)]
    url: Option<String>,

    /// This home's name among the nodes, on PostgreSQL [default: from the machine's name]
    #[arg(long, env = "BULLDOG_NODE_NAME", value_name = "NAME", value_parser = name)]
    node_name: Option<String>,
}

impl Database {
    /// An empty variable counts as unset.
    pub fn postgres_url(&self) -> Option<&str> {
        self.url.as_deref().filter(|url| !url.is_empty())
    }

    pub fn node_name(&self) -> Option<&str> {
        self.node_name.as_deref()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct Cluster {
    /// What this node does: `api` runs no agents, and `worker` has no board
    #[arg(long, env = "BULLDOG_ROLE", value_parser = input::one_of::<NodeRole>())]
    #[arg(default_value = "all", ignore_case = true)]
    pub role: NodeRole,

    /// What this node has, for agents to require
    #[arg(long, env = "BULLDOG_LABELS", value_name = "LABEL", value_delimiter = ',')]
    pub labels: Vec<String>,

    /// The address at which other nodes reach this one [default: where it listens]
    #[arg(long, env = "BULLDOG_NODE_URL", value_name = "URL", value_parser = address::public)]
    pub node_url: Option<String>,

    /// The address at which this node's agents call the API [default: where it listens]
    #[arg(long, env = "BULLDOG_AGENT_URL", value_name = "URL", value_parser = address::public)]
    pub agent_url: Option<String>,

    /// Keep logs and attachments in s3://BUCKET/PREFIX, as the AWS_* variables describe it
    #[arg(long, env = "BULLDOG_BUCKET", value_name = "URL", value_parser = bucket)]
    pub bucket: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Retention")]
pub struct Keeping {
    /// How long runs' logs, transcripts and briefings are kept, or `forever`
    #[arg(long, env = "BULLDOG_KEEP_LOGS", value_name = "TIME", value_parser = span)]
    #[arg(default_value = days(Retention::default().logs))]
    keep_logs: Span,

    /// The same for events. Those about money and decisions are always kept
    #[arg(long, env = "BULLDOG_KEEP_EVENTS", value_name = "TIME", value_parser = span)]
    #[arg(default_value = days(Retention::default().events))]
    keep_events: Span,

    /// The same for idempotency keys
    #[arg(long, env = "BULLDOG_KEEP_KEYS", value_name = "TIME", value_parser = span)]
    #[arg(default_value = days(Retention::default().idempotency_keys))]
    keep_keys: Span,
}

/// Under this name clap does not take it for a flag that may be left out.
type Span = Option<Duration>;

impl From<&Keeping> for Retention {
    fn from(keep: &Keeping) -> Self {
        Self { logs: keep.keep_logs, events: keep.keep_events, idempotency_keys: keep.keep_keys }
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

    /// How long a node of a cluster keeps its runs without reaching the database
    #[arg(long, env = "BULLDOG_LEASE", value_name = "TIME", value_parser = lease)]
    #[arg(default_value = seconds(Lease::default().0))]
    lease: Lease,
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
            lease: settings.lease,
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

fn days(span: Span) -> String {
    span.map_or("forever".to_owned(), |span| format!("{}d", span.as_secs() / (24 * 3600)))
}

fn span(text: &str) -> Result<Span, &'static str> {
    if text.eq_ignore_ascii_case("forever") { Ok(None) } else { whole_seconds(text).map(Some) }
}

/// For the pace of a loop.
pub fn whole_seconds(text: &str) -> Result<Duration, &'static str> {
    Some(some_time(text)?).filter(|time| time.as_secs() > 0).ok_or("must be at least 1s")
}

fn lease(text: &str) -> Result<Lease, String> {
    let (time, least) = (some_time(text)?, Lease::SHORTEST.0);
    (time >= least).then_some(Lease(time)).ok_or_else(|| format!("must be at least {least:?}"))
}

fn name(text: &str) -> Result<String, String> {
    node::name("name", text).map_err(|refusal| refusal.to_string())
}

fn bucket(text: &str) -> Result<String, &'static str> {
    let names_one =
        text.strip_prefix("s3://").is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    names_one.then(|| text.to_owned()).ok_or("expected s3://BUCKET or s3://BUCKET/PREFIX")
}
