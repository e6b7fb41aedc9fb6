//! Ctrl-C, for the commands that have something to say or to tidy before they go.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::flag;

use crate::error::{Error, Explain, Result};

static PENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on a signal only fails the next [`pause`]. A second one before that ends the process.
pub fn defer() -> Result {
    [SIGINT, SIGTERM, SIGHUP].into_iter().try_for_each(|signal| {
        handled(flag::register_conditional_default(signal, PENDING.clone()))?;
        handled(flag::register(signal, PENDING.clone()))
    })
}

/// Leaves the keyboard's signals to an interactive child. Unlike an ignored signal, a handled one
/// is back to its default in that child.
pub fn leave_to_child() -> Result {
    [SIGINT, SIGQUIT]
        .into_iter()
        .try_for_each(|signal| handled(flag::register(signal, Arc::default())))
}

pub fn pause(time: Duration) -> Result {
    std::thread::sleep(time);
    if PENDING.swap(false, Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
}

pub fn is_pending() -> bool {
    PENDING.load(Ordering::Relaxed)
}

fn handled<T>(registration: std::io::Result<T>) -> Result {
    registration.map(drop).explain("cannot handle signals", "run it from an ordinary shell")
}
