//! Working hours: when a company's agents may start.

use jiff::civil::Time;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{refusal::Refusal, time::Timestamp, words};

words! {
    pub enum Day { Mon, Tue, Wed, Thu, Fri, Sat, Sun }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WorkingHours {
    /// An IANA name, such as `Europe/Oslo`.
    pub timezone: String,
    /// The days on which a shift starts.
    pub days: Vec<Day>,
    /// A time of day, such as `09:00`.
    #[schema(value_type = String)]
    pub from: Time,
    /// A time that is not after `from` is on the next day.
    #[schema(value_type = String)]
    pub to: Time,
}

impl WorkingHours {
    pub fn check(self) -> Result<Self, Refusal> {
        if jiff::tz::TimeZone::get(&self.timezone).is_err() {
            let problem = "is not a time zone's name, such as Europe/Oslo";
            return Err(Refusal::invalid("working_hours.timezone", problem));
        }
        if !(1..=7).contains(&self.days.len()) {
            return Err(Refusal::invalid("working_hours.days", "must name 1 to 7 days"));
        }
        Ok(self)
    }

    /// When the next shift starts, unless one is going on.
    pub fn closed_until(&self, now: Timestamp) -> Option<Timestamp> {
        let here = now.moment().in_tz(&self.timezone).ok()?;
        let moment = |day: jiff::civil::Date, time| {
            let zoned = day.to_datetime(time).in_tz(&self.timezone).ok()?;
            Some(Timestamp::from_millis(zoned.timestamp().as_millisecond()))
        };
        let days = here.date().yesterday().ok()?.series(jiff::Span::new().days(1)).take(9);
        let worked = |day: &jiff::civil::Date| {
            self.days.iter().any(|it| *it as i8 == day.weekday().to_monday_zero_offset())
        };
        let mut shifts = days.filter(worked).filter_map(|day| {
            let last_day = if self.to > self.from { day } else { day.tomorrow().ok()? };
            moment(day, self.from).zip(moment(last_day, self.to))
        });
        shifts.find(|(_, end)| *end > now).map(|(start, _)| start).filter(|start| *start > now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_night_shift_belongs_to_the_day_on_which_it_starts() {
        let (from, to) = (Time::constant(22, 0, 0, 0), Time::constant(6, 0, 0, 0));
        let hours =
            WorkingHours { timezone: "Europe/Oslo".to_owned(), days: vec![Day::Sat], from, to };
        // The clocks go forward in the night of Saturday, 28 March.
        for (now, opens) in [
            ("2026-03-28T20:59:00Z", Some("2026-03-28T21:00:00.000Z")),
            ("2026-03-28T21:00:00Z", None),
            ("2026-03-29T03:59:00Z", None),
            ("2026-03-29T04:00:00Z", Some("2026-04-04T20:00:00.000Z")),
        ] {
            let got = hours.closed_until(now.parse().unwrap()).map(|at| at.to_string());
            assert_eq!(got.as_deref(), opens, "{now}");
        }
    }
}
