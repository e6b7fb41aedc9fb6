//! The `process` adapter: any program, judged by its exit code alone.

use async_trait::async_trait;
use bulldog_model::adapter::ProcessOptions;
use bulldog_model::failure::Failure;
use bulldog_model::spool::{Ending, Stream, TranscriptEntry};
use rustix::process::Signal;

use crate::program::{self, Listener};
use crate::variables::Variables;
use crate::{Adapter, Conclusion, Host, Level, Program, RunContext, ToolState};

pub(crate) struct Process<'a>(pub &'a ProcessOptions);

#[async_trait(?Send)]
impl Adapter for Process<'_> {
    fn level(&self) -> Level {
        Level::ReportsStatus
    }

    fn passes_on(&self, _server: &Variables, _own: &Variables) -> Vec<&'static str> {
        Vec::new()
    }

    fn state(&self, _env: &Variables) -> Option<ToolState> {
        None
    }

    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure> {
        let path = program::locate(context.command.as_deref(), &context.env, &context.cwd)?;
        let program = Program { path, args: self.0.args.clone() };
        let finish =
            program::run(host, &program, &context.briefing, Signal::TERM, &mut Verbatim(host))
                .await?;
        let ending = match (finish.interrupted, finish.exit.code) {
            (true, _) => Ending::Stopped,
            (false, Some(0)) => Ending::Completed,
            (false, _) => Ending::Failed(finish.crash("The process")),
        };
        Ok(Conclusion { exit: finish.exit, briefed: true, ..Conclusion::unheard(ending) })
    }
}

struct Verbatim<'a>(&'a dyn Host);

impl Listener for Verbatim<'_> {
    fn hear(&mut self, stream: Stream, text: &str) {
        self.0.transcribe(TranscriptEntry::Output { stream, text: text.to_owned() });
    }
}
