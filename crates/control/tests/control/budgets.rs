//! Budgets and working hours, across the ends of their periods.

use std::time::Duration;

use bulldog_control::agent::{self, standing};
use bulldog_control::budget::{self, BudgetChange};
use bulldog_control::company::{self, CompanyChange};
use bulldog_control::issue::{self, ChildOptions, IssueChange, IssueUpdate};
use bulldog_control::{ActivityFilter, Page, activity, attention, costs, dispatch, run};
use bulldog_model::agent::AgentStatus;
use bulldog_model::budget::{Budget, BudgetScope, Window};
use bulldog_model::event::Action;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::id::{BudgetId, IssueId, RunId};
use bulldog_model::spool::{Ending, Report};
use bulldog_model::usage::{CostGroup, Micros, Usage};
use bulldog_model::{limits::Limits, path::PathKind, run::StopCause};
use uuid::Uuid;

use crate::rig::{Rig, bearer};

/// The rig starts on a Saturday, four hours before the month ends.
const TO_MIDNIGHT: Duration = Duration::from_hours(4);

impl Rig {
    fn cap(&self, scope: BudgetScope, id: Uuid, amount: &str, period: Window) -> BudgetId {
        let change = BudgetChange::new(scope, id, amount.parse().unwrap(), period);
        self.board(move |cx| budget::put(cx, change)).unwrap().budget.id
    }

    fn cap_company(&self, amount: &str, period: Window) -> BudgetId {
        self.cap(BudgetScope::Company, self.company.0, amount, period)
    }

    fn budget(&self, id: BudgetId) -> Budget {
        self.read(move |q| budget::get(q, id)).budget
    }

    fn consume(&self, run: RunId, usage: Usage) {
        let offset = self.read(move |q| run::get(q, run)).run.reports_offset;
        self.report(run, &[Report::Usage(usage.into())], offset + 1);
    }

    fn charge(&self, run: RunId, dollars: f64) {
        self.consume(run, Usage { cost: Some(Micros::from_dollars(dollars)), ..Usage::default() });
    }

    fn is_told_to_stop(&self, run: RunId) -> bool {
        self.read(move |q| run::get(q, run)).run.stop == Some(StopCause::BudgetSpent)
    }

    fn standing_of(&self, issue: IssueId) -> PathKind {
        self.issue(issue).next_path.unwrap().kind
    }

    fn let_pass(&self, time: Duration) {
        self.world.advance(time);
        for (_, due) in self.agenda().due {
            self.system(move |cx| dispatch::fire(cx, due));
        }
    }

    fn warnings(&self) -> usize {
        let all = self.read(|q| activity::list(q, &ActivityFilter::default(), Page::ALL)).items;
        all.iter().filter(|event| event.action == Action::BudgetWarning).count()
    }
}

#[test]
fn a_new_period_frees_held_work_and_a_manual_pause_stays() {
    for period in [Window::Day, Window::Month] {
        let rig = Rig::new();
        let [ada, bob] = ["Ada", "Bob"].map(|name| rig.agent(name));
        let budget = rig.cap_company("1", period);
        let issues = [ada, bob].map(|agent| rig.assign("Work", Some(agent)));
        let runs = rig.claim();
        runs.iter().for_each(|run| rig.charge(run.id, 0.5));
        for run in runs {
            assert!(rig.is_told_to_stop(run.id));
            rig.end(run.id, Ending::Stopped, true);
        }
        rig.board(move |cx| standing::pause(cx, bob));
        assert_eq!(issues.map(|it| rig.standing_of(it)), [PathKind::Held; 2]);
        assert_eq!(rig.agenda().next_due, rig.budget(budget).period_end());

        rig.let_pass(TO_MIDNIGHT);

        assert_eq!(rig.next_run().run.agent_id, ada);
        assert_eq!((rig.budget(budget).used, rig.standing_of(issues[1])), (0, PathKind::Held));
        rig.assert_invariants();
    }
}

#[test]
fn a_budget_warns_once_in_each_period() {
    let rig = Rig::new();
    rig.cap_company("1", Window::Month);
    rig.assign("Work", Some(rig.agent("Ada")));
    let run = rig.next_run().run.id;

    // The third figure corrects the second.
    for (dollars, warnings) in [(0.79, 0), (0.8, 1), (0.5, 1), (0.9, 1)] {
        rig.charge(run, dollars);
        assert_eq!(rig.warnings(), warnings, "at {dollars}");
    }
    rig.let_pass(TO_MIDNIGHT);
    rig.charge(run, 0.91);
    assert_eq!(rig.warnings(), 2);
    rig.assert_invariants();
}

#[test]
fn fractions_of_a_cent_add_up_and_tokens_and_runs_stop_an_agent_that_has_no_price() {
    let unpriced = Usage { input_tokens: 400, ..Usage::default() };
    let cheap = Usage { cost: Some(Micros(3_000)), ..Usage::default() };
    for (amount, usage, runs, cost) in [
        ("0.01", cheap, 4, Some(Micros(12_000))),
        ("1k tokens", unpriced.clone(), 3, None),
        ("2 runs", unpriced, 2, None),
    ] {
        let rig = Rig::new();
        let ada = rig.agent("Ada");
        rig.cap(BudgetScope::Agent, ada.0, amount, Window::Lifetime);
        for _ in 0..runs {
            rig.assign("Work", Some(ada));
            let run = rig.next_run().run.id;
            rig.consume(run, usage.clone());
            rig.board(move |cx| run::cancel(cx, run));
            rig.end(run, Ending::Stopped, true);
        }

        assert_eq!(rig.standing_of(rig.assign("More", Some(ada))), PathKind::Held, "{amount}");
        let shown = rig.read(move |q| agent::get(q, ada));
        assert_eq!((shown.status, shown.month.known_cost()), (AgentStatus::Paused, cost));
        rig.assert_invariants();
    }
}

#[test]
fn an_issues_budget_and_its_cost_cover_its_parts_and_no_other_work() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let root = rig.assign("Refit", None);
    let budget = rig.cap(BudgetScope::Issue, root.0, "1", Window::Lifetime);
    let part = IssueChange {
        title: Some("Tar the hull".to_owned()),
        assignee_agent_id: Some(Some(ada)),
        ..IssueChange::default()
    };
    rig.board(move |cx| issue::create_child(cx, root, part, ChildOptions::default()));
    let inside = rig.next_run().run.id;
    rig.assign("Other work", Some(rig.agent("Bob")));
    let outside = rig.next_run().run.id;

    rig.charge(outside, 0.25);
    rig.charge(inside, 1.0);

    assert_eq!([inside, outside].map(|run| rig.is_told_to_stop(run)), [true, false]);
    assert_eq!(rig.budget(budget).used, 1_000_000);
    rig.end(outside, Ending::Completed, true);
    let filter = costs::CostFilter { by: CostGroup::Issue, ..Default::default() };
    let rows = rig.read(move |q| costs::report(q, &filter, Page::ALL)).items;
    let rows: Vec<_> = rows
        .iter()
        .map(|it| (it.name.as_deref(), it.sum.totals.cost.0, it.sum.fruitless.0))
        .collect();
    assert_eq!(
        rows,
        [(Some("ACM-1 Refit"), 1_000_000, 0), (Some("ACM-3 Other work"), 250_000, 250_000)]
    );
}

#[test]
fn an_agent_starts_no_new_work_outside_the_budget_of_its_own() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let capped = rig.assign("Capped", Some(ada));
    rig.cap(BudgetScope::Issue, capped.0, "1", Window::Lifetime);
    let as_ada = bearer(&rig.next_run().token);
    let work = |parent, agent| IssueChange {
        title: Some("More".to_owned()),
        parent_id: Some(parent),
        assignee_agent_id: Some(agent),
        ..IssueChange::default()
    };
    let file = |change| rig.attempt(as_ada.clone(), move |cx| issue::create(cx, change, None));
    let edit = |id, change| {
        let update = IssueUpdate { change, ..IssueUpdate::default() };
        rig.attempt(as_ada.clone(), move |cx| issue::update(cx, id, update).map(drop))
    };

    let part = file(work(Some(capped), None)).unwrap().value.issue.id;
    let note = file(work(None, None)).unwrap().value.issue.id;

    for answer in [
        file(work(None, Some(ada))).map(drop),
        edit(note, work(None, Some(ada))),
        edit(part, work(None, None)),
    ] {
        assert!(answer.unwrap_err().to_string().contains("out from under a budget"));
    }
    edit(note, work(Some(capped), Some(ada))).unwrap();
    file(work(Some(capped), Some(ada))).unwrap();
}

#[test]
fn a_spent_budget_needs_a_person_though_it_holds_no_issue_until_one_accepts_it() {
    let rig = Rig::new();
    let budget = rig.cap_company("1 run", Window::Day);
    rig.assign("Work", Some(rig.agent("Ada")));
    assert!(!rig.is_told_to_stop(rig.next_run().run.id));
    let rows = || rig.read(|q| attention::list(q, Page::ALL)).items.len();

    assert_eq!(rows(), 1);
    rig.board(move |cx| budget::accept(cx, budget));
    assert_eq!(rows(), 0);
}

fn out_of_allowance() -> Ending {
    Ending::Failed(Failure::new(FailureKind::AllowanceSpent, "It stopped itself"))
}

#[test]
fn a_tool_that_stops_at_its_allowance_goes_on_for_free_until_the_budget_is_spent() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    rig.cap_company("1", Window::Month);
    let issue = rig.assign("Work", Some(ada));

    for allowance in [0.25, 0.25, 0.25, 0.22] {
        let run = rig.claim()[0].id;
        assert_eq!(rig.prepare(run).unwrap().kit.policy.allowance_usd, Some(allowance));
        rig.charge(run, 0.26);
        rig.end(run, out_of_allowance(), true);
    }

    assert_eq!(rig.read(move |q| agent::get(q, ada)).status, AgentStatus::Idle);
    assert_eq!(
        (rig.standing_of(issue), rig.issue(issue).issue.tally.idle_runs),
        (PathKind::Held, 0)
    );
    assert_eq!(rig.read(|q| costs::summary(q, None, None)).fruitless, Micros(0));
    rig.assert_invariants();
}

#[test]
fn stops_at_an_allowance_that_book_no_money_are_attempts() {
    let rig = Rig::new();
    rig.cap_company("1", Window::Lifetime);
    let issue = rig.assign("Work", Some(rig.agent("Ada")));

    for _ in 0..Limits::default().idle_runs {
        rig.end(rig.next_run().run.id, out_of_allowance(), true);
        rig.let_pass(TO_MIDNIGHT);
    }

    assert_eq!(rig.standing_of(issue), PathKind::Escalated);
}

#[test]
fn work_waits_for_working_hours_and_a_live_run_outlasts_them() {
    let rig = Rig::new();
    let set_hours = |typed: &str| {
        let working_hours = Some(typed.parse().ok());
        let change = CompanyChange { working_hours, ..CompanyChange::default() };
        rig.board(|cx| company::update(cx, cx.company_id(), change));
    };
    set_hours("sun 01:00-02:00 Europe/Oslo");
    let first = rig.assign("Work", Some(rig.agent("Ada")));

    assert!(rig.claim().is_empty());
    assert_eq!(rig.agenda().next_due, "2026-02-01T00:00:00Z".parse().ok());
    rig.let_pass(TO_MIDNIGHT);
    rig.next_run();

    rig.let_pass(Duration::from_hours(1));
    rig.assign("More", Some(rig.agent("Bob")));
    assert!(rig.claim().is_empty() && rig.agenda().stopping.is_empty());
    assert_eq!(rig.standing_of(first), PathKind::Running);
    set_hours("");
    rig.next_run();
    rig.assert_invariants();
}
