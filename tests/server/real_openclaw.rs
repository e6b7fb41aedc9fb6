//! The real OpenClaw gateway against the mock model. It is slow to start, so all scenarios share one.

use std::fs;

use crate::harness::*;

struct Stage {
    model: MockModel,
    gateway: Gateway,
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn every_scenario_holds_on_one_gateway() {
    let model = MockModel::start();
    let stage = Stage { gateway: Gateway::start(&model), model };
    for scenario in [
        Stage::a_run_closes_its_issue_and_the_next_resumes_its_session,
        Stage::a_session_that_the_gateway_has_lost_is_replaced,
        Stage::a_device_is_paired_once,
        Stage::a_cancel_ends_the_command_and_is_confirmed,
        Stage::a_run_outlives_the_server_and_its_connection,
        Stage::a_refusal_is_told_by_its_cause,
    ] {
        scenario(&stage, &World::with(&["BULLDOG_RETRY_BASE=1h"]));
    }
}

/// The agent's token is in its system prompt, from where the mock cannot take it.
fn access(request: &Value) -> String {
    let prompt = request["body"]["messages"].to_string();
    let line = prompt.split("\\n").find(|line| line.starts_with("export PAPERCLIP_API_URL="));
    line.unwrap().to_owned()
}

impl Stage {
    fn settings(&self, more: Value) -> Value {
        merged(json!({"url": self.gateway.url, "authToken": Gateway::TOKEN}), more)
    }

    fn assign(&self, world: &World, settings: Value) -> Issue {
        world.assign_remotely("openclaw_gateway", self.settings(settings))
    }

    /// Gives an issue whose run is in a command, which runs the line that the test puts in `order`.
    fn in_mid_command(&self, world: &World) -> (Issue, Process) {
        let pid = self.gateway.workspace.join("pid");
        let command = "rm -f order; mkfifo order; echo $$ > pid.tmp; mv pid.tmp pid; . ./order";
        let shell = json!({"tool": "exec", "input": {"command": command, "yieldMs": 120_000}});
        self.model.will(json!([shell, {"say": "Counted."}]));
        let issue = self.assign(world, json!({"graceSec": 60}));
        let written = wait_for("the command", || fs::read_to_string(&pid).ok());
        fs::remove_file(pid).unwrap();
        (issue, Process::of(written.trim().parse().unwrap()).unwrap())
    }

    fn close_the_issue(&self) {
        let bulldog = env!("CARGO_BIN_EXE_bulldog");
        let order =
            format!("{}; '{bulldog}' issue done Counted.\n", access(&self.model.requests()[0]));
        fs::write(self.gateway.workspace.join("order"), order).unwrap();
    }

    fn a_run_closes_its_issue_and_the_next_resumes_its_session(&self, world: &World) {
        let (issue, _) = self.in_mid_command(world);
        self.close_the_issue();

        issue.wait_until_done();
        let first = issue.ended(0);
        first.assert_has(json!({
            "status": "succeeded", "finalMessage": "Counted.", "runtime": {"contextTokens": 140},
            "usageJson": {"inputTokens": 200, "cachedInputTokens": 80, "outputTokens": 40, "costUsd": null},
        }));
        let transcript =
            world.board.get(&format!("/heartbeat-runs/{}/transcript", first["id"].text()));
        assert_eq!(
            transcript["entries"].each("kind"),
            ["tool_call", "tool_result", "text", "usage"]
        );

        self.model.will(json!([{"say": "Again."}]));
        issue.move_to("todo");
        let second = issue.ended(1);
        second.assert_has(
            json!({"sessionIdBefore": first["sessionIdAfter"], "usageJson": {"inputTokens": 100}}),
        );
        self.model.requests()[0]["body"].assert_says("mkfifo order");
    }

    fn a_session_that_the_gateway_has_lost_is_replaced(&self, world: &World) {
        let (issue, _) = self.in_mid_command(world);
        self.close_the_issue();
        let session = issue.ended(0)["sessionIdAfter"].take();
        self.gateway
            .call("sessions.delete", json!({"key": session.text().split_once('#').unwrap().0}));

        self.model.will(json!([{"say": "Afresh."}]));
        issue.move_to("todo");

        issue
            .ended(1)
            .assert_has(json!({"failureKind": "session_unusable", "stopUnconfirmed": false}));
        issue.ended(2).assert_has(json!({"sessionIdBefore": null, "finalMessage": "Afresh."}));
    }

    fn a_device_is_paired_once(&self, world: &World) {
        self.model.will(json!([]));
        // On loopback, the usual mode needs no pairing.
        let test = |pairs: bool| {
            let settings =
                self.settings(json!({"clientMode": "cli", "autoPairOnFirstConnect": pairs}));
            world.post(
                "/adapters/test",
                json!({"adapterType": "openclaw_gateway", "adapterConfig": settings}),
            )
        };

        test(false).assert_has(json!({"status": "fail"})).assert_says("openclaw devices approve");
        test(true).assert_has(json!({"status": "pass"}));
        test(false).assert_has(json!({"status": "pass"}));
        assert_eq!(self.model.requests(), [] as [Value; 0]);
        let issue =
            self.assign(world, json!({"clientMode": "cli", "autoPairOnFirstConnect": false}));
        issue.ended(0).assert_has(json!({"status": "succeeded"}));
    }

    fn a_cancel_ends_the_command_and_is_confirmed(&self, world: &World) {
        let (issue, command) = self.in_mid_command(world);

        let run = issue.read()["executionRunId"].take();
        world.board.post(&format!("/heartbeat-runs/{}/cancel", run.text()), json!({}));

        issue.ended(0).assert_has(json!({"status": "cancelled", "stopUnconfirmed": false}));
        wait_until("the command to end", || !command.is_alive());
    }

    fn a_run_outlives_the_server_and_its_connection(&self, world: &World) {
        let (issue, _) = self.in_mid_command(world);

        world.server.kill();
        self.gateway.cut_connections();
        world.server.start();
        let path = format!("/heartbeat-runs/{}/transcript", issue.read()["executionRunId"].text());
        wait_until("the cut", || world.board.get(&path).to_string().contains("Connecting again"));
        self.close_the_issue();

        issue.wait_until_done();
        issue
            .ended(0)
            .assert_has(json!({"status": "succeeded", "usageJson": {"inputTokens": 200}}));
        assert_eq!(self.model.requests().len(), 2);
    }

    fn a_refusal_is_told_by_its_cause(&self, world: &World) {
        let wrong_token = self.assign(world, json!({"authToken": "another-token"})).ended(0);
        wrong_token.assert_has(json!({"failureKind": "configuration", "stopUnconfirmed": false}));
        wrong_token["error"].assert_says("token mismatch");

        for (error, provider, kind) in [("auth", "refused", "login"), ("quota", "spent", "quota")] {
            self.model.will(json!([{"error": error, "times": 0}]));
            let template = json!({"provider": provider, "model": "m"});
            let issue =
                self.assign(world, json!({"account": provider, "payloadTemplate": template}));
            issue.ended(0).assert_has(json!({"failureKind": kind, "stopUnconfirmed": false}));
        }
    }
}
