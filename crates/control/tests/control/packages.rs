//! What goes into a company by import comes out by export, and a failed import leaves nothing.

use bulldog_control::package::{self, Destination, Import, Options};
use bulldog_control::{ActivityFilter, Credential, Page, activity, company};
use bulldog_model::id::CompanyId;
use bulldog_package::report::{Kind, Outcome, Report};
use bulldog_package::{Collision, Include, Package, Reading};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::rig::{Dice, Rig};

const PAST: &str = "2025-03-01T10:00:00Z";

/// A company with every kind of record and link, spelt as an export spells it.
fn random_company(dice: &mut Dice) -> Package {
    let mut pick = |choices: Value| choices.as_array().unwrap().choose(dice).unwrap().clone();
    let mut budgets = || {
        pick(json!([
            [],
            [{"amount": 0.000_123, "unit": "money", "period": "month", "warnPercent": 50, "allowance": 0.000_1}],
            [{"amount": 9e9, "unit": "tokens", "period": "lifetime", "hardStop": false}, {"amount": 5, "unit": "runs", "period": "day"}],
        ]))
    };
    let budgets: [Value; 4] = std::array::from_fn(|_| budgets());
    let env = json!({"env": {"REGION": {"kind": "plain", "default": "north"}}});
    let agents = ["zoë", "bo", "cy"].map(|slug| json!({
        "slug": slug,
        "card": {
            "name": slug, "title": "A: title", "skills": pick(json!([[], ["knots"]])),
            "reportsTo": pick(match slug { "zoë" => json!([null, "bo", "cy"]), "bo" => json!([null, "cy"]), _ => json!([null]) }),
        },
        "instructions": {"AGENTS.md": {"content": "Work.\n"}, "more/go.sh": {"content": "true", "executable": true}},
        "setup": {
            "role": pick(json!(["ceo", "qa"])), "icon": "dog", "capabilities": "Much", "metadata": {"a": [1]},
            "adapter": {"type": "claude_local", "config": {"model": "m", "sandbox": true, "cwd": "/srv"}},
            "runtime": {"heartbeat": {
                "enabled": pick(json!([true, false])), "intervalSec": 600, "wakeOnDemand": pick(json!([true, false])),
                "maxConcurrentRuns": 2, "skipTimerWhenNoActionableWork": pick(json!([null, false])),
            }},
            "permissions": {"canCreateAgents": pick(json!([true, false])), "canCreateSkills": false, "canAssignTasks": false},
            "budgetMonthlyCents": (slug != "bo").then_some(1_999), "inputs": env,
        },
        "extra": {
            "paused": pick(json!([true, false])), "entryFile": pick(json!([null, "more/go.sh"])), "onSuccess": pick(json!([null, "done"])),
            "budgets": if slug == "bo" { budgets[1].clone() } else { json!([]) },
            "fallbacks": [{
                "adapter": {"type": "http", "config": {"url": "https://agent.test/"}},
                "credentials": {"headers.Accept": {"kind": "plain", "default": "text/plain"}},
            }],
        },
    }));
    // A parent may come after its child and wait for it, and the numbers have gaps.
    let tasks = [(2, Some("kit-10"), None), (9, None, Some("kit-2")), (10, None, Some("kit-2"))];
    let tasks = tasks.map(|(number, parent, blocker)| {
        let status = pick(json!(["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]));
        let past_if = |wanted: &str| (status == wanted).then_some(PAST);
        json!({
            "slug": format!("kit-{number}"), "description": "Do it.",
            "card": {"name": "The same title", "assignee": pick(json!(["zoë", "bo", "me"])), "project": "kite"},
            "setup": {
                "identifier": format!("KIT-{number}"), "status": status, "priority": pick(json!(["low", "high"])),
                "parent": parent, "blockedBy": Vec::from_iter(blocker), "labels": pick(json!([[], ["🐈", "🐕"]])),
                "billingCode": "B-1", "createdAt": PAST, "updatedAt": PAST, "startedAt": PAST,
                "completedAt": past_if("done"), "cancelledAt": past_if("cancelled"),
                "documents": [{"key": "plan", "title": "Plan", "body": "1. Cut."}],
                "comments": [
                    {"authorType": "agent", "authorAgentSlug": "cy", "createdAt": PAST, "body": "First."},
                    {"authorType": pick(json!(["user", "system"])), "createdAt": PAST, "body": "Second."},
                ],
            },
            "extra": {
                "goal": pick(json!(["fly", "build"])), "budgets": budgets[2], "workspaceMode": pick(json!([null, "shared_workspace"])),
                "stages": pick(json!([[], [{"type": "review", "participants": ["cy"]}, {"type": "approval", "participants": ["me"]}]])),
                "unblock": (status == "blocked").then(|| json!({"owner": pick(json!([null, "me", "cy"])), "action": "Pay."})),
            },
        })
    });
    let project = json!({
        "slug": "kite", "card": {"name": "Kite", "owner": "bo"}, "description": "It flies.",
        "setup": {
            "leadAgentSlug": "bo", "status": "planned", "targetDate": "2027-01-31", "inputs": env,
            "workspaces": {
                "workspace-1": {"name": "Here", "cwd": "/srv/kite", "isPrimary": true},
                "workspace-2": {"name": "There", "repoUrl": "https://git.test/kite", "repoRef": "dev"},
            },
            "executionWorkspacePolicy": {
                "enabled": true, "defaultMode": "isolated_workspace", "allowIssueOverride": true,
                "workspaceStrategy": {"type": "git_worktree", "baseRef": "dev", "provisionCommand": "make deps"},
            },
        },
        "extra": {"goals": ["build", "fly"], "budgets": budgets[3], "verifyCommand": "make test", "delivery": "review", "copyFiles": [".env"]},
    });
    let routine = json!({
        "slug": "check", "description": "Check {{part}}.",
        "card": {"name": "Check", "assignee": "cy", "project": "kite", "recurring": true},
        "setup": {
            "status": pick(json!(["active", "paused", "archived"])), "priority": "low",
            "concurrencyPolicy": "always_enqueue", "catchUpPolicy": "run_once",
            "variables": [{"name": "part", "defaultValue": "the tail"}],
            "triggers": [{"kind": "schedule", "label": "Mondays", "enabled": pick(json!([true, false])), "cronExpression": "0 9 * * 1", "timezone": "Europe/Oslo"}],
        },
        "extra": {"goal": "fly", "parent": "kit-9", "inputs": env},
    });
    let hours =
        json!({"timezone": "Asia/Tokyo", "days": ["mon", "sat"], "from": "22:00", "to": "06:00"});
    let skill = "---\nname: knots\ndescription: Tie them.\n---\n";
    let package = json!({
        "company": {
            "name": "Kites", "description": "We make them.", "setup": {"requireBoardApprovalForNewAgents": pick(json!([true, false]))},
            "extra": {"budgets": budgets[0], "maxConcurrentRuns": 4, "workingHours": pick(json!([null, hours]))},
        },
        "goals": [
            {"slug": "build", "title": "Build", "level": "team", "status": "planned", "parent": "fly", "owner": "bo"},
            {"slug": "fly", "title": "Fly", "description": "High.", "level": "company", "status": "active"},
        ],
        "labels": [{"name": "🐕", "color": "#112233"}, {"name": "🐈", "color": "#445566"}],
        "skills": [{"slug": "knots", "extra": {"name": "Good knots"}, "files": {"SKILL.md": {"content": skill}, "a.png": {"content": "/w==", "base64": true}}}],
        "agents": agents, "projects": [project], "tasks": tasks, "routines": [routine],
    });
    serde_json::from_value(package).unwrap()
}

fn sample() -> Package {
    random_company(&mut Dice::seed_from_u64(0))
}

fn order(package: &Package, destination: Destination, collision: Collision) -> Import {
    let reading = bulldog_package::read(bulldog_package::write(package).unwrap()).unwrap();
    assert_eq!(reading, Reading { package: package.clone(), warnings: Vec::new() });
    Import {
        reading,
        destination,
        options: Options { collision, pause: false, ..Options::default() },
    }
}

impl Rig {
    fn import(&self, order: Import) -> Result<Report, String> {
        let imported = package::import(&self.control, Credential::Operator, None, order).wait();
        imported.map(|once| once.value).map_err(|error| error.to_string())
    }

    fn import_anew(&self, package: &Package) -> CompanyId {
        let report = self
            .import(order(package, Destination::New { name: None }, Collision::Rename))
            .unwrap();
        assert_eq!((report.warnings, report.missing), (vec![], vec![]));
        report.records[0].id.into()
    }

    fn export(&self, company: CompanyId) -> Package {
        let export = self
            .control
            .query(Credential::Operator, company, |q, _| package::export(q, Include::ALL));
        export.wait().unwrap().package
    }
}

#[test]
fn a_round_trip_loses_nothing() {
    let mut dice = Dice::seed_from_u64(1);
    for _ in 0..12 {
        let (rig, package) = (Rig::new(), random_company(&mut Dice::seed_from_u64(dice.random())));

        let company = rig.import_anew(&package);

        assert_eq!(json!(rig.export(company)), json!(package));
        rig.assert_invariants();
    }
}

#[test]
fn a_clash_is_skipped_replaced_or_renamed() {
    let (rig, first) = (Rig::new(), sample());
    let company = rig.import_anew(&first);
    let mut second = first.clone();
    second.company.extra.max_concurrent_runs = Some(9);
    second.agents[0].card.title = Some("Changed".to_owned());
    second.projects[0].extra.verify_command = Some("make check".to_owned());
    second.routines[0].setup.triggers[0].cron_expression = Some("0 8 * * 2".to_owned());
    second.skills[0].files.remove("a.png");
    let again =
        |collision| rig.import(order(&second, Destination::Existing(company), collision)).unwrap();

    assert!(again(Collision::Skip).records.iter().all(|it| it.outcome == Outcome::Skipped));
    assert_eq!(json!(rig.export(company)), json!(first));

    again(Collision::Replace);
    assert_eq!(json!(rig.export(company)), json!(second));

    let names: Vec<_> =
        again(Collision::Rename).of(Kind::Agent).map(|it| it.name.clone()).collect();
    assert_eq!(names, ["zoë 2", "bo 2", "cy 2"]);
    let both = rig.export(company);
    assert_eq!(
        [both.goals.len(), both.labels.len(), both.skills.len(), both.tasks.len()],
        [2, 2, 1, 6]
    );
    assert_eq!(both.projects[1].card.owner.as_deref(), Some("bo-2"));
    assert_eq!(both.tasks[3].setup.parent.as_deref(), Some("kit-13"));
    rig.assert_invariants();
}

#[test]
fn neither_a_preview_nor_a_refused_import_stores_anything() {
    let rig = Rig::new();
    let stored = || {
        let companies =
            rig.control.instance_query(Credential::Operator, |it| company::list(it, Page::ALL));
        let events = rig.read(|q| activity::list(q, &ActivityFilter::default(), Page::ALL));
        (companies.wait().unwrap().items.len(), events.items.len(), rig.export(rig.company))
    };
    let before = stored();
    type Damage = fn(&mut Package);
    let damages: [(Damage, &str); 5] = [
        (
            |it| it.agents[2].card.reports_to = Some("cy".to_owned()),
            "agents/cy/AGENTS.md: reports_to: this would close a loop",
        ),
        (
            |it| it.tasks[0].setup.blocked_by = vec!["kit-9".to_owned()],
            ".paperclip.yaml: task kit-9: blocked_by_issue_ids",
        ),
        (
            |it| it.projects[0].extra.copy_files = vec!["../key".to_owned()],
            ".bulldog.yaml: project kite: copy_files",
        ),
        (
            |it| it.agents[1].extra.budgets = vec![Default::default()],
            ".bulldog.yaml: agent bo: amount",
        ),
        (
            |it| it.routines[0].setup.triggers[0].timezone = Some("Mars".to_owned()),
            ".paperclip.yaml: routine check: timezone",
        ),
    ];

    for destination in [Destination::New { name: None }, Destination::Existing(rig.company)] {
        let whole = order(&sample(), destination.clone(), Collision::Rename);
        let preview = package::preview(&rig.control, Credential::Operator, whole).wait().unwrap();
        let shown: Vec<_> = preview.exposures.iter().map(|it| it.value.as_str()).collect();
        for value in [
            "/srv",
            "https://agent.test/",
            "more/go.sh",
            "/srv/kite",
            "https://git.test/kite",
            "make deps",
            "make test",
            "north",
        ] {
            assert!(shown.contains(&value), "{value} is not in {shown:?}");
        }
        for (damage, cause) in damages {
            let mut package = sample();
            damage(&mut package);
            let message =
                rig.import(order(&package, destination.clone(), Collision::Rename)).unwrap_err();
            assert!(message.starts_with(cause), "{message}");
        }
    }

    assert_eq!(stored(), before);
}
