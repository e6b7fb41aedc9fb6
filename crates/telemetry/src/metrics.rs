//! Prometheus metrics. Counters are this node's own, and gauges are read from the database.

use std::sync::atomic::AtomicU64;

use bulldog_control::vitals::Vitals;
use bulldog_model::{node::NodeStatus, path::PathKind, run::Run, time::Timestamp};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{
    counter::ConstCounter, counter::Counter, family::Family, gauge::Gauge,
};
use prometheus_client::registry::Registry;
use strum::VariantArray;

/// The library escapes no value. Each is a word of Bulldog's, an issue prefix or a node's name.
type Labels = Vec<(&'static str, String)>;

#[derive(Clone)]
pub struct Metrics {
    runs: Family<Labels, Counter>,
    phases: Family<Labels, Histogram, fn() -> Histogram>,
    backups: Family<Labels, Counter>,
    last_backup: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            runs: Family::default(),
            // From 4 ms to nearly five hours.
            phases: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.004, 4.0, 12))
            }),
            backups: Family::default(),
            last_backup: Gauge::default(),
        }
    }
}

impl Metrics {
    pub(crate) fn count(&self, run: &Run) {
        let verdict = run.outcome.as_ref().map_or("not_started", |it| it.verdict.into());
        let labels = vec![
            ("kind", run.job.to_string()),
            ("status", run.status.to_string()),
            ("verdict", verdict.to_owned()),
        ];
        self.runs.get_or_create(&labels).inc();
        for (phase, start, end) in run.phases() {
            let histogram = self.phases.get_or_create(&vec![("phase", phase.to_string())]);
            histogram.observe(end.since(start).as_secs_f64());
        }
    }

    pub fn note_good_backup(&self, taken_at: Timestamp) {
        self.last_backup.set(taken_at.millis() / 1000);
    }

    pub fn count_backup(&self, good: bool) {
        let outcome = if good { "good" } else { "failed" };
        self.backups.get_or_create(&vec![("outcome", outcome.to_owned())]).inc();
    }

    pub(crate) fn text(&self, vitals: &Vitals) -> String {
        let mut all = Registry::with_prefix("bulldog");
        all.register("runs_ended", "Runs that this node has ended", self.runs.clone());
        all.register("run_phase_seconds", "The phases of those runs", self.phases.clone());
        all.register("scheduled_backups", "This node's scheduled backups", self.backups.clone());
        let last_backup = self.last_backup.clone();
        all.register(
            "last_backup_timestamp_seconds",
            "When its newest good one was taken",
            last_backup,
        );
        let findings = ConstCounter::new(vitals.findings);
        all.register(
            "audit_findings",
            "Broken invariants that this node's audit has met",
            findings,
        );

        let mut gauge = |name, help| {
            let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
            all.register(name, help, family.clone());
            move |labels: Labels, value: f64| _ = family.get_or_create(&labels).set(value)
        };
        let live = gauge("live_runs", "Runs that are queued or running");
        let age = gauge("queue_age_seconds", "How long the oldest queued issue has been queued");
        let open = gauge("open_issues", "Open issues, by their next path");
        let spend = gauge("month_spend_dollars", "The known cost of this month, in UTC");
        let unpriced = gauge("month_unpriced_bookings", "This month's bookings of unknown cost");
        let nodes = gauge("nodes", "Nodes, by status");
        for it in &vitals.companies {
            let own = || vec![("company", it.prefix.clone())];
            let with = |name, value: &str| [own(), vec![(name, value.to_owned())]].concat();
            live(with("status", "queued"), it.queued.into());
            live(with("status", "running"), it.running.into());
            age(own(), it.queue_age.as_secs_f64());
            spend(own(), it.month.cost.dollars());
            unpriced(own(), it.month.unpriced as f64);
            for kind in PathKind::VARIANTS {
                let count = it.paths.iter().find(|(own, _)| own == kind).map_or(0, |it| it.1);
                open(with("next_path", kind.into()), count.into());
            }
        }
        for status in NodeStatus::VARIANTS {
            let count = vitals.nodes.iter().filter(|node| node.status == *status).count();
            nodes(vec![("status", status.to_string())], count as f64);
        }
        let mut text = String::new();
        encode(&mut text, &all).expect("a string takes any text");
        text
    }
}
