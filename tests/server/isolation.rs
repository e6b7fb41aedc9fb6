//! Another company's records cannot be reached through a body, a filter or a stream. For the ids in
//! a path, see `callers`.

use uuid::Uuid;

use crate::harness::*;

/// Sends the request with a foreign id and with one that names nothing. Both must be refused alike.
#[track_caller]
fn assert_as_if_missing(foreign: &str, send: impl Fn(&str) -> Reply) {
    let missing = Uuid::new_v4().to_string();
    let [real, unreal] = [foreign, &missing].map(|id| {
        let reply = send(id);
        assert!([403, 404, 422].contains(&reply.status), "{reply}");
        (reply.status, reply.body.to_string().replace(id, "ID"))
    });
    assert_eq!(real, unreal, "{}", send(foreign).request);
}

#[test]
fn nothing_can_be_linked_to_another_companys_records() {
    let world = World::start();
    let [own, other] = ["Initech", "Globex"].map(|name| Furnished::new(&world, name));
    let history = || [&own, &other].map(|it| it.company.get("/activity"));
    let before = history();
    let at = |list| format!("{}/{list}", own.company.path);
    let issue_links = [
        ("parentId", "issues"),
        ("goalId", "goals"),
        ("projectId", "projects"),
        ("assigneeAgentId", "agents"),
        ("blockedByIssueIds", "issues"),
        ("labelIds", "labels"),
    ];

    for (method, path, links) in [
        ("POST", at("issues"), &issue_links[..]),
        ("PATCH", own.issue.path.clone(), &issue_links),
        ("POST", format!("{}/blockers", own.issue.path), &[("issueIds", "issues")]),
        ("POST", at("goals"), &[("parentId", "goals"), ("ownerAgentId", "agents")]),
        ("POST", at("projects"), &[("goalIds", "goals"), ("leadAgentId", "agents")]),
        ("POST", at("routines"), &[("parentIssueId", "issues"), ("assigneeAgentId", "agents")]),
        ("POST", at("routines"), &[("projectId", "projects"), ("goalId", "goals")]),
        ("POST", at("agents"), &[("reportsTo", "agents")]),
    ] {
        for (field, collection) in links {
            for caller in [&own.run.api, &world.board] {
                assert_as_if_missing(&other.id(collection), |id| {
                    let link = if field.ends_with("Ids") { json!([id]) } else { json!(id) };
                    caller.send(method, &path, json!({"name": "New", "title": "New", *field: link}))
                });
            }
        }
    }
    assert_as_if_missing(&other.issue.key, |key| {
        own.run.api.send("GET", &format!("/issues/{key}"), json!(null))
    });
    assert_as_if_missing(&other.id("people"), |id| {
        own.run.api.send("PATCH", &own.issue.path, json!({"assigneeUserId": id}))
    });
    assert_as_if_missing(&other.id("skills"), |id| {
        world.board.send("PATCH", &own.agent.path, json!({"desiredSkills": [id]}))
    });
    assert_as_if_missing(&other.id("secrets"), |id| {
        let env = json!({"KEY": {"type": "secret_ref", "secretId": id}});
        world.board.send("PATCH", &own.agent.path, json!({"adapterConfig": {"env": env}}))
    });
    assert_as_if_missing(&other.issue.id, |id| {
        let request = json!({"payload": {"issueId": id}});
        own.run.api.send("POST", &format!("{}/wakeup", own.agent.path), request)
    });

    assert_eq!(history(), before);
}

#[test]
fn filters_mentions_and_live_events_stay_inside_the_company() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let other = world.found("Globex");
    let (bob, secret, _) = other.at_work("Bob");
    let mut stream = EventStream::open(&run.api, &world.id).unwrap();

    for filter in [
        format!("issues?assigneeAgentId={}", bob.id),
        format!("heartbeat-runs?agentId={}", bob.id),
        format!("activity?entityId={}", secret.id),
        "issues?q=Bob".to_owned(),
    ] {
        assert_eq!(run.api.get(&format!("{}/{filter}", world.path)), json!([]), "{filter}");
    }
    run.comment(&issue, &bob.mention()).ok();
    bob.runs().only();

    secret.comment("For Globex alone.");
    let marker = world.file("The last event");
    assert!(stream.read_through(&marker.id).iter().all(|frame| frame["companyId"] == world.id));
    let refusals =
        [other.id, Uuid::new_v4().to_string()].map(|id| EventStream::open(&run.api, &id).err());
    assert_eq!(refusals, [Some(403); 2]);
}
