//! The runs and waits of a tree of issues, told once each and in the order in which they happened.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::id::{IssueId, RunId};
use bulldog_model::{path::PathKind, spool::TranscriptEntry, time::Timestamp};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Tree;
use crate::client::Client;
use crate::error::Result;
use crate::terminal::{self, Format, Style, phrase};
use crate::view::{self, transcript::Detail};

/// Every run is queued for a moment. Only a longer wait is worth a line.
const NOTABLE_QUEUE: Duration = Duration::from_secs(2);

pub struct Story {
    since: Timestamp,
    format: Format,
    runs: BTreeMap<RunId, Telling>,
    /// Closed issues whose every run has been told.
    finished: HashSet<IssueId>,
    /// The last thing said about each issue's wait.
    waits: HashMap<IssueId, String>,
    /// The run under whose heading the last line stands.
    speaker: Option<RunId>,
    spinner: ProgressBar,
}

struct Telling {
    run: wire::Run,
    /// How far its transcript has been read. `None` once all of it has.
    offset: Option<u64>,
}

enum Event {
    Started(RunId),
    Said(RunId, TranscriptEntry),
    Ended(RunId),
    Waits(String),
}

type Timeline = Vec<(Timestamp, Event)>;

impl Story {
    pub fn new(since: Timestamp, format: Format) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
        Self {
            since,
            format,
            runs: BTreeMap::new(),
            finished: HashSet::new(),
            waits: HashMap::new(),
            speaker: None,
            spinner: ProgressBar::new_spinner()
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
        }
    }

    /// Tells what is new, and gives whether anything was.
    pub fn catch_up(&mut self, client: &Client, tree: &Tree) -> Result<bool> {
        let mut timeline = Timeline::new();
        for issue in tree.issues() {
            self.read_runs(client, issue, &mut timeline)?;
        }
        timeline.extend(tree.issues().filter_map(|issue| self.new_wait(issue)));
        timeline.sort_by_key(|(at, _)| *at);

        if self.format == Format::Text && !timeline.is_empty() {
            let spinner = self.spinner.clone();
            spinner.suspend(|| timeline.iter().try_for_each(|(_, event)| self.tell(event)))?;
        }
        self.spinner.set_message(terminal::inert(&view::path::standing(&tree.root)));
        self.spinner.tick();
        Ok(!timeline.is_empty())
    }

    pub fn is_told(&self) -> bool {
        self.runs.values().all(|telling| telling.offset.is_none())
    }

    /// Every run that started, also those that ended before the story began.
    pub fn finish(self) -> Vec<wire::Run> {
        self.runs.into_values().map(|telling| telling.run).collect()
    }

    fn read_runs(&mut self, client: &Client, issue: &wire::Issue, into: &mut Timeline) -> Result {
        if !issue.status.is_closed() {
            self.finished.remove(&issue.id);
        } else if self.finished.contains(&issue.id) {
            return Ok(());
        }
        let mut all_told = true;
        for run in client.runs_of(issue)?.into_iter().rev() {
            let Some(started_at) = run.started_at else { continue };
            let telling = self.runs.entry(run.id).or_insert_with(|| {
                let is_news = run.finished_at.is_none_or(|end| end >= self.since);
                into.extend(is_news.then_some((started_at, Event::Started(run.id))));
                Telling { run, offset: is_news.then_some(0) }
            });
            telling.read_on(client, into)?;
            all_told &= telling.offset.is_none();
        }
        if all_told && issue.status.is_closed() {
            self.finished.insert(issue.id);
        }
        Ok(())
    }

    fn new_wait(&mut self, issue: &wire::Issue) -> Option<(Timestamp, Event)> {
        let path = issue.next_path.as_ref()?;
        let notable = match path.kind {
            PathKind::Running => false,
            PathKind::Queued => phrase::now().since(path.since) >= NOTABLE_QUEUE,
            _ => true,
        };
        if !notable || self.waits.get(&issue.id) == Some(&path.summary) {
            return None;
        }
        self.waits.insert(issue.id, path.summary.clone());
        Some((path.since, Event::Waits(path.summary.clone())))
    }

    fn tell(&mut self, event: &Event) -> Result {
        match event {
            Event::Started(id) => {
                self.speaker = Some(*id);
                let run = &self.runs[id].run;
                let why = run.context_snapshot.wake_reason.in_words();
                let heading = format!("\n{}, woken because {why}", view::run::title(run));
                terminal::print_in(Style::Heading, heading)
            }
            Event::Said(id, entry) => {
                self.turn_to(*id)?;
                view::transcript::print(entry, Detail::Glimpse)
            }
            Event::Ended(id) => {
                self.turn_to(*id)?;
                terminal::print(format!("  = {}", view::run::ending(&self.runs[id].run)))
            }
            Event::Waits(summary) => {
                let gap = if self.speaker.take().is_some() { "\n" } else { "" };
                terminal::print(format!("{gap}{summary}"))
            }
        }
    }

    fn turn_to(&mut self, id: RunId) -> Result {
        if self.speaker.replace(id) == Some(id) {
            return Ok(());
        }
        let title = view::run::title(&self.runs[&id].run);
        terminal::print_in(Style::Heading, format!("\n{title}, continued"))
    }
}

impl Telling {
    fn read_on(&mut self, client: &Client, into: &mut Timeline) -> Result {
        let (id, Some(offset)) = (self.run.id, self.offset) else { return Ok(()) };
        let page = client.transcript(id, offset)?;
        into.extend(page.entries.into_iter().map(|line| (line.ts, Event::Said(id, line.entry))));
        self.offset = (!page.finished).then_some(page.next_offset);
        if page.finished {
            self.run = client.get(&format!("/heartbeat-runs/{id}"))?;
            into.push((self.run.finished_at.unwrap_or_else(phrase::now), Event::Ended(id)));
        }
        Ok(())
    }
}
