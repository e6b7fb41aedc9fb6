//! Every remedy of every kind of next path works, as a request and as a command.
//!
//! Each test stages one situation afresh for each remedy that it offers. After that one act by a
//! person, willing agents must be enough to get the issue done.

use crate::harness::*;

/// An issue in some situation, the agent that it concerns, and that agent's live run, if any.
struct Staged {
    issue: Issue,
    agent: Agent,
    live: Option<Run>,
}

fn staged(issue: Issue, agent: Agent) -> Staged {
    Staged { issue, agent, live: None }
}

#[derive(Clone, Copy, Debug)]
enum Way {
    Request,
    Command,
}

#[track_caller]
fn every_remedy_works(kind: &str, stage: impl Fn(&World) -> Staged) {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h", "BULLDOG_IDLE_RUNS=2"]);
    let helper = world.hire_script("Helper", FINISH);
    for way in [Way::Request, Way::Command] {
        for nth in 0.. {
            let Staged { issue, agent, live } = stage(&world);
            let path = issue.wait_for_path(kind);
            assert!(!path["summary"].text().is_empty() && path["since"].is_string(), "{path:#}");
            let remedies = path["remedies"].items();
            let remedy = remedies.get(nth).expect("every path offers a remedy");
            println!("{way:?}: {}", remedy["command"]);

            agent.follow(FINISH);
            apply(&world, remedy, way, &helper);
            follow_through(&world, remedy, &issue, live);

            issue.wait_until_done();
            world.edit(json!({"status": "active"}));
            if nth + 1 == remedies.len() {
                break;
            }
        }
    }
}

fn apply(world: &World, remedy: &Value, way: Way, helper: &Agent) {
    match way {
        Way::Request => {
            let mut body = remedy["body"].clone();
            match remedy["needs"].as_str() {
                None => {}
                Some(field @ ("body" | "comment")) => body[field] = json!("Go ahead."),
                Some("words") => body["words"] = json!(["Go ahead."]),
                Some("assigneeAgentId") => body["assigneeAgentId"] = json!(helper.id),
                Some(other) => panic!("a person cannot fill in {other}"),
            }
            let path = remedy["path"].text().strip_prefix("/api").unwrap();
            world.board.send(remedy["method"].text(), path, body).ok();
        }
        Way::Command => {
            let words = remedy["command"].text().strip_prefix("bulldog ").unwrap().split(' ');
            let filled = words.map(|word| match word {
                "TEXT" => "Go ahead.",
                "AGENT" => "helper",
                word => word,
            });
            world.cli().run(&filled.collect::<Vec<_>>()).ok();
        }
    }
}

/// Checks the remedies that do not themselves lead to the end, and lets a live run end.
fn follow_through(world: &World, remedy: &Value, issue: &Issue, live: Option<Run>) {
    let root = || {
        let root = issue.next_path()["rootIssueId"].as_str().unwrap_or(&issue.id).to_owned();
        Issue::of(&world.board.get(&format!("/issues/{root}")), &world.board)
    };
    match remedy["action"].text() {
        "stop" => world.apply(&root().wait_for_path("held"), "resume"),
        "send_back" => world.apply(&issue.wait_for_path("with_person"), "approve_work"),
        "prioritize" => _ = root().read().assert_has(json!({"priority": "critical"})),
        _ => {}
    }
    if let Some(run) = live {
        run.begin(&format!("{FINISH}; exit"));
    }
}

/// An issue whose owner has had one run, which was this script.
fn after_a_run(world: &World, script: &str) -> Staged {
    let agent = world.hire_script("Ada", script);
    let issue = world.assign("Work", &agent);
    agent.next_run().ended();
    staged(issue, agent)
}

fn filed(world: &World, fields: impl Fn(&Agent) -> Value) -> Staged {
    let agent = world.hire("Ada");
    staged(world.file_with("Work", fields(&agent)), agent)
}

/// A new issue that waits for the staged one.
fn behind(world: &World, root: Staged) -> Staged {
    let owner = world.hire_script("Waiter", FINISH);
    let fields = json!({"assigneeAgentId": owner.id, "blockedByIssueIds": [root.issue.id]});
    Staged { issue: world.file_with("Waits", fields), ..root }
}

fn escalated(world: &World) -> Staged {
    let agent = world.hire_script("Ada", "exit 0");
    let issue = world.assign("Work", &agent);
    issue.wait_for_path("escalated");
    staged(issue, agent)
}

#[test]
fn for_a_running_issue() {
    every_remedy_works("running", |world| {
        let (agent, issue, run) = world.at_work("Ada");
        Staged { issue, agent, live: Some(run) }
    });
}

#[test]
fn for_a_queued_issue() {
    every_remedy_works("queued", |world| {
        let agent = world.hire_one_slot("Ada");
        world.assign("Keeps Ada busy", &agent);
        let live = Some(agent.next_run());
        Staged { issue: world.assign("Work", &agent), agent, live }
    });
}

#[test]
fn for_a_retry_that_is_backing_off() {
    every_remedy_works("scheduled", |world| after_a_run(world, "exit 1"));
}

#[test]
fn for_a_scheduled_check() {
    every_remedy_works("scheduled", |world| after_a_run(world, "bulldog issue wait 1h CI"));
}

#[test]
fn for_a_wait_on_an_escalated_blocker() {
    every_remedy_works("waiting", |world| behind(world, escalated(world)));
}

#[test]
fn for_a_wait_on_a_child_that_nobody_has() {
    every_remedy_works("waiting", |world| {
        let (agent, issue, run) = world.at_work("Ada");
        run.delegate(&issue, json!({"title": "A part", "status": "todo"}));
        run.exit(0);
        staged(issue, agent)
    });
}

#[test]
fn for_a_stopped_issue() {
    every_remedy_works("held", |world| {
        let (agent, issue, _) = world.at_work("Ada");
        issue.post("/stop", json!({}));
        staged(issue, agent)
    });
}

#[test]
fn for_a_pause_hold() {
    every_remedy_works("held", |world| {
        let root = world.file("The release");
        root.post("/tree-holds", json!({"mode": "pause"}));
        filed(world, |agent| json!({"assigneeAgentId": agent.id, "parentId": root.id}))
    });
}

#[test]
fn for_a_paused_agent() {
    every_remedy_works("held", |world| {
        filed(world, |agent| json!({"assigneeAgentId": agent.act("pause")["id"]}))
    });
}

#[test]
fn for_a_paused_company() {
    every_remedy_works("held", |world| {
        world.edit(json!({"status": "paused"}));
        filed(world, |agent| json!({"assigneeAgentId": agent.id}))
    });
}

#[test]
fn for_a_spent_budget() {
    every_remedy_works("held", |world| {
        let agent = world.hire("Ada");
        world.cap("agent", &agent.id, 0.004);
        world.spend(&agent, 1, json!({}));
        staged(world.assign("Work", &agent), agent)
    });
}

#[test]
fn for_an_outage_whose_cause_is_mended() {
    every_remedy_works("held", |world| {
        let agent = world.hire("Ada");
        let folder = agent.desk.join("not yet");
        agent.edit(json!({"adapterConfig": {"cwd": folder}}));
        let issue = world.assign("Work", &agent);
        issue.wait_for_path("held");
        std::fs::create_dir(folder).unwrap();
        staged(issue, agent)
    });
}

#[test]
fn for_a_question_to_a_person() {
    every_remedy_works("with_person", |world| after_a_run(world, "bulldog issue block Which?"));
}

#[test]
fn for_work_that_awaits_review() {
    every_remedy_works("with_person", |world| {
        let agent = world.hire_with("Ada", json!({"runtimeConfig": {"onSuccess": "review"}}));
        let issue = world.assign("Work", &agent);
        agent.next_run().exit(0);
        staged(issue, agent)
    });
}

#[test]
fn for_an_answer_that_awaits_a_reply() {
    every_remedy_works("with_person", |world| {
        let (agent, issue, first) = world.at_work("Ada");
        issue.comment("Which browser?");
        first.exit(0);
        let second = agent.next_run();
        second.comment(&issue, "Firefox.").ok();
        second.exit(0);
        staged(issue, agent)
    });
}

#[test]
fn for_a_persons_own_issue() {
    let fields = json!({"assigneeUserId": "local-board"});
    every_remedy_works("with_person", |world| filed(world, |_| fields.clone()));
}

#[test]
fn for_an_agents_backlog() {
    every_remedy_works("resting", |world| {
        filed(world, |agent| json!({"assigneeAgentId": agent.id, "status": "backlog"}))
    });
}

#[test]
fn for_a_backlog_issue_that_nobody_has() {
    every_remedy_works("resting", |world| filed(world, |_| json!({"status": "backlog"})));
}

#[test]
fn for_a_ready_issue_that_nobody_has() {
    every_remedy_works("resting", |world| filed(world, |_| json!({"status": "todo"})));
}

#[test]
fn for_an_agent_that_takes_no_wakeups() {
    let deaf = json!({"runtimeConfig": {"heartbeat": {"wakeOnDemand": false}}});
    every_remedy_works("resting", |world| {
        filed(world, |agent| json!({"assigneeAgentId": agent.edit(deaf.clone())["id"]}))
    });
}

#[test]
fn for_runs_without_progress() {
    every_remedy_works("escalated", escalated);
}

#[test]
fn for_a_blocker_that_was_cancelled() {
    every_remedy_works("escalated", |world| {
        let (agent, blocker) = (world.hire_script("Ada", "exit 0"), world.file("First this"));
        let fields = json!({"assigneeAgentId": agent.id, "blockedByIssueIds": [blocker.id]});
        let issue = world.file_with("Then this", fields);
        blocker.move_to("cancelled");
        staged(issue, agent)
    });
}

#[test]
fn for_a_parent_and_child_that_wait_for_each_other() {
    every_remedy_works("escalated", |world| {
        let (agent, issue, run) = world.at_work("Ada");
        let child = json!({"title": "A part", "assigneeAgentId": agent.id, "blockedByIssueIds": [issue.id]});
        run.delegate(&issue, child);
        run.exit(0);
        staged(issue, agent)
    });
}

/// Work that awaits its merge. Should it go back to its agent, it needs no second review.
fn ready_to_merge(world: &World) -> (Checkout, Project<'_>, Staged) {
    let (mine, project) = world.git_project(json!({"delivery": "review"}));
    let (agent, issue) = project.have_done("echo Ada >notes.txt");
    issue.wait_for_merger();
    project.set_policy(json!({"delivery": "automatic"}));
    (mine, project, staged(issue, agent))
}

#[test]
fn for_work_that_awaits_its_merge() {
    every_remedy_works("with_person", |world| ready_to_merge(world).2);
}

#[test]
fn for_a_merge_whose_way_has_been_cleared() {
    every_remedy_works("with_person", |world| {
        let (mine, _, staged) = ready_to_merge(world);
        mine.sh("echo mine >notes.txt");
        staged.issue.merge();
        staged.issue.wait_for_merger()["impediment"].assert_says("notes.txt");
        mine.sh("git checkout -q notes.txt");
        staged
    });
}

#[test]
fn for_a_merge_that_is_backing_off() {
    every_remedy_works("scheduled", |world| {
        let ((_, project, staged), pause) = (ready_to_merge(world), Pause::new(world));
        project.set_policy(json!({"delivery": "automatic", "verifyCommand": pause.script()}));
        staged.issue.merge();
        pause.reached().parent().kill();
        pause.release();
        staged
    });
}

#[test]
fn for_a_merge_whose_worktree_has_gone() {
    every_remedy_works("escalated", |world| {
        let (.., staged) = ready_to_merge(world);
        std::fs::remove_dir_all(staged.issue.checkout().path).unwrap();
        staged.issue.merge();
        staged
    });
}

#[test]
fn for_work_that_keeps_failing_its_checks() {
    every_remedy_works("escalated", |world| {
        let (_, project) = world.git_project(json!({"verifyCommand": "false"}));
        let (agent, issue) = project.have_done("echo Ada >>notes.txt");
        issue.wait_for_path("escalated");
        project.set_policy(json!({"verifyCommand": "true"}));
        staged(issue, agent)
    });
}

#[test]
fn for_a_question() {
    every_remedy_works("waiting", |world| after_a_run(world, "bulldog issue ask 'Which colour?'"));
}

#[test]
fn for_a_request_for_approval() {
    every_remedy_works("waiting", |world| after_a_run(world, "bulldog approval request 'Buy it'"));
}

#[test]
fn for_a_confirmation() {
    every_remedy_works("waiting", |world| {
        let (agent, issue, run) = world.at_work("Ada");
        let asked = json!({"kind": "request_confirmation", "payload": {"prompt": "Go on?"}});
        run.api.post(&format!("{}/interactions", issue.path), asked);
        run.exit(0);
        staged(issue, agent)
    });
}

#[test]
fn for_a_review_stage_that_is_a_persons() {
    every_remedy_works("with_person", |world| {
        let (agent, issue, run) = world.at_work("Ada");
        world.cli().run(&["issue", "edit", &issue.key, "--approver", "me"]).ok();
        run.finish(&issue);
        staged(issue, agent)
    });
}
