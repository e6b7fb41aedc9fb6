//! The two charts. Their widths are in percent, so that their words keep their size on a phone.

use bulldog_control::costs::CostRow;
use bulldog_model::usage::{CostGroup, Micros};
use bulldog_model::{phrase, time::Timestamp};
use maud::{Markup, html};

const DAY: i64 = 86_400_000;
/// The height of the plot, and the room above and below it.
const PLOT: f64 = 140.0;
const MARGIN: f64 = 20.0;
/// So many groups have a shade of their own, and the rest share one.
const SHADES: usize = 5;

pub fn series(place: usize) -> String {
    format!("s{}", place.min(SHADES))
}

/// The days of UTC that a chart covers.
pub struct Days {
    first: Timestamp,
    count: usize,
    /// How many of them have passed.
    passed: f64,
}

impl Days {
    pub fn of(
        first: Timestamp,
        end: Option<Timestamp>,
        to_month_s_end: bool,
        now: Timestamp,
    ) -> Self {
        let later = |days: i64, from: Timestamp| Timestamp::from_millis(from.millis() + days * DAY);
        let open_end = if to_month_s_end {
            later(32, first).start_of_month()
        } else {
            later(1, now.start_of_day())
        };
        let count = ((end.unwrap_or(open_end).millis() - first.millis()) / DAY).max(1) as usize;
        let passed = ((now.millis() - first.millis()) as f64 / DAY as f64).min(count as f64);
        Self { first, count, passed }
    }

    /// The pace is that of at least a day, so that one early run foretells no fortune.
    pub fn forecast(&self, so_far: Micros) -> Micros {
        Micros((so_far.0 as f64 * self.count as f64 / self.passed.max(1.0)) as i64)
    }

    fn place(&self, row: &CostRow) -> usize {
        (row.sum.day.map_or(0, |day| (day.millis() - self.first.millis()) / DAY) as usize)
            .min(self.count - 1)
    }

    fn x(&self, days: f64) -> String {
        format!("{:.2}%", 100.0 * days / self.count as f64)
    }

    fn date(&self, place: usize) -> String {
        Timestamp::from_millis(self.first.millis() + place as i64 * DAY)
            .moment()
            .strftime("%-d %b")
            .to_string()
    }

    fn totals(&self, daily: &[CostRow]) -> Vec<f64> {
        let mut totals = vec![0.0; self.count];
        daily.iter().for_each(|row| totals[self.place(row)] += row.sum.totals.cost.dollars());
        totals
    }

    fn frame(&self, label: &str, top: f64, plot: Markup) -> Markup {
        html! {
            svg.chart height=(PLOT + 2.0 * MARGIN) role="img" aria-label=(label) {
                @for share in [0.0, 0.5, 1.0] {
                    line.rule x2="100%" y1=(y(share, 1.0)) y2=(y(share, 1.0)) {}
                }
                (plot)
                @for share in [0.5, 1.0] { text y=(y(share, 1.0) - 4.0) { (phrase::dollars(top * share)) } }
                @for place in (0..self.count.saturating_sub(self.count / 10)).step_by(self.count.div_ceil(4)) {
                    text x=(self.x(place as f64)) y=(PLOT + 2.0 * MARGIN - 4.0) { (self.date(place)) }
                }
            }
        }
    }

    /// `groups` are the dearest first, and `daily` has a row for each of them on each day.
    pub fn bars(&self, groups: &[CostRow], daily: &[CostRow], by: CostGroup) -> Markup {
        let top = round_up(self.totals(daily).into_iter().fold(0.0, f64::max));
        let rank = |row: &CostRow| {
            let same = |it: &CostRow| {
                (it.sum.id, &it.sum.model, &it.sum.provider)
                    == (row.sum.id, &row.sum.model, &row.sum.provider)
            };
            groups.iter().take(SHADES).position(same).unwrap_or(SHADES)
        };
        let mut stacks = vec![[0.0; SHADES + 1]; self.count];
        daily
            .iter()
            .for_each(|row| stacks[self.place(row)][rank(row)] += row.sum.totals.cost.dollars());
        let bars = html! {
            @for (place, stack) in stacks.iter().enumerate() {
                @for (shade, amount) in stack.iter().enumerate().filter(|(_, it)| **it > 0.0) {
                    rect.(series(shade)) x=(self.x(place as f64 + 0.1)) width=(self.x(0.8))
                        y=(y(stack[..=shade].iter().sum(), top))
                            height=(format!("{:.1}", PLOT * amount / top)) {
                        title {
                            (self.date(place))
                            ", " (if shade < SHADES { groups[shade].label(by) } else { "others".into() }) ": " (phrase::dollars(*amount))
                        }
                    }
                }
            }
        };
        self.frame(
            &format!("Cost on each day, by {by}. The table below has the totals."),
            top,
            bars,
        )
    }

    /// Zero is no cap.
    pub fn running_total(
        &self,
        daily: &[CostRow],
        cap: Micros,
        forecast: Option<Micros>,
    ) -> Markup {
        let mut points = vec![(0.0, 0.0)];
        for (place, amount) in
            self.totals(daily).into_iter().enumerate().take(self.passed.ceil().max(1.0) as usize)
        {
            points.push(((place as f64 + 1.0).min(self.passed), points[place].1 + amount));
        }
        let (now, end) =
            (points[points.len() - 1], forecast.map(|it| (self.count as f64, it.dollars())));
        let top = round_up(now.1.max(cap.dollars()).max(end.map_or(0.0, |it| it.1)));
        let line = |class: &str, from: (f64, f64), to: (f64, f64)| {
            html! {
                line.(class) x1=(self.x(from.0)) y1=(y(from.1, top)) x2=(self.x(to.0)) y2=(y(to.1, top)) {}
            }
        };
        let lines = html! {
            @for pair in points.windows(2) { (line("spent", pair[0], pair[1])) }
            @if let Some(end) = end { (line("spent foreseen", now, end)) }
            @if cap.0 > 0 {
                (line("cap", (0.0, cap.dollars()), (self.count as f64, cap.dollars())))
                text.cap x="100%" y=(y(cap.dollars(), top) - 4.0) {
                    "Cap " (phrase::dollars(cap.dollars()))
                }
            }
        };
        self.frame(
            &format!("The running total, which is now {}.", phrase::dollars(now.1)),
            top,
            lines,
        )
    }
}

fn y(amount: f64, top: f64) -> f64 {
    (10.0 * (MARGIN + PLOT * (1.0 - amount / top))).round() / 10.0
}

/// The least round figure that is not below the amount, and whose half is round too.
fn round_up(amount: f64) -> f64 {
    let power = 10_f64.powf(amount.max(0.02).log10().floor());
    [1.0, 2.0, 4.0, 6.0, 8.0]
        .into_iter()
        .map(|it| it * power)
        .find(|it| *it >= amount.max(0.02))
        .unwrap_or(10.0 * power)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forecast_carries_the_pace_so_far_to_the_month_s_end() {
        let at = |moment: &str| moment.parse::<Timestamp>().unwrap();
        let forecast =
            |now| Days::of(at("2028-02-01T00:00:00Z"), None, true, at(now)).forecast(Micros(10));
        assert_eq!(forecast("2028-02-11T00:00:00Z"), Micros(29));
        assert_eq!(forecast("2028-02-01T00:01:00Z"), Micros(290));
    }
}
