//! A supervisor's life: it waits for orders, sees their run through, and waits again.

use std::{io, path::Path, process::ExitCode};

use bulldog_model::{home::Home, spool::Ending, spool::RunResult};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, setsid};

use super::{run, stop::Watch};
use crate::line::{Line, Ties};
use crate::{mailbox::Mailbox, orders::Orders, os};

/// A supervisor starts with a third of this. One that has grown would carry that into its next run.
const REUSED_BYTES_MAX: u64 = 2 << 20;

/// The body of `bulldog supervise`, which only the server starts.
pub fn supervise(home: &Path) -> ExitCode {
    match detach_and_serve(&Home::new(home.to_owned())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn detach_and_serve(home: &Home) -> io::Result<()> {
    setsid()?;
    let line = Line::from_stdin()?;
    loop {
        // Each run has a runtime of its own, so none of its tasks, threads or connections outlives it.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(next_run(home, &line))?;
        drop(runtime);
        if !result.is_some_and(|result| leaves_fit_for_another(&result)) {
            return Ok(());
        }
        Ties::let_go()?;
        if !line.say_free() {
            return Ok(());
        }
    }
}

/// `None` if the server hangs up, or a signal comes, before any orders.
async fn next_run(home: &Home, line: &Line) -> io::Result<Option<RunResult>> {
    let mut watch = Watch::new()?;
    let received = tokio::select! {
        biased;
        received = line.receive() => received?,
        _ = watch.signalled() => None,
    };
    let Some((text, ties)) = received else { return Ok(None) };
    ties.take_up()?;
    let orders = Orders::read(&text)?;
    drop(text);
    let open_files = Rlimit { current: orders.open_files, ..getrlimit(Resource::Nofile) };
    setrlimit(Resource::Nofile, open_files)?;
    let mailbox = Mailbox(home.run(orders.context.run));
    let result = run(home, &mailbox, &orders, watch).await?;
    mailbox.write_result(&result)?;
    Ok(Some(result))
}

/// A run that ended any other way may have done so because of this process. And only one that
/// adopts orphans can be sure that the run has left none.
fn leaves_fit_for_another(result: &RunResult) -> bool {
    os::ADOPTS_ORPHANS
        && matches!(result.ending, Ending::Completed | Ending::Delivered { .. })
        && os::own_bytes().is_some_and(|bytes| bytes <= REUSED_BYTES_MAX)
}
