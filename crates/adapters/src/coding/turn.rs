//! What a tool's events have shown so far, and how its run therefore ends.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Ending, Report, TranscriptEntry};
use bulldog_model::{text, usage::Reading};

use crate::{Conclusion, news::News, program::Finish};

const MESSAGE_MAX: usize = 500;
const DENIALS_MAX: usize = 50;

pub(crate) struct Turn {
    pub state: State,
    /// The model has replied, so it was given the prompt.
    pub answered: bool,
    pub final_message: Option<String>,
    pub permission_denials: Vec<String>,
    tool: &'static str,
    resumes: bool,
    /// Reported only once the model has answered in it. Until then it may hold nothing to resume.
    unreported_session: Option<String>,
    news: Vec<News>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum State {
    Working,
    /// The tool has printed its final event, and should now exit.
    Ended(Result<(), Failure>),
    /// The tool is still trying something that cannot work, and is stopped at once.
    Hopeless(Failure),
}

impl Turn {
    /// `resumes` says that the tool was offered a session.
    pub fn new(tool: &'static str, resumes: bool) -> Self {
        Self {
            state: State::Working,
            answered: false,
            final_message: None,
            permission_denials: Vec::new(),
            tool,
            resumes,
            unreported_session: None,
            news: Vec::new(),
        }
    }

    /// Adds one of [`crate::transcript`]'s entries.
    pub fn show(&mut self, entry: TranscriptEntry) {
        self.news.push(News::Entry(entry));
    }

    /// The model's own words, which are the final message unless more follow.
    pub fn say(&mut self, words: &str) {
        self.answered = true;
        if !words.trim().is_empty() {
            self.show(crate::transcript::text(words));
            self.final_message = Some(words.to_owned());
        }
    }

    /// A call that the tool's own permission rules refused, on one line.
    pub fn deny(&mut self, call: String) {
        if self.permission_denials.len() < DENIALS_MAX {
            self.permission_denials.push(call);
        }
    }

    pub fn session(&mut self, id: String) {
        self.unreported_session = Some(id);
    }

    /// The totals so far, as the tool gives them.
    pub fn usage(&mut self, reading: Reading) {
        self.report(Report::Usage(reading));
    }

    pub fn report(&mut self, report: Report) {
        // A reading that covers a session must come after that session.
        self.report_session();
        self.news.push(News::Report(report));
    }

    /// The tool was offered a session, and the model has yet to answer in it.
    pub fn is_resuming(&self) -> bool {
        self.resumes && !self.answered
    }

    pub fn succeed(&mut self) {
        self.answered = true;
        self.state = State::Ended(Ok(()));
    }

    /// A hopeless tool keeps its first failure: what it says next is about being stopped.
    pub fn fail(&mut self, failure: Failure) {
        if !matches!(self.state, State::Hopeless(_)) {
            self.state = State::Ended(Err(failure));
        }
    }

    /// A failure in the tool's own words.
    pub fn failure(&self, kind: FailureKind, said: &str) -> Failure {
        Failure::new(kind, format!("{} failed: {}", self.tool, text::gist(said, MESSAGE_MAX)))
    }

    /// What the provider's HTTP status means. `None` is no answer at all.
    pub fn kind_of_status(&self, status: Option<u16>) -> FailureKind {
        match status {
            Some(401 | 403) => FailureKind::Login,
            Some(402) => FailureKind::Quota,
            // The model, or the base URL, does not exist.
            Some(404) => FailureKind::Configuration,
            None | Some(408 | 429 | 500..) => FailureKind::Transient,
            Some(400 | 413) => self.kind_of_rejection(),
            Some(_) => FailureKind::Crash,
        }
    }

    /// For a conversation that is unknown, too long or malformed, which it would be every time.
    pub fn kind_of_rejection(&self) -> FailureKind {
        if self.is_resuming() { FailureKind::SessionUnusable } else { FailureKind::Crash }
    }

    pub(super) fn take_news(&mut self) -> Vec<News> {
        self.report_session();
        std::mem::take(&mut self.news)
    }

    /// The events decide, never the exit code: tools exit 0 after failing, and hang after success.
    pub(super) fn conclude(self, finish: Finish) -> Conclusion {
        let ending = match self.state {
            State::Ended(Ok(())) => Ending::Completed,
            _ if finish.interrupted => Ending::Stopped,
            State::Ended(Err(failure)) | State::Hopeless(failure) => Ending::Failed(failure),
            State::Working => {
                Ending::Failed(finish.crash(&format!("{} gave no result and", self.tool)))
            }
        };
        Conclusion {
            exit: finish.exit,
            briefed: self.answered,
            // What it said on the way to a failure is not its answer.
            final_message: self.final_message.filter(|_| ending == Ending::Completed),
            permission_denials: self.permission_denials,
            ending,
        }
    }

    fn report_session(&mut self) {
        let session = self.unreported_session.take_if(|_| self.answered);
        self.news.extend(session.map(|id| News::Report(Report::Session { id })));
    }
}
