//! The runs and waits of a tree of issues, each told once, as they happen.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::id::{IssueId, RunId};
use bulldog_model::{delivery::Job, path::PathKind, spool::TranscriptEntry, time::Timestamp};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Tree;
use crate::client::Client;
use crate::error::Result;
use crate::terminal::{self, Format, Style, phrase};
use crate::view::{self, transcript::Detail};

/// Every run is queued for a moment. Only a longer wait is worth an interruption.
const NOTABLE: Duration = Duration::from_secs(2);

pub struct Story {
    since: Timestamp,
    format: Format,
    /// The kinds of run that it is about.
    jobs: &'static [Job],
    runs: BTreeMap<RunId, Telling>,
    /// Closed issues whose every run has been told.
    finished: HashSet<IssueId>,
    /// The kind of wait that was last told of each issue, since its last run.
    waits: HashMap<IssueId, PathKind>,
    /// The run under whose heading the last line stands.
    speaker: Option<RunId>,
    /// What has been read and not told yet, oldest first.
    untold: VecDeque<(Timestamp, Event)>,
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
}

impl Event {
    fn run(&self) -> RunId {
        let (Self::Started(run) | Self::Said(run, _) | Self::Ended(run)) = self;
        *run
    }
}

type Timeline = Vec<(Timestamp, Event)>;

impl Story {
    pub fn new(since: Timestamp, format: Format, jobs: &'static [Job]) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
        Self {
            since,
            format,
            jobs,
            runs: BTreeMap::new(),
            finished: HashSet::new(),
            waits: HashMap::new(),
            speaker: None,
            untold: VecDeque::new(),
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
        timeline.sort_by_key(|(at, _)| *at);
        let news = !timeline.is_empty();

        if self.format == Format::Text {
            self.untold.extend(timeline);
            self.spinner.clone().suspend(|| self.tell_all(tree))?;
        }
        self.spinner.set_message(terminal::inert(&tree.root.standing()));
        self.spinner.tick();
        Ok(news)
    }

    pub fn is_told(&self) -> bool {
        self.untold.is_empty() && self.runs.values().all(|telling| telling.offset.is_none())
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
            let Some(started_at) = run.started_at.filter(|_| self.jobs.contains(&run.job)) else {
                continue;
            };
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

    fn tell_all(&mut self, tree: &Tree) -> Result {
        while let Some(event) = self.next_event() {
            self.tell(&event)?;
            if self.speaker.is_none() {
                self.tell_waits(tree, Duration::ZERO)?;
            }
        }
        // Waits are told between runs, unless a run keeps them waiting too long.
        self.tell_waits(tree, if self.speaker.is_some() { NOTABLE } else { Duration::ZERO })
    }

    /// A run that is speaking may go on for a moment, so that runs side by side stay readable.
    fn next_event(&mut self) -> Option<Event> {
        let (since, _) = self.untold.front()?;
        let patient = phrase::now().since(*since) < NOTABLE;
        let place = match self.speaker.filter(|_| patient) {
            Some(speaker) => self.untold.iter().position(|(_, event)| event.run() == speaker)?,
            None => 0,
        };
        self.untold.remove(place).map(|(_, event)| event)
    }

    fn tell(&mut self, event: &Event) -> Result {
        match event {
            Event::Started(id) => {
                self.speaker = Some(*id);
                let run = &self.runs[id].run;
                if let Some(issue) = run.issue_id {
                    self.waits.remove(&issue);
                }
                let why = view::run::wake_reason(run).map(|why| format!(", woken because {why}"));
                let heading = format!("\n{}{}", view::run::title(run), why.unwrap_or_default());
                terminal::print_in(Style::Heading, heading)
            }
            Event::Said(id, entry) => {
                self.turn_to(*id)?;
                view::transcript::print(entry, Detail::Glimpse)
            }
            Event::Ended(id) => {
                self.turn_to(*id)?;
                self.speaker = None;
                terminal::print(format!("  = {}", view::run::ending(&self.runs[id].run)))
            }
        }
    }

    /// Tells each wait once, if it has lasted at least `age`.
    fn tell_waits(&mut self, tree: &Tree, age: Duration) -> Result {
        let mut lines = Vec::new();
        // The ending says why the root has come to rest.
        for issue in tree.issues().filter(|issue| tree.moving || issue.id != tree.root.id) {
            let Some(path) = &issue.next_path else { continue };
            let age = match path.kind {
                PathKind::Running => continue,
                PathKind::Queued => NOTABLE,
                _ => age,
            };
            if phrase::now().since(path.since) >= age
                && self.waits.insert(issue.id, path.kind) != Some(path.kind)
            {
                lines.push(path.summary.as_str());
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        self.speaker = None;
        terminal::print(format!("\n{}", lines.join("\n")))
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
