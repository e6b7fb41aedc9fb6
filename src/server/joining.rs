//! Entering this node in the records, and the reasons for which it may not.

use std::{thread::sleep, time::Duration, time::Instant};

use bulldog_control::node::{self, lease, lease::Profile};
use bulldog_control::{Control, Credential::System, Error as Fault, secret};

use super::{CHECK_THE_MACHINE, identity, records::Records};
use crate::error::{Error, Explain, Result};

const GLANCE: Duration = Duration::from_millis(100);

/// It blocks.
pub fn join(control: &Control, records: &Records, profile: Profile) -> Result {
    take_name(control, records)?;
    check_master_key(control)?;
    let joined = lease::join(control, profile).wait();
    let hint = match &joined {
        Err(Fault::Refused(refusal)) => refusal.hint(true),
        _ => records.hint().to_owned(),
    };
    joined.explain("cannot start", hint)?;
    if control.is_shared() {
        identity::keep_name(&records.home, &records.node)?;
    }
    let stored = control.set_board_token(&identity::board_token(&records.home)?).wait();
    stored.explain("cannot store the board token", records.hint())?;
    control.exchange_signals().explain("cannot start", CHECK_THE_MACHINE)
}

/// Waits for as long as a server that has died could still have it.
fn take_name(control: &Control, records: &Records) -> Result {
    let give_up = Instant::now() + control.config().limits.lease.stall() * 3 / 2;
    while !lease::hold_name(control).wait().explain("cannot start", records.hint())? {
        if Instant::now() > give_up {
            return Err(Error::new(
                format!("another home is running as the node {}", records.node),
                "start this one with a new, empty home and another `--node-name`",
            ));
        }
        sleep(GLANCE);
    }
    Ok(())
}

/// Without it a node would claim runs that the others could start, and fail them.
fn check_master_key(control: &Control) -> Result {
    if control.instance_query(System, secret::missing_keys).wait().is_ok_and(|it| it.is_empty()) {
        return Ok(());
    }
    let (what, remedy) =
        ("the secrets' master key is missing here", "set BULLDOG_SECRETS_KEY to it");
    let peers = control.instance_query(System, node::peers).wait().unwrap_or_default();
    if peers.iter().any(|peer| !peer.gone) {
        return Err(Error::new(what, format!("{remedy}, as on the other nodes")));
    }
    tracing::warn!("{what}; {remedy}");
    Ok(())
}

pub fn ousted(why: Fault) -> Error {
    match why {
        Fault::Refused(_) => Error::new("this node has been forgotten", "start it again to rejoin"),
        Fault::Store(fault) => Error::new(
            format!("this node must stop: {fault}"),
            "start it again, with the version that the others run",
        ),
    }
}
