//! The one adapter behind every coding tool.

use async_trait::async_trait;
use bulldog_model::{adapter::CodingOptions, failure::Failure, home::Home};

use super::{CodingTool, CommandLine, Follower, Job, Turn, kit, prompt};
use crate::program::{self, Input};
use crate::tools::Installation;
use crate::variables::{NETWORK, Variables};
use crate::{Adapter, Check, Conclusion, Host, Program, RunContext, Site, ToolState};

pub struct Driver<'a> {
    pub(crate) options: &'a CodingOptions,
    pub(crate) tool: Box<dyn CodingTool + 'a>,
}

pub(crate) fn drive<'a>(
    options: &'a CodingOptions,
    tool: impl CodingTool + 'a,
) -> Box<dyn Adapter + 'a> {
    Box::new(Driver { options, tool: Box::new(tool) })
}

#[async_trait(?Send)]
impl Adapter for Driver<'_> {
    fn passes_on(&self, server: &Variables, own: &Variables) -> Vec<&'static str> {
        [NETWORK, &self.tool.passes_on(server, own)].concat()
    }

    fn state(&self, env: &Variables) -> Vec<ToolState> {
        self.tool.state(env)
    }

    fn as_driver(&self) -> Option<&Driver<'_>> {
        Some(self)
    }

    async fn probe(&self, site: &Site, _home: &Home) -> Vec<Check> {
        let mut checks = site.check_program(Some(self.tool.default_command()));
        if let Ok(installation) = Installation::find(&*self.tool, site) {
            checks.extend(installation.check(&*self.tool));
        }
        checks
    }

    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure> {
        let Self { options, tool } = self;
        let command = context.command.as_deref().unwrap_or(tool.default_command());
        let path = program::locate(Some(command), &context.env, &context.cwd)?;
        let job = Job {
            context,
            model: options.model.as_deref(),
            session: context.session.as_deref(),
            instructions: kit::instructions(context, options.instructions_file_path.as_deref())?,
        };
        let CommandLine { args, last, env, preamble } = tool.command_line(&job)?;
        let program =
            Program { path, args: [args, options.extra_args.clone(), last].concat(), env };
        let (mut reader, turn) =
            (tool.reader(&job), Turn::new(tool.kind().name(), job.session.is_some()));
        let prompt = Input::whole(self.prompt(context, preamble));
        Follower::new(host, &mut *reader, turn).run(&program, prompt, tool.polite_stop()).await
    }
}

impl Driver<'_> {
    fn prompt(&self, context: &RunContext, mut passages: Vec<String>) -> String {
        let CodingOptions { bootstrap_prompt_template: bootstrap, prompt_template, .. } =
            self.options;
        passages.push(prompt::compose(context, bootstrap.as_deref(), prompt_template.as_deref()));
        self.tool.quote(passages.join("\n\n"))
    }
}
