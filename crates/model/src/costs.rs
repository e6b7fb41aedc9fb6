//! Cost reports: the time that one covers, its rows, and its form for a spreadsheet.

use std::{str::FromStr, time::Duration};

use jiff::{ToSpan, civil::Date};
use uuid::Uuid;

use crate::usage::{CostGroup, Micros, Totals};
use crate::{refusal::Refusal, time::DAY, time::Timestamp};

/// Whole days of UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Period {
    #[default]
    ThisMonth,
    LastMonth,
    /// So many, of which today is the last.
    Days(u16),
    /// Its first moment, and the first one after it.
    Between(Option<Timestamp>, Option<Timestamp>),
}

impl Period {
    /// Its first moment, and the first one after it.
    pub fn bounds(self, now: Timestamp) -> (Option<Timestamp>, Option<Timestamp>) {
        let month = now.start_of_month();
        match self {
            Self::ThisMonth => (Some(month), None),
            Self::LastMonth => (Some((month - DAY).start_of_month()), Some(month)),
            Self::Days(days) => (Some(now.start_of_day() + DAY - DAY * u32::from(days)), None),
            Self::Between(from, to) => (from, to),
        }
    }

    /// From the start of one day or month to the end of another. Either may also be a moment.
    pub fn between(first: Option<&str>, last: Option<&str>) -> Result<Self, Refusal> {
        let read = |field, text: Option<&str>| {
            let span = |it| span(it).ok_or(Refusal::invalid(field, "must be a date or a time"));
            text.filter(|it| !it.is_empty()).map(span).transpose()
        };
        let (from, to) = (read("from", first)?.map(|it| it.0), read("to", last)?.map(|it| it.1));
        if from.zip(to).is_some_and(|(from, to)| to <= from) {
            return Err(Refusal::invalid("to", "must not be before the start"));
        }
        Ok(Self::Between(from, to))
    }
}

/// The start and the end of a moment, a day or a month.
fn span(text: &str) -> Option<(Timestamp, Timestamp)> {
    if let Ok(moment) = text.parse::<Timestamp>() {
        return Some((moment, moment + Duration::from_millis(1)));
    }
    let day = |text: &str| Date::strptime("%Y-%m-%d", text).ok();
    let month = || Some((day(&format!("{text}-01"))?, 1.month()));
    let (first, length) = day(text).map(|it| (it, 1.day())).or_else(month)?;
    let midnight = |day: Date| {
        jiff::tz::Offset::UTC.to_timestamp(day.at(0, 0, 0, 0)).ok().map(Timestamp::from)
    };
    midnight(first).zip(midnight(first.checked_add(length).ok()?))
}

impl FromStr for Period {
    type Err = Refusal;

    fn from_str(typed: &str) -> Result<Self, Refusal> {
        let typed = typed.trim().to_lowercase().replace([' ', '_'], "-");
        let (first, last) = typed.split_once("..").unwrap_or((&typed, &typed));
        let period = match &*typed {
            "month" | "this-month" => Some(Self::ThisMonth),
            "last-month" => Some(Self::LastMonth),
            "today" => Some(Self::Days(1)),
            "all" => Some(Self::Between(None, None)),
            "" => None,
            _ => match typed.strip_suffix('d') {
                Some(days) => days.parse().ok().filter(|days| *days > 0).map(Self::Days),
                None => Self::between(Some(first), Some(last)).ok(),
            },
        };
        let choices = "must be today, 7d, month, last-month, all, a month such as 2026-01, \
                       a day such as 2026-01-31, or FIRST..LAST";
        period.ok_or(Refusal::invalid("period", choices))
    }
}

/// What a group has consumed. It is named by a record's id, or by a provider and a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CostSum {
    pub id: Option<Uuid>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub day: Option<Timestamp>,
    pub totals: Totals,
    /// Those that reported any usage.
    pub runs: u64,
    /// The cost of runs that failed or made no progress.
    pub fruitless: Micros,
}

#[derive(Clone, Debug)]
pub struct CostRow {
    /// Absent for spend that has no project, goal, issue or model.
    pub name: Option<String>,
    pub sum: CostSum,
}

impl CostRow {
    pub fn label(&self, by: CostGroup) -> String {
        self.name.clone().unwrap_or_else(|| by.absent())
    }
}

/// RFC 4180, after the byte order mark without which Excel garbles accents.
pub fn to_csv(by: CostGroup, rows: &[CostRow]) -> Vec<u8> {
    let header = [
        "day",
        by.into(),
        "id",
        "provider",
        "cost_usd",
        "estimated_usd",
        "no_progress_usd",
        "unpriced_runs",
        "runs",
        "input_tokens",
        "cached_input_tokens",
        "output_tokens",
    ];
    let mut sheet = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer("\u{feff}".as_bytes().to_vec());
    let mut lines =
        [header.map(str::to_owned)].into_iter().chain(rows.iter().map(|row| cells(by, row)));
    lines.try_for_each(|line| sheet.write_record(line)).expect("the rows are of one length");
    sheet.into_inner().expect("they are written to memory")
}

fn cells(by: CostGroup, row: &CostRow) -> [String; 12] {
    let (sum, totals) = (&row.sum, row.sum.totals);
    let dollars = |money: Micros| format!("{:.6}", money.dollars());
    [
        sum.day.map(Timestamp::date).unwrap_or_default(),
        as_text(&row.label(by)),
        sum.id.map(|id| id.to_string()).unwrap_or_default(),
        sum.provider.as_deref().map(as_text).unwrap_or_default(),
        totals.known_cost().map(dollars).unwrap_or_default(),
        dollars(totals.estimated),
        dollars(sum.fruitless),
        totals.unpriced.to_string(),
        sum.runs.to_string(),
        totals.input_tokens.to_string(),
        totals.cached_input_tokens.to_string(),
        totals.output_tokens.to_string(),
    ]
}

/// A spreadsheet may take whatever does not begin with a letter for a formula, a number or a date.
fn as_text(text: &str) -> String {
    if text.starts_with(char::is_alphabetic) { text.to_owned() } else { format!("'{text}") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_period_is_whole_days_and_includes_its_last() {
        let now = "2026-03-10T12:00:00Z".parse().unwrap();
        for (typed, from, to) in [
            ("today", "2026-03-10", ""),
            ("7d", "2026-03-04", ""),
            ("Month", "2026-03-01", ""),
            ("last month", "2026-02-01", "2026-03-01"),
            ("all", "", ""),
            ("2025-12", "2025-12-01", "2026-01-01"),
            ("2026-1-31", "2026-01-31", "2026-02-01"),
            ("2026-01-15..2026-02", "2026-01-15", "2026-03-01"),
            ("..2026-01-01", "", "2026-01-02"),
        ] {
            let bounds = <[_; 2]>::from(typed.parse::<Period>().unwrap().bounds(now));
            assert_eq!(bounds.map(|it| it.map(Timestamp::date).unwrap_or_default()), [from, to]);
        }
        for bad in ["", "0d", "01/02/2026", "2026-02-30", "2026-02..2026-01", "2026"] {
            assert!(bad.parse::<Period>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_name_is_one_cell_of_text(name in "[-=+@＝\t\r\n \"',;aé0]{1,8}") {
            let row = CostRow { name: Some(name.clone()), sum: CostSum::default() };
            let sheet = to_csv(CostGroup::Agent, &[row]);
            let rows: Vec<_> = csv::Reader::from_reader(&*sheet).into_records().collect();
            let [Ok(row)] = &rows[..] else { panic!("{rows:?}") };
            prop_assert!(row[1].starts_with(['\'', 'a', 'é']));
            prop_assert_eq!(row[1].strip_prefix('\'').unwrap_or(&row[1]), name);
        }
    }
}
