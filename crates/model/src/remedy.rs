//! Remedies: what a person can do about an issue's next path.

use serde::{Deserialize, Serialize};

use crate::id::{
    AgentId, ApprovalId, BudgetId, HoldId, InteractionId, IssueId, IssueKey, OutageId,
};
use crate::{budget::Quantity, person::MemberRole};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Remedy {
    Stop(Target),
    /// Lifts a stop or an escalation, and resets the counts.
    Resume(Target),
    /// Resumes, on the person's word that a remote agent is no longer working.
    ConfirmStop(Target),
    /// Runs the owner now, without waiting for a back-off or a monitor.
    Retry(Target),
    /// Makes the issue critical, which moves it up the queue.
    Prioritize(Target),
    /// Needs the person's words.
    Reply(Target),
    /// Closes the issue as done.
    Finish(Target),
    Merge(Target),
    /// Gives up the work that another node has, so that the issue can start on any.
    Move(Target),
    /// Moves the issue out of the backlog.
    Start(Target),
    /// Needs the person's choice of agent.
    Assign(Target),
    DropBlocker {
        issue: Target,
        blocker: Target,
    },
    ReleaseHold {
        root: Target,
        hold: HoldId,
    },
    ResumeAgent {
        agent: AgentId,
        url_key: String,
    },
    AllowWakeups {
        agent: AgentId,
        url_key: String,
    },
    ResumeCompany,
    /// Says that the cause is mended, and restarts all that it held.
    LiftOutage(OutageId),
    RaiseBudget {
        budget: BudgetId,
        to: Quantity,
    },
    Approve(ApprovalId),
    Reject(ApprovalId),
    /// Needs the person's answer.
    Answer {
        issue: Target,
        interaction: InteractionId,
        /// How many questions there are.
        parts: usize,
    },
    Accept {
        issue: Target,
        interaction: InteractionId,
    },
    Decline {
        issue: Target,
        interaction: InteractionId,
    },
    /// Passes the issue's pending review stage.
    ApproveWork(Target),
    /// Needs the person's words.
    SendBack(Target),
}

/// The issue to which a remedy applies, which for a wait is the root of the chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub id: IssueId,
    pub key: IssueKey,
}

impl Remedy {
    pub fn action(&self) -> &'static str {
        self.into()
    }

    /// The issue that it changes.
    pub fn issue(&self) -> Option<&Target> {
        use Remedy::*;
        match self {
            Stop(issue)
            | Resume(issue)
            | ConfirmStop(issue)
            | Retry(issue)
            | Prioritize(issue)
            | Reply(issue)
            | Finish(issue)
            | Merge(issue)
            | Move(issue)
            | Start(issue)
            | Assign(issue)
            | ApproveWork(issue)
            | SendBack(issue)
            | DropBlocker { issue, .. }
            | ReleaseHold { root: issue, .. }
            | Answer { issue, .. }
            | Accept { issue, .. }
            | Decline { issue, .. } => Some(issue),
            ResumeAgent { .. }
            | AllowWakeups { .. }
            | ResumeCompany
            | LiftOutage(_)
            | RaiseBudget { .. }
            | Approve(_)
            | Reject(_) => None,
        }
    }

    /// The least role that may apply it.
    pub fn role(&self) -> MemberRole {
        match self {
            Self::ResumeCompany | Self::RaiseBudget { .. } => MemberRole::Owner,
            _ => MemberRole::Member,
        }
    }

    /// Its label where the issue needs no naming.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Stop(_) => "Stop",
            Self::Resume(_) | Self::ResumeAgent { .. } => "Resume",
            Self::ConfirmStop(_) => "It has stopped; resume",
            Self::Retry(_) => "Retry now",
            Self::Prioritize(_) => "Move first",
            Self::Reply(_) => "Reply",
            Self::Finish(_) => "Mark done",
            Self::Merge(_) => "Merge",
            Self::Move(_) => "Move to another node",
            Self::Start(_) => "Start",
            Self::Assign(_) => "Assign",
            Self::DropBlocker { .. } => "Drop the blocker",
            Self::ReleaseHold { .. } => "Release",
            Self::AllowWakeups { .. } => "Allow wakeups",
            Self::ResumeCompany => "Resume all",
            Self::LiftOutage(_) => "Try again",
            Self::RaiseBudget { .. } => "Raise and resume",
            Self::Approve(_) | Self::Accept { .. } | Self::ApproveWork(_) => "Approve",
            Self::Reject(_) | Self::Decline { .. } => "Reject",
            Self::Answer { .. } => "Answer",
            Self::SendBack(_) => "Request changes",
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::Stop(issue) => format!("Stop {}", issue.key),
            Self::Resume(issue) => format!("Resume {}", issue.key),
            Self::ConfirmStop(issue) => format!("Once the agent has stopped, resume {}", issue.key),
            Self::Retry(issue) => format!("Run {} now", issue.key),
            Self::Prioritize(issue) => format!("Make {} critical", issue.key),
            Self::Reply(issue) => format!("Reply on {}", issue.key),
            Self::Finish(issue) => format!("Mark {} done", issue.key),
            Self::Merge(issue) => format!("Merge {}", issue.key),
            Self::Move(issue) => format!("Move {}, and leave behind what is there", issue.key),
            Self::Start(issue) => format!("Start {}", issue.key),
            Self::Assign(issue) => format!("Assign {}", issue.key),
            Self::DropBlocker { issue, blocker } => {
                format!("Let {} go on without {}", issue.key, blocker.key)
            }
            Self::ReleaseHold { root, .. } => format!("Release the hold on {}", root.key),
            Self::ResumeAgent { url_key, .. } => format!("Resume {url_key}"),
            Self::AllowWakeups { url_key, .. } => format!("Let {url_key} be woken"),
            Self::ResumeCompany => "Resume the company".to_owned(),
            Self::LiftOutage(_) => "Once you have mended it, try again".to_owned(),
            Self::RaiseBudget { to, .. } => format!("Raise it to {} and resume", to.in_words()),
            Self::Approve(_) | Self::Accept { .. } => "Approve".to_owned(),
            Self::Reject(_) | Self::Decline { .. } => "Reject".to_owned(),
            Self::Answer { issue, .. } => format!("Answer on {}", issue.key),
            Self::ApproveWork(issue) => format!("Approve {}", issue.key),
            Self::SendBack(issue) => format!("Send {} back", issue.key),
        }
    }

    /// The command that applies it. Words in capitals are for the person to fill in.
    pub fn command(&self) -> String {
        match self {
            Self::Stop(issue) => format!("bulldog stop {}", issue.key),
            Self::Resume(issue) | Self::ConfirmStop(issue) => {
                format!("bulldog resume {}", issue.key)
            }
            Self::Retry(issue) => format!("bulldog retry {}", issue.key),
            Self::Prioritize(issue) => {
                format!("bulldog issue edit {} --priority critical", issue.key)
            }
            Self::Reply(issue) => format!("bulldog issue comment {} TEXT", issue.key),
            Self::Finish(issue) => format!("bulldog issue done {}", issue.key),
            Self::Merge(issue) => format!("bulldog merge {}", issue.key),
            Self::Move(issue) => format!("bulldog issue move {}", issue.key),
            Self::Start(issue) => format!("bulldog issue edit {} --status todo", issue.key),
            Self::Assign(issue) => format!("bulldog issue assign {} AGENT", issue.key),
            Self::DropBlocker { issue, blocker } => {
                format!("bulldog issue unblock {} --from {}", issue.key, blocker.key)
            }
            Self::ReleaseHold { root, .. } => format!("bulldog issue unhold {}", root.key),
            Self::ResumeAgent { url_key, .. } => format!("bulldog agent resume {url_key}"),
            Self::AllowWakeups { url_key, .. } => {
                format!("bulldog agent edit {url_key} --wake-on-demand true")
            }
            Self::ResumeCompany => "bulldog resume --all".to_owned(),
            Self::LiftOutage(outage) => format!("bulldog resume --outage {outage}"),
            Self::RaiseBudget { budget, to } => {
                format!("bulldog budget raise {} {}", budget.short(), to.figure())
            }
            Self::Approve(approval) => format!("bulldog approve {}", approval.short()),
            Self::Reject(approval) => format!("bulldog reject {}", approval.short()),
            Self::Answer { interaction, parts, .. } => {
                format!("bulldog answer {}{}", interaction.short(), " TEXT".repeat(*parts))
            }
            Self::Accept { interaction, .. } => format!("bulldog approve {}", interaction.short()),
            Self::Decline { interaction, .. } => format!("bulldog reject {}", interaction.short()),
            Self::ApproveWork(issue) => format!("bulldog approve {}", issue.key),
            Self::SendBack(issue) => format!("bulldog reject {} TEXT", issue.key),
        }
    }
}
