//! What is left of a run after a restart of the server, or the death of its supervisor.

use std::path::Path;

use bulldog_model::run::{Fate, Run, Survival};
use bulldog_model::{failure::FailureKind, spool::Ending, spool::RunResult};
use rustix::process::Signal;

use super::{blocking, retry::Pauses, retry::persist};
use crate::lineage::{self, Lineage};

/// `process` is whether the agent ran on, or ran to its own end.
pub fn assess(run: &Run, process: Fate) -> Survival {
    let kind = run.adapter.map(|adapter| adapter.kind).unwrap_or_default();
    // A remote agent does not die with its supervisor, and has no use for the folder here.
    let process = match process {
        Fate::Lost if run.runtime.remote_live => Fate::Unknown,
        Fate::Lost if kind.is_remote() => Fate::NotUsed,
        other => other,
    };
    let session = match kind.is_coding_tool() {
        _ if has_session(run) => Fate::Survived,
        false => Fate::NotUsed,
        true if process == Fate::Survived => Fate::Survived,
        true => Fate::Lost,
    };
    let cwd = run.place.as_ref().filter(|_| !kind.is_remote()).map(|place| &place.cwd);
    let workspace = match cwd.map(|cwd| Path::new(cwd).try_exists()) {
        None => Fate::NotUsed,
        Some(Ok(true)) => Fate::Survived,
        Some(Ok(false)) => Fate::Lost,
        Some(Err(_)) => Fate::Unknown,
    };
    Survival { process, session, workspace }
}

/// For a run that ended while no server was there to see it.
pub fn after_result(run: &Run, result: &RunResult) -> Survival {
    let failed = |kind| matches!(&result.ending, Ending::Failed(failure) if failure.kind == kind);
    let cut_short =
        failed(FailureKind::Lost) || failed(FailureKind::Crash) && result.exit.signal.is_some();
    let survival = assess(run, if cut_short { Fate::Lost } else { Fate::Survived });
    match failed(FailureKind::SessionUnusable) {
        true => Survival { session: Fate::Lost, ..survival },
        false if !has_session(run) => Survival { session: Fate::NotUsed, ..survival },
        false => survival,
    }
}

/// A tool saves a session as it goes, from the model's first answer on.
fn has_session(run: &Run) -> bool {
    run.session_after.is_some() || run.session_before.is_some()
}

/// Returns once none of the run's processes is left. Nobody is reading their output or keeping
/// their limits, so they get no grace.
pub async fn end_survivors(mut lineage: Lineage) {
    let mut pauses = Pauses::default();
    loop {
        let kill = || {
            let mut lineage = lineage.clone();
            blocking(move || {
                let members = lineage.members()?;
                members.iter().for_each(|member| lineage::signal(member, Signal::KILL));
                Ok((lineage, members.len()))
            })
        };
        match persist("look for a lost run's processes", kill).await {
            (_, 0) => return,
            (better_known, found) => {
                tracing::info!("killing {found} processes that outlived their supervisor");
                lineage = better_known;
            }
        }
        pauses.wait().await;
    }
}
