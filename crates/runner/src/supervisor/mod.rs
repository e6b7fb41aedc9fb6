//! The supervisor: one detached process for each run, with the run's adapter inside it.

mod host;
mod journal;
mod keeper;
mod mask;
mod spool;
mod stop;
mod worktree;

use std::{io, path::Path, process::ExitCode, time::Duration, time::SystemTime};

use bulldog_adapters::Conclusion;
use bulldog_model::spool::{Ending, RunResult, VERSION};
use bulldog_model::{home::RunDir, time::Timestamp};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, setsid};

use crate::{mailbox::Mailbox, orders::Orders};
use host::Supervisor;
use keeper::Keeper;
use spool::Spool;
use stop::{Stop, Watch};
use worktree::WorkTree;

/// How long an adapter has to conclude once its run's processes are gone.
const LAST_WORDS: Duration = Duration::from_secs(10);

/// The body of `bulldog supervise`, which only the server starts.
pub fn supervise(run_dir: &Path) -> ExitCode {
    match detach_and_run(&Mailbox(RunDir(run_dir.to_owned()))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn detach_and_run(mailbox: &Mailbox) -> io::Result<()> {
    setsid()?;
    let orders = Orders::read(io::stdin())?;
    let open_files = Rlimit { current: orders.open_files, ..getrlimit(Resource::Nofile) };
    setrlimit(Resource::Nofile, open_files)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    mailbox.write_result(&runtime.block_on(run(mailbox, &orders))?)
}

async fn run(mailbox: &Mailbox, orders: &Orders) -> io::Result<RunResult> {
    let context = &orders.context;
    let watch = Watch::new(mailbox, orders.limits)?;
    let supervisor = Supervisor {
        keeper: Keeper::new(mailbox, context)?,
        spool: Spool::create(mailbox, &context.env)?,
        stop: Stop::new(orders.limits.grace),
    };
    let work_tree = WorkTree::survey(&context.cwd, &orders.home).await;
    let conclusion = match mailbox.is_asked_to_stop() {
        true => Conclusion::unheard(Ending::Stopped),
        false => invoke(&supervisor, watch, orders).await,
    };
    let Supervisor { keeper, spool, stop } = supervisor;
    keeper.kill_all(&spool).await;
    let ended_at = now();
    let changed_files = work_tree.changed().await.unwrap_or_else(|error| {
        spool.notice(format!("Cannot tell whether the run changed any files: {error}"));
        false
    });
    let Conclusion { ending, exit, briefed, final_message, permission_denials } = conclusion;
    Ok(RunResult {
        version: VERSION,
        ended_at,
        ending: stop.explain(ending),
        exit,
        briefed,
        changed_files,
        output: spool.finish(final_message, permission_denials),
    })
}

async fn invoke(supervisor: &Supervisor<'_>, watch: Watch<'_>, orders: &Orders) -> Conclusion {
    let Supervisor { keeper, spool, stop } = supervisor;
    let adapter = bulldog_adapters::adapter(&orders.options);
    let outlast_the_adapter = async {
        keeper.tend(stop, spool).await;
        tokio::time::sleep(LAST_WORDS).await;
    };
    tokio::select! {
        outcome = adapter.invoke(&orders.context, supervisor) => {
            outcome.unwrap_or_else(|failure| Conclusion::unheard(Ending::Failed(failure)))
        }
        () = outlast_the_adapter => Conclusion::unheard(Ending::Stopped),
        never = watch.enforce(stop, spool) => match never {},
    }
}

fn now() -> Timestamp {
    SystemTime::now().into()
}
