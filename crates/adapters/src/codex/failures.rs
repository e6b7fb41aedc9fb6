//! Names a failure. Codex gives only prose, so its wording decides, but never that of the agent.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::time::Timestamp;
use jiff::{SignedDuration, ZonedDateTime, civil, tz::TimeZone};

use crate::{coding::Turn, program::Finish};

const OVERFLOW: &str = "ran out of room";
const WORDINGS: &[(&str, FailureKind)] = &[
    ("hit your usage limit", FailureKind::Quota),
    ("Quota exceeded", FailureKind::Quota),
    ("out of credits", FailureKind::Quota),
    ("hit your spend cap", FailureKind::Quota),
    ("sign in again", FailureKind::Login),
    ("Missing environment variable", FailureKind::Login),
    ("at capacity", FailureKind::Transient),
    ("high demand", FailureKind::Transient),
    ("stream disconnected", FailureKind::Transient),
    ("Connection failed", FailureKind::Transient),
    ("error sending request", FailureKind::Transient),
    ("timed out", FailureKind::Transient),
];

/// What it says of its own settings, and of a flag that this version does not have.
const BAD_SETTINGS: &[&str] = &[
    "Error loading config",
    "Error finding codex home",
    "Unknown feature flag",
    "error: unexpected argument",
];

/// `zone` is the one in which Codex tells the time.
pub fn of_turn(message: &str, zone: TimeZone, turn: &Turn) -> Failure {
    let worded = WORDINGS.iter().find(|(words, _)| message.contains(words));
    let kind = match (status(message), worded) {
        (Some(status), _) => turn.kind_of_status(Some(status)),
        (None, Some((_, kind))) => *kind,
        // A 400 is passed on as the provider's bare answer.
        _ if message.contains(OVERFLOW) || message.contains("invalid_request_error") => {
            turn.kind_of_rejection()
        }
        _ => FailureKind::Crash,
    };
    let now = jiff::Timestamp::now().to_zoned_datetime(zone);
    let retry_at = reset(message, &now).filter(|_| kind == FailureKind::Quota);
    Failure { retry_at, ..turn.failure(kind, message) }
}

/// For a Codex that exited before its first event.
pub fn of_start(finish: &Finish, turn: &Turn) -> Option<Failure> {
    let said = &finish.stderr[finish.stderr.rfind("\nError").unwrap_or(0)..];
    let kind = if said.contains("thread/resume") {
        turn.kind_of_rejection()
    } else if BAD_SETTINGS.iter().any(|words| said.contains(words)) {
        FailureKind::Configuration
    } else {
        return None;
    };
    Some(turn.failure(kind, said))
}

/// As in "unexpected status 401 Unauthorized" and "last status: 429 Too Many Requests".
fn status(message: &str) -> Option<u16> {
    let (_, rest) =
        message.split_once("unexpected status ").or(message.split_once("last status: "))?;
    rest.get(..3)?.parse().ok()
}

/// As in "Try again at 5:19 PM." or, on another day, "Try again at Dec 28th, 2026 5:40 AM."
fn reset(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let when = message.rsplit_once("again at ")?.1.trim_end().trim_end_matches('.');
    let minute = match when.split_once(", ") {
        Some((day, rest)) => {
            let day = day.trim_end_matches(char::is_alphabetic);
            civil::DateTime::strptime("%b %d %Y %I:%M %p", format!("{day} {rest}")).ok()?
        }
        None => now.date().to_datetime(civil::Time::strptime("%I:%M %p", when).ok()?),
    };
    // The seconds are cut off, so the limit may last until the end of that minute.
    let start = now.time_zone().to_timestamp(minute).ok()?;
    let end = start.checked_add(SignedDuration::from_mins(1)).ok()?;
    (end > now.timestamp()).then(|| Timestamp::from_millis(end.as_millisecond()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn afternoon() -> ZonedDateTime {
        "2026-12-25T16:19:30+02:00[+02:00]".parse().unwrap()
    }

    #[test]
    fn a_reset_is_read_in_the_tools_time_zone() {
        for (said, want) in [
            ("Try again at 5:19 PM.", Some("2026-12-25T15:20:00Z")),
            ("Upgrade, or try again at Jan 2nd, 2027 12:05 AM.", Some("2027-01-01T22:06:00Z")),
            ("Try again at 9:00 AM.", None),
            ("Try again later.", None),
        ] {
            let want = want.map(|time| time.parse::<jiff::Timestamp>().unwrap().as_millisecond());
            assert_eq!(reset(said, &afternoon()).map(Timestamp::millis), want, "{said}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_reset_is_never_in_the_past(
            said in "again at ((Dec|Feb|é) [0-9]{1,2}th, [0-9]{1,5} )?[0-9]{1,2}:[0-9]{2} [AP]M\\.",
        ) {
            let now = afternoon().timestamp().as_millisecond();
            prop_assert!(reset(&said, &afternoon()).is_none_or(|reset| reset.millis() > now));
        }
    }
}
