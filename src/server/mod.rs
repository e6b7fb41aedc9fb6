//! `bulldog serve`: the store, the runner, the API and the board, wired together on one home.

mod address;
pub mod background;
mod connections;
pub mod file;
pub mod identity;
mod joining;
mod logging;
pub mod presence;
pub mod records;
pub mod settings;

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::{sync::Arc, thread::available_parallelism};

use bulldog_api::ApiConfig;
use bulldog_board::Board;
use bulldog_control::node::lease::Profile;
use bulldog_control::{Config, Control, Credential, people::sign_in};
use bulldog_files::{Bucket, Files};
use bulldog_model::node::{self, NodeRole};
use bulldog_model::{home::Home, person::Door};
use bulldog_notify::Notifier;
use bulldog_runner::{Runner, RunnerConfig};
use bulldog_telemetry::{Metrics, Telemetry, Traces};
use clap::{ArgAction, Args, builder::BoolishValueParser};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;
use tokio::task::block_in_place;

use self::presence::{Announcement, Tenancy};
use self::settings::{Cluster, Database, Keeping, LimitSettings};
use self::{logging::Logging, records::Records};
use crate::backup::Schedule;
use crate::error::{Error, Explain, Result};

const CHECK_THE_MACHINE: &str = "check this machine's limits and disk with `bulldog doctor`";

#[derive(Args)]
pub struct Serve {
    /// The address and port to listen on; port 0 is any free one
    #[arg(long, env = "BULLDOG_LISTEN", value_name = "ADDR", value_parser = address::parse)]
    #[arg(default_value = "127.0.0.1:3100")]
    listen: SocketAddr,

    /// The address at which remote agents, and the readers of links, reach this server
    #[arg(long, env = "BULLDOG_PUBLIC_URL", value_name = "URL", value_parser = address::public)]
    public_url: Option<String>,

    /// Let a request with no token act as the board. Only on loopback
    #[arg(long, action = ArgAction::Set, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_value = "false", default_missing_value = "true")]
    trust_local: bool,

    /// Leave the terminal's session, so that closing it does not end the server
    #[arg(long, hide = true)]
    detached: bool,

    #[command(flatten)]
    database: Database,

    #[command(flatten)]
    cluster: Cluster,

    #[command(flatten)]
    limits: LimitSettings,

    #[command(flatten)]
    keeping: Keeping,

    #[command(flatten)]
    backups: Schedule,

    #[command(flatten)]
    logging: Logging,

    /// Send a trace of each run to this collector, by OTLP over HTTP
    #[arg(long, env = "BULLDOG_OTLP_ENDPOINT", value_name = "URL", value_parser = address::public)]
    otlp_endpoint: Option<String>,

    /// Let anyone read /metrics, which shows spend, without a token
    #[arg(long, env = "BULLDOG_PUBLIC_METRICS", action = ArgAction::Set, value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_value = "false", default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new())]
    public_metrics: bool,
}

impl Serve {
    pub fn run(self, home: Home) -> Result {
        if self.trust_local && !self.listen.ip().is_loopback() {
            return Err(Error::new(
                format!("--trust-local would make anyone who reaches {} the board", self.listen),
                "listen on a loopback address such as 127.0.0.1, or leave `--trust-local` out",
            ));
        }
        if self.cluster.role != NodeRole::All && self.database.postgres_url().is_none() {
            return Err(Error::new(
                format!("--role {} needs other nodes, and SQLite has only one", self.cluster.role),
                "give `--database-url`; `bulldog db move` takes the records to PostgreSQL",
            ));
        }
        if self.detached {
            rustix::process::setsid().explain("cannot detach", "run `bulldog serve` by itself")?;
        }
        let tenancy = Tenancy::take(&home)?;
        self.logging.start();
        crate::client::install_tls();

        let runtime = runtime().explain("cannot start", CHECK_THE_MACHINE)?;
        let served = runtime.block_on(self.serve(&home, &tenancy));
        runtime.shutdown_background();
        tenancy.keep_until_exit();
        served
    }

    async fn serve(&self, home: &Home, tenancy: &Tenancy) -> Result {
        let signalled = signalled().explain("cannot handle signals", CHECK_THE_MACHINE)?;
        // The port comes first, so that a server that cannot listen touches no record and no run.
        let last = Announcement::last(home).and_then(|last| last.address());
        let (listener, url) = address::listen(self.listen, last)?;
        let records = Records::of(home, &self.database)?;
        let (control, files) = block_in_place(|| self.join(&records, &url))?;
        let telemetry = block_in_place(|| self.telemetry(&control))?.start();

        let shutdown = Arc::new(Notify::new());
        let router = self.router(&control, &files, &shutdown).merge(telemetry.router());
        let notifier = Notifier::start(control.clone(), &url);
        let mut loops = files.keep_up((&self.keeping).into());
        let api_url = self.cluster.agent_url.as_ref().unwrap_or(&url).clone();
        let config = RunnerConfig { api_url, files, traces: telemetry.traces.is_some() };
        let mut runner = Runner::start(control.clone(), config)
            .explain("cannot start the runner", CHECK_THE_MACHINE)?;
        loops.spawn(self.backups.keep(&records, runner.program(), telemetry.metrics.clone()));
        loops.spawn(logging::keep_bounded(background::log(home)));

        let (pid, postgres) = (std::process::id(), control.is_shared());
        tenancy.announce(&Announcement { pid, url: url.clone(), postgres })?;
        let as_node =
            if postgres { format!(" as the node {}", records.node) } else { String::new() };
        tracing::info!("serving {} at {url}{as_node} (pid {pid})", home.root().display());
        // A log is kept and shared, so the link goes only to a terminal.
        if io::stderr().is_terminal()
            && self.cluster.role != NodeRole::Worker
            && let Ok(minted) = control.register(Credential::Operator, sign_in::link).await
        {
            let server = self.public_url.as_ref().unwrap_or(&url);
            tracing::info!("sign in to the board at {}", Door::Enter.link(server, &minted.token));
        }

        let mut ending = Ok(());
        let stop = async {
            tokio::select! {
                () = signalled => {}
                () = shutdown.notified() => {}
                why = runner.ousted() => ending = Err(why),
            }
            tracing::info!("stopping; agents keep running");
            drop((runner, notifier, loops));
        };
        connections::answer_until(stop, listener, router).await;
        block_in_place(|| telemetry.traces.iter().for_each(Traces::flush));
        ending.map_err(joining::ousted)
    }

    /// Opens the records, and enters this node in them. It blocks.
    fn join(&self, records: &Records, url: &str) -> Result<(Control, Files)> {
        let (Cluster { role, labels, node_url, bucket, .. }, home) = (&self.cluster, &records.home);
        let labels =
            node::labels("labels", labels).explain("cannot start", "correct `--labels`")?;
        let bucket = bucket.as_ref().map(|url| Bucket::open(url, home.clone())).transpose();
        let bucket =
            bucket.explain("cannot use the bucket", "check `--bucket` and the AWS_* variables")?;
        records.back_up_if_old(&self.backups.folder(home))?;
        let control = records.open(Config {
            limits: (&self.limits).into(),
            public_url: self.public_url.clone(),
            has_bucket: bucket.is_some(),
            ..records.config()
        })?;

        let (key, url) = (identity::key(home)?, node_url.as_deref().unwrap_or(url).to_owned());
        if control.is_shared() && node_url.is_none() && self.listen.ip().is_unspecified() {
            tracing::warn!("other machines cannot reach this node at {url}; set --node-url");
        }
        joining::join(&control, records, Profile { role: *role, labels, url, key: key.clone() })?;
        Ok((control.clone(), Files::new(control, key, bucket)))
    }

    /// It blocks.
    fn telemetry(&self, control: &Control) -> Result<Telemetry> {
        let traces =
            self.otlp_endpoint.as_ref().map(|url| Traces::new(url, &control.config().node));
        let (is_public, trust_local) = (self.public_metrics, self.trust_local);
        Ok(Telemetry {
            control: control.clone(),
            metrics: Metrics::default(),
            traces: traces.transpose().explain("cannot send traces", "check `--otlp-endpoint`")?,
            caller: Box::new(move |request| match is_public {
                true => Some(Credential::Operator),
                false => bulldog_api::caller(request, trust_local),
            }),
        })
    }

    fn router(&self, control: &Control, files: &Files, shutdown: &Arc<Notify>) -> axum::Router {
        let config = ApiConfig { trust_local: self.trust_local, shutdown: shutdown.clone() };
        let router =
            bulldog_api::router(control.clone(), files.clone(), config).merge(files.router());
        if self.cluster.role == NodeRole::Worker {
            return router;
        }
        router.merge(bulldog_board::router(Board {
            control: control.clone(),
            files: files.clone(),
            trusts: if self.trust_local { bulldog_api::is_local } else { |_: &_| false },
            can_confine: |home| bulldog_runner::sandbox::trial(home).is_ok(),
        }))
    }
}

/// It leaves one core to the store's threads, which every request waits for.
fn runtime() -> io::Result<Runtime> {
    let workers = available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
    Builder::new_multi_thread().worker_threads(workers).enable_all().build()
}

/// The signals are caught from this call on, and not only once the future is awaited.
fn signalled() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}
