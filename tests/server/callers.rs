//! Every route, as each kind of caller. `callers.txt` says who is let in.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use uuid::Uuid;

use crate::harness::*;

const TABLE: &str = include_str!("callers.txt");

/// These go by names or ids that belong to no one company.
const UNBOUND: [&str; 6] = ["adapters", "documents", "nodes", "prices", "public", "tokens"];

struct Row {
    route: Route,
    /// A letter for each caller that is let in.
    admits: &'static str,
}

fn rows(world: &World) -> Vec<Row> {
    let lines = TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let cells = lines.map(|line| line.split_whitespace().collect::<Vec<_>>());
    let mut table: BTreeMap<_, _> = cells.map(|it| (it[1..].join(" "), it[0])).collect();
    let (mut rows, mut unlisted) = (Vec::new(), Vec::new());
    for route in Route::all(&world.board) {
        let name = format!("{} {}", route.method, route.template);
        match table.remove(&name) {
            Some(admits) => rows.push(Row { route, admits }),
            None => unlisted.push(name),
        }
    }
    assert!(unlisted.is_empty(), "say in callers.txt who may call {unlisted:#?}");
    assert!(table.is_empty(), "these rows have no route: {table:#?}");
    rows
}

impl Row {
    /// The status and the body of the answer, with the records that `id` chooses.
    fn send(&self, api: &Api, stage: &Furnished, id: impl Fn(&str) -> String) -> (u16, String) {
        let Route { method, template, .. } = &self.route;
        let path = self.route.path(&id);
        let reply = match (method.as_str(), template.rsplit('/').next().unwrap()) {
            (_, "ws") => {
                return (
                    EventStream::open(api, &id("companies")).err().unwrap_or(101),
                    String::new(),
                );
            }
            ("POST", "attachments") => api.upload(&path, "notes.txt", "Some text"),
            (_, "file" | "files") => {
                api.send(method, &format!("{path}?path=notes.md"), stage.valid_body(&self.route))
            }
            _ => api.send(method, &path, stage.valid_body(&self.route)),
        };
        (reply.status, reply.body.to_string())
    }

    fn bound_collections(&self) -> impl Iterator<Item = &str> {
        self.route.collections().into_iter().filter(|it| !UNBOUND.contains(it))
    }

    /// Reads come first, and last what takes away a record or a token that other routes need.
    fn turn(&self) -> impl Ord + use<> {
        let Route { method, template, .. } = &self.route;
        let stage = match (method.as_str(), template.as_str()) {
            ("GET", _) => 0,
            (_, "/auth/sign-out") => 5,
            ("DELETE", "/companies/{companyId}") => 4,
            (_, "/agents/{agent}/terminate") => 3,
            ("DELETE", _) => 2,
            _ => 1,
        };
        (stage, Reverse(template.len()))
    }
}

/// What went wrong, so that one run shows all of it.
#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn unless(&mut self, right: bool, who: &str, row: &Row, (status, body): &(u16, String)) {
        let Route { method, template, .. } = &row.route;
        if !right {
            self.0
                .push(format!("{} {method} {template} as {who}: {status} {body:.150}", row.admits));
        }
    }
}

#[test]
fn each_route_admits_the_callers_in_its_row_and_no_others() {
    let world = World::start();
    let [own, other] = ["Initech", "Globex"].map(|name| Furnished::new(&world, name));
    let [viewer, member, owner] =
        ["viewer", "member", "owner"].map(|role| world.admit(&own.company, role, role).api);
    let leaver = own.company.hire("Leaver");
    leaver.wake().ok();
    let ended = leaver.next_run();
    ended.exit(0);
    let people =
        [('v', "a viewer", &viewer), ('m', "a member", &member), ('o', "an owner", &owner)];
    let (mut rows, mut faults, nobody) = (rows(&world), Faults::default(), world.anonymous());
    rows.sort_by_key(Row::turn);

    let history = || [&own, &other].map(|it| it.company.get("/activity"));
    let before = history();
    for row in &rows {
        let others = [
            ('a', "an agent", &own.run.api),
            ('n', "nobody", &nobody),
            ('n', "an ended run", &ended.api),
        ];
        for (letter, who, api) in people.into_iter().chain(others) {
            if !row.admits.contains(letter) {
                let answer = row.send(api, &own, |it| own.id(it));
                let refused = answer.0 == 401 || (answer.0 == 403 && letter != 'n');
                faults.unless(refused, who, row, &answer);
            }
        }
        for (who, api) in
            [("another company's agent", &own.run.api), ("another company's owner", &owner)]
        {
            meets_no_foreign_record(&mut faults, row, (who, api), [&own, &other]);
        }
    }
    assert!(history() == before, "a refused request was stored: {:#?}", faults.0);

    // The agent has a company to itself, so that the records which it deletes are there for people.
    own.company.edit(json!({"status": "paused"}));
    for row in &rows {
        let others = [('a', "an agent", &other.run.api, &other), ('n', "nobody", &nobody, &own)];
        let callers = others.into_iter().chain(people.map(|(it, who, api)| (it, who, api, &own)));
        let mut used_up = false;
        for (letter, who, api, stage) in callers.filter(|(it, ..)| row.admits.contains(*it)) {
            let answer = row.send(api, stage, |it| stage.id(it));
            let let_in = match answer.0 {
                // An open route may turn down the password or the signature in the request.
                401 | 403 => {
                    ["wrong_password", "webhook_not_genuine"].iter().any(|it| answer.1.contains(it))
                }
                404 if row.route.method == "GET" => {
                    row.send(&world.board, stage, |it| stage.id(it)) == answer
                }
                404 => used_up || row.bound_collections().next().is_none(),
                status => status < 500,
            };
            faults.unless(let_in, who, row, &answer);
            used_up |= letter != 'a' && answer.0 < 300;
        }
    }
    assert!(faults.0.is_empty(), "{}", faults.0.join("\n"));
}

/// With any one id in its path, another company's record gets the same refusal as none at all.
fn meets_no_foreign_record(
    faults: &mut Faults,
    row: &Row,
    (who, api): (&str, &Api),
    [own, other]: [&Furnished; 2],
) {
    let count = row.route.collections().len();
    for swapped in row.bound_collections() {
        for rest in [own, other].into_iter().take(count) {
            let [real, unreal] = [other.id(swapped), Uuid::new_v4().to_string()].map(|id| {
                let choose = |it: &str| if it == swapped { id.clone() } else { rest.id(it) };
                let (status, body) = row.send(api, own, choose);
                (status, body.replace(&id, "ID"))
            });
            faults.unless(real == unreal && (401..=422).contains(&real.0), who, row, &real);
        }
    }
}
