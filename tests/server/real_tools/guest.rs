//! What Gemini CLI, OpenCode and Pi are given for a run comes on top of their user's settings.

use std::fs;

use super::Row;
use crate::harness::*;

/// The model's steps, in the tool's own terms.
pub struct Steps {
    /// Replaces `old` with `new` in `note.txt`.
    pub edit: Value,
    /// The name that the tool gives Bulldog's `finish_issue`.
    pub finish_issue: &'static str,
}

/// The tool's row must give the user instructions of their own that say "Be brief."
pub fn it_edits_and_uses_mcp_and_leaves_the_users_settings_alone(row: Row, steps: Steps) {
    let team = Team::start(row);
    fs::write(team.repository.join("note.txt"), "old\n").unwrap();
    fs::write(team.repository.join("rules.md"), "Ask @note first.").unwrap();
    team.model.will(json!([
        steps.edit,
        {"tool": steps.finish_issue, "input": {"comment": "Edited."}},
        {"say": "It is new."},
    ]));
    let agent = team.hire(json!({"adapterConfig": {"instructionsFilePath": "rules.md"}}));
    let issue = team.give("Tell @note", &agent);

    let run = team.ended(0);

    run.assert_has(json!({"status": "succeeded", "verdict": "completed"}));
    assert_eq!(issue.comments(), ["Edited."]);
    team.entries(&run, "diff").only()["patch"].assert_says("-old").assert_says("+new");
    team.heard().assert_says("Be brief.").assert_says("@note first.");
    assert!(!team.heard().to_string().contains("@note.txt"));
    for (name, content) in &team.tool.files {
        assert_eq!(&fs::read_to_string(team.home.join(name)).unwrap(), content);
    }

    fs::write(team.repository.join("rules.md"), "Ask nobody.").unwrap();
    super::ask_again(&issue);
    team.ended(1).assert_has(json!({"sessionIdBefore": run["sessionIdAfter"].text()}));
    team.heard().assert_says("Ask nobody.");
}

/// `signed_out` are settings under which the tool has no account.
pub fn its_sign_in_is_checked_without_a_request(row: Row, signed_out: Value) {
    let team = Team::start(row);
    for (settings, status) in [(json!({}), "pass"), (signed_out, "fail")] {
        let settings = merged(team.tool.settings.clone(), settings);
        let adapter = json!({"adapterType": team.tool.adapter, "adapterConfig": settings});
        let checks = &team.world.post("/adapters/test", adapter)["checks"];
        let check = |name| checks.items().iter().find(|it| it["name"] == name).unwrap();
        check("version").assert_has(json!({"status": "pass"}));
        check("sign-in").assert_has(json!({"status": status}));
    }
    assert!(team.model.requests().is_empty());
}
