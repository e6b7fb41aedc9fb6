//! The journal of reports. Each line costs the server a write, so a flood of them is thinned.

use std::mem::{Discriminant, discriminant};
use std::{
    cell::RefCell, collections::HashMap, convert::Infallible, io, path::Path, time::Duration,
};

use bulldog_model::spool::Report;
use tokio::sync::Notify;

use super::journal::Journal;
use crate::mailbox::ring_bell;

/// How many of one kind are written as they come.
const PROMPT_MAX: usize = 1_000;
/// How long a later one waits for a newer one to replace it.
const HOLD: Duration = Duration::from_secs(1);

pub struct Reports {
    journal: RefCell<Journal>,
    thinner: RefCell<Thinner>,
    holding: Notify,
}

impl Reports {
    pub fn create(path: &Path) -> io::Result<Self> {
        let journal = RefCell::new(Journal::create(path)?);
        Ok(Self { journal, thinner: RefCell::default(), holding: Notify::new() })
    }

    pub fn add(&self, report: &Report) {
        let is_due = self.thinner.borrow_mut().take_in(report);
        if is_due { self.flush() } else { self.holding.notify_one() }
    }

    /// Unless this runs, what is held back waits for the end of the run.
    pub async fn pace(&self) -> Infallible {
        loop {
            self.holding.notified().await;
            tokio::time::sleep(HOLD).await;
            self.flush();
        }
    }

    pub fn flush(&self) {
        let waiting = std::mem::take(&mut self.thinner.borrow_mut().waiting);
        if !waiting.is_empty() {
            waiting.iter().for_each(|report| self.journal.borrow_mut().append(report));
            ring_bell();
        }
    }
}

#[derive(Default)]
struct Thinner {
    counts: HashMap<Discriminant<Report>, usize>,
    session: Option<String>,
    /// The newest of each kind, in the order in which they came.
    waiting: Vec<Report>,
}

impl Thinner {
    /// Whether what is waiting must be written now.
    fn take_in(&mut self, report: &Report) -> bool {
        // A run's first change of session decides what its readings count from, so repeats must
        // not use up the allowance and let that change be thinned away.
        if let Report::Session { id } = report
            && self.session.replace(id.clone()).as_ref() == Some(id)
        {
            return false;
        }
        let kind = discriminant(report);
        self.waiting.retain(|it| discriminant(it) != kind);
        self.waiting.push(report.clone());
        let count = self.counts.entry(kind).or_default();
        *count += 1;
        *count <= PROMPT_MAX || !replaces_the_last(report)
    }
}

/// These are the kinds that an agent can send at will. A reading holds the totals so far.
fn replaces_the_last(report: &Report) -> bool {
    use Report::*;
    matches!(report, Usage(_) | Context { .. } | Session { .. } | Tool { .. })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_one_kind_holds_up_no_other_and_changes_no_order() {
        let session = |id: &str| Report::Session { id: id.to_owned() };
        let context = |tokens| Report::Context { tokens };
        let (mut thinner, most) = (Thinner::default(), PROMPT_MAX as u64);
        assert!(thinner.take_in(&session("first")));
        assert!((0..most).all(|n| thinner.take_in(&context(n))));
        thinner.waiting.clear();

        assert!((0..=most).all(|_| !thinner.take_in(&session("first"))));
        assert!(!thinner.take_in(&context(most)) && !thinner.take_in(&context(7)));
        assert!(thinner.take_in(&session("second")));
        assert_eq!(thinner.waiting, [context(7), session("second")]);
        assert!((0..=most).all(|n| thinner.take_in(&Report::Remote { live: n % 2 == 0 })));
        let row = format!("a version | {PROMPT_MAX} of each |");
        let page = include_str!("../../../../docs/limits.md");
        assert!(page.replace(",000", "000").contains(&row));
    }
}
