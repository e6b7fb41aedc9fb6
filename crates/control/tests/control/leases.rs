//! The moments around the end of a lease, which are too short to hit from outside.

use std::time::Duration;

use bulldog_control::node::{self, lease, lease::Profile};
use bulldog_control::{Control, Credential, Error, dispatch, lifecycle, run};
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::usage::{Micros, Usage};
use bulldog_model::{node::Lease, refusal::Refusal, spool::Report};

use crate::rig::{Rig, bearer, block_on};

struct Pair {
    rig: Rig,
    /// It has claimed `run`.
    away: Control,
    run: Run,
}

impl Pair {
    fn new(bound: bool) -> Self {
        let rig = Rig::new();
        let away = rig.beside("away");
        lease::renew(&away, bound).wait().unwrap();
        rig.assign("Mend the net", Some(rig.agent("Ada")));
        let startable = rig.agenda().startable;
        let run = rig.on_node(&away, move |cx| dispatch::claim(cx, &startable)).remove(0);
        Self { rig, away, run }
    }

    fn prepare(&self) -> Option<lifecycle::Prepared> {
        let id = self.run.id;
        self.rig.on_node(&self.away, move |cx| lifecycle::prepare(cx, id))
    }

    fn expired_after(&self, time: Duration) -> Vec<String> {
        self.rig.world.advance(time);
        lease::expire(&self.rig.control).wait().unwrap()
    }

    fn view(&self) -> run::RunView {
        let id = self.run.id;
        self.rig.read(move |q| run::get(q, id))
    }
}

const MOMENT: Duration = Duration::from_millis(1);

#[test]
fn a_run_is_taken_only_after_the_lease_and_its_late_spend_is_still_booked() {
    let pair @ Pair { rig, away, run } = &Pair::new(true);
    let (prepared, id) = (pair.prepare().unwrap(), run.id);

    assert!(pair.expired_after(Lease::default().0).is_empty());
    assert_eq!(pair.expired_after(MOMENT), ["away"]);
    block_on(lease::catch_up(&rig.control)).unwrap();

    assert_eq!(pair.view().run.error(), Some("The node away lost its lease"));
    let write = rig.attempt(bearer(&prepared.turn.unwrap().token), |_| Ok(()));
    assert_eq!(write, Err(Refusal::Unauthenticated));
    assert!(lease::renew(away, true).wait().unwrap().term > prepared.term);
    let left = away.instance_query(Credential::System, dispatch::running_here).wait().unwrap();
    assert_eq!(left.iter().map(|run| run.id).collect::<Vec<_>>(), [id]);
    let spent = Report::Usage(Usage { cost: Some(Micros(7)), ..Usage::default() }.into());
    rig.on_node(away, move |cx| lifecycle::report(cx, id, vec![spent], 1));
    assert_eq!(pair.view().spend.unwrap().cost, Some(Micros(7)));
    rig.assert_invariants();
}

#[test]
fn a_node_that_is_gone_starts_nothing_that_it_had_claimed() {
    let pair = Pair::new(true);
    pair.expired_after(Lease::default().0 + MOMENT);

    assert!(pair.prepare().is_none());
    assert_eq!(pair.view().run.status, RunStatus::Interrupted);
}

#[test]
fn a_node_whose_agents_have_no_deadline_keeps_its_runs_until_an_operator_forgets_it() {
    let pair @ Pair { rig, away, .. } = &Pair::new(false);
    let forget = || block_on(node::forget(&rig.control, Credential::Operator, "away".to_owned()));
    assert!(matches!(forget(), Err(Error::Refused(Refusal::NodeStillUp(_)))));

    assert!(pair.expired_after(100 * Lease::default().0).is_empty());
    let stranger = Profile { key: "another home's".to_owned(), ..Profile::default() };
    assert!(matches!(
        lease::join(away, stranger).wait(),
        Err(Error::Refused(Refusal::NodeNameTaken(_)))
    ));
    forget().unwrap();

    assert_eq!(pair.view().run.status, RunStatus::Interrupted);
    assert!(matches!(lease::renew(away, true).wait(), Err(Error::Refused(_))));
    rig.assert_invariants();
}
