#!/usr/bin/env python3
"""Run Schemathesis against a throwaway server's own OpenAPI document.

No reply may be a 5xx, or have a status, a content type, a header or a body that the document does
not describe. Each operation first gets a request that it must accept. In those that follow, most
generated ids are replaced with those of real records, so that they get past the lookup, and the
reads come last, so that they show what the writes have stored.

Generated input is never run or called:

- The only node is drained before the first request, so no agent, plugin, git URL or project
  command starts. `resume_node` is never given its name.
- `test_agent` and `test_settings`, which run a command at once, only ever get `true`.
- Every channel leads to a receiver in this process.
- `shut_down` is left out, since it would end the run.
"""

from __future__ import annotations

import argparse
import contextlib
import random
import re
import sys
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import schemathesis
from schemathesis.engine import events, from_schema

from client import Api, Json, World
from records import AGENT, EXAMPLES, Example, Records, placeholders
from server import HOST, add_server_options, launched

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
LEFT_OUT = ["shut_down"]
# Besides deletions, these get a record of their own: the standing one would be of no more use.
ENDS_ITS_RECORD = ["terminate_agent", "archive_company", "update_company", "update_routine"]
# Any other operation fails unless it accepts a request, since only its refusals would be checked.
ALWAYS_REFUSED = {
    "follow_events": "needs a WebSocket",
    "forget_node": "needs a node that is gone",
    "move_issue": "needs a second node",
    "report_on_run": "needs a live run",
    "resume_node": "would let runs start",
}
# The kind of record that a field names, by a part of the field's name. Any other names an issue.
FIELD_KINDS = {
    "agent": "agents",
    "approval": "approvals",
    "comment": "comments",
    "company": "companies",
    "goal": "goals",
    "label": "labels",
    "project": "projects",
    "reportsto": "agents",
    "run": "heartbeat-runs",
    "scope": "agents",
    "trigger": "routine-triggers",
}
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


class Listener(ThreadingHTTPServer):
    # Every channel sends at once, and one that found the queue full would wait for its time-out.
    request_queue_size = 256


@contextlib.contextmanager
def receiver() -> Iterator[str]:
    with Listener((HOST, 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}/messages"
        finally:
            server.shutdown()


class Steering:
    """Changes each generated request just before it is sent."""

    def __init__(self, world: World, records: Records, seed: int) -> None:
        self._records = records
        self._seed = seed
        self._sent: defaultdict[str, int] = defaultdict(int)
        # No other request can name this agent or its company, so its command stays as it is.
        apart = f"/companies/{world.new_company()['id']}/agents"
        self._harmless_agent = world.board.create(apart, AGENT | {"name": uuid.uuid4().hex})["id"]

    def steer(self, case: Any) -> None:
        operation = case.operation.definition.raw["operationId"]
        example = EXAMPLES.get(operation, Example())
        self._sent[operation] += 1
        dice = random.Random(f"{self._seed} {operation} {self._sent[operation]}")
        if self._sent[operation] == 1:
            self._use_example(case, example)
        else:
            self._blend(case, operation, example, dice)
        if example.caller:
            case.headers["Authorization"] = f"Bearer {self._records.filled(example.caller)}"
        self._confine(case, operation)

    def _use_example(self, case: Any, example: Example) -> None:
        case.path_parameters = self._ids(case, example, new=case.method != "GET")
        case.query = dict(example.query)
        case.headers.clear()
        if case.media_type == "application/json":
            case.body = self._records.filled(example.body)
        elif case.media_type:
            case.body = {"file": b"Notes"}

    def _blend(self, case: Any, operation: str, example: Example, dice: random.Random) -> None:
        ends_it = case.method == "DELETE" or operation in ENDS_ITS_RECORD
        new = ends_it or (case.method != "GET" and dice.random() < 0.5)
        real = self._ids(case, example, new)
        case.path_parameters |= {name: it for name, it in real.items() if dice.random() < 0.9}
        case.query = example.query | self._with_ids(case.query, "", dice)
        if dice.random() < 0.9:
            case.headers.pop("X-Paperclip-Run-Id", None)
            case.headers.pop("Idempotency-Key", None)
        if dice.random() < 0.15 and not ends_it:
            case.headers["Authorization"] = f"Bearer {self._records['agent-tokens']}"
        if case.media_type == "application/json" and isinstance(case.body, dict):
            # Among many generated fields, one is nearly always refused before the others are used.
            share = dice.choice([0.2, 0.5, 1])
            kept = {name: it for name, it in case.body.items() if dice.random() < share}
            valid = self._records.filled(example.body) if dice.random() < 0.8 else {}
            case.body = valid | self._with_ids(kept, "", dice)

    def _ids(self, case: Any, example: Example, new: bool) -> dict[str, str]:
        """Real records for the path. With `new`, the one that it acts on is made for it."""
        kinds = placeholders(case.path)
        wanted = {name: f"{{{kind}}}" for name, kind in kinds.items()}
        if new and kinds:
            name, kind = list(kinds.items())[-1]
            # What is made in a company is made in the standing one, where the reads will find it.
            if kind != "companies" or case.path.endswith(("}", "/archive")):
                wanted[name] = f"{{new {kind}}}"
        wanted |= {name: example.path[kind] for name, kind in kinds.items() if kind in example.path}
        return dict(self._records.filled(wanted))

    def _with_ids(self, value: Json, field: str, dice: random.Random) -> Json:
        if isinstance(value, dict):
            return {name: self._with_ids(it, str(name), dice) for name, it in value.items()}
        if isinstance(value, list):
            return [self._with_ids(item, field, dice) for item in value]
        if isinstance(value, str) and UUID.fullmatch(value) and dice.random() < 0.9:
            kinds = (kind for word, kind in FIELD_KINDS.items() if word in field.lower())
            return self._records[next(kinds, "issues")]
        return value

    def _confine(self, case: Any, operation: str) -> None:
        fields = case.body if isinstance(case.body, dict) else {}
        match operation:
            case "add_channel":
                case.body = fields | {"url": self._records["receiver"]}
            case "test_settings":
                case.body = fields | AGENT
            case "test_agent":
                case.path_parameters["agent"] = self._harmless_agent
            case "resume_node":
                case.path_parameters["name"] = f"{self._records['nodes']}-other"


def describe_settings(document: Json, adapters: Json) -> None:
    """The document leaves `adapterConfig` open, and no generated key would be a real setting."""
    fields = document["components"]["schemas"]["AgentFields"]["properties"]
    fields["adapterType"]["enum"] = [adapter["type"] for adapter in adapters]
    settings = (adapter["settingsSchema"]["properties"] for adapter in adapters)
    fields["adapterConfig"] = {"anyOf": [{"type": "object", "properties": it} for it in settings]}


def load(document: Json, url: str, seed: int, examples: int, boundaries: bool) -> Any:
    # What Schemathesis learns from replies would make a run depend on the server's random ids.
    unlearned = {"extra-data-sources": {"responses": False}, "operation-ordering": "none"}
    config = schemathesis.Config.from_dict(
        {
            "base-url": url,
            "seed": seed,
            "continue-on-failure": True,
            "max-redirects": 0,
            "request-timeout": 120,
            "suppress-health-check": ["all"],
            "cache": {"enabled": False},
            "analysis": {"constants": {"enabled": False}},
            "auth": {"auto-signup": False},
            "checks": {"enabled": False} | {name: {"enabled": True} for name in CHECKS},
            "generation": {
                "mode": "all",
                "max-examples": examples,
                "no-shrink": True,
                "database": "none",
                "with-security-parameters": False,
            },
            "phases": {
                "examples": {"enabled": False},
                "coverage": {"enabled": boundaries, "unexpected-methods": [], **unlearned},
                "fuzzing": {"error-feedback": {"enabled": False}, **unlearned},
                "stateful": {"enabled": False},
            },
        }
    )
    return schemathesis.openapi.from_dict(document, config=config).exclude(operation_id=LEFT_OUT)


class Findings:
    """What each operation answered, and what was wrong with that."""

    def __init__(self, document: Json) -> None:
        self._operations = {
            f"{method.upper()} {path}": operation["operationId"]
            for path, operations in document["paths"].items()
            for method, operation in operations.items()
            if operation["operationId"] not in LEFT_OUT
        }
        self.statuses: defaultdict[str, list[int]] = defaultdict(list)
        self.faults: defaultdict[str, list[str]] = defaultdict(list)

    def take(self, event: Any) -> None:
        if isinstance(event, events.FatalError):
            raise event.exception
        if isinstance(event, events.NonFatalError):
            self.faults[event.label].append(event.info.format())
        if isinstance(event, events.ScenarioFinished):
            replies = (it.response for it in event.recorder.interactions.values())
            self.statuses[event.label] += [reply.status_code for reply in replies if reply]
            for checks in event.recorder.checks.values():
                for info in (check.failure_info for check in checks if check.failure_info):
                    fault = f"{info.failure.title}: {info.failure.message}"
                    self.faults[event.label].append(f"{fault:.1500}\n{info.code_sample:.1500}")

    def report(self) -> bool:
        for label, operation in self._operations.items():
            statuses = self.statuses[label]
            if operation not in ALWAYS_REFUSED and not any(it < 300 for it in statuses):
                self.faults[label].append(f"accepted none of {statuses}; it needs an example")
        for label, faults in self.faults.items():
            print(f"FAIL {label} ({len(faults)}): {faults[0]}\n")
        sent = [status for statuses in self.statuses.values() for status in statuses]
        print(f"{len(sent)} requests, of which {sum(it < 300 for it in sent)} were accepted")
        print(f"{len(self._operations.keys() - self.faults)} passed, {len(self.faults)} failed")
        return not self.faults


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--examples", type=int, default=6, help="requests for each operation")
    parser.add_argument("--boundaries", action="store_true", help="add each field's edge cases")
    add_server_options(parser)
    options = parser.parse_args()

    with receiver() as address, launched(options) as server:
        board = Api(HOST, server.port)
        document = board.get("/openapi.json")
        describe_settings(document, board.get("/adapters"))
        scratch = server.root / "scratch"
        scratch.mkdir()
        world = World(board, scratch.resolve())
        records = Records(world, document, address)
        board.post(f"/nodes/{records['nodes']}/drain")

        steering, findings = Steering(world, records, options.seed), Findings(document)
        schemathesis.hook("before_call")(lambda _, case, kwargs: steering.steer(case))
        once = load(document, server.url, options.seed, examples=1, boundaries=False)
        many = load(document, server.url, options.seed, options.examples, options.boundaries)
        for part in (once, many.exclude(method="GET"), many.include(method="GET")):
            for event in from_schema(part).execute():
                findings.take(event)

        if (node := board.get("/nodes")[0])["status"] != "draining":
            findings.faults["the node"].append(f"is no longer drained: {node}")
        for finding in board.get("/audit")["findings"]:
            findings.faults["the audit"].append(str(finding))
        return 0 if findings.report() else 1


if __name__ == "__main__":
    sys.exit(main())
