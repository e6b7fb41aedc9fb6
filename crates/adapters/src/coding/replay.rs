//! Plays a tool's output to its reader, for tests.

use std::{fs, path::PathBuf};

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Ending, Exit, Report, TranscriptEntry};
use bulldog_model::usage::Reading;
use serde_json::Value;

use super::{Reader, Turn};
use crate::{Conclusion, news::News, program::Finish};

/// Input, cached input, output and micro-dollars.
pub type Figures = (u64, u64, u64, Option<i64>);

/// What a tool printed, and how it exited.
#[derive(Clone, Default)]
pub struct Recording {
    pub stdout: String,
    pub stderr: String,
    pub code: Option<i32>,
    /// The tool was offered a session.
    pub resumes: bool,
}

impl Recording {
    /// One of the real tool's, from `conformance/samples/transcripts`.
    pub fn of(tool: &str, case: &str) -> Self {
        let read = |name: &str| fs::read_to_string(folder(tool).join(name)).unwrap();
        let outcome = &serde_json::from_str::<Value>(&read("outcomes.json")).unwrap()[case];
        Self {
            stdout: read(&format!("{case}.jsonl")),
            stderr: outcome["stderr"].as_str().unwrap_or_default().to_owned(),
            code: outcome["exit"].as_i64().map(|code| code.try_into().unwrap()),
            resumes: matches!(case, "resumed" | "unknown-session"),
        }
    }

    /// The file as it is, for an agent whose recordings hold both sides of a dialogue.
    pub fn text(tool: &str, case: &str) -> String {
        fs::read_to_string(folder(tool).join(format!("{case}.jsonl"))).unwrap()
    }

    /// How many a tool has, so that a test can show that it leaves none out.
    pub fn count(tool: &str) -> usize {
        let files = fs::read_dir(folder(tool)).unwrap().map(|file| file.unwrap().path());
        files.filter(|path| path.extension().unwrap() == "jsonl").count()
    }

    pub fn made_of(events: &[Value]) -> Self {
        Self {
            stdout: events.iter().map(|event| format!("{event}\n")).collect(),
            ..Self::default()
        }
    }

    pub fn resuming(self, resumes: bool) -> Self {
        Self { resumes, ..self }
    }

    /// Every line must be an event.
    pub fn play(&self, mut reader: impl Reader) -> Replay {
        let mut turn = Turn::new("The tool", self.resumes);
        self.stdout.lines().for_each(|line| reader.read(line, &mut turn).expect(line));
        let exit = Exit { code: self.code, signal: None };
        let finish = Finish { exit, interrupted: false, stderr: self.stderr.clone() };
        reader.end(&finish, &mut turn);
        let news = turn.take_news();
        let mut replay = Replay {
            conclusion: turn.conclude(finish),
            entries: Vec::new(),
            session: None,
            reading: None,
            context: None,
        };
        for news in news {
            match news {
                News::Entry(entry) => replay.entries.push(entry),
                News::Report(Report::Session { id }) => replay.session = Some(id),
                News::Report(Report::Usage(reading)) => replay.reading = Some(reading),
                News::Report(Report::Context { tokens }) => replay.context = Some(tokens),
                News::Report(_) => {}
            }
        }
        replay
    }
}

fn folder(tool: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../../conformance/samples/transcripts")
        .join(tool)
}

/// What the reader made of a recording. Of each kind of report it keeps the last.
pub struct Replay {
    pub conclusion: Conclusion,
    pub entries: Vec<TranscriptEntry>,
    pub session: Option<String>,
    pub reading: Option<Reading>,
    pub context: Option<u64>,
}

impl Replay {
    pub fn failure(&self) -> Option<&Failure> {
        match &self.conclusion.ending {
            Ending::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn verdict(&self) -> Result<(), FailureKind> {
        self.failure().map_or(Ok(()), |failure| Err(failure.kind))
    }

    /// `None` if no usage was reported.
    pub fn figures(&self) -> Option<Figures> {
        let usage = &self.reading.as_ref()?.usage;
        let cost = usage.cost.map(|cost| cost.0);
        Some((usage.input_tokens, usage.cached_input_tokens, usage.output_tokens, cost))
    }
}
