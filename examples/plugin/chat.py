#!/usr/bin/env python3
"""A Bulldog plugin: an OpenAI-compatible chat model, with a shell. See docs/plugins.md.

The API's key, if it needs one, is OPENAI_API_KEY in the agent's environment.
"""

import json
import os
import subprocess
import sys
import threading
import uuid
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NoReturn, TextIO
from urllib.error import HTTPError
from urllib.request import Request, urlopen

Json = dict[str, Any]

OUTPUT_MAX = 20_000
SHELL_TOOL = {
    "name": "bash",
    "description": "Run a shell command in the working directory.",
    "parameters": {
        "type": "object",
        "properties": {"command": {"type": "string"}},
        "required": ["command"],
    },
}
FAILURES = {
    "context_length_exceeded": "session_unusable",
    "insufficient_quota": "quota",
    "usage_limit_reached": "quota",
    401: "login",
    403: "login",
    400: "crash",
    404: "configuration",
}


def emit(event: str, **fields: object) -> None:
    print(json.dumps({"type": event, **fields}), flush=True)


def fail(kind: str, message: str, retry_at: datetime | None = None) -> NoReturn:
    emit("failure", kind=kind, message=message, retryAt=retry_at and retry_at.isoformat())
    sys.exit(1)


def fail_as_refused(refusal: HTTPError) -> NoReturn:
    body = refusal.read().decode(errors="replace")
    named = (kind for code, kind in FAILURES.items() if f'"{code}"' in body)
    wait = refusal.headers.get("Retry-After", "")
    retry_at = datetime.now(UTC) + timedelta(seconds=int(wait)) if wait.isdecimal() else None
    kind = next(named, FAILURES.get(refusal.code, "transient"))
    fail(kind, f"The API answered {refusal.code}: {body}", retry_at)


def ask_model(settings: Json, messages: list[Json]) -> Json:
    tools = [{"type": "function", "function": SHELL_TOOL}]
    body = json.dumps({"model": settings["model"], "messages": messages, "tools": tools})
    request = Request(f"{settings['baseUrl']}/chat/completions", body.encode())
    request.add_header("Content-Type", "application/json")
    if key := os.environ.get("OPENAI_API_KEY"):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        with urlopen(request) as response:
            return dict(json.load(response))
    except HTTPError as refusal:
        fail_as_refused(refusal)
    except OSError as error:
        fail("transient", f"Cannot reach {settings['baseUrl']}: {error}")


def report_usage(totals: Counter[str], model: str, usage: Json) -> None:
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens", 0)
    totals["inputTokens"] += usage["prompt_tokens"] - cached
    totals["cachedInputTokens"] += cached
    totals["outputTokens"] += usage["completion_tokens"]
    emit("usage", model=model, **totals)
    emit("context", tokens=usage["total_tokens"])


def run_tool(call: Json) -> Json:
    arguments = json.loads(call["function"]["arguments"])
    emit("tool_call", id=call["id"], tool="bash", input=arguments)
    done = subprocess.run(
        ["bash", "-c", arguments["command"]],
        stdin=subprocess.DEVNULL,  # Ours carries Bulldog's messages.
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    output = done.stdout[-OUTPUT_MAX:]
    emit("tool_result", id=call["id"], output=output, failed=done.returncode != 0)
    return {"role": "tool", "tool_call_id": call["id"], "content": output}


def history_of(session: str) -> Path:
    return Path(os.environ["AGENT_HOME"], f"chat-{session}.json")


def recall(session: str) -> list[Json]:
    try:
        return list(json.loads(history_of(session).read_text()))
    except (OSError, ValueError) as error:
        fail("session_unusable", f"Cannot continue the session: {error}")


def work(start: Json) -> None:
    settings, session = start["settings"], start["session"] or str(uuid.uuid4())
    instructions = {"role": "system", "content": start["instructions"]}
    messages = recall(session) if start["session"] else []
    messages.append({"role": "user", "content": start["briefing"]})
    totals: Counter[str] = Counter()
    for _ in range(settings["maxTurns"]):
        answer = ask_model(settings, [instructions, *messages])
        reply = answer["choices"][0]["message"]
        report_usage(totals, settings["model"], answer["usage"])
        if reply.get("content"):
            emit("text", text=reply["content"])
        results = [run_tool(call) for call in reply.get("tool_calls") or []]
        messages += [reply, *results]
        history_of(session).write_text(json.dumps(messages))
        emit("session", id=session)
        if not results:
            return emit("result", message=reply.get("content"))
    fail("crash", f"The model had not finished after {settings['maxTurns']} replies")


def exit_when_stopped(orders: TextIO) -> NoReturn:
    """The end of stdin is a stop too. Bulldog ends whatever command is still running."""
    for line in orders:
        if json.loads(line)["type"] == "stop":
            break
    os._exit(0)


def main() -> None:
    # Not sys.stdin, which Python cannot close on its way out while a thread is reading it.
    orders = open(0, encoding="utf-8", closefd=False)
    start = json.loads(orders.readline())
    threading.Thread(target=exit_when_stopped, args=[orders], daemon=True).start()
    work(start)


if __name__ == "__main__":
    main()
