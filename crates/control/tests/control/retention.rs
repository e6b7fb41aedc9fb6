//! What expires, and what does not.

use std::time::Duration;

use bulldog_control::{Credential, Page, activity, approval, retention, run};
use bulldog_model::retention::{FileKind, Retention};
use bulldog_model::spool::{Ending, Report};
use bulldog_model::usage::{Micros, Usage};
use bulldog_model::{approval::ApprovalKind, event::Action, run::LogState};

use crate::rig::{Rig, block_on};

#[test]
fn history_expires_in_batches_and_leaves_costs_and_decisions() {
    let rig = Rig::new();
    rig.assign("Mend the net", Some(rig.agent("Ada")));
    let id = rig.next_run().run.id;
    let spent = Report::Usage(Usage { cost: Some(Micros(7)), ..Usage::default() }.into());
    rig.system(move |cx| bulldog_control::lifecycle::report(cx, id, vec![spent], 1));
    rig.end(id, Ending::Completed, true);
    let request = rig
        .board(|cx| {
            approval::request(
                cx,
                ApprovalKind::RequestBoardApproval,
                serde_json::json!({}),
                Vec::new(),
            )
        })
        .id;
    rig.board(move |cx| approval::decide(cx, request, approval::Ruling::Approve, None));
    (0..250).for_each(|_| _ = rig.assign("Filler", None));
    let actions = || -> Vec<_> {
        let events = rig.read(|q| activity::after(q, 0, Page::ALL)).items;
        events.iter().map(|event| event.action).collect()
    };
    let after_days = |days: u64| {
        rig.world.advance(Duration::from_secs(days * 24 * 3600));
        block_on(retention::sweep(&rig.control, Retention::default())).unwrap();
        rig.read(move |q| run::detail(q, id))
    };
    let all = actions();

    assert_eq!(after_days(89).view.run.log_state, LogState::Kept);
    let old = after_days(2);
    assert_eq!((old.view.run.log_state, old.brief), (LogState::Expired, None));
    let discards =
        rig.control.instance_query(Credential::System, retention::discards).wait().unwrap();
    assert_eq!(
        discards.iter().map(|it| (it.kind, it.id)).collect::<Vec<_>>(),
        [(FileKind::Log, id.0)]
    );
    assert_eq!(actions(), all);

    assert_eq!(after_days(300).view.spend.unwrap().cost, Some(Micros(7)));
    use Action::{ApprovalApproved, ApprovalCreated, CompanyCreated, IssueCreated};
    assert_eq!(actions(), [CompanyCreated, ApprovalCreated, ApprovalApproved, IssueCreated]);
    rig.assign("Afterwards", None);
    assert_eq!(rig.read(activity::last_seq), all.len() as u64 + 1);
    rig.assert_invariants();
}
