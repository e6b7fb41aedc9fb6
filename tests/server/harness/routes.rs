//! The routes that the server documents, and a company that has records for all of them.
//!
//! Tests that walk these cover a new route as soon as it exists.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Agent, Api, Company, Issue, Record, Run, World, merged};

pub struct Route {
    pub method: String,
    /// Such as `/issues/{id}/comments`.
    pub template: String,
    pub query_fields: Vec<String>,
    /// Each field of its JSON body, as the names that lead to it.
    pub body_fields: Vec<Vec<String>>,
    pub answers_with_list: bool,
}

impl Route {
    pub fn all(api: &Api) -> Vec<Self> {
        let document = api.get("/openapi.json");
        let mut routes = Vec::new();
        for (path, operations) in document["paths"].as_object().unwrap() {
            for (method, operation) in operations.as_object().unwrap() {
                let parameters = operation["parameters"].as_array().into_iter().flatten();
                let query = parameters.filter(|parameter| parameter["in"] == "query");
                let schema = |of: &Value| of["content"]["application/json"]["schema"].clone();
                routes.push(Self {
                    method: method.to_uppercase(),
                    template: path.strip_prefix("/api").unwrap_or(path).to_owned(),
                    query_fields: query.map(|it| it["name"].text().to_owned()).collect(),
                    body_fields: fields(&document, &schema(&operation["requestBody"])),
                    answers_with_list: schema(&operation["responses"]["200"])["type"] == "array",
                });
            }
        }
        assert!(routes.len() > 80, "only {} routes are documented", routes.len());
        routes
    }

    /// The collection that each of its parameters names a record of, such as `issues`.
    pub fn collections(&self) -> Vec<&str> {
        let parts: Vec<_> = self.template.split('/').collect();
        parts.windows(2).filter(|pair| pair[1].starts_with('{')).map(|pair| pair[0]).collect()
    }

    /// Its path, with the id that `choose` gives for each collection.
    pub fn path(&self, mut choose: impl FnMut(&str) -> String) -> String {
        let mut collections = self.collections().into_iter();
        let parts = self.template.split('/').map(|part| match part.starts_with('{') {
            true => choose(collections.next().unwrap()),
            false => part.to_owned(),
        });
        parts.collect::<Vec<_>>().join("/")
    }
}

fn fields(document: &Value, schema: &Value) -> Vec<Vec<String>> {
    if let Some(reference) = schema["$ref"].as_str() {
        return fields(document, document.pointer(&reference[1..]).unwrap());
    }
    let parts = ["allOf", "oneOf", "anyOf"].into_iter().filter_map(|it| schema[it].as_array());
    let mut found: Vec<_> = parts.flatten().flat_map(|part| fields(document, part)).collect();
    for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
        let below = [vec![]].into_iter().chain(fields(document, inner));
        found.extend(below.map(|rest| [vec![name.clone()], rest].concat()));
    }
    found
}

/// A company at rest, with at least two records in every list.
pub struct Furnished {
    pub company: Company,
    pub agent: Agent,
    pub issue: Issue,
    /// It is live, and holds the issue.
    pub run: Run,
    /// The fields of a channel, whose tests go to this server.
    channel: Value,
    ids: BTreeMap<&'static str, String>,
}

impl Furnished {
    pub fn new(world: &World, name: &str) -> Self {
        let company = world.found(name);
        let agent = company.hire_stand_in("Ada");
        let project = json!({
            "name": "In worktrees",
            "workspace": {"cwd": world.scratch().repository(name)},
            "executionWorkspacePolicy": {"defaultMode": "isolated_workspace"},
        });
        let project = company.post("/projects", project)["id"].take();
        for title in ["First", "Second"] {
            let fields = json!({"assigneeAgentId": agent.id, "projectId": project});
            let (issue, run) = (company.file_with(title, fields), agent.next_run());
            run.edit(&issue, json!({"status": "done"})).ok();
            run.replay("success");
            run.exit(0);
            issue.cleaned_up();
        }
        let issue = company.file("In hand");
        for _ in 0..2 {
            let hold = issue.post("/tree-holds", json!({"mode": "pause"}))["hold"]["id"].take();
            issue.post(&format!("/tree-holds/{}/release", hold.text()), json!({}));
        }
        issue.give_to(&agent);
        let run = agent.next_run();
        run.check_out(&company.file("Also in hand")).ok();
        let url = format!("{}/api/health", world.board.url);
        let channel = json!({"kind": "slack", "url": url, "topics": ["done"]});
        let mut furnished = Self { company, agent, issue, run, channel, ids: BTreeMap::new() };
        for copy in ["one", "two"] {
            furnished.add_one_of_each(world, copy);
        }
        furnished
    }

    fn add_one_of_each(&mut self, world: &World, name: &str) {
        let Self { company, agent, issue, run, .. } = &*self;
        let broken = json!({"adapterConfig": {"command": "no-such-program"}});
        let idler = company.hire_with(name, broken);
        company.assign("Held", &idler).wait_for_path("held");
        agent.edit(json!({"title": name}));

        let blocker = company.file_with("Done", json!({"status": "done", "parentId": issue.id}));
        issue.edit(json!({"blockedByIssueIds": [blocker.id]}));
        let document = format!("{}/documents/{name}", issue.path);
        let revision = ["Draft", "Final"].into_iter().fold(Value::Null, |base, text| {
            let edit = json!({"format": "markdown", "body": text, "baseRevisionId": base});
            world.board.send("PUT", &document, edit).ok()["latestRevisionId"].take()
        });
        let attachments = format!("{}{}/attachments", company.path, issue.path);
        let project = company.project(name, &agent.desk);
        let workspaces = format!("/projects/{project}/workspaces");
        let product = json!({"type": "branch", "provider": "git", "title": name});
        let skill = company.post("/skills", json!({"name": name}))["id"].text().to_owned();
        let notes = json!({"path": "notes.md", "content": name});
        world.board.patch(&format!("{}/skills/{skill}/files", company.path), notes);

        let channel = merged(self.channel.clone(), json!({"name": name}));
        company.spend(&idler, 1, json!({"projectId": project, "model": name}));
        let budget = company.cap("project", &project, 1000.0);

        let request = json!({
            "type": "request_board_approval", "payload": {"title": name},
            "issueIds": [issue.id, blocker.id],
        });
        let approval = company.post("/approvals", request)["id"].text().to_owned();
        for body in ["One", "Two"] {
            world.board.post(&format!("/approvals/{approval}/comments"), json!({"body": body}));
        }
        let confirmation = json!({"kind": "request_confirmation", "payload": {"prompt": name}});

        let person = world.admit(company, &format!("{name}-{}", company.id), "viewer");
        let invitation = json!({"email": format!("{name}@example.test")});

        let triggers = json!([{"kind": "api"}, {"kind": "webhook"}]);
        let routine = json!({"title": name, "assigneeAgentId": idler.id, "triggers": triggers});
        let routine = format!("/routines/{}", company.post("/routines", routine)["id"].text());
        for _ in 0..2 {
            world.board.post(&format!("{routine}/run"), json!({}));
        }
        let routine = world.board.patch(&routine, json!({"assigneeAgentId": agent.id}));

        let id = |record: Value| record["id"].text().to_owned();
        self.ids = BTreeMap::from([
            ("companies", company.id.clone()),
            ("agents", agent.id.clone()),
            ("issues", issue.id.clone()),
            ("heartbeat-runs", run.id.clone()),
            ("blockers", blocker.id),
            ("documents", name.to_owned()),
            ("revisions", revision.text().to_owned()),
            ("tree-holds", id(issue.get("/tree-holds")[0].take())),
            ("attachments", id(world.board.upload(&attachments, "notes.txt", name).ok())),
            ("comments", id(issue.comment(name))),
            (
                "config-revisions",
                id(world.board.get(&format!("{}/config-revisions", agent.path))[0].take()),
            ),
            ("goals", id(company.post("/goals", json!({"title": name})))),
            ("keys", id(world.board.post(&format!("{}/keys", agent.path), json!({})))),
            ("labels", id(company.post("/labels", json!({"name": name, "color": "#ff8800"})))),
            ("outages", id(company.get("/outages")[0].take())),
            ("work-products", id(issue.post("/work-products", product))),
            ("workspaces", id(world.board.post(&workspaces, json!({"cwd": agent.desk})))),
            ("projects", project),
            ("approvals", approval.clone()),
            ("decisions", approval),
            ("interactions", id(issue.post("/interactions", confirmation))),
            ("budget-incidents", budget.clone()),
            ("budgets", budget),
            ("execution-workspaces", id(company.get("/execution-workspaces")[0].take())),
            ("secrets", id(company.post("/secrets", json!({"name": name, "value": "made up"})))),
            ("channels", id(company.post("/channels", channel))),
            ("people", person.id),
            ("invitations", id(company.post("/invitations", invitation))),
            ("tokens", id(world.board.post("/me/tokens", json!({"name": name})))),
            ("public", routine["triggers"][1]["publicId"].text().to_owned()),
            ("routine-triggers", id(routine["triggers"][0].clone())),
            ("routines", id(routine)),
            ("skills", skill),
            ("prices", name.to_owned()),
            ("adapters", name.to_owned()),
            ("nodes", name.to_owned()),
        ]);
    }

    /// The id of one of its records.
    #[track_caller]
    pub fn id(&self, collection: &str) -> String {
        self.ids.get(collection).unwrap_or_else(|| panic!("furnish some {collection}")).clone()
    }

    /// A body that the route accepts. Most share one, since each ignores the fields of the others.
    pub fn valid_body(&self, route: &Route) -> Value {
        let own = match route.template.rsplit('/').next().unwrap() {
            _ if route.method == "GET" => return Value::Null,
            "invitations" | "recovery-links" => json!({"email": "new@example.test"}),
            "{person}" => json!({"role": "member"}),
            "last-look" => json!({"seq": 1}),
            "sign-in" | "enter" | "invitation" | "join" | "reset" | "password" => json!({
                "email": "new@example.test", "token": "made-up", "password": super::PASSWORD,
            }),
            "sync" => json!({"mode": "add", "desiredSkills": []}),
            "secrets" | "rotate" => json!({"value": "made up"}),
            "{model}" => json!({"input": 1, "cachedInput": 1, "output": 1}),
            "channels" => self.channel.clone(),
            "budgets" | "policies" | "raise" | "resolve" => json!({
                "scopeType": "project", "scopeId": self.id("projects"), "amount": 2000,
                "action": "raise_budget_and_resume",
            }),
            "cost-events" => {
                json!({"model": "m", "costCents": 1, "occurredAt": "2026-01-31T00:00:00Z"})
            }
            "approvals" => json!({
                "type": "request_board_approval", "payload": {}, "approvalId": self.id("approvals"),
            }),
            "interactions" => json!({"kind": "request_confirmation", "payload": {"prompt": "Go?"}}),
            _ if route.template.contains("/decisions/") => json!({"verdict": "approve"}),
            _ if route.template.contains("/import") => {
                let target = json!({"mode": "existing_company", "companyId": self.company.id});
                let source = json!({"files": {"COMPANY.md": "---\nname: A name\n---\n"}});
                match route.collections().is_empty() {
                    true => json!({"source": source, "target": target}),
                    false => json!({"source": source}),
                }
            }
            "triggers" => json!({"kind": "schedule", "cronExpression": "0 0 29 2 *"}),
            "report" => json!({"status": "running"}),
            "test" => json!({"adapterType": "process"}),
            "adapters" => {
                let manifest =
                    json!({"protocol": 1, "name": "new", "version": "1", "level": "callable"});
                json!({"command": "/bin/true", "manifest": manifest})
            }
            "skills" => json!({"replace": true}),
            "{executionWorkspaceId}" => json!({"status": "archived"}),
            _ => json!({}),
        };
        let shared = json!({
            "name": "A name", "title": "A title", "body": "Some text", "format": "markdown",
            "color": "#0088ff", "cwd": self.agent.desk, "mode": "pause", "type": "branch",
            "provider": "git", "agentId": self.agent.id, "expectedStatuses": ["todo"],
            "issueIds": [self.id("blockers")], "canCreateAgents": true, "canAssignTasks": true,
            "budgetMonthlyCents": 0, "path": "notes.md", "content": "Some text",
        });
        merged(shared, own)
    }
}
