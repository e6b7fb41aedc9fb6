//! Pi.

use std::{fs, path::PathBuf};

use super::guest::{self, Steps};
use crate::harness::*;

fn pi(model: &str) -> RealTool {
    let cost = json!({"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 0});
    let provider = json!({
        "baseUrl": format!("{model}/v1"), "api": "openai-completions", "apiKey": "made-up",
        "models": [{"id": "m", "cost": cost}],
    });
    RealTool {
        settings: json!({"model": "mock/m"}),
        env: vec!["PI_OFFLINE=1".to_owned(), "PI_TELEMETRY=0".to_owned()],
        files: vec![
            (".pi/agent/models.json", json!({"providers": {"mock": provider}}).to_string()),
            (".pi/agent/APPEND_SYSTEM.md", "Be brief.".to_owned()),
        ],
        sessions: &[".pi/agent/sessions"],
        ..RealTool::new("pi", "pi_local")
    }
}

scenarios!(
    #[ignore = "slow: scripts/test --all"]
    pi
);

#[test]
#[ignore = "slow: scripts/test --all"]
fn it_edits_and_uses_mcp_and_leaves_the_users_settings_alone() {
    let input = json!({"path": "note.txt", "edits": [{"oldText": "old", "newText": "new"}]});
    let steps = Steps {
        edit: json!({"tool": "edit", "input": input}),
        finish_issue: "mcp__bulldog__finish_issue",
    };
    guest::it_edits_and_uses_mcp_and_leaves_the_users_settings_alone(pi, steps);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn its_sign_in_is_checked_without_a_request() {
    guest::its_sign_in_is_checked_without_a_request(
        pi,
        json!({"model": "anthropic/claude-sonnet-4-6"}),
    );
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn it_works_in_the_sandbox() {
    super::in_the_sandbox_it_builds_commits_and_resumes_but_cannot_read_the_board_token(pi);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn the_built_in_prices_are_those_that_it_ships() {
    let read = |file: PathBuf| serde_json::from_slice::<Value>(&fs::read(file).unwrap()).unwrap();
    let folder = pinned("pi").join("../@earendil-works/pi-ai/dist/providers/data");
    let providers =
        ["anthropic", "openai", "google"].map(|it| read(folder.join(format!("{it}.json"))));
    let apis = providers.iter().flat_map(|provider| provider.as_object().unwrap().values());

    let table = read(repository("crates/model/src/prices.json"));

    let differing = table.as_object().unwrap().iter().filter(|(name, price)| {
        let shipped = apis.clone().find_map(|api| api.get(format!("chat:{name}")));
        let cost = &shipped.expect(name)["cost"];
        **price
            != json!({"input": cost["input"], "cachedInput": cost["cacheRead"], "output": cost["output"]})
    });
    assert_eq!(differing.map(|(name, _)| name).collect::<Vec<_>>(), ["gemini-2.5-pro"]);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn the_recipe_for_a_local_model_works_as_it_is_written() {
    let page = fs::read_to_string(repository("docs/coding-tools.md")).unwrap();
    let (_, recipe) = page.split_once("## A local or OpenAI-compatible model").unwrap();
    let block = |language| recipe.split("```").find_map(|it| it.strip_prefix(language)).unwrap();
    let team = Team::start(|model| {
        let models = block("json\n").replace("http://127.0.0.1:8080", model);
        RealTool { files: vec![(".pi/agent/models.json", models)], ..pi(model) }
    });
    team.model.will(json!([{"shell": "bulldog issue done Written."}, {"say": "It is written."}]));

    for line in block("sh\n").lines() {
        let args: Vec<_> = line.split_whitespace().skip(1).take_while(|it| *it != "#").collect();
        team.world.cli().run(&args).ok();
    }
    team.give("Write a note", team.world.get("/agents").only());

    let free = json!({"model": "qwen3-coder", "costUsd": 0.0, "costBasis": "estimated"});
    team.ended(0).assert_has(json!({"verdict": "completed", "usageJson": free}));
}
