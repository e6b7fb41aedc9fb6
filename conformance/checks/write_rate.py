#!/usr/bin/env python3
"""Measure how many issues a cluster files in a second, in one company and in several."""

from __future__ import annotations

import argparse
import contextlib
import sys
from concurrent.futures import ThreadPoolExecutor

from bench import Load, figure, require, task_counts
from server import Server, add_server_options, launched
from team import Team

BODY = {"title": "Load #", "description": "Some work to do.", "status": "todo"}
# Shared out among the nodes.
CONNECTIONS = 24


def rate(server: Server, urls: list[str], companies: int, seconds: int) -> float:
    """Each node is sent issues for every company, and each answered one must be stored."""
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(urls)) as pool:
        teams = [stack.enter_context(Team(server, "writes")) for _ in range(companies)]
        paths = [f"{team.path}/issues" for team in teams]
        each = CONNECTIONS // len(urls)
        loads = [Load(url, "POST", paths, BODY, connections=each, url=url) for url in urls]
        results = list(pool.map(lambda load: load.send(teams[0], seconds), loads))
        answered = sum(count for count, _ in results)
        stored = sum(task_counts(team)["open"] for team in teams)
    require(stored >= answered, f"{answered} issues were acknowledged, and {stored} are stored")
    return sum(count / took for count, took in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_server_options(parser)
    parser.add_argument("--seconds", type=int, default=15, help="for each figure (default 15)")
    options = parser.parse_args()
    with launched(options) as server:
        urls = [node["url"] for node in server.board.get("/nodes")]
        for nodes in sorted({1, len(urls)}):
            for companies in (1, 12):
                writes = figure(rate(server, urls[:nodes], companies, options.seconds))
                print(f"nodes {nodes}, companies {companies:>2}: {writes:>6} /s", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
