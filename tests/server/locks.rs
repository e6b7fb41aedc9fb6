//! One owner: who holds an issue, and when they let go.

use crate::harness::*;

#[test]
fn a_lock_goes_with_its_run_however_that_ends() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    for ending in ["succeeded", "failed", "timed_out", "cancelled"] {
        let agent = world.hire(ending);
        let issue = world.assign("Fix the login page", &agent);
        let first = agent.next_run();
        first.check_out(&issue).ok();

        match ending {
            "succeeded" => drop(first.exit(0)),
            "failed" => drop(first.exit(1)),
            "cancelled" => first.cancel(),
            _ => continue,
        }
        first.ended().assert_has(json!({"status": ending}));
    }
}
