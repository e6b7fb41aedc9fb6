//! What happens when the database is wrong, which no command can bring about.

use std::sync::mpsc;

use bulldog_control::audit::{self, Invariant};
use bulldog_control::{ActivityFilter, Page, activity, checkout};
use bulldog_model::checkout::{Grip, Lock};
use bulldog_model::event::{Action, Event};
use bulldog_model::id::{IssueId, RunId};
use bulldog_model::issue::{Halt, Issue, IssueStatus};
use bulldog_model::node::Lease;
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::{id::UserId, path::StoredPath, spool::Ending, time::Timestamp, wakeup::Wakeup};
use bulldog_store::{Result, Store, Tx};
use uuid::Uuid;

use crate::rig::{Rig, bearer};

fn tamper(rig: &Rig, damage: impl FnOnce(&Tx) -> Result<()> + Send + 'static) {
    let (done, finished) = mpsc::channel();
    let store = Store::open(&rig.database.location, Lease::default().stall()).unwrap();
    store.write(damage, move |result| done.send(result).unwrap());
    finished.recv().unwrap().unwrap();
}

fn plant_lock(rig: &Rig, issue_id: IssueId, run_id: RunId) {
    let taken_at = Timestamp::from_millis(0);
    let lock = Lock { issue_id, company_id: rig.company, run_id, grip: Grip::CheckedOut, taken_at };
    tamper(rig, move |tx| tx.insert(&lock));
}

#[test]
fn a_lock_whose_run_is_terminal_or_missing_is_adopted_and_the_adoption_recorded() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    rig.assign("Mend the net", Some(ada));
    let ended = rig.next_run().run.id;
    rig.end(ended, Ending::Completed, true);
    let live = rig.next_run();

    for stale in [ended, RunId(Uuid::max())] {
        let issue = rig.assign("Tar the hull", None);
        plant_lock(&rig, issue, stale);
        let take = move |cx: &mut bulldog_control::Command<'_>| {
            checkout::check_out(cx, issue, ada, &[IssueStatus::Backlog])
        };
        let taken = rig.attempt(bearer(&live.token), take).unwrap();

        assert_eq!(taken.holder.unwrap().checkout_run(), Some(live.run.id));
        let filter = ActivityFilter { entity_id: Some(issue.0), ..ActivityFilter::default() };
        let history = rig.read(move |q| activity::list(q, &filter, Page::ALL)).items;
        let adoption = history.iter().find(|event| event.action == Action::LockAdopted).unwrap();
        assert_eq!(adoption.details["fromRunId"], stale.to_string());
        rig.assert_invariants();
    }
}

type Damage = fn(&Tx, IssueId, RunId) -> Result<()>;

#[test]
fn the_audit_notices_a_breach_of_each_invariant() {
    let cases: [(Invariant, Damage); 7] = [
        (Invariant::OneOwner, |tx, _, run| {
            tx.update(&Run {
                status: RunStatus::Running,
                node: Some("node".into()),
                ..tx.find(run)?.unwrap()
            })
        }),
        (Invariant::OnlyLiveRunsHaveAuthority, |tx, _, run| {
            tx.update(&Run { token_hash: Some("early".into()), ..tx.find(run)?.unwrap() })
        }),
        (Invariant::NoWakeupIsLost, |tx, _, run| {
            tx.update(&Wakeup { run_id: None, ..tx.open_wakeups_for(run)?.remove(0) })
        }),
        (Invariant::EveryIssueHasAPath, |tx, issue, _| tx.delete::<StoredPath>(issue)),
        (Invariant::AutomationConverges, |tx, issue, _| {
            let halt = Some(Halt::Stopped { by: UserId::operator(), taken_over: false });
            tx.update(&Issue { halt, ..tx.find(issue)?.unwrap() })
        }),
        (Invariant::RecordsTellTheTruth, |tx, _, run| {
            tx.update(&Run {
                finished_at: Some(Timestamp::from_millis(0)),
                ..tx.find(run)?.unwrap()
            })
        }),
        (Invariant::WritesAreDurable, |tx, issue, _| {
            let company = tx.company_of::<Issue>(issue)?.unwrap();
            let first = tx.events_after(company, None, 0, Page::first(1))?.items.remove(0);
            tx.insert(&Event { seq: 1_000, ..first })
        }),
    ];
    for (invariant, damage) in cases {
        let rig = Rig::new();
        let issue = rig.assign("Mend the net", Some(rig.agent("Ada")));
        let queued = rig.agenda().startable[0].run;
        rig.assert_invariants();
        tamper(&rig, move |tx| damage(tx, issue, queued));
        let findings = rig.findings();
        assert!(findings.iter().any(|it| it.invariant == invariant), "{invariant:?}: {findings:?}");
    }
}

#[test]
fn the_backstop_gives_stranded_work_its_path_back() {
    let rig = Rig::new();
    let issue = rig.assign("Mend the net", Some(rig.agent("Ada")));
    let run = rig.next_run().run.id;
    tamper(&rig, move |tx| {
        tx.update(&Run { status: RunStatus::Failed, token_hash: None, ..tx.find(run)?.unwrap() })
    });
    assert_ne!(rig.findings(), []);

    rig.system(|cx| audit::repair(cx, cx.company_id()));

    rig.assert_invariants();
    assert_eq!(rig.next_run().run.issue_id, Some(issue));
}
