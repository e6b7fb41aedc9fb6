"""Real records of every kind, and a request that each operation accepts.

A kind is named as in a path: `issues` for /issues/{issue}. In an example, `{issues}` stands for
the standing record of that kind, `{new issues}` for one that is made for the request, and `{n}`
for a number that no other request has.
"""

from __future__ import annotations

import itertools
import re
import shlex
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from client import Json, World, eventually, git, one

NO_FAULT = tuple(range(200, 500))
PASSWORD = "made up for the checks"
TRANSCRIPT = Path(__file__).resolve().parents[1] / "samples/transcripts/claude-code/success.jsonl"


@dataclass(frozen=True)
class Example:
    body: Json = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    #: Which record to name in the path in place of the standing one, by its kind.
    path: dict[str, str] = field(default_factory=dict)
    #: The kind of token to call with, in place of the operator's.
    caller: str | None = None


def _examples(table: dict[str, Example]) -> dict[str, Example]:
    return {name: example for names, example in table.items() for name in names.split()}


NAMED = {"name": "Name {n}"}
TITLED = {"title": "Title {n}"}
AGENT = NAMED | {"adapterType": "process", "adapterConfig": {"command": "true"}}
BUDGET = {"scopeType": "agent", "scopeId": "{new agents}", "amount": 1000}
PACKAGE = {"source": {"files": {"COMPANY.md": "---\nname: Imported {n}\n---\n"}}}
INSTRUCTED = {"instructionsBundle": {"files": {"AGENTS.md": "Work.", "notes.md": "Notes"}}}
MONITORED = {"executionPolicy": {"monitor": {"nextCheckAt": "2999-01-01T00:00:00Z"}}}
ASSIGNED = TITLED | {"assigneeAgentId": "{agents}"}
MANIFEST = {"protocol": 1, "name": "plugin-{n}", "version": "1", "level": "callable"}
QUESTION = {"id": "q", "prompt": "Why?"}
IN_REVIEW = {"issues": "{reviewed}"}

EXAMPLES = _examples(
    {
        "create_company create_project create_secret": Example(NAMED | {"value": "made up"}),
        "create_personal_token create_skill create_key": Example(NAMED),
        "create_agent hire_agent": Example(AGENT | INSTRUCTED),
        "create_goal create_child": Example(TITLED),
        "create_issue create_routine": Example(ASSIGNED),
        "create_label": Example(NAMED | {"color": "#0088ff"}),
        "create_work_product": Example(TITLED | {"type": "branch", "provider": "git"}),
        "create_workspace": Example({"cwd": "{folder}"}),
        "add_comment comment_on_approval message_agent": Example({"body": "Text"}),
        "put_document": Example({"body": "Text"}, path={"documents": "name-{n}"}),
        "delete_issue": Example(path={"issues": "{new unassigned}"}),
        "fire_monitor": Example(path={"issues": "{new monitored}"}),
        "add_plugin": Example({"command": "/bin/true", "manifest": MANIFEST}),
        "add_channel": Example(NAMED | {"kind": "slack", "url": "{receiver}"}),
        "add_trigger": Example({"kind": "webhook", "signingMode": "bearer"}),
        "add_blockers": Example({"issueIds": ["{new issues}"]}),
        "check_out": Example({"agentId": "{agents}", "expectedStatuses": ["todo"]}),
        "control_tree preview_tree": Example({"mode": "pause"}),
        "update_agent": Example(TITLED),
        "sync_agent_skills": Example({"mode": "add", "desiredSkills": ["{skills}"]}),
        "put_instructions_file put_skill_file": Example({"path": "AGENTS.md", "content": "{n}"}),
        "get_instructions_file": Example(query={"path": "AGENTS.md"}),
        "delete_instructions_file": Example(query={"path": "notes.md"}),
        "rotate_secret": Example({"value": "made up again"}),
        "set_price": Example({"input": 1, "cachedInput": 1, "output": 1}),
        "set_budget set_budget_policy": Example(BUDGET),
        "set_company_budget set_agent_budget": Example({"budgetMonthlyCents": 0}),
        "raise_budget": Example({"amount": 2000}),
        "resolve_budget_incident": Example({"action": "raise_budget_and_resume", "amount": 2000}),
        "report_cost": Example(
            {"agentId": "{agents}", "provider": "acme", "model": "acme-1", "costCents": 1}
            | {"occurredAt": "2026-01-31T00:00:00Z"}
        ),
        "request_approval": Example(
            {"type": "request_board_approval", "payload": TITLED, "issueIds": ["{issues}"]}
        ),
        "resubmit_approval": Example(path={"approvals": "{new revisable}"}),
        "link_approval": Example({"approvalId": "{new approvals}"}),
        "make_decision": Example({"verdict": "approve"}),
        "create_interaction": Example(
            {"kind": "request_confirmation", "payload": {"prompt": "Go on?"}}
        ),
        "answer_questions give_verdicts": Example(
            {"answers": [{"questionId": "q", "otherText": "Because"}]},
            path={"interactions": "{new questions}"},
        ),
        "get_diff get_active_run merge_issue take_over": Example(path=IN_REVIEW),
        "request_changes": Example({"body": "Try again"}, path=IN_REVIEW),
        "update_execution_workspace": Example({"status": "archived"}),
        "import_package preview_import": Example(PACKAGE | {"target": {"mode": "new_company"}}),
        "apply_addition preview_addition": Example(PACKAGE),
        "invite": Example({"email": "person-{n}@example.test"}),
        "set_role": Example({"role": "viewer"}),
        "set_last_look": Example({"seq": 1}),
        "look_at_invitation": Example({"token": "{new invitation-links}"}),
        "accept_invitation": Example(
            NAMED | {"token": "{new invitation-links}", "password": PASSWORD}
        ),
        "create_recovery_link": Example({"email": "{email}"}),
        "reset_password": Example({"token": "{new recovery-links}", "password": PASSWORD}),
        "sign_in_with_link": Example({"token": "{new sign-in-links}"}),
        "sign_in_with_password": Example({"email": "{email}", "password": PASSWORD}),
        "update_account": Example({"email": "operator@example.test"}),
        "set_password": Example({"password": PASSWORD}),
        "sign_out": Example(caller="{new sessions}"),
        "get_me list_inbox": Example(caller="{agent-tokens}"),
        "fire_webhook": Example(caller="{webhook-secret}"),
        "report_on_run": Example({"status": "running"}, caller="{agent-tokens}"),
    }
)


@dataclass(frozen=True)
class Maker:
    """The operation that makes a record, and the field of its reply that names it."""

    operation: str
    key: str = "id"
    example: Example | None = None


MAKERS = {
    "adapters": Maker("add_plugin", "plugin"),
    "agent-tokens": Maker("create_key", "token"),
    "agents": Maker("create_agent"),
    "approvals": Maker("request_approval"),
    "blockers": Maker("create_child", example=Example(TITLED | {"blockParentUntilDone": True})),
    "budget-incidents": Maker("set_budget"),
    "budgets": Maker("set_budget"),
    "channels": Maker("add_channel"),
    "comments": Maker("add_comment"),
    "companies": Maker("create_company"),
    "decisions": Maker("request_approval"),
    "documents": Maker("put_document", "key"),
    "goals": Maker("create_goal"),
    "interactions": Maker("create_interaction"),
    "invitation-links": Maker("invite", "link"),
    "invitations": Maker("invite"),
    "issues": Maker("create_issue"),
    "keys": Maker("create_key"),
    "labels": Maker("create_label"),
    "monitored": Maker(
        "create_issue", example=Example(ASSIGNED | MONITORED | {"status": "in_progress"})
    ),
    "people": Maker("accept_invitation", "userId"),
    "prices": Maker("set_price", "model"),
    "projects": Maker("create_project"),
    "questions": Maker(
        "create_interaction",
        example=Example({"kind": "ask_user_questions", "payload": {"questions": [QUESTION]}}),
    ),
    "recovery-links": Maker("create_recovery_link", "link"),
    "revisable": Maker("request_revision", example=Example(path={"approvals": "{new approvals}"})),
    "routine-triggers": Maker("add_trigger", "trigger.id"),
    "routines": Maker("create_routine"),
    "secrets": Maker("create_secret"),
    "sessions": Maker("create_personal_token", "token"),
    "sign-in-links": Maker("create_sign_in_link", "link"),
    "skills": Maker("create_skill"),
    "tokens": Maker("create_personal_token"),
    "tree-holds": Maker("control_tree", "hold.id"),
    "unassigned": Maker("create_issue", example=Example(TITLED)),
    "work-products": Maker("create_work_product"),
    "workspaces": Maker("create_workspace"),
}


def placeholders(path: str) -> dict[str, str]:
    """The kind of record that each of a path's placeholders names, in their order."""
    return {name: kind for kind, name in re.findall(r"([^/]+)/\{(\w+)\}", path)}


class Records:
    """One company, whose standing records are made when they are first asked for."""

    def __init__(self, world: World, document: Json, receiver: str) -> None:
        self._world = world
        self._numbers = itertools.count(1)
        self._routes = {
            operation["operationId"]: (method.upper(), path.removeprefix("/api"))
            for path, operations in document["paths"].items()
            for method, operation in operations.items()
        }
        self._standing = {
            "companies": world.id,
            "folder": str(world.scratch),
            "receiver": receiver,
        }
        self._add_runs()
        self._add_what_has_no_maker()

    def __getitem__(self, name: str) -> str:
        if name == "n":
            return str(next(self._numbers))
        if name.startswith("new "):
            return self.new(name.removeprefix("new "))
        if name not in self._standing:
            self._standing[name] = self._make(name)
        return self._standing[name]

    def new(self, kind: str) -> str:
        """The standing one, for a kind that cannot be made at will."""
        return self._make(kind) if kind in MAKERS or kind == "attachments" else self[kind]

    def filled(self, value: Json) -> Json:
        """Part of an example, with records in place of their kinds."""
        if isinstance(value, dict):
            return {name: self.filled(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.filled(item) for item in value]
        return value.format_map(self) if isinstance(value, str) else value

    def _make(self, kind: str) -> str:
        if kind == "attachments":
            path = f"{self._world.path}/issues/{self['issues']}/attachments"
            return str(self._world.board.upload(path, "notes.txt", "text/plain", b"Notes")["id"])
        maker = MAKERS[kind]
        named = {kind: "name-{n}"}
        reply = self._send(maker.operation, maker.example or EXAMPLES.get(maker.operation), named)
        if "error" in reply:
            # Generated requests can leave the company in a state that admits no such record.
            return str(uuid.UUID(int=0))
        for name in maker.key.split("."):
            reply = reply[name]
        # The last part of a link is its token.
        return str(reply).rpartition("/")[2]

    def _send(self, operation: str, example: Example | None, named: dict[str, str]) -> Json:
        example = example or Example()
        method, path = self._routes[operation]
        chosen = named | example.path
        ids = {name: chosen.get(kind, f"{{{kind}}}") for name, kind in placeholders(path).items()}
        path = self.filled(path.format_map(ids))
        return self._world.board.call(method, path, self.filled(example.body), NO_FAULT)

    def _add_runs(self) -> None:
        """Work that awaits review, an escalation with transcripts behind it, and an outage."""
        world, board = self._world, self._world.board
        tool = world.scratch / "tool"
        replay = f"cat >/dev/null; cat {shlex.quote(str(TRANSCRIPT))}"
        tool.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec echo 2.1.358\n{replay}\n')
        tool.chmod(0o700)

        def assign(kind: str, command: Path) -> Json:
            settings = {"adapterType": kind, "adapterConfig": {"command": str(command)}}
            agent = board.create(f"{world.path}/agents", {"name": command.name, **settings})
            return world.issue("Held up", agent)

        idle, held = assign("claude_local", tool), assign("process", world.scratch / "missing")

        policy = {"defaultMode": "isolated_workspace", "delivery": "review"}
        fields = {"workspace": {"cwd": str(world.git_repo())}, "executionWorkspacePolicy": policy}
        project = board.create(f"{world.path}/projects", {"name": uuid.uuid4().hex, **fields})
        _, reviewed, run = world.at_work(title="To review", projectId=project["id"])
        tree = Path(world.reload(reviewed)["currentExecutionWorkspace"]["cwd"])
        (tree / "README.md").write_text("Changed.\n")
        git(tree, "-c", "user.name=Checks", "-c", "user.email=c@example.test", "commit", "-am.")
        run.api.post(f"/issues/{reviewed['id']}/done")
        run.finish()

        def at_rest() -> bool:
            paths = [world.reload(issue)["nextPath"]["kind"] for issue in (idle, held, reviewed)]
            return paths == ["escalated", "held", "with_person"]

        eventually("the first runs to end", at_rest)
        self._standing |= {
            "agents": idle["assigneeAgentId"],
            "issues": idle["id"],
            "heartbeat-runs": board.get(f"/issues/{idle['id']}/runs")[0]["id"],
            "reviewed": reviewed["id"],
            "execution-workspaces": reviewed["id"],
            "outages": board.get(f"{world.path}/outages")[0]["id"],
        }

    def _add_what_has_no_maker(self) -> None:
        board = self._world.board
        self._send("update_agent", EXAMPLES["update_agent"], {})
        self._send("put_instructions_file", EXAMPLES["put_instructions_file"], {})
        webhook = self._send("add_trigger", EXAMPLES["add_trigger"], {})
        document = board.get(self.filled("/issues/{issues}/documents/{documents}"))
        revisions = board.get(self.filled("/agents/{agents}/config-revisions"))
        member = self["people"]
        person = one(board.get(f"{self._world.path}/people"), id=member)
        self._standing |= {
            "config-revisions": revisions[0]["id"],
            "email": person["email"],
            "nodes": board.get("/nodes")[0]["name"],
            "public": webhook["trigger"]["publicId"],
            "revisions": document["latestRevisionId"],
            "webhook-secret": webhook["secretMaterial"]["webhookSecret"],
        }
