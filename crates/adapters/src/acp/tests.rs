//! The dialogue, on recordings of real agents and on what those do not show.

use std::path::Path;

use bulldog_model::adapter::{AcpOptions, PermissionPolicy};
use bulldog_model::{failure::FailureKind, spool::TranscriptEntry, usage::Cover};
use serde_json::{Value, json};

use super::dialogue::{Dialogue, Task};
use super::rpc::Step;
use crate::coding::replay::{Recording, Replay};
use crate::{Program, program::Speaker, transcript};

const SESSION: &str = "s1";
const AGENTS: [&str; 4] = ["acp-claude", "acp-codex", "acp-gemini", "acp-opencode"];

/// An agent's side of a dialogue.
struct Script {
    messages: Vec<Value>,
    resumes: bool,
}

impl Script {
    fn opening(capabilities: Value, step: Step) -> Self {
        let greeting = json!({"protocolVersion": 1, "agentCapabilities": capabilities});
        let script = Self { messages: Vec::new(), resumes: step != Step::New };
        script.answer(Step::Initialize, greeting).answer(step, json!({"sessionId": SESSION}))
    }

    fn fresh() -> Self {
        Self::opening(json!({"loadSession": true}), Step::New)
    }

    /// A recording may start after the opening, and has other ids than Bulldog would choose.
    fn recorded(agent: &str, case: &str) -> Self {
        let text = Recording::text(agent, case);
        let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let (asked, said): (Vec<_>, Vec<_>) = lines.partition(|line| line["from"] == "client");
        let steps = [Step::Initialize, Step::New, Step::Resume, Step::Load, Step::Prompt];
        let step_of =
            |it: &Value| steps.into_iter().find(|step| it["message"]["method"] == step.method());
        let made: Vec<_> = asked.iter().filter_map(step_of).collect();
        let mut script = Self::fresh();
        script.resumes = made.contains(&Step::Resume) || made.contains(&Step::Load);
        script.messages.truncate(
            [Step::Initialize, Step::Load].iter().position(|it| *it == made[0]).unwrap_or(2),
        );
        for mut message in said.into_iter().map(|mut line| line["message"].take()) {
            if message["method"].is_null() {
                let request = asked.iter().find(|it| it["message"]["id"] == message["id"]);
                message["id"] = json!(request.and_then(step_of).map_or(0, |step| step as u8));
            }
            for pointer in ["/params/sessionId", "/result/sessionId"] {
                message.pointer_mut(pointer).into_iter().for_each(|id| *id = json!(SESSION));
            }
            if made.contains(&Step::Load) {
                let can =
                    message.pointer_mut("/result/agentCapabilities/sessionCapabilities/resume");
                can.map(Value::take);
            }
            script.messages.push(message);
        }
        script
    }

    fn then(mut self, message: Value) -> Self {
        self.messages.push(message);
        self
    }

    fn answer(self, step: Step, result: Value) -> Self {
        self.then(json!({"id": step as u8, "result": result}))
    }

    fn update(self, update: Value) -> Self {
        self.then(
            json!({"method": "session/update", "params": {"sessionId": SESSION, "update": update}}),
        )
    }

    fn chunk(self, kind: &str, text: &str) -> Self {
        self.update(json!({"sessionUpdate": kind, "content": {"type": "text", "text": text}}))
    }

    /// Gives what was made of it, and what Bulldog sent.
    fn play(&self, options: &AcpOptions) -> (Replay, Vec<Value>) {
        let task = Task {
            options,
            cwd: Path::new("/workspace"),
            session: self.resumes.then_some(SESSION),
            instructions: "Be brief.",
            briefing: "Work.",
            mcp: Some(Program::new("/bin/bulldog".into(), vec!["mcp".to_owned()])),
        };
        let ((speaker, mut input), mask) =
            (Speaker::new(), |it: &str| it.replace("hunter2", "***"));
        let recording = Recording::made_of(&self.messages).resuming(self.resumes);
        let replay = recording.play(Dialogue::begin(task, speaker, &mask));
        let sent = std::iter::from_fn(|| input.0.try_recv().ok());
        (replay, sent.map(|line| serde_json::from_str(&line).unwrap()).collect())
    }

    fn replay(&self) -> Replay {
        self.play(&AcpOptions::default()).0
    }
}

#[test]
fn every_recording_has_the_right_outcome_and_usage() {
    use FailureKind::*;
    let [claude, codex, gemini, opencode] = AGENTS;
    let (one, two) = (|cost| Some((100, 40, 20, cost)), |cost| Some((200, 80, 40, cost)));
    let cases = [
        (claude, "success", Ok(()), two(Some(1836))),
        (claude, "resumed", Ok(()), one(Some(4284))),
        (claude, "loaded", Ok(()), one(Some(4284))),
        (claude, "cancelled", Err(Crash), None),
        (claude, "auth-failure", Err(Login), Some((0, 0, 0, Some(4896)))),
        (claude, "rate-limit", Err(Transient), None),
        (claude, "unknown-session", Err(SessionUnusable), None),
        (codex, "success", Ok(()), two(None)),
        (codex, "resumed", Ok(()), one(None)),
        (codex, "loaded", Ok(()), one(None)),
        (codex, "cancelled", Err(Crash), one(None)),
        (codex, "auth-failure", Err(Login), None),
        (codex, "rate-limit", Err(Transient), None),
        (codex, "quota", Err(Quota), None),
        (codex, "unknown-session", Err(SessionUnusable), None),
        (gemini, "success", Ok(()), two(None)),
        (opencode, "success", Ok(()), one(Some(1224))),
    ];
    assert_eq!(cases.len(), AGENTS.map(Recording::count).iter().sum::<usize>());
    for (agent, case, verdict, figures) in cases {
        let replay = Script::recorded(agent, case).replay();
        assert_eq!((replay.verdict(), replay.figures()), (verdict, figures), "{agent} {case}");
        if verdict.is_err() && case != "cancelled" {
            assert_eq!(
                (replay.session, replay.conclusion.briefed),
                (None, false),
                "{agent} {case}"
            );
        }
    }
}

#[test]
fn every_agent_gives_the_same_transcript_and_names_its_model() {
    let models = ["claude-sonnet-4-6", "gpt-5.5", "gemini-2.5-pro", "mock/m"];
    for (agent, model) in AGENTS.into_iter().zip(models) {
        let replay = Script::recorded(agent, "success").replay();
        let [
            TranscriptEntry::ToolCall { summary, .. },
            TranscriptEntry::ToolResult { output, failed: false, .. },
            TranscriptEntry::Text { text },
        ] = &replay.entries[..]
        else {
            panic!("{agent}: {:#?}", replay.entries);
        };
        let said = [summary, output.trim(), text];
        assert_eq!(said, ["echo hello > note.txt && cat note.txt", "hello", "Wrote note.txt."]);
        assert_eq!((replay.session.as_deref(), replay.context.is_some()), (Some(SESSION), true));
        let reading = replay.reading.unwrap();
        assert_eq!(
            (reading.usage.model.unwrap().as_str(), reading.cost_covers),
            (model, Cover::Session)
        );
    }
}

#[test]
fn the_replay_of_a_loaded_session_is_not_transcribed() {
    for agent in &AGENTS[..2] {
        let (replay, sent) = Script::recorded(agent, "loaded").play(&AcpOptions::default());
        assert_eq!(sent[1]["method"], "session/load");
        assert_eq!(replay.entries, [transcript::text("It says hello.")], "{agent}");
    }
}

#[test]
fn an_agent_with_no_capabilities_gets_its_instructions_in_the_prompt_and_no_session_is_kept() {
    let options = AcpOptions { mode: Some("yolo".to_owned()), ..AcpOptions::default() };
    let (replay, sent) = Script::opening(json!({}), Step::New)
        .answer(Step::SetMode, Value::Null)
        .then(json!({"id": "a", "method": "fs/read_text_file", "params": {"path": "/a"}}))
        .answer(Step::Prompt, json!({"stopReason": "end_turn"}))
        .play(&options);
    let [_, new, mode, prompt, refusal] = &sent[..] else { panic!("{sent:#?}") };
    let server = json!({"name": "bulldog", "command": "/bin/bulldog", "args": ["mcp"], "env": []});
    assert_eq!(new["params"], json!({"cwd": "/workspace", "mcpServers": [server]}));
    assert_eq!(mode["params"]["modeId"], "yolo");
    assert_eq!(prompt["params"]["prompt"][0]["text"], "Be brief.\n\nWork.");
    assert_eq!((&refusal["id"], &refusal["error"]["code"]), (&json!("a"), &json!(-32601)));
    assert_eq!((replay.verdict(), replay.session), (Ok(()), None));
}

#[test]
fn chunks_are_joined_and_masked_and_an_edit_is_a_diff() {
    let edit = json!({"type": "diff", "path": "/a", "oldText": "old\n", "newText": "new\n"});
    let call = json!({
        "sessionUpdate": "tool_call", "toolCallId": "1", "title": "Edit a", "kind": "edit",
        "status": "completed", "content": [edit],
    });
    let replay = Script::fresh()
        .chunk("agent_thought_chunk", "Hm")
        .chunk("agent_message_chunk", "It is hun")
        .update(json!({"sessionUpdate": "an_update_of_its_own"}))
        .chunk("agent_message_chunk", "ter2.")
        .update(call)
        .replay();
    let shown = [
        transcript::thinking("Hm"),
        transcript::text("It is ***."),
        TranscriptEntry::ToolCall {
            id: "1".into(),
            tool: "edit".into(),
            summary: "Edit a".into(),
            input: Value::Null,
        },
        transcript::tool_result("1", "", false),
        transcript::diff_between("1", "/a", "old\n", "new\n"),
    ];
    assert_eq!(replay.entries, shown);
    assert_eq!(replay.verdict(), Err(FailureKind::Crash), "it never answered the prompt");
}

#[test]
fn permission_follows_the_policy() {
    use PermissionPolicy::*;
    let options = ["allow_always", "allow_once", "reject_once"]
        .map(|kind| json!({"optionId": kind, "name": kind, "kind": kind}));
    for (policy, kind, name, answer) in [
        (Allow, "execute", "Bash", "allow_once"),
        (ReadOnly, "read", "Read", "allow_once"),
        (ReadOnly, "execute", "Bash", "reject_once"),
        (Deny, "read", "Read", "reject_once"),
        (Deny, "other", "mcp__bulldog__finish_issue", "allow_once"),
    ] {
        let call =
            json!({"toolCallId": "1", "title": "mcp__bulldog__", "kind": kind, "name": name});
        let params = json!({"sessionId": SESSION, "toolCall": call, "options": options});
        let (replay, sent) = Script::fresh()
            .then(json!({"id": 0, "method": "session/request_permission", "params": params}))
            .play(&AcpOptions { permissions: Some(policy), ..AcpOptions::default() });
        assert_eq!(sent[3]["result"]["outcome"]["optionId"], answer, "{policy} {name}");
        assert_eq!(replay.conclusion.permission_denials.is_empty(), answer == "allow_once");
    }
}

#[test]
fn an_agent_that_cannot_be_understood_fails_by_name() {
    let silent = || Script { messages: Vec::new(), resumes: false };
    for (script, kind, words) in [
        (
            silent().answer(Step::Initialize, json!({"protocolVersion": 2})),
            FailureKind::Configuration,
            "version 2",
        ),
        (Script::fresh().answer(Step::Prompt, json!({})), FailureKind::Crash, "stopReason"),
        (Script::opening(json!({}), Step::Load), FailureKind::SessionUnusable, "cannot resume"),
    ] {
        let replay = script.replay();
        let failure = replay.failure().unwrap();
        assert!(failure.kind == kind && failure.message.contains(words), "{failure:?}");
    }
}
