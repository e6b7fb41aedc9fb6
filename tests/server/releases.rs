//! Data that a release has stored opens, whole, in every later one.
//!
//! `tests/releases` has a folder for each format. Add one for a new format with
//! `cargo test --test server -- --ignored releases::record`, and never change those that are there.

use std::io::{self, Write};
use std::{fs, fs::File, path::Path};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};

use crate::harness::*;

/// Fields that stand for stored facts, and that neither time nor the end of a run changes.
const LASTING: [&str; 10] =
    ["id", "identifier", "title", "name", "body", "key", "email", "slug", "sha256", "costCents"];
const MASTER_KEY: &str =
    "BULLDOG_SECRETS_KEY=00000000000000000000000000000000000000000000000000000000000000aa";

/// Every route that reads the company's records.
pub fn paths(world: &World, stage: &Furnished) -> Vec<String> {
    let reads = Route::all(&world.board).into_iter().filter(|route| route.method == "GET");
    let is_own =
        |route: &Route| !route.collections().is_empty() && !route.template.ends_with("/ws");
    reads.filter(is_own).map(|route| route.path(|collection| stage.id(collection))).collect()
}

/// For each path, the lasting facts in its answer.
pub fn answers(api: &Api, paths: &[String]) -> Value {
    let answer = |path: &String| {
        let reply = api.send("GET", path, Value::Null);
        let mut found = Vec::new();
        facts(&reply.body, &mut found);
        (reply.is_ok() && !found.is_empty()).then(|| (path.clone(), json!(found)))
    };
    Value::Object(paths.iter().filter_map(answer).collect())
}

fn facts(answer: &Value, found: &mut Vec<String>) {
    for item in answer.as_array().map_or(std::slice::from_ref(answer), Vec::as_slice) {
        let present = LASTING.iter().filter(|name| !item[name].is_null());
        found.extend(present.map(|name| format!("{name}: {}", item[name])));
    }
}

#[track_caller]
pub fn assert_answers(api: &Api, wanted: &Value) {
    let wanted = wanted.as_object().unwrap();
    assert!(wanted.len() > 40, "only {} answers are recorded", wanted.len());
    for (path, wanted) in wanted {
        // This report would otherwise be of the month in which the test runs.
        let query = if path.ends_with("/costs") { "?period=all" } else { "" };
        let mut found = Vec::new();
        facts(&api.get(&format!("{path}{query}")), &mut found);
        let missing: Vec<_> =
            wanted.items().iter().filter(|it| !found.iter().any(|fact| fact == *it)).collect();
        assert!(missing.is_empty(), "{path} has lost {missing:?}");
    }
}

#[test]
fn every_released_format_opens_whole() {
    let formats: Vec<_> = fs::read_dir(repository("tests/releases")).unwrap().flatten().collect();
    assert!(formats.iter().any(|it| it.file_name() == *bulldog_control::FORMAT.to_string()));
    for format in formats {
        let (scratch, folder) = (Scratch::new(), format.path());
        let server = Server::prepare(scratch.path(), &[MASTER_KEY, "BULLDOG_KEEP_EVENTS=forever"]);
        fs::create_dir(&server.home).unwrap();
        let mut packed = GzDecoder::new(File::open(folder.join("bulldog.db.gz")).unwrap());
        io::copy(&mut packed, &mut File::create(server.home.join("bulldog.db")).unwrap()).unwrap();
        keep_invitations_open(&server.home.join("bulldog.db"));
        if let Some(database) = server.database() {
            let cli = server.cli.env("BULLDOG_DATABASE_URL", "");
            cli.run(&["db", "move", "--to", &database.url()]).ok();
        }

        server.start();

        let wanted =
            serde_json::from_slice(&fs::read(folder.join("answers.json")).unwrap()).unwrap();
        assert_answers(&server.board(), &wanted);
        server.board().get("/audit").assert_has(json!({"findings": []}));
        // That opens every sealed value.
        server.cli.run(&["secret", "rotate-key", "--company", "Initech"]).ok();
        assert!(!server.log().contains("master key is missing"));
    }
}

/// Those in a fixture would end a week after it was recorded.
fn keep_invitations_open(database: &Path) {
    let a_century_longer = "UPDATE invitations SET expires_at = expires_at + 36500 * 86400000";
    rusqlite::Connection::open(database).unwrap().execute(a_century_longer, []).unwrap();
}

#[test]
#[ignore = "it writes the fixture of a new format"]
fn record() {
    let folder = repository("tests/releases").join(bulldog_control::FORMAT.to_string());
    fs::create_dir(&folder).expect("a format's fixture is never replaced");
    let world = World::with(&[Server::SQLITE, MASTER_KEY]);
    let stage = Furnished::new(&world, "Initech");
    // A paused company starts nothing, and so owes its channels nothing.
    stage.company.edit(json!({"status": "paused"}));
    stage.run.ended();
    let answers = answers(&world.board, &paths(&world, &stage));
    fs::write(folder.join("answers.json"), format!("{answers:#}\n")).unwrap();
    world.server.stop();
    world.server.tamper("VACUUM");
    pack(&world.server.home.join("bulldog.db"), &folder.join("bulldog.db.gz"));
}

fn pack(from: &Path, to: &Path) {
    let mut packed = GzEncoder::new(File::create(to).unwrap(), Compression::best());
    packed.write_all(&fs::read(from).unwrap()).unwrap();
    packed.finish().unwrap();
}
