//! The `acp` adapter: any agent that speaks the Agent Client Protocol on its stdin and stdout.
//!
//! Only the protocol's types come from its library. Its bytes must pass through the host, which
//! logs and masks them.

mod dialogue;
mod failures;
mod permissions;
mod probe;
mod rpc;
#[cfg(test)]
mod tests;
mod updates;
mod usage;

use async_trait::async_trait;
use bulldog_model::home::Home;
use bulldog_model::{adapter::AcpOptions, failure::Failure};
use rustix::process::Signal;

use crate::coding::{Follower, Turn, kit};
use crate::program::{self, Speaker};
use crate::variables::{NETWORK, Variables};
use crate::{Adapter, Check, Conclusion, Host, Program, RunContext, Site};
pub(crate) use dialogue::{Dialogue, Task};

const SUBJECT: &str = "The ACP agent";

pub(crate) struct Acp<'a>(pub &'a AcpOptions);

#[async_trait(?Send)]
impl Adapter for Acp<'_> {
    fn passes_on(&self, _server: &Variables, _own: &Variables) -> Vec<&'static str> {
        NETWORK.to_vec()
    }

    async fn probe(&self, site: &Site, _home: &Home) -> Vec<Check> {
        let mut checks = site.check_program(None);
        if checks.iter().all(|check| check.status == crate::CheckStatus::Pass)
            && let Ok(path) = site.locate(None)
        {
            let program = Program { path, args: self.0.args.clone(), env: site.env.clone() };
            let folder = site.folder.clone().unwrap_or_else(std::env::temp_dir);
            checks.extend(probe::greet(&program, &folder).await);
        }
        checks
    }

    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure> {
        let path = program::locate(context.command.as_deref(), &context.env, &context.cwd)?;
        let task = Task {
            options: self.0,
            cwd: &context.cwd,
            session: context.session.as_deref(),
            instructions: &kit::instructions_with_skills(context)?,
            briefing: &context.briefing,
            mcp: context.mcp(),
        };
        let ((speaker, input), mask) = (Speaker::new(), |text: &str| host.mask(text));
        let turn = Turn::new(SUBJECT, task.session.is_some());
        let mut dialogue = Dialogue::begin(task, speaker, &mask);
        let program = Program::new(path, self.0.args.clone());
        Follower::new(host, &mut dialogue, turn).run(&program, input, Signal::TERM).await
    }
}
