//! The store's own promises, on whichever database the environment names.

use std::sync::mpsc;

use bulldog_control::issue::{self, IssueChange};
use bulldog_control::{Credential, Error, Page, company, label};
use bulldog_model::node::Lease;
use bulldog_model::refusal::Refusal;
use bulldog_store::{Location, Store};

use crate::rig::{Database, Rig};

#[test]
fn a_command_that_fails_or_panics_undoes_only_itself() {
    let rig = Rig::new();
    let (release, gate) = mpsc::channel::<()>();
    // While this one waits, the rest pile up behind it and are committed together.
    let first = rig.control.command(Credential::Operator, rig.company, move |_, _| Ok(gate.recv()));
    let submit = |name: &'static str, then: fn() -> Result<(), Error>| {
        rig.control.command(Credential::Operator, rig.company, move |cx, _| {
            label::create(cx, name.to_owned(), "#000000".to_owned()).and_then(|_| then())
        })
    };
    let batch = [
        submit("kept", || Ok(())),
        submit("refused", || Err(Refusal::Unauthenticated.into())),
        submit("panicked", || panic!("a bug in one command")),
        submit("kept too", || Ok(())),
    ];
    release.send(()).unwrap();
    first.wait().unwrap().unwrap();

    assert_eq!(batch.map(|pending| pending.wait().is_ok()), [true, false, false, true]);
    let mut names: Vec<_> =
        rig.read(|q| label::list(q, Page::ALL)).items.into_iter().map(|it| it.name).collect();
    names.sort();
    assert_eq!(names, ["kept", "kept too"]);
    rig.assert_invariants();
}

#[test]
fn a_company_with_a_history_can_be_deleted_whole() {
    let rig = Rig::new();
    let parent = rig.assign("Mend the net", Some(rig.agent("Ada")));
    let child = IssueChange { title: Some("Buy twine".to_owned()), ..IssueChange::default() };
    let options = issue::ChildOptions { block_parent_until_done: true, ..Default::default() };
    rig.end(rig.next_run().run.id, bulldog_model::spool::Ending::Completed, true);
    rig.board(move |cx| issue::create_child(cx, parent, child, options));

    rig.board(|cx| company::delete(cx, cx.company_id()));

    let left = rig.control.instance_query(Credential::Operator, |it| company::list(it, Page::ALL));
    assert!(left.wait().unwrap().items.is_empty());
    assert!(rig.agenda().startable.is_empty());
}

#[test]
fn a_database_from_a_newer_version_is_refused() {
    let database = Database::new(true);
    drop(Store::open(&database.location, Lease::default().stall()).unwrap());
    let newer =
        "INSERT INTO refinery_schema_history VALUES (999, 'later', '2030-01-01T00:00:00Z', '1')";
    match &database.location {
        Location::Postgres(url) => {
            postgres::Client::connect(url, postgres::NoTls).unwrap().batch_execute(newer).unwrap();
        }
        Location::Sqlite(path) => {
            rusqlite::Connection::open(path).unwrap().execute_batch(newer).unwrap()
        }
        Location::Memory => unreachable!("it was asked for on disk"),
    }
    assert!(matches!(
        Store::open(&database.location, Lease::default().stall()),
        Err(bulldog_store::Error::Newer(999))
    ));
}
