//! A pass of the dispatcher, and what it hands to the runner.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bulldog_control::dispatch::{self, Begin, Claimed};
use bulldog_control::issue::{self, IssueChange};
use bulldog_control::{Control, Credential, Standby, run};
use bulldog_model::{id::RunId, refusal::Refusal};

use crate::rig::{Database, Rig, bearer, block_on};

/// What is begun for a run is its id.
fn pass(control: &Control) -> (Vec<Claimed<RunId>>, Option<Standby<RunId>>) {
    let (begin, mut claimed): (Begin<_>, _) = (Arc::new(|run| run), Vec::new());
    let pass = block_on(dispatch::pass(control, &begin, |it| claimed.push(it))).unwrap();
    (claimed, pass.standby)
}

fn claim(control: &Control) -> Claimed<RunId> {
    pass(control).0.pop().unwrap()
}

/// The runs that it has claimed. A node among others has none.
fn end(standby: Option<Standby<RunId>>) -> Vec<Claimed<RunId>> {
    assert_eq!(standby.is_none(), Database::is_postgres());
    standby.map(|it| block_on(it.end()).unwrap()).unwrap_or_default()
}

#[test]
fn on_sqlite_a_run_is_begun_and_prepared_by_the_time_that_its_claim_has_committed() {
    let rig = Rig::new();
    rig.assign("Mend the net", Some(rig.agent("Ada")));

    let Claimed { run, ahead } = claim(&rig.control);

    let is_alone = !Database::is_postgres();
    assert_eq!(rig.read(move |q| run::get(q, run.id)).run.prepared_at.is_some(), is_alone);
    assert_eq!(ahead.as_ref().map(|it| it.begun), is_alone.then_some(run.id));
    let prepared = ahead.map_or_else(|| rig.prepare(run.id), |it| it.prepared.wait().unwrap());
    let token = prepared.unwrap().turn.unwrap().token;
    assert_eq!(rig.attempt(bearer(&token), |cx| Ok(cx.actor().run())).unwrap(), Some(run.id));
    rig.assert_invariants();
}

#[test]
fn a_standby_claims_one_run_in_the_commit_that_queues_it() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let (_, standby) = pass(&rig.control);

    let first = rig.assign("Mend the net", Some(ada));
    assert_eq!(rig.issue(first).holder.is_some(), standby.is_some());
    let second = rig.assign("Tar the boat", Some(ada));

    let mut claimed = end(standby);
    assert_eq!(rig.issue(second).holder, None);
    claimed.extend(pass(&rig.control).0);
    let issues: Vec<_> = claimed.iter().filter_map(|it| it.run.issue_id).collect();
    assert_eq!(issues, [first, second]);
    rig.assert_invariants();
}

#[test]
fn a_standby_that_has_ended_or_was_dropped_claims_nothing() {
    let leavings: [fn(_); 2] = [|standby| assert!(end(standby).is_empty()), drop];
    for leave in leavings {
        let rig = Rig::new();
        leave(pass(&rig.control).1);

        let issue = rig.assign("Mend the net", Some(rig.agent("Ada")));

        assert_eq!(claim(&rig.control).run.issue_id, Some(issue));
    }
}

#[test]
fn a_standby_claims_nothing_for_a_command_that_is_undone() {
    let rig = Rig::new();
    let (ada, issue) = (rig.agent("Ada"), rig.assign("Mend the net", None));
    let (_, standby) = pass(&rig.control);

    let undone = rig.attempt::<()>(Credential::System, move |cx| {
        let title = Some("Tar the boat".to_owned());
        let change =
            IssueChange { title, assignee_agent_id: Some(Some(ada)), ..Default::default() };
        issue::create_child(cx, issue, change, Default::default())?;
        Err(Refusal::Unauthenticated.into())
    });

    assert!(matches!(undone, Err(Refusal::Unauthenticated)));
    assert!(end(standby).is_empty());
    rig.assert_invariants();
}

#[test]
fn a_standby_whose_claim_fails_says_so_and_leaves_the_run_queued() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let failing: Begin<RunId> = Arc::new(|_| panic!("the runner cannot begin"));
    let standby = block_on(dispatch::pass(&rig.control, &failing, drop)).unwrap().standby;

    let issue = rig.assign("Mend the net", Some(ada));

    let failed = standby.map(|it| block_on(it.end()).is_err());
    assert_eq!(failed, (!Database::is_postgres()).then_some(true));
    assert_eq!(rig.issue(issue).holder, None);
    assert_eq!(claim(&rig.control).run.issue_id, Some(issue));
    rig.assert_invariants();
}

#[test]
fn a_pass_begins_nothing_ahead_once_a_claim_has_failed() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    (0..40).for_each(|_| _ = rig.assign("Mend the net", Some(ada)));
    let begun = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&begun);
    let failing: Begin<RunId> = Arc::new(move |_| {
        counted.fetch_add(1, Ordering::Relaxed);
        panic!("the runner cannot begin")
    });

    let mut claimed = Vec::new();
    let failed = block_on(dispatch::pass(&rig.control, &failing, |it| claimed.push(it))).is_err();

    assert_eq!(failed, !Database::is_postgres());
    assert_eq!(begun.load(Ordering::Relaxed), usize::from(failed));
    assert!(!claimed.is_empty() && claimed.iter().all(|it| it.ahead.is_none()));
    rig.assert_invariants();
}

#[test]
fn there_is_no_standby_while_runs_wait_for_a_slot() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let slots = rig.read(move |q| bulldog_control::agent::get(q, ada));
    for _ in 0..=slots.agent.config.heartbeat.max_concurrent_runs {
        rig.assign("Mend the net", Some(ada));
    }
    pass(&rig.control);

    let (claimed, standby) = pass(&rig.control);

    assert!(claimed.is_empty() && standby.is_none());
}

/// If its claim were undone, another node could have the run by the time that it was prepared.
#[test]
fn a_node_among_others_prepares_nothing_before_its_claim_has_committed() {
    let rig = Rig::new();
    rig.assign("Mend the net", Some(rig.agent("Ada")));

    let other = rig.beside("other");
    let Claimed { run, ahead } = claim(&other);

    assert!(ahead.is_none() && pass(&other).1.is_none());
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
    assert_eq!(claim(&rig.control).run.id, id);
    rig.assert_invariants();
}
