//! How each state looks. Colour means state, and ordinary waiting is never red.

use bulldog_model::issue::{IssueStatus, Priority};
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::{agent::AgentStatus, path::PathKind, progress::Verdict};
use maud::{Markup, Render, html};

use super::{Icon, spoken};

/// Its name is a class that sets the colour.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Muted,
    Accent,
    Review,
    Ok,
    Warn,
    Danger,
}

/// It renders as an icon with its words beside it.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub icon: Icon,
    pub tone: Tone,
    pub words: String,
}

impl State {
    pub fn new(icon: Icon, tone: Tone, words: impl Into<String>) -> Self {
        Self { icon, tone, words: words.into() }
    }

    /// The icon alone, with the words as its label.
    pub fn mark(&self) -> Markup {
        html! {
            span.state.(self.tone) role="img" aria-label=(self.words) title=(self.words) { (self.icon) }
        }
    }
}

impl Render for State {
    fn render(&self) -> Markup {
        html! { span.state { span.state.(self.tone) { (self.icon) } (self.words) } }
    }
}

impl From<IssueStatus> for State {
    fn from(status: IssueStatus) -> Self {
        let (icon, tone) = match status {
            IssueStatus::Backlog => (Icon::DashedRing, Tone::Muted),
            IssueStatus::Todo => (Icon::Ring, Tone::Muted),
            IssueStatus::InProgress => (Icon::HalfDisc, Tone::Accent),
            IssueStatus::InReview => (Icon::RingWithDot, Tone::Review),
            IssueStatus::Blocked => (Icon::Clock, Tone::Muted),
            IssueStatus::Done => (Icon::Check, Tone::Ok),
            IssueStatus::Cancelled => (Icon::Slash, Tone::Muted),
        };
        Self::new(icon, tone, spoken(status))
    }
}

impl From<Priority> for State {
    fn from(priority: Priority) -> Self {
        let (icon, tone) = match priority {
            Priority::Critical => (Icon::Critical, Tone::Warn),
            Priority::High => (Icon::High, Tone::Muted),
            Priority::Medium => (Icon::Medium, Tone::Muted),
            Priority::Low => (Icon::Low, Tone::Muted),
        };
        Self::new(icon, tone, spoken(priority))
    }
}

impl From<PathKind> for State {
    fn from(kind: PathKind) -> Self {
        match kind {
            PathKind::Running => Self::new(Icon::Pulse, Tone::Accent, "Running"),
            PathKind::Queued => Self::new(Icon::Clock, Tone::Muted, "Queued"),
            PathKind::Scheduled => Self::new(Icon::Clock, Tone::Muted, "Scheduled"),
            PathKind::Waiting => Self::new(Icon::Clock, Tone::Muted, "Waiting"),
            PathKind::Held => Self::new(Icon::Bars, Tone::Muted, "Held"),
            PathKind::WithPerson => Self::new(Icon::RingWithDot, Tone::Review, "With a person"),
            PathKind::Resting => Self::new(Icon::DashedRing, Tone::Muted, "Resting"),
            PathKind::Escalated => Self::new(Icon::Triangle, Tone::Warn, "Needs a person"),
        }
    }
}

impl From<AgentStatus> for State {
    fn from(status: AgentStatus) -> Self {
        match status {
            AgentStatus::Idle => Self::new(Icon::Ring, Tone::Muted, "Idle"),
            AgentStatus::Running => Self::new(Icon::Pulse, Tone::Accent, "Running"),
            AgentStatus::Error => Self::new(Icon::Cross, Tone::Danger, "Last run failed"),
            AgentStatus::Paused => Self::new(Icon::Bars, Tone::Muted, "Paused"),
            AgentStatus::PendingApproval => {
                Self::new(Icon::Question, Tone::Warn, "Awaits approval")
            }
            AgentStatus::Terminated => Self::new(Icon::Slash, Tone::Muted, "Terminated"),
        }
    }
}

impl From<Verdict> for State {
    fn from(verdict: Verdict) -> Self {
        let (icon, tone) = match verdict {
            Verdict::Completed | Verdict::Advanced | Verdict::Answered => (Icon::Check, Tone::Ok),
            Verdict::Waiting | Verdict::Delivered => (Icon::Clock, Tone::Muted),
            Verdict::NoProgress => (Icon::Dash, Tone::Warn),
            Verdict::Failed => (Icon::Cross, Tone::Danger),
            Verdict::Stopped => (Icon::Square, Tone::Muted),
        };
        Self::new(icon, tone, verdict.in_words())
    }
}

impl From<&Run> for State {
    /// An ended run is shown by what it achieved, and not by its exit code.
    fn from(run: &Run) -> Self {
        match (run.status, &run.outcome) {
            (RunStatus::Queued, _) => PathKind::Queued.into(),
            (RunStatus::Running, _) if run.stop.is_some() => {
                Self::new(Icon::Pulse, Tone::Muted, "Stopping")
            }
            (RunStatus::Running, _) => PathKind::Running.into(),
            (_, Some(outcome)) => outcome.verdict.into(),
            (_, None) => Self::new(Icon::Slash, Tone::Muted, "Never started"),
        }
    }
}
