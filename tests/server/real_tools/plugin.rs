//! The example plugin.

use crate::harness::*;

fn example(model: &str) -> RealTool {
    let settings = json!({"baseUrl": format!("{model}/v1"), "model": "gpt-5.5"});
    RealTool {
        plugin: Some(repository("examples/plugin")),
        settings: json!({"plugin": "chat", "settings": settings}),
        sessions: &["../bulldog home/agents"],
        cost_basis: "estimated",
        // It needs none of the pinned tools.
        ..RealTool::new("node", "plugin")
    }
}

scenarios!(example);
