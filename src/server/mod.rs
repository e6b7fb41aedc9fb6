//! `bulldog serve`: the store, the runner, the API and the board, wired together on one home.

mod address;
pub mod background;
pub mod presence;
pub mod records;
pub mod settings;

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use bulldog_api::ApiConfig;
use bulldog_board::Board;
use bulldog_control::{Credential, people::sign_in};
use bulldog_model::{home::Home, person::Door};
use bulldog_notify::Notifier;
use bulldog_runner::{Runner, RunnerConfig};
use clap::Args;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Notify, oneshot};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, prelude::*};

use self::presence::{Announcement, Tenancy};
use self::settings::{Database, LimitSettings};
use crate::error::{Error, Explain, Result};

/// How long requests in flight may take once the server is told to stop.
const FAREWELL: Duration = Duration::from_secs(2);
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
    #[arg(long)]
    trust_local: bool,

    #[command(flatten)]
    database: Database,

    /// How much to log: error, warn, info, debug or trace
    #[arg(long, env = "BULLDOG_LOG", value_name = "LEVEL", default_value = "info")]
    log: LevelFilter,

    /// Leave the terminal's session, so that closing it does not end the server
    #[arg(long, hide = true)]
    detached: bool,

    #[command(flatten)]
    limits: LimitSettings,
}

impl Serve {
    pub fn run(self, home: Home) -> Result {
        if self.trust_local && !self.listen.ip().is_loopback() {
            return Err(Error::new(
                format!("--trust-local would make anyone who reaches {} the board", self.listen),
                "listen on a loopback address such as 127.0.0.1, or leave `--trust-local` out",
            ));
        }
        if self.detached {
            rustix::process::setsid().explain("cannot detach", "run `bulldog serve` by itself")?;
        }
        let tenancy = Tenancy::take(&home)?;
        let log = tracing_subscriber::fmt().with_max_level(self.log).with_target(false);
        let log = log.with_writer(io::stderr).log_internal_errors(false).finish();
        // The MCP library tells of each request as of a whole session, in three lines.
        let parts = Targets::new().with_default(self.log).with_target("rmcp", LevelFilter::WARN);
        log.with(parts).init();

        let runtime = tokio::runtime::Runtime::new().explain("cannot start", CHECK_THE_MACHINE)?;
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
        let (limits, public_url) = ((&self.limits).into(), self.public_url.clone());
        let control = tokio::task::block_in_place(|| {
            records::open_to_serve(home, &self.database, limits, public_url)
        })?;

        let shutdown = Arc::new(Notify::new());
        let config = ApiConfig { trust_local: self.trust_local, shutdown: shutdown.clone() };
        let trusts = if self.trust_local { bulldog_api::is_local } else { |_: &_| false };
        let can_confine = |home: &_| bulldog_runner::sandbox::trial(home).is_ok();
        let board = bulldog_board::router(Board { control: control.clone(), trusts, can_confine });
        let router = bulldog_api::router(control.clone(), config).merge(board);
        let notifier = Notifier::start(control.clone(), &url);
        let runner = Runner::start(control.clone(), RunnerConfig { api_url: url.clone() })
            .explain("cannot start the runner", CHECK_THE_MACHINE)?;

        let (pid, postgres) = (std::process::id(), self.database.postgres_url().is_some());
        tenancy.announce(&Announcement { pid, url: url.clone(), postgres })?;
        tracing::info!("serving {} at {url} (pid {pid})", home.root().display());
        // A log is kept and shared, so the link goes only to a terminal.
        if io::stderr().is_terminal()
            && let Ok(minted) = control.register(Credential::Operator, sign_in::link).await
        {
            let server = self.public_url.as_ref().unwrap_or(&url);
            tracing::info!("sign in to the board at {}", Door::Enter.link(server, &minted.token));
        }

        let stop = async {
            tokio::select! { () = signalled => {}, () = shutdown.notified() => {} }
            tracing::info!("stopping; agents keep running");
            drop((runner, notifier));
        };
        answer_until(stop, listener, router).await;
        Ok(())
    }
}

async fn answer_until(stop: impl Future<Output = ()>, listener: TcpListener, router: axum::Router) {
    // A reply or an event is small, and must not wait for the next one.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let (close, closing) = oneshot::channel::<()>();
    let server =
        axum::serve(listener, router).with_graceful_shutdown(async { closing.await.unwrap_or(()) });
    let server = tokio::spawn(server.into_future());
    stop.await;
    drop(close);
    if tokio::time::timeout(FAREWELL, server).await.is_err() {
        tracing::info!("some connections are still open, and are cut");
    }
}

/// The signals are caught from this call on, and not only once the future is awaited.
fn signalled() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}
