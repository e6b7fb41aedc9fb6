#!/usr/bin/env python3
"""Keep a server under mixed load, and fail if its memory, open files or zombies grow."""

from __future__ import annotations

import argparse
import itertools
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from bench import WAIT_SECONDS, require, task_counts
from server import Failure, Server, add_server_options, launched
from team import Team, wait_for

ROUND_SECONDS = 1.0
READS_PER_ROUND = 20
# The first quarter fills caches. The last may be this much above the second.
MEMORY_SLACK = 1.1
SCRIPTS = (
    'finish "$(my_issue)"',
    'I=$(my_issue); seq 2000; comment "$I" "Half way."; finish "$I"',
    'I=$(my_issue); [ -e "crashed-$I" ] && rm "crashed-$I" && finish "$I" && exit; '
    'touch "crashed-$I"; sleep 60 & kill -9 $$',
)


@dataclass(frozen=True)
class Sample:
    megabytes: float
    files: int
    zombies: int

    @classmethod
    def of(cls, server: Server) -> Sample:
        """Leaves out the binary's pages, which the kernel may load or drop at any time."""
        process = server.process()
        files = len(list(Path("/proc", str(process.pid), "fd").iterdir()))
        return cls(process.anonymous_bytes() / 1e6, files, process.zombies())


def one_round(team: Team, agent: str, sleeper: str, number: int) -> None:
    issue = team.new_issue(assigneeAgentId=agent, description="Some work to do. " * 20)
    parked = team.new_issue(status="backlog", blockedByIssueIds=[issue])
    team.board.post(f"/issues/{parked}/comments", {"body": f"Remark {number}"})
    team.board.patch(f"/issues/{parked}", {"status": "cancelled"})
    for _ in range(READS_PER_ROUND):
        team.issue(issue)
    for path in ("issues?limit=50", f"issues?q={number}", "dashboard", "attention"):
        team.board.get(f"{team.path}/{path}")
    team.board.get(f"/heartbeat-runs/{team.runs(10)[-1]['id']}/log")
    board = f"/c/{team.board.get(team.path)['issuePrefix']}"
    with team.server.opened(f"{board}/") as page:
        page.read()
    # A browser tab that is closed in the middle of its stream.
    with team.server.opened(f"{board}/events?after=0") as stream:
        stream.readline()
    if number % 10 == 0:
        stopped = team.new_issue(assigneeAgentId=sleeper)
        time.sleep(0.1)
        team.board.patch(f"/issues/{stopped}", {"status": "cancelled"})


def soak(server: Server, minutes: float) -> None:
    samples = []
    with Team(server, "soak") as team:
        agents = [team.hire(script, {"maxConcurrentRuns": 5}) for script in SCRIPTS]
        sleeper = team.hire("exec sleep 3600")
        began = time.monotonic()
        for number in itertools.count():
            if number * ROUND_SECONDS >= minutes * 60:
                break
            one_round(team, agents[number % len(agents)], sleeper, number)
            time.sleep(max(0, began + (number + 1) * ROUND_SECONDS - time.monotonic()))
            samples.append(Sample.of(server))
        wait_for("the work to end", lambda: task_counts(team)["open"] == 0, WAIT_SECONDS)
        print(
            f"{task_counts(team)['done']} issues done in {(time.monotonic() - began) / 60:.0f} min"
        )
        require(not team.board.get("/audit")["findings"], "the audit has findings")
    size = len(samples) // 4
    quarters = [samples[size * n : size * (n + 1)] for n in range(4)]
    memory = [statistics.median(it.megabytes for it in quarter) for quarter in quarters]
    # What a live run holds comes and goes, and a leak raises the floor.
    files = [min(it.files for it in quarter) for quarter in quarters]
    zombies = [min(it.zombies for it in quarter) for quarter in quarters]
    print(f"by quarter: median MB {[round(it, 1) for it in memory]}, fewest open files {files}")
    require(memory[3] <= memory[1] * MEMORY_SLACK, "memory has grown")
    require(files[3] <= max(files[:3]), "open files have grown")
    require(not any(zombies), f"zombies stay: {zombies}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_server_options(parser)
    parser.add_argument("--minutes", type=float, default=60)
    options = parser.parse_args()
    with launched(options) as server:
        try:
            soak(server, options.minutes)
        except Failure as failure:
            print(f"FAILED: {failure}")
            return 1
    print("flat, with no zombies")
    return 0


if __name__ == "__main__":
    sys.exit(main())
