#!/usr/bin/env python3
"""Measure Bulldog at scale: many live runs, a long history, long chains, and doing nothing."""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from bench import INBOX_ISSUES, PAGE, WAIT_SECONDS, Metric, percentile, require, task_counts
from history import RUNS_PER_ISSUE, History
from server import Client, Server, add_server_options, launched
from team import Team, wait_for

LIVE_RUNS = 1_000
RUNS_PER_AGENT = 20
ISSUES = 100_000
LINKS = 1_000
IDLE_AGENTS = 1_000
IDLE_SECONDS = 60
SAMPLES = 200
STARTS = 9
GROWTH_MAX = 2
MISS = "MISS"


def under(target: float, metric: Metric, value: float | None = None) -> Metric:
    """Marks a metric whose value, or another that stands for it, is not under its target."""
    is_met = (metric.value if value is None else value) < target
    return metric if is_met else replace(metric, note=f"{metric.note}  {MISS}")


def milliseconds(calls: Iterable[Callable[[], object]]) -> list[float]:
    times = []
    for call in calls:
        began = time.perf_counter()
        call()
        times.append((time.perf_counter() - began) * 1000)
    return times


def growth(small: dict[str, float], large: dict[str, float], size: str) -> Iterator[Metric]:
    for name, took in large.items():
        note = f"p50, {took / small[name]:.2f}x the {small[name]:.3g} ms at a tenth"
        yield under(GROWTH_MAX, Metric(f"{name}, {size}", took, "ms", note), took / small[name])


def live_runs(server: Server) -> Iterator[Metric]:
    with Team(server, "live") as team, ThreadPoolExecutor(8) as pool:
        team.board.patch(team.path, {"maxConcurrentRuns": LIVE_RUNS})
        hire = partial(team.hire, "exec sleep 3600", {"maxConcurrentRuns": RUNS_PER_AGENT})
        agents = [hire() for _ in range(LIVE_RUNS // RUNS_PER_AGENT)] * RUNS_PER_AGENT
        began = time.monotonic()
        issues = list(pool.map(lambda agent: team.new_issue(assigneeAgentId=agent), agents))
        wait_for("every run", lambda: len(team.processes()) == LIVE_RUNS, WAIT_SECONDS)
        yield Metric(f"starting {LIVE_RUNS} runs", time.monotonic() - began, "s")
        time.sleep(5)
        # The smallest may be the spare.
        sizes = sorted(it.pss_bytes() / 1e6 for it in server.supervisors())[-LIVE_RUNS:]
        require(len(sizes) == LIVE_RUNS, f"{len(sizes)} supervisors are alive")
        yield under(3, Metric("memory of a supervisor", statistics.mean(sizes), "MB", "mean PSS"))
        yield Metric("memory of the server", server.process().pss_bytes() / 1e6, "MB", "PSS")
        reads = milliseconds(partial(team.issue, issue) for issue in issues * 3)
        yield under(
            20,
            Metric("issue reads meanwhile, p99", percentile(reads, 99), "ms", f"of {len(reads)}"),
        )
        page = partial(team.board.get, f"{team.path}/issues?limit={PAGE}")
        lists = milliseconds([page] * SAMPLES)
        yield under(20, Metric(f"lists of {PAGE} meanwhile, p99", percentile(lists, 99), "ms"))


def long_history(server: Server) -> Iterator[Metric]:
    with Team(server, "history") as team:
        stay = 'echo "$PAPERCLIP_API_KEY" >> tokens; exec sleep 3600'
        worker = team.hire(f'if [ -e stay ]; then {stay}; fi; finish "$(my_issue)"')
        done = team.new_issue(assigneeAgentId=worker, description="Some work to do. " * 20)
        wait_for("a finished run", lambda: team.runs() and not team.busy(), WAIT_SECONDS)
        cost = {"agentId": worker, "issueId": done, "provider": "a", "model": "b", "costCents": 1}
        team.board.post(f"{team.path}/cost-events", cost | {"occurredAt": f"{datetime.now(UTC)}"})
        resting = team.new_issue(description="Some work to do. " * 20)
        history = History(server, done, resting, team.runs()[0]["id"])
        team.release("stay")
        team.new_issue(assigneeAgentId=worker)
        (token,) = wait_for("a live run", lambda: team.lines("tokens"), WAIT_SECONDS)
        as_run, person = Client(server.port, token), team.board.get("/me")["id"]
        for _ in range(INBOX_ISSUES):
            team.new_issue(assigneeAgentId=worker)
            team.new_issue(assigneeUserId=person)

        def measure(issues: int) -> dict[str, float]:
            first = history.issues * 2 // 5
            server.stop()
            history.grow_to(issues)
            starts = [server.start() * 1000]
            for _ in range(STARTS - 1):
                server.stop()
                starts.append(server.start() * 1000)
            require(task_counts(team)["done"] >= issues * 3 // 5, "the history is not there")
            require(len(team.board.get(f"{team.path}/attention")) == INBOX_ISSUES, "no attention")
            own = [f"/issues/{history.resting_issue(first + n)}" for n in range(SAMPLES)]
            claim = {"agentId": worker, "expectedStatuses": ["todo"]}
            calls: dict[str, list[Callable[[], object]]] = {
                "list": [partial(team.board.get, f"{team.path}/issues?limit={PAGE}")] * SAMPLES,
                "inbox": [partial(as_run.get, "/agents/me/inbox-lite")] * SAMPLES,
                "dashboard": [partial(team.board.get, f"{team.path}/dashboard")] * SAMPLES,
                "attention": [partial(team.board.get, f"{team.path}/attention")] * SAMPLES,
                "checkout": [partial(as_run.post, f"{path}/checkout", claim) for path in own],
                "status change": [partial(as_run.patch, path, {"status": "done"}) for path in own],
            }
            times = {name: milliseconds(some) for name, some in calls.items()} | {"start": starts}
            return {name: statistics.median(some) for name, some in times.items()}

        small, large = measure(ISSUES // 10), measure(ISSUES)
    yield from growth(small, large, f"{ISSUES} issues, {ISSUES * RUNS_PER_ISSUE} runs")


def long_links(server: Server) -> Iterator[Metric]:
    """Each step closes the issue that the whole chain, or the parent, is waiting for."""

    def measure(count: int) -> dict[str, float]:
        with Team(server, "links") as team:
            agent = team.hire("exit 0")
            team.board.post(f"/agents/{agent}/pause")
            chain = [team.new_issue(assigneeAgentId=agent)]
            for _ in range(count):
                chain.append(team.new_issue(assigneeAgentId=agent, blockedByIssueIds=chain[-1:]))
            parent = team.new_issue(assigneeAgentId=agent)
            children = [team.new_issue(parentId=parent) for _ in range(count)]

            def closing(issues: list[str]) -> float:
                close = partial(team.board.patch, body={"status": "done"})
                calls = (partial(close, f"/issues/{issue}") for issue in issues[:50])
                return statistics.median(milliseconds(calls))

            times = {"closing a chain's head": closing(chain), "closing a child": closing(children)}
            paths = [team.issue(issue)["nextPath"] for issue in (chain[50], chain[-1])]
            require(paths[0]["kind"] == "held", f"the new head is not free: {paths[0]}")
            require(paths[1]["rootIssueId"] == chain[50], f"the tail is misled: {paths[1]}")
            return times

    yield from growth(measure(LINKS // 10), measure(LINKS), f"of {LINKS}")


def idle(server: Server) -> Iterator[Metric]:
    """Every agent has a timer, none of which falls due."""

    def busy_seconds() -> float:
        threads = Path("/proc", str(server.process().pid), "task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    with Team(server, "idle") as team:
        for _ in range(IDLE_AGENTS):
            team.hire("exit 0", {"enabled": True, "intervalSec": 86_400})
        # Spare threads end after ten seconds, and would take their time with them.
        time.sleep(15)
        before = busy_seconds()
        time.sleep(IDLE_SECONDS)
        share = (busy_seconds() - before) / IDLE_SECONDS * 100
    yield under(
        0.1,
        Metric(f"idle with {IDLE_AGENTS} agents", share, "%", f"of a core, over {IDLE_SECONDS} s"),
    )


def main() -> int:
    sections = {it.__name__: it for it in (idle, long_links, long_history, live_runs)}
    parser = argparse.ArgumentParser(description=__doc__)
    add_server_options(parser)
    parser.add_argument("--only", choices=sections, action="append", help="repeatable")
    options, misses = parser.parse_args(), 0
    with launched(options) as server:
        for name in options.only or sections:
            for metric in sections[name](server):
                print(metric, flush=True)
                misses += metric.note.endswith(MISS)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
