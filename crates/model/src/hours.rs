//! Working hours: when a company's agents may start.

use std::{fmt, str::FromStr};

use jiff::civil::Time;
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::ToSchema;

use crate::{refusal::Refusal, time::Timestamp, time::zone_name, words};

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
        let timezone = zone_name(&self.timezone)
            .map_err(|problem| Refusal::invalid("working_hours.timezone", problem))?;
        let days: Vec<_> =
            Day::VARIANTS.iter().copied().filter(|it| self.days.contains(it)).collect();
        if days.is_empty() {
            return Err(Refusal::invalid("working_hours.days", "must name at least one day"));
        }
        Ok(Self { timezone, days, ..self })
    }

    /// When the next shift starts, unless one is going on.
    pub fn closed_until(&self, now: Timestamp) -> Option<Timestamp> {
        let here = now.moment().in_tz(&self.timezone).ok()?;
        let moment = |day: jiff::civil::Date, time| {
            let zoned = day.to_datetime(time).in_tz(&self.timezone).ok()?;
            Some(Timestamp::from(zoned.timestamp()))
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

/// Reads `mon-fri 09:00-17:00 Europe/Oslo`. With no days it is every day.
impl FromStr for WorkingHours {
    type Err = Refusal;

    fn from_str(typed: &str) -> Result<Self, Refusal> {
        let read = || {
            let (rest, timezone) = typed.trim().rsplit_once(' ')?;
            let rest = rest.to_lowercase().replace('–', "-");
            let (days, times) = rest.split_at(rest.find(|c: char| c.is_ascii_digit())?);
            let (from, to) = times.split_once('-')?;
            let (days, from, to) = (days_in(days)?, time_of_day(from)?, time_of_day(to)?);
            Some(Self { timezone: timezone.to_owned(), days, from, to })
        };
        let form = "must be days, times and a time zone, as in mon-fri 09:00-17:00 Europe/Oslo";
        read().ok_or(Refusal::invalid("working_hours", form))?.check()
    }
}

fn days_in(list: &str) -> Option<Vec<Day>> {
    if list.is_empty() {
        return Some(Day::VARIANTS.to_vec());
    }
    let place = |name: &str| {
        let name = Some(name.trim()).filter(|name| name.len() >= 3)?;
        let week = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
        week.iter().position(|day| day.starts_with(name))
    };
    let mut days = Vec::new();
    for range in list.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last) = (place(first)?, place(last)?);
        days.extend(Day::VARIANTS.iter().cycle().skip(first).take((last + 7 - first) % 7 + 1));
    }
    Some(days)
}

/// The minutes must be there, since `9-5` would be a shift of twenty hours.
fn time_of_day(text: &str) -> Option<Time> {
    Time::strptime("%H:%M", text.trim().replace("24:00", "00:00")).ok()
}

impl fmt::Display for WorkingHours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = self.days.chunk_by(|one, next| *one as u8 + 1 == *next as u8);
        let ranges = runs.map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            one => one.iter().map(ToString::to_string).collect(),
        });
        let (from, to) = (self.from.strftime("%H:%M"), self.to.strftime("%H:%M"));
        write!(f, "{} {from}-{to} {}", ranges.collect::<Vec<_>>().join(","), self.timezone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hours_are_read_as_people_write_them() {
        for (typed, want) in [
            ("Monday – Friday 9:00–17:30 europe/oslo", "mon-fri 09:00-17:30 Europe/Oslo"),
            ("sat-mon, wed 22:00 - 06:00 UTC", "mon,wed,sat-sun 22:00-06:00 UTC"),
            ("08:00-24:00 Asia/Tokyo", "mon-sun 08:00-00:00 Asia/Tokyo"),
        ] {
            let hours: WorkingHours = typed.parse().unwrap();
            assert_eq!((hours.to_string(), want.parse()), (want.to_owned(), Ok(hours)));
        }
        for bad in
            ["", "mon-fri 9:00-17:00", "mon-fri 9-5 UTC", "t 9:00-17:00 UTC", "9:00-17:00 Oslo"]
        {
            assert!(bad.parse::<WorkingHours>().is_err(), "{bad}");
        }
    }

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
