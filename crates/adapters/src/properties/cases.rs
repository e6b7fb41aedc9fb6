//! Inputs to start from, and a way of changing one that leaves it JSON.

use std::{fs, path::Path};

use bulldog_model::adapter::AdapterKind::{self, *};
use serde_json::{Value, json};

use super::hearing::SECRET;

const RECORDINGS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../conformance/samples/transcripts");
const TOOLS: [(&str, AdapterKind); 9] = [
    ("acp-claude", Acp),
    ("acp-codex", Acp),
    ("acp-gemini", Acp),
    ("acp-opencode", Acp),
    ("claude-code", ClaudeLocal),
    ("codex", CodexLocal),
    ("gemini", GeminiLocal),
    ("opencode", OpencodeLocal),
    ("pi", PiLocal),
];

/// There is no recording of Cursor.
const CURSOR: &str = r#"cursor
{"type":"system","session_id":"s"}
{"type":"thinking","text":"Hm"}
{"type":"tool_call","subtype":"started","call_id":"1","tool_call":{"editToolCall":{"args":{"path":"a"}}}}
{"type":"tool_call","subtype":"completed","call_id":"1","tool_call":{"editToolCall":{"result":{"success":{"path":"a","diffString":"+a","message":"Done"}}}}}
{"type":"tool_call","subtype":"completed","call_id":"2","tool_call":{"shellToolCall":{"result":{"rejected":{"command":"ls"}}}}}
{"type":"assistant","message":{"content":[{"text":"All"},{"text":" done"}]}}
{"type":"result","is_error":false,"result":"Done","usage":{"inputTokens":3,"cacheWriteTokens":1}}
"#;

const WORK: &str = r#"{"type":"session","id":"s","protocol":1}
{"type":"thinking","text":"Hm"}
{"type":"tool_call","id":"1","tool":"sh","input":{"command":"ls"}}
{"type":"tool_result","id":"1","output":"a","failed":false}
{"type":"diff","id":"1","path":"a","patch":"+a"}
{"type":"text","text":"Done"}
{"type":"context","tokens":9}
{"type":"usage","covers":"session","provider":"p","model":"m","inputTokens":3,"costUsd":0.5,"raw":{}}
"#;

pub fn tool_seeds() -> Vec<Vec<u8>> {
    let mut seeds = vec![CURSOR.into()];
    for (folder, kind) in TOOLS {
        let files = fs::read_dir(Path::new(RECORDINGS).join(folder)).unwrap();
        for path in files.map(|file| file.unwrap().path()) {
            if path.extension().is_some_and(|it| it == "jsonl") {
                let text = fs::read_to_string(path).unwrap();
                let output = if kind == Acp { agents_side(&text) } else { text };
                seeds.push(format!("{kind}\n{output}").into_bytes());
            }
        }
    }
    seeds.sort();
    seeds
}

pub fn plugin_seeds() -> Vec<Vec<u8>> {
    let result = r#"{"type":"result","message":"Done"}"#;
    let failure =
        r#"{"type":"failure","kind":"quota","message":"No","retryAt":"2030-01-01T00:00:00Z"}"#;
    [result, failure].map(|end| format!("{WORK}{end}\n").into_bytes()).into()
}

/// What the agent says in a recorded dialogue, as its answer to the prompt of a new session.
fn agents_side(recording: &str) -> String {
    let greeting = json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true}});
    let opening =
        [json!({"id": 1, "result": greeting}), json!({"id": 2, "result": {"sessionId": "s"}})];
    let lines = recording.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let said = lines.filter(|line| line["from"] == "agent").map(|mut line| {
        let mut message = line["message"].take();
        message.pointer_mut("/params/sessionId").into_iter().for_each(|id| *id = json!("s"));
        if message["result"]["stopReason"].is_string() || message["error"].is_object() {
            message["id"] = json!(6);
        }
        message
    });
    opening.into_iter().chain(said).map(|message| format!("{message}\n")).collect()
}

/// Puts something awkward in place of one value in one line. `dice` chooses all three.
pub fn twist(input: &[u8], mut dice: usize) -> Vec<u8> {
    const HOLE: &str = "\u{1}hole";
    let mut roll = |sides: usize| {
        let side = dice % sides;
        dice /= sides;
        side
    };
    let mut lines: Vec<_> = String::from_utf8_lossy(input).split('\n').map(String::from).collect();
    let at = roll(lines.len());
    let Ok(mut json) = serde_json::from_str::<Value>(&lines[at]) else { return input.to_vec() };
    let mut value = &mut json;
    loop {
        let inside = match &*value {
            Value::Array(items) => items.len(),
            Value::Object(fields) => fields.len(),
            _ => 0,
        };
        if inside == 0 || roll(6) == 0 {
            break;
        }
        value = match value {
            Value::Object(fields) => fields.values_mut().nth(roll(inside)).unwrap(),
            items => &mut items[roll(inside)],
        };
    }
    *value = json!(HOLE);
    let filled = |with: &str| json.to_string().replace(&json!(HOLE).to_string(), with);
    let (start, end) = SECRET.split_at(4);
    let plain = ["null", "-1", "0", "18446744073709551615", "1e300", "{}", "[]", "true", "\"\""];
    lines[at] = match roll(6) {
        0 => filled(&format!(r#""{start}\u{:04x}{}""#, end.as_bytes()[0], &end[1..])),
        1 => [start, end].map(|piece| filled(&json!(piece).to_string())).join("\n"),
        2 => filled(&json!("é ".repeat(600)).to_string()),
        3 => filled(&format!("{}{}", "[".repeat(120), "]".repeat(120))),
        4 => filled(r#""a\u0000\nb""#),
        _ => filled(plain[roll(plain.len())]),
    };
    lines.join("\n").into_bytes()
}
