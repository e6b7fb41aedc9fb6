//! A pass of the dispatcher, and what it hands to the runner.

use bulldog_control::dispatch::{self, Claimed};
use bulldog_control::{Control, Credential, run};
use bulldog_model::refusal::Refusal;

use crate::rig::{Database, Rig, bearer, block_on};

fn pass(control: &Control) -> Vec<Claimed> {
    let mut claimed = Vec::new();
    block_on(dispatch::pass(control, |it| claimed.push(it))).unwrap();
    claimed
}

#[test]
fn on_sqlite_a_run_is_prepared_by_the_time_that_its_claim_has_committed() {
    let rig = Rig::new();
    rig.assign("Mend the net", Some(rig.agent("Ada")));

    let Claimed { run, preparing } = pass(&rig.control).pop().unwrap();

    let stored = rig.read(move |q| run::get(q, run.id)).run;
    assert_eq!([preparing.is_some(), stored.prepared_at.is_some()], [!Database::is_postgres(); 2]);
    let prepared = preparing.map_or_else(|| rig.prepare(run.id), |it| it.wait().unwrap());
    let token = prepared.unwrap().turn.unwrap().token;
    assert_eq!(rig.attempt(bearer(&token), |cx| Ok(cx.actor().run())).unwrap(), Some(run.id));
    rig.assert_invariants();
}

/// If its claim were undone, another node could have the run by the time that it was prepared.
#[test]
fn a_node_among_others_prepares_nothing_before_its_claim_has_committed() {
    let rig = Rig::new();
    rig.assign("Mend the net", Some(rig.agent("Ada")));

    let Claimed { run, preparing } = pass(&rig.beside("other")).pop().unwrap();

    assert!(preparing.is_none());
    assert_eq!(rig.read(move |q| run::get(q, run.id)).run.prepared_at, None);
}

#[test]
fn a_prepare_that_follows_an_undone_claim_does_nothing() {
    let rig = Rig::new();
    rig.assign("Mend the net", Some(rig.agent("Ada")));
    let startable = rig.agenda().startable;
    let id = startable[0].run;

    let undone = rig.attempt::<()>(Credential::System, move |cx| {
        assert_eq!(dispatch::claim(cx, &startable)?.len(), 1);
        Err(Refusal::Unauthenticated.into())
    });

    assert!(matches!(undone, Err(Refusal::Unauthenticated)));
    assert!(rig.prepare(id).is_none());
    assert_eq!(pass(&rig.control).pop().unwrap().run.id, id);
    rig.assert_invariants();
}
