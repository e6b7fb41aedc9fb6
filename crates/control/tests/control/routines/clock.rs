//! Slots: across clock changes, downtime and pauses, and behind an issue that is stuck.

use bulldog_control::agent::standing;
use bulldog_control::company::{self, CompanyChange};
use bulldog_control::issue::{IssueChange, IssueUpdate};
use bulldog_control::{Credential, Error, World, activity, attention, halt};
use bulldog_model::company::CompanyStatus;
use bulldog_model::event::Action;
use bulldog_model::issue::IssueStatus;
use bulldog_model::routine::{CatchUp, Overlap, RoutineStatus, Schedule};
use bulldog_model::{refusal::Refusal, time::Timestamp};
use rand::{RngExt, SeedableRng};

use super::*;
use crate::rig::Dice;

fn at(moment: &str) -> Timestamp {
    moment.parse().unwrap()
}

impl Rig {
    fn times(&self, action: Action) -> usize {
        let events = self.read(|q| activity::after(q, 0, Page::ALL)).items;
        events.iter().filter(|event| event.action == action).count()
    }
}

#[test]
fn a_daily_routine_fires_once_on_each_local_day_across_both_clock_changes() {
    let spring = ("2026-03-06T23:00-05:00", ["Sat 2026-03-07", "Sun 2026-03-08", "Mon 2026-03-09"]);
    let autumn = ("2026-10-30T23:00-04:00", ["Sat 2026-10-31", "Sun 2026-11-01", "Mon 2026-11-02"]);
    let crons = ["0 0 * * *", "30 1 * * *", "30 2 * * *"];
    let in_spring = [
        ["00:00 EST", "00:00 EST", "00:00 EDT"],
        ["01:30 EST", "01:30 EST", "01:30 EDT"],
        ["02:30 EST", "03:00 EDT", "02:30 EDT"],
    ];
    let in_autumn = [
        ["00:00 EDT", "00:00 EDT", "00:00 EST"],
        ["01:30 EDT", "01:30 EDT", "01:30 EST"],
        ["02:30 EDT", "02:30 EST", "02:30 EST"],
    ];
    for ((start, days), times) in [(spring, in_spring), (autumn, in_autumn)] {
        let rig = Rig::new();
        rig.world.advance(at(start).since(rig.world.now()));
        let change = RoutineChange {
            title: Some("{{timestamp}}".to_owned()),
            overlap: Some(Overlap::AlwaysEnqueue),
            ..sweep(rig.agent("Ada"))
        };
        let routines = crons.map(|cron| {
            let (change, daily) = (change.clone(), schedule(cron, "America/New_York"));
            rig.board(|cx| routine::create(cx, change, vec![daily]))
        });

        let end = at(start) + 60 * HOUR;
        while let Some(due) = rig.agenda().next_due.filter(|due| *due < end) {
            rig.world.advance(due.since(rig.world.now()) + Duration::from_millis(7));
            rig.fire_what_is_due();
        }

        for (view, times) in routines.iter().zip(times) {
            let want = [0, 1, 2].map(|day| format!("{} {}", days[day], times[day]));
            assert_eq!(Vec::from_iter(view.upcoming.iter().map(|it| it.local.clone())), want);
            let titles = rig.issues_of(view.routine.id).into_iter().map(|issue| issue.title);
            assert_eq!(Vec::from_iter(titles), want.map(|local| local["Sat ".len()..].to_owned()));
        }
        rig.assert_invariants();
    }
}

#[test]
fn times_of_day_keep_their_count_over_a_year_wherever_the_search_starts() {
    let mut dice = Dice::seed_from_u64(1);
    let zones = ["America/New_York", "Europe/London", "America/Santiago", "Australia/Lord_Howe"];
    for zone in zones.repeat(3) {
        let (minute, early) = (dice.random_range(0..60), dice.random_range(0..3));
        let start = at("2026-01-15T09:00:30Z");
        let twice_a_day =
            Schedule::new(&format!("{minute} {early},14 * * *"), zone, start).unwrap();
        let year = twice_a_day.slots_after(start).take_while(|it| *it <= start + 365 * 24 * HOUR);
        let slots: Vec<_> = year.collect();

        assert_eq!(slots.len(), 2 * 365, "{twice_a_day:?}");
        for pair in slots.windows(2) {
            let between = pair[0] + Duration::from_millis(dice.random_range(0..2 * 3_600_000));
            assert_eq!(twice_a_day.slots_after(between).next(), Some(pair[1]), "{twice_a_day:?}");
        }
    }
}

#[test]
fn a_schedule_is_read_as_people_type_it_or_refused_with_the_cause() {
    let read = |cron, zone| Schedule::new(cron, zone, at("2026-01-01T00:00:00Z"));
    for (cron, zone, words) in [
        (" 0  9 * * mon-fri\r\n", "europe/oslo ", "At 09:00, on Monday to Friday (Europe/Oslo)"),
        ("30 7 * * *", "UTC", "At 07:30, every day (UTC)"),
        ("0/15 * * * *", "UTC", "Every 15 minutes (UTC)"),
        ("@weekly", "UTC", "At 00:00, on Sunday (UTC)"),
    ] {
        assert_eq!(read(cron, zone).unwrap().in_words(), words);
    }
    for (cron, zone, cause) in [
        ("mondays", "UTC", "minute, hour, day"),
        ("0 0 9 * * *", "UTC", "minute, hour, day"),
        ("0 0 30 2 *", "UTC", "never comes"),
        ("0 9 * * *", "Oslo", "time zone"),
    ] {
        assert!(read(cron, zone).unwrap_err().to_string().contains(cause), "{cron}");
    }
}

#[test]
fn after_ten_slots_of_downtime_the_policy_is_obeyed_and_the_skips_are_recorded() {
    for (catch_up, hours, missed) in [
        (CatchUp::SkipMissed, 10, 10),
        (CatchUp::RunOnce, 10, 9),
        (CatchUp::EnqueueMissedWithCap, 10, 0),
        (CatchUp::EnqueueMissedWithCap, 25, 0),
        (CatchUp::EnqueueMissedWithCap, 26, 1),
        (CatchUp::EnqueueMissedWithCap, 40, 15),
    ] {
        let rig = Rig::new();
        let (start, overlap) = (rig.world.now(), Some(Overlap::AlwaysEnqueue));
        let change = RoutineChange { catch_up: Some(catch_up), overlap, ..sweep(rig.agent("Ada")) };
        let id = rig.hourly(change);

        rig.world.advance(hours * HOUR + HOUR / 2);
        rig.fire_what_is_due();

        let (firings, filed) = (rig.firings(id), rig.issues_of(id).len());
        let skip = (missed > 0).then_some((start + HOUR, missed));
        let want = skip.into_iter().chain((missed + 1..=hours).map(|n| (start + n * HOUR, 1)));
        let got = firings.iter().map(|it| (it.firing.at, it.firing.slots));
        assert_eq!(Vec::from_iter(got), Vec::from_iter(want), "{catch_up}");
        assert_eq!(filed as u32, hours - missed);
        assert_eq!(firings[0].in_words().contains("while the server was down"), missed > 0);
        assert_eq!(rig.agenda().next_due, Some(start + (hours + 1) * HOUR));
        rig.assert_invariants();
    }
}

#[test]
fn a_gap_that_takes_several_transactions_is_made_up_no_more_than_a_short_one() {
    let start = at("2026-01-01T00:00:00Z");
    let minutely = Schedule::new("* * * * *", "UTC", start).unwrap();
    for (policy, fired) in [(CatchUp::SkipMissed, 1), (CatchUp::EnqueueMissedWithCap, 25)] {
        let now = start + Duration::from_secs(60 * 10_002);
        let first = minutely.arrears(start, now, policy);
        let rest = minutely.arrears(first.next.unwrap(), now, policy);

        assert_eq!(first.to_fire.len() + rest.to_fire.len(), fired);
        assert_eq!(first.missed.len() + rest.missed.len(), 10_003 - fired);
        assert!(rest.next.unwrap() > now);
    }
}

#[test]
fn a_server_that_dies_while_firing_neither_loses_the_slot_nor_doubles_it() {
    let rig = Rig::new();
    let overlap = Some(Overlap::AlwaysEnqueue);
    let id = rig.hourly(RoutineChange { overlap, ..sweep(rig.agent("Ada")) });
    rig.world.advance(HOUR);
    let [(_, due)] = rig.agenda().due[..] else { panic!("not exactly one thing is due") };

    let never_commits = move |cx: &mut bulldog_control::Command<'_>| {
        dispatch::fire(cx, due).and(Err::<(), _>(Error::from(Refusal::NothingToDo("killed"))))
    };
    rig.attempt(Credential::System, never_commits).unwrap_err();
    assert_eq!((rig.firings(id).len(), rig.issues_of(id).len()), (0, 0));
    rig.world.advance(Duration::from_secs(90));
    rig.fire_what_is_due();

    assert_eq!(rig.outcomes(id), ["Filed ACM-1, now todo"]);
}

#[test]
fn an_issue_that_stands_still_and_keeps_causing_skips_is_escalated_once() {
    let rig = Rig::new();
    let overlap = Some(Overlap::SkipIfActive);
    let id = rig.hourly(RoutineChange { overlap, ..sweep(rig.agent("Ada")) });
    let set = |status| {
        let (issue, status) = (rig.issues_of(id)[0].id, Some(status));
        let change = IssueChange { status, ..IssueChange::default() };
        rig.board(move |cx| issue::update(cx, issue, IssueUpdate { change, ..Default::default() }));
    };

    rig.hours_pass(5);
    assert_eq!(rig.times(Action::Escalated), 0, "an issue that is on its way is not stuck");
    set(IssueStatus::Backlog);
    rig.hours_pass(2);
    assert_eq!(rig.times(Action::Escalated), 0);
    rig.hours_pass(5);

    let rows = rig.read(|q| attention::list(q, Page::ALL)).items;
    assert!(rows[0].summary.contains("has held up 3 firings of its routine"), "{rows:?}");
    let stuck = rig.issues_of(id)[0].id;
    rig.board(move |cx| halt::resume(cx, stuck));
    rig.hours_pass(5);
    assert_eq!((rig.times(Action::Escalated), rig.times(Action::RoutineStalled)), (1, 0));
    set(IssueStatus::Cancelled);
    rig.hours_pass(1);
    let outcomes = rig.outcomes(id);
    assert_eq!(outcomes[1..17], ["Skipped: ACM-1 was still open"; 16]);
    assert_eq!(outcomes[17..], ["Filed ACM-2, now todo"]);
    rig.assert_invariants();
}

#[test]
fn an_issue_that_is_held_is_reported_once_and_left_free_to_go_on() {
    let rig = Rig::new();
    let id = rig.hourly(sweep(rig.agent("Ada")));
    rig.hours_pass(1);
    let issue = rig.issues_of(id)[0].id;
    rig.board(move |cx| halt::stop(cx, issue));

    rig.hours_pass(6);

    assert_eq!((rig.times(Action::Escalated), rig.times(Action::RoutineStalled)), (0, 1));
    assert_eq!(rig.outcomes(id)[6], "Joined ACM-1, which was still open");
}

#[test]
fn pauses_skip_slots_visibly_and_a_paused_routine_lets_the_server_sleep() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let id = rig.hourly(RoutineChange { catch_up: Some(CatchUp::RunOnce), ..sweep(ada) });
    let set_company = |status| {
        let change = CompanyChange { status: Some(status), ..CompanyChange::default() };
        rig.board(|cx| company::update(cx, cx.company_id(), change));
    };
    let set_routine = |status| {
        let change = RoutineChange { status: Some(status), ..RoutineChange::default() };
        rig.board(move |cx| routine::update(cx, id, change));
    };

    rig.board(move |cx| standing::pause(cx, ada));
    rig.hours_pass(1);
    assert_eq!(rig.routine(id).obstacle.unwrap(), "Its slots are skipped until Ada is active.");
    rig.board(move |cx| standing::resume(cx, ada));
    set_company(CompanyStatus::Paused);
    rig.hours_pass(1);
    set_company(CompanyStatus::Active);
    set_routine(RoutineStatus::Paused);
    assert_eq!(rig.agenda().next_due, None);
    rig.hours_pass(3);
    set_routine(RoutineStatus::Active);
    rig.hours_pass(1);

    let want = [
        "Skipped: its agent was paused, or not yet hired",
        "Skipped: the company was paused or archived",
        "Filed ACM-1, now todo",
    ];
    assert_eq!(rig.outcomes(id), want);
    rig.assert_invariants();
}
