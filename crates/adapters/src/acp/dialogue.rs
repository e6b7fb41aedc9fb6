//! The client's side of one turn: greet the agent, open a session, prompt it, and hang up.

use std::path::Path;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES, CLIENT_METHOD_NAMES, CancelNotification, ContentBlock, EnvVariable, Error,
    InitializeResponse, LoadSessionRequest, McpServer, McpServerStdio, NewSessionRequest,
    NewSessionResponse, PromptRequest, PromptResponse, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, ResumeSessionRequest,
    ResumeSessionResponse, SessionId, SessionNotification, SessionUpdate, SetSessionModeRequest,
    SystemPrompt,
};
use bulldog_model::adapter::{AcpOptions, PermissionPolicy};
use bulldog_model::{failure::FailureKind, spool::Report};
use serde::Serialize;
use serde_json::{Value, from_value};

use super::rpc::{self, Incoming, Step};
use super::updates::{Mask, Narrator};
use super::{failures, permissions, usage::Meter};
use crate::coding::{Reader, State, Turn};
use crate::program::{Finish, Speaker};
use crate::{Program, codex, context::MCP_SERVER};

pub struct Task<'a> {
    pub options: &'a AcpOptions,
    pub cwd: &'a Path,
    pub session: Option<&'a str>,
    pub instructions: &'a str,
    pub briefing: &'a str,
    pub mcp: Option<Program>,
}

pub struct Dialogue<'a> {
    task: Task<'a>,
    speaker: Speaker,
    /// The request that the agent has yet to answer.
    awaited: Option<Step>,
    session: Option<SessionId>,
    /// The agent can continue a session in a later run.
    remembers: bool,
    takes_system_prompt: bool,
    cancelled: bool,
    /// The agent has said that its turn is broken, whatever its answer will be.
    broken: bool,
    narrator: Narrator<'a>,
    meter: Meter,
}

impl<'a> Dialogue<'a> {
    pub fn begin(task: Task<'a>, speaker: Speaker, mask: Mask<'a>) -> Self {
        let mut dialogue = Self {
            speaker,
            awaited: None,
            session: None,
            remembers: false,
            takes_system_prompt: false,
            cancelled: false,
            broken: false,
            narrator: Narrator::new(mask),
            meter: Meter::new(task.options.model.clone()),
            task,
        };
        dialogue.ask(Step::Initialize, rpc::greeting());
        dialogue
    }

    fn ask(&mut self, step: Step, params: impl Serialize) {
        self.awaited = Some(step);
        self.speaker.say(&step.request(params));
    }

    fn answered(&mut self, step: Step, result: Value, turn: &mut Turn) -> serde_json::Result<()> {
        match step {
            Step::Initialize => self.open_session(from_value(result)?, turn),
            Step::New => {
                let NewSessionResponse { session_id, config_options, .. } = from_value(result)?;
                self.meter.configured(config_options.unwrap_or_default());
                self.session = Some(session_id);
                self.choose_mode(turn);
            }
            Step::Resume | Step::Load => {
                // Both answers have this shape, and either may be null.
                let opened: Option<ResumeSessionResponse> = from_value(result)?;
                self.meter.configured(opened.and_then(|it| it.config_options).unwrap_or_default());
                self.session = self.task.session.map(SessionId::new);
                self.choose_mode(turn);
            }
            Step::SetMode => self.prompt(turn),
            Step::Prompt => self.finish(from_value(result)?, turn),
        }
        Ok(())
    }

    fn open_session(&mut self, agent: InitializeResponse, turn: &mut Turn) {
        if agent.protocol_version != ProtocolVersion::V1 {
            let said = failures::wrong_version(agent.protocol_version);
            return turn.fail(turn.failure(FailureKind::Configuration, &said));
        }
        if let Some(it) = agent.agent_info {
            turn.report(Report::Tool { version: format!("{} {}", it.name, it.version) });
        }
        let can = agent.agent_capabilities;
        let resumes = can.session_capabilities.resume.is_some();
        self.remembers = resumes || can.load_session;
        self.takes_system_prompt = can.session_capabilities.system_prompt.is_some();

        let (cwd, servers) = (self.task.cwd, self.task.mcp.iter().map(mcp_server).collect());
        let instructions = self.takes_system_prompt.then_some(self.task.instructions);
        let system = instructions.map(|text| SystemPrompt::new(vec![text.into()]));
        match self.task.session.map(SessionId::new) {
            None => {
                let new = NewSessionRequest::new(cwd).mcp_servers(servers);
                self.ask(Step::New, new.system_prompt(system));
            }
            Some(id) if resumes => {
                let resume = ResumeSessionRequest::new(id, cwd).mcp_servers(servers);
                self.ask(Step::Resume, resume.system_prompt(system));
            }
            Some(id) if can.load_session => {
                let load = LoadSessionRequest::new(id, cwd).mcp_servers(servers);
                self.ask(Step::Load, load.system_prompt(system));
            }
            Some(_) => {
                turn.fail(turn.failure(FailureKind::SessionUnusable, "it cannot resume a session"));
            }
        }
    }

    fn choose_mode(&mut self, turn: &mut Turn) {
        match self.session.clone().zip(self.task.options.mode.clone()) {
            Some((id, mode)) => self.ask(Step::SetMode, SetSessionModeRequest::new(id, mode)),
            None => self.prompt(turn),
        }
    }

    fn prompt(&mut self, turn: &mut Turn) {
        let Some(session) = self.session.clone() else { return };
        if self.remembers {
            turn.session(session.to_string());
        }
        let instructions = (!self.takes_system_prompt).then_some(self.task.instructions);
        let passages = instructions.into_iter().chain([self.task.briefing]);
        let text = ContentBlock::from(passages.collect::<Vec<_>>().join("\n\n"));
        self.ask(Step::Prompt, PromptRequest::new(session, vec![text]));
    }

    fn finish(&mut self, answer: PromptResponse, turn: &mut Turn) {
        let failure = if self.broken {
            let said = self.narrator.take_complaint(turn);
            Some(codex::failure(&said, turn))
        } else {
            self.narrator.flush(turn);
            failures::of_stop(answer.stop_reason, turn)
        };
        turn.answered |= failure.is_none();
        self.meter.finish(&answer, turn);
        match failure {
            None => turn.succeed(),
            Some(failure) => turn.fail(failure),
        }
    }

    fn notified(&mut self, notification: SessionNotification, turn: &mut Turn) {
        // Before the prompt, updates are the replay of a loaded session.
        if self.awaited != Some(Step::Prompt) || self.session != Some(notification.session_id) {
            return;
        }
        match notification.update {
            SessionUpdate::UsageUpdate(update) => self.meter.update(update, turn),
            SessionUpdate::ConfigOptionUpdate(it) => self.meter.configured(it.config_options),
            SessionUpdate::SessionInfoUpdate(it) => self.broken |= failures::is_broken(it.meta),
            other => self.narrator.update(other, turn),
        }
    }

    fn requested(
        &mut self,
        method: &str,
        params: Value,
        turn: &mut Turn,
    ) -> Result<RequestPermissionResponse, Error> {
        if method != CLIENT_METHOD_NAMES.session_request_permission {
            return Err(Error::method_not_found());
        }
        let RequestPermissionRequest { tool_call, options, .. } = from_value(params)?;
        let call = self.narrator.asked_about(tool_call, turn);
        let policy = self.task.options.permissions.unwrap_or(PermissionPolicy::Allow);
        Ok(RequestPermissionResponse::new(match self.cancelled {
            true => RequestPermissionOutcome::Cancelled,
            false => permissions::answer(policy, &call, &options, turn),
        }))
    }
}

impl Reader for Dialogue<'_> {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        match Incoming::read(line)? {
            Incoming::Request { id, method, params } => {
                let outcome = self.requested(&method, params, turn);
                self.speaker.say(&rpc::response(id, outcome));
            }
            Incoming::Notification { method, params } => {
                // Agents add methods and updates of their own.
                if method == CLIENT_METHOD_NAMES.session_update
                    && let Ok(notification) = from_value(params)
                {
                    self.notified(notification, turn);
                }
            }
            Incoming::Response { id, outcome } => {
                let Some(step) = self.awaited.take_if(|step| step.id() == id) else {
                    return Ok(());
                };
                let unreadable =
                    |error: serde_json::Error| Error::parse_error().data(error.to_string());
                let outcome =
                    outcome.and_then(|it| self.answered(step, it, turn).map_err(unreadable));
                if let Err(error) = outcome {
                    self.narrator.take_complaint(turn);
                    turn.fail(failures::of_error(step, &error, turn));
                }
            }
        }
        if turn.state != State::Working {
            self.speaker.hang_up();
        }
        Ok(())
    }

    fn ask_to_stop(&mut self) -> bool {
        let prompted = self.session.clone().filter(|_| self.awaited == Some(Step::Prompt));
        self.cancelled = prompted.is_some_and(|session| {
            let cancel = CancelNotification::new(session);
            self.speaker.say(&rpc::notification(AGENT_METHOD_NAMES.session_cancel, cancel))
        });
        if !self.cancelled {
            self.speaker.hang_up();
        }
        self.cancelled
    }

    fn end(&mut self, _finish: &Finish, turn: &mut Turn) {
        self.narrator.flush(turn);
    }
}

/// The token goes down the agent's stdin, and so is on no disk and in no command line.
fn mcp_server(program: &Program) -> McpServer {
    let env = program.env.iter().map(|(name, value)| EnvVariable::new(name, value)).collect();
    let server = McpServerStdio::new(MCP_SERVER, &program.path).args(program.args.clone());
    McpServer::Stdio(server.env(env))
}
