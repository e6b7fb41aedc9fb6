//! The server's own log.

use std::fs::{self, File};
use std::{io, path::PathBuf, time::Duration};

use clap::{Args, ValueEnum};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// A background server's log is set aside at this size, in place of the one before it.
const FILE_MAX: u64 = 16 << 20;
const LOOK_GAP: Duration = Duration::from_secs(60);

#[derive(Args)]
#[command(next_help_heading = "Observability")]
pub struct Logging {
    /// How much to log: error, warn, info, debug or trace
    #[arg(long, env = "BULLDOG_LOG", value_name = "LEVEL", default_value = "info")]
    log: LevelFilter,

    #[arg(long, env = "BULLDOG_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    #[arg(ignore_case = true, help = "How to write each line of the log")]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Logging {
    pub fn start(&self) {
        let lines =
            fmt::layer().with_target(false).with_writer(io::stderr).log_internal_errors(false);
        let lines = match self.log_format {
            Format::Text => lines.boxed(),
            Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
        };
        // The MCP library tells of each request as of a whole session, in three lines.
        let parts = Targets::new()
            .with_default(self.log)
            .with_target("rmcp", self.log.min(LevelFilter::WARN));
        tracing_subscriber::registry().with(lines).with(parts).init();
    }
}

/// The file is open for appending as stderr, so it is emptied where it is.
pub async fn keep_bounded(log: PathBuf) {
    loop {
        if log.metadata().is_ok_and(|file| file.len() > FILE_MAX) {
            // On a full disk the space matters more than the old lines.
            tokio::task::block_in_place(|| fs::copy(&log, log.with_extension("log.1")).ok());
            File::create(&log).ok();
        }
        tokio::time::sleep(LOOK_GAP).await;
    }
}
