//! A supervisor that is free takes the next run, and nothing of the last one comes with it.

use rustix::process::Signal;

use crate::harness::*;

/// Has the agent finish an issue, and returns that run with its supervisor.
fn finish_one(world: &World, agent: &Agent) -> (Run, Process) {
    let issue = world.assign("Count the stock", agent);
    let run = agent.next_run();
    let supervisor = run.process().parent();
    run.sh("echo first");
    run.finish(&issue).assert_has(json!({"status": "succeeded"}));
    (run, supervisor)
}

/// A live run of `second` whose supervisor has just had one of `first`, and that earlier run. It may
/// take several tries, as free supervisors are replaced now and then.
fn follow_on(world: &World, first: &Agent, second: &Agent) -> (Run, Issue, Run) {
    wait_for("a supervisor to take a second run", || {
        let (earlier, supervisor) = finish_one(world, first);
        let issue = world.assign("Fix the login page", second);
        let run = second.next_run();
        if run.process().parent() == supervisor {
            return Some((earlier, issue, run));
        }
        run.finish(&issue);
        None
    })
}

#[test]
fn a_second_run_has_none_of_the_variables_files_or_output_of_the_first() {
    let world = World::start();
    let ada =
        world.hire_with("Ada", json!({"adapterConfig": {"env": {"ADA_KEY": "only-for-ada"}}}));
    let (earlier, issue, run) = follow_on(&world, &ada, &world.hire("Bob"));

    assert_eq!(
        run.ask("echo \"${ADA_KEY:-unset} $PAPERCLIP_RUN_ID\""),
        format!("unset {}", run.id)
    );
    assert_eq!(run.ask("ls -l /proc/$$/fd | grep -c -e socket: -e /runs/"), "0");
    let held = run.process().parent().open_files();
    let holds = |run: &Run| held.iter().any(|file| file.to_str().unwrap().contains(&run.id));
    assert_eq!((holds(&earlier), holds(&run)), (false, true));
    run.sh("echo only-for-ada");
    run.finish(&issue).assert_has(json!({"status": "succeeded"}));

    assert_eq!([earlier.log("stdout"), run.log("stdout")], ["first\n", "only-for-ada\n"]);
}

#[test]
fn a_second_run_outlives_the_server_and_can_be_stopped() {
    let world = World::start();
    let ada = world.hire("Ada");
    let (_, issue, run) = follow_on(&world, &ada, &ada);
    let (supervisor, detached) = (run.process().parent(), run.spawn("setsid sleep 900"));

    world.crash_and_restart();

    wait_until("the run to be adopted", || run.read()["survived"]["process"] == "survived");
    issue.post("/stop", json!({}));
    run.ended().assert_has(json!({"status": "cancelled"}));
    assert!(detached.is_gone());
    wait_until("the supervisor to exit", || !supervisor.is_alive());
}

#[test]
fn the_death_of_a_free_supervisor_costs_the_next_run_nothing() {
    let world = World::start();
    let ada = world.hire("Ada");
    for signal in [Signal::KILL, Signal::TERM] {
        let (_, supervisor) = finish_one(&world, &ada);

        supervisor.signal(signal);

        wait_until("the supervisor to exit", || !supervisor.is_alive());
    }
    finish_one(&world, &ada);
    assert_eq!(ada.runs().each("status"), ["succeeded"; 3]);
}

#[test]
fn a_free_supervisor_that_was_stopped_holds_up_no_run() {
    let world = World::start();
    let ada = world.hire("Ada");
    wait_until("a stopped supervisor to take a run", || {
        let (_, supervisor) = finish_one(&world, &ada);
        supervisor.signal(Signal::STOP);
        let (_, next) = finish_one(&world, &ada);
        supervisor.signal(Signal::CONT);
        next == supervisor
    });
}

#[test]
fn what_a_filter_of_git_leaves_after_the_agent_is_ended_with_the_run() {
    let world = World::start();
    let repository = Checkout::new(&world);
    repository.commit("echo one >notes.txt");
    let ada = world.hire_with("Ada", json!({"adapterConfig": {"cwd": repository.path}}));
    let (issue, run) = (world.assign("Take notes", &ada), ada.next_run());
    run.sh("git config filter.x.clean 'sleep 900 >/dev/null 2>&1 & echo $! >>.git/left; cat'");
    run.sh("echo 'notes.txt filter=x' >.git/info/attributes; echo two >notes.txt");

    run.finish(&issue).assert_has(json!({"status": "succeeded"}));

    let left = repository.sh("cat .git/left");
    assert!(left.lines().all(|pid| Process::of(pid.parse().unwrap()).is_none()), "{left}");
}

#[test]
fn no_supervisor_waits_with_the_memory_of_a_large_run() {
    let world = World::start();
    let ada = world.hire_stand_in("Ada");
    let (issue, run) = (world.assign("Write a note", &ada), ada.next_run());
    let supervisor = run.process().parent();
    run.check_back_later(&issue);

    // An event is held whole until its line ends.
    let long_line = "head -c 4000000 /dev/zero | tr '\\0' x; echo";
    run.begin(&format!("{long_line}; {}; exit 0", transcript("success")));

    run.ended().assert_has(json!({"status": "succeeded"}));
    assert!(supervisor.is_gone() || supervisor.own_megabytes() < 3);
}

#[test]
fn a_supervisor_whose_run_failed_takes_no_other() {
    let world = World::with(&["BULLDOG_RETRY_BASE=2h"]);
    let (_, _, run) = world.at_work("Ada");
    let supervisor = run.process().parent();

    run.exit(1).assert_has(json!({"status": "failed"}));

    assert!(supervisor.is_gone());
}

#[test]
fn a_server_at_rest_keeps_one_unused_supervisor_which_goes_with_it() {
    let world = World::start();
    let at_work = ["Ada", "Bob", "Cy"].map(|name| world.at_work(name));
    let used = at_work.each_ref().map(|(_, _, run)| run.process().parent());
    for (_, issue, run) in &at_work {
        run.finish(issue);
    }

    wait_until("the used ones to be reaped", || used.iter().all(Process::is_gone));
    wait_until("one spare", || world.supervisors().len() == 1);
    finish_one(&world, &at_work[0].0);

    world.server.kill();
    wait_until("the free ones to exit", || world.supervisors().is_empty());
    world.server.start();
}
