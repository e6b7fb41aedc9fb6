//! Steps that must not be dropped, however long the database or the disk fails.

use std::{fmt::Display, time::Duration};

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Ever longer pauses.
#[derive(Default)]
pub struct Pauses {
    pause: Duration,
    failures: u64,
}

impl Pauses {
    pub fn longer(&mut self) -> Duration {
        self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        self.pause
    }

    /// Logs ever fewer of a series of failures. `what` follows "cannot".
    pub fn complain(&mut self, what: &str, error: &dyn Display) {
        self.failures += 1;
        if self.failures.is_power_of_two() {
            tracing::warn!(failures = self.failures, "cannot {what}, and will try again: {error}");
        }
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(self.longer()).await;
    }
}

/// Tries until it works. `what` follows "cannot" in the log.
pub async fn persist<T, E: Display, F: Future<Output = Result<T, E>>>(
    what: &str,
    mut attempt: impl FnMut() -> F,
) -> T {
    let mut pauses = Pauses::default();
    loop {
        match attempt().await {
            Ok(value) => return value,
            Err(error) => pauses.complain(what, &error),
        }
        pauses.wait().await;
    }
}
