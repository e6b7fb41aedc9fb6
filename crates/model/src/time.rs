//! Moments, kept to the millisecond so that both databases and the API agree on them.

use std::{fmt, ops::Add, ops::Sub, str::FromStr, time::Duration, time::SystemTime};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

pub const DAY: Duration = Duration::from_hours(24);

/// A moment in UTC, written as `2026-01-31T09:30:00.000Z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Timestamp(i64);

impl Timestamp {
    /// Moments outside the calendar's range are moved to its nearest end.
    pub fn from_millis(millis: i64) -> Self {
        let (first, last) = (jiff::Timestamp::MIN, jiff::Timestamp::MAX);
        Self(millis.clamp(first.as_millisecond(), last.as_millisecond()))
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    /// The time from `earlier` to this moment, or zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).try_into().unwrap_or(0))
    }

    pub fn start_of_day(self) -> Self {
        Self(self.0 - self.0.rem_euclid(DAY.as_millis() as i64))
    }

    pub fn start_of_month(self) -> Self {
        let utc = jiff::tz::Offset::UTC;
        let midnight = utc.to_datetime(self.moment()).date().first_of_month().at(0, 0, 0, 0);
        utc.to_timestamp(midnight).map_or(self, Self::from)
    }

    /// Its day in UTC: `2026-01-31`.
    pub fn date(self) -> String {
        self.moment().strftime("%F").to_string()
    }

    /// The form for a sentence: `2026-01-31 09:30:00 UTC`.
    pub fn in_words(self) -> String {
        self.moment().strftime("%F %T UTC").to_string()
    }

    pub fn moment(self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.0).unwrap_or_default()
    }
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(moment: jiff::Timestamp) -> Self {
        Self(moment.as_millisecond())
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(0) + time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

impl From<Timestamp> for SystemTime {
    fn from(moment: Timestamp) -> Self {
        Self::UNIX_EPOCH + moment.since(Timestamp(0))
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self::from_millis(self.0.saturating_add(span.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self::from_millis(self.0.saturating_sub(span.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.moment())
    }
}

impl FromStr for Timestamp {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<jiff::Timestamp>().map(Self::from)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// Reads a length of time as people write it: `10s`, `1h 30m`, `2 hours`.
pub fn parse_duration(text: &str) -> Result<Duration, jiff::Error> {
    let days_are_24_hours = jiff::SpanRelativeTo::days_are_24_hours();
    text.trim().parse::<jiff::Span>()?.to_duration(days_are_24_hours)?.try_into()
}

/// A time zone's name as IANA spells it, or what is wrong with it.
pub(crate) fn zone_name(typed: &str) -> Result<String, &'static str> {
    let zone = jiff::tz::TimeZone::get(typed).ok();
    let name = zone.as_ref().and_then(|zone| zone.iana_name());
    name.map(str::to_owned).ok_or("is not a time zone's name, such as Europe/Oslo")
}

/// HTTP's `Retry-After` is a number of seconds, or a date. More than a day counts as a day.
pub fn retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    let until =
        || Some(httpdate::parse_http_date(value).ok()?.duration_since(now).unwrap_or_default());
    let wait = value.parse().map(Duration::from_secs).ok().or_else(until)?;
    Some(wait.min(DAY))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_is_read_in_any_zone_and_written_in_utc() {
        let moment: Timestamp = "2026-03-01T01:30:00+02:00".parse().unwrap();
        assert_eq!(moment.to_string(), "2026-02-28T23:30:00.000Z");
        assert_eq!(moment.start_of_month().to_string(), "2026-02-01T00:00:00.000Z");
    }

    #[test]
    fn retry_after_is_seconds_or_a_date_and_at_most_a_day() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(60);
        for (value, seconds) in [
            ("120", Some(120)),
            ("Thu, 01 Jan 1970 00:01:30 GMT", Some(30)),
            ("Thu, 01 Jan 1970 00:00:00 GMT", Some(0)),
            ("18446744073709551615", Some(86_400)),
            ("-1", None),
            ("soon", None),
        ] {
            assert_eq!(retry_after(value, now), seconds.map(Duration::from_secs), "{value}");
        }
    }

    #[test]
    fn the_far_future_survives_a_round_trip() {
        let end = Timestamp::from_millis(0) + Duration::MAX;
        assert_eq!(end.to_string().parse::<Timestamp>().unwrap(), end);
    }

    #[test]
    fn durations_are_read_as_people_write_them() {
        for (text, seconds) in [("10s", 10), ("1h 30m", 5400), ("2 hours", 7200), ("1d", 86400)] {
            assert_eq!(parse_duration(text).unwrap(), Duration::from_secs(seconds), "{text}");
        }
        assert!(parse_duration("-5s").is_err());
    }
}
