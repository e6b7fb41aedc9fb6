//! Cron in a time zone, and what is owed after a gap.

use std::time::Duration;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{CATCH_UP_MAX, CatchUp};
use crate::{refusal::Refusal, text, time::Timestamp, time::zone_name};

const FIELD: &str = "cron_expression";
/// A slot that is met no later than this was not missed, so a restart costs nothing.
const GRACE: Duration = Duration::from_secs(300);
/// The most slots dealt with in one transaction. Any others stay due.
const BATCH_MAX: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub cron: String,
    /// An IANA name.
    pub timezone: String,
}

/// A moment at which a schedule fires.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Slot {
    pub at: Timestamp,
    /// On the schedule's own clock: `Mon 2026-03-09 09:00 EDT`.
    pub local: String,
}

/// The slots that have come, oldest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Arrears {
    pub missed: Vec<Timestamp>,
    pub to_fire: Vec<Timestamp>,
    pub next: Option<Timestamp>,
}

impl Schedule {
    pub fn new(cron: &str, timezone: &str, now: Timestamp) -> Result<Self, Refusal> {
        let timezone =
            zone_name(timezone.trim()).map_err(|problem| Refusal::broken("timezone", problem))?;
        let cron = text::line(FIELD, cron.split_whitespace().collect::<Vec<_>>().join(" "))?;
        let schedule = Self { cron, timezone };
        schedule.pattern().map_err(|cause| {
            let form = "must be minute, hour, day, month and weekday, as in `30 9 * * MON-FRI`";
            Refusal::broken(FIELD, format!("{form} ({})", text::gist(&cause.to_string(), 200)))
        })?;
        match schedule.slots_after(now).next() {
            Some(_) => Ok(schedule),
            None => Err(Refusal::broken(FIELD, "names a day that never comes")),
        }
    }

    /// With `NoWildcard`, `30 2,14 * * *` counts as times of day too, and so is neither lost nor
    /// doubled when the clocks change. By default only a single time of day is.
    fn pattern(&self) -> Result<Cron, croner::CronError> {
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
        let parser = parser.sloppy_ranges(true).fixed_time_rule(FixedTimeRule::NoWildcard);
        parser.build().parse(&self.cron)
    }

    pub fn slots_after(&self, moment: Timestamp) -> impl Iterator<Item = Timestamp> + use<> {
        let whole_second = Timestamp::from_millis(moment.millis() - moment.millis() % 1_000);
        let start = whole_second.moment().in_tz(&self.timezone).ok();
        let slots = self.pattern().ok().zip(start).map(|(cron, start)| cron.iter_after(start));
        let slots = slots.into_iter().flatten();
        slots.map(|slot| Timestamp::from(slot.timestamp()))
    }

    /// What to do at `now`, when `first` is the oldest slot that has not been dealt with.
    pub fn arrears(&self, first: Timestamp, now: Timestamp, policy: CatchUp) -> Arrears {
        let mut slots = std::iter::once(first).chain(self.slots_after(first)).peekable();
        let mut missed: Vec<_> =
            std::iter::from_fn(|| slots.next_if(|slot| *slot <= now)).take(BATCH_MAX).collect();
        // Those that stay due are newer, and take their places among the ones to fire.
        let ahead: Vec<_> = slots.take(CATCH_UP_MAX).collect();
        let still_due = ahead.iter().filter(|slot| **slot <= now).count();
        let wanted = match policy {
            CatchUp::SkipMissed => missed.last().is_some_and(|it| now.since(*it) <= GRACE).into(),
            CatchUp::RunOnce => 1,
            CatchUp::EnqueueMissedWithCap => CATCH_UP_MAX,
        };
        let to_fire =
            missed.split_off(missed.len().saturating_sub(wanted.saturating_sub(still_due)));
        Arrears { missed, to_fire, next: ahead.first().copied() }
    }

    /// The least time between two of the coming slots.
    pub fn shortest_gap(&self, now: Timestamp) -> Duration {
        let slots: Vec<_> = self.slots_after(now).take(200).collect();
        slots.windows(2).map(|pair| pair[1].since(pair[0])).min().unwrap_or(Duration::MAX)
    }

    pub fn slot(&self, at: Timestamp) -> Slot {
        let local = at.moment().in_tz(&self.timezone);
        let local =
            local.map_or_else(|_| at.in_words(), |it| it.strftime("%a %F %R %Z").to_string());
        Slot { at, local }
    }

    /// `At 09:00, on Monday (Europe/Oslo)`.
    pub fn in_words(&self) -> String {
        let said = self.pattern().map_or_else(|_| self.cron.clone(), |cron| cron.describe());
        let said = said
            .replace("Monday, Tuesday, Wednesday, Thursday, and Friday", "Monday to Friday")
            .replace("At every", "Every");
        let any_day = self.cron.ends_with(" * * *") || self.cron.eq_ignore_ascii_case("@daily");
        let daily = any_day && !said.to_lowercase().contains("every");
        let days = if daily { ", every day" } else { "" };
        format!("{}{days} ({})", said.trim_end_matches('.'), self.timezone)
    }
}
