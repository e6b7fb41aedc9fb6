"""Grow a company's history by copying rows in its database. The API would take hours."""

from __future__ import annotations

import contextlib
import sqlite3
import subprocess
import uuid
from collections.abc import Callable

from server import Server

RUNS_PER_ISSUE = 10
# A copy's id is one of these, and then its number.
DONE, OPEN, RUN, SPEND = "d0", "0e", "2a", "5e"


class History:
    """Of every five issues three are done and two rest. Each run has a cost, in this month."""

    def __init__(self, server: Server, done: str, resting: str, run: str) -> None:
        self._server, self._done, self._resting, self._run = server, done, resting, run
        self._url = server.environment.get("DATABASE_URL")
        self.issues = 0

    def resting_issue(self, number: int) -> str:
        return str(uuid.UUID(f"{OPEN}{number:030x}"))

    def grow_to(self, issues: int) -> None:
        """The server must be stopped."""

        def share(of: Callable[[int], int]) -> range:
            return range(of(self.issues), of(issues))

        done, resting = share(lambda n: n * 3 // 5), share(lambda n: n * 2 // 5)
        runs = share(lambda n: n * RUNS_PER_ISSUE)
        issue = {"priority": "n % 4", "updated_at": "updated_at - n"}
        ran_on = self._id(DONE, f"{done.start} + n % {len(done)}")
        run = {"id": self._id(RUN), "issue_id": ran_on, "seq": "1000000 + n"}
        booking = {"id": self._id(SPEND), "run_id": self._id(RUN), "issue_id": ran_on}
        for tag, model, numbers in ((DONE, self._done, done), (OPEN, self._resting, resting)):
            own = {"id": self._id(tag), "key": f"'X{tag.upper()}-' || n"}
            self._copy("issues", "id", model, numbers, issue | own)
        self._copy("issue_paths", "issue_id", self._resting, resting, {"issue_id": self._id(OPEN)})
        self._copy("runs", "id", self._run, runs, run | {"finished_at": "finished_at - n"})
        self._copy("spend", "issue_id", self._done, runs, booking)
        if self._url:
            self._sql("VACUUM ANALYZE")
        self.issues = issues

    def _id(self, tag: str, number: str = "n") -> str:
        if self._url:
            return f"CAST('{tag}' || lpad(to_hex({number}), 30, '0') AS UUID)"
        return f"from_hex(printf('{tag}%030x', {number}))"

    def _copy(self, table: str, by: str, model: str, numbers: range, new: dict[str, str]) -> None:
        if self._url:
            listing = (
                f"SELECT column_name FROM information_schema.columns WHERE table_name = '{table}'"
            )
            wanted = f"'{model}'"
        else:
            listing = f"SELECT name FROM pragma_table_info('{table}')"
            wanted = f"x'{uuid.UUID(model).hex}'"
        columns = self._sql(listing)
        self._sql(f"""
            WITH RECURSIVE numbers (n) AS
                (SELECT {numbers.start} UNION ALL SELECT n + 1 FROM numbers WHERE n < {numbers[-1]})
            INSERT INTO {table} ({", ".join(columns)})
            SELECT {", ".join(new.get(column, column) for column in columns)}
            FROM (SELECT * FROM {table} WHERE {by} = {wanted} LIMIT 1) model CROSS JOIN numbers""")

    def _sql(self, statement: str) -> list[str]:
        if self._url:
            psql = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self._url, "-c", statement]
            return subprocess.check_output(psql, text=True).split()
        path = self._server.home / "bulldog.db"
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.create_function("from_hex", 1, bytes.fromhex)
            database.execute("PRAGMA cache_size = -1000000")
            return [row[0] for row in database.execute(statement)]
