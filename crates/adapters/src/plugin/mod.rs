//! The `plugin` adapter: a program that is told to start and to stop on its stdin, and reports
//! on its stdout in Bulldog's own events.

mod conformance;
mod package;

use async_trait::async_trait;
use bulldog_model::adapter::{PluginOptions, Settings};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::home::Home;
use bulldog_model::plugin::PROTOCOL;
use rustix::process::Signal;
use serde::Serialize;

use crate::coding::lines::LINE_MAX;
use crate::coding::{Follower, Reader, State, Turn, kit};
use crate::events::{self, Account};
use crate::program::{self, Speaker};
use crate::variables::{NETWORK, Variables};
use crate::{Adapter, Check, Conclusion, Host, Program, RunContext, Site};
pub use conformance::Exam;
pub use package::{MANIFEST_FILE, Package, PackageError};

const SUBJECT: &str = "The plugin";

/// What Bulldog tells a plugin.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Order<'a> {
    Start {
        protocol: u32,
        briefing: &'a str,
        instructions: &'a str,
        session: Option<&'a str>,
        settings: &'a Settings,
    },
    Stop,
}

pub(crate) struct Plugin<'a>(pub &'a PluginOptions);

#[async_trait(?Send)]
impl Adapter for Plugin<'_> {
    fn passes_on(&self, _server: &Variables, _own: &Variables) -> Vec<&'static str> {
        NETWORK.to_vec()
    }

    async fn probe(&self, site: &Site, _home: &Home) -> Vec<Check> {
        site.check_program(None)
    }

    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure> {
        let path = program::locate(context.command.as_deref(), &context.env, &context.cwd)?;
        let (speaker, input) = Speaker::new();
        speaker.say(&Order::Start {
            protocol: PROTOCOL,
            briefing: &context.briefing,
            instructions: &kit::instructions_with_skills(context)?,
            session: context.session.as_deref(),
            settings: &self.0.settings,
        });
        let mut reader = PluginReader::new(speaker);
        let turn = events::turn(SUBJECT, context.session.as_deref());
        let follower = Follower::new(host, &mut reader, turn);
        follower.run(&Program::new(path, Vec::new()), input, Signal::TERM).await
    }
}

pub(crate) struct PluginReader {
    speaker: Speaker,
    account: Account,
}

impl PluginReader {
    pub fn new(speaker: Speaker) -> Self {
        Self { speaker, account: Account::default() }
    }
}

impl Reader for PluginReader {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        if let Err(problem) = self.account.enter(line, turn) {
            give_up(turn, &problem);
        }
        if turn.state != State::Working {
            self.speaker.hang_up();
        }
        Ok(())
    }

    fn too_long(&mut self, turn: &mut Turn) {
        give_up(turn, &too_long());
    }

    fn ask_to_stop(&mut self) -> bool {
        let told = self.speaker.say(&Order::Stop);
        self.speaker.hang_up();
        told
    }
}

/// What else a plugin says cannot be trusted once it has broken the protocol.
fn give_up(turn: &mut Turn, problem: &str) {
    if turn.state == State::Working {
        let message = format!("{SUBJECT} printed something that is not an event: {problem}");
        turn.state = State::Hopeless(Failure::new(FailureKind::Crash, message));
    }
}

fn too_long() -> String {
    format!("a line is over {} MB", LINE_MAX >> 20)
}
