#!/usr/bin/env python3
"""A reporting agent for Bulldog's `http` adapter. Put your own work in `work`.

Usage: SIGNING_SECRET=whsec_... [PORT=8080] agent.py
"""

import base64
import hmac
import json
import os
import threading
import time
import urllib.request
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

KEY = base64.b64decode(os.environ["SIGNING_SECRET"].removeprefix("whsec_"))
TOLERANCE_SEC = 300
BODY_MAX = 10 << 20


@dataclass
class Run:
    report: Json
    stop: threading.Event = field(default_factory=threading.Event)


runs: dict[str, Run] = {}


def work(start: Json, stop: threading.Event) -> Json:
    """Does one run's work, and gives its final report. Long work should look at `stop` often."""
    if stop.is_set():
        return {"status": "stopped"}
    if issue := start["context"]["issueId"]:
        change = {"status": "done", "comment": "Done by the example agent."}
        call("PATCH", f"{start['apiUrl']}/api/issues/{issue}", start["apiKey"], change)
    return {"status": "succeeded", "message": "There is nothing more to do."}


def call(method: str, url: str, token: str, body: Json) -> None:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers, method=method)
    urllib.request.urlopen(request, timeout=30).close()


def see_through(start: Json, run: Run) -> None:
    try:
        run.report = work(start, run.stop)
    except Exception as error:
        run.report = {"status": "failed", "message": str(error)}
    # If this does not get through, Bulldog finds the report at the status URL.
    with suppress(OSError):
        call("POST", start["reportUrl"], start["apiKey"], run.report)


def is_signed(headers: Message, body: bytes) -> bool:
    sent_at = headers.get("webhook-timestamp", "")
    if not sent_at.isdecimal() or abs(time.time() - int(sent_at)) > TOLERANCE_SEC:
        return False
    signed = f"{headers['webhook-id']}.{sent_at}.".encode() + body
    wanted = b"v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256"))
    return hmac.compare_digest(wanted, headers.get("webhook-signature", "").encode())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(min(int(self.headers.get("Content-Length", 0)), BODY_MAX))
        if not is_signed(self.headers, body):
            return self.send_error(401)
        request = json.loads(body)
        starts = request["type"] == "run.start"
        # A resend finds its run here, and so does a start that its cancel has overtaken.
        new = Run({"status": "running" if starts else "stopped"})
        run = runs.setdefault(request["runId"], new)
        if not starts:
            run.stop.set()
        elif run is new:
            threading.Thread(target=see_through, args=(request, run)).start()
        self.answer(202, request["runId"])

    def do_GET(self) -> None:
        if not is_signed(self.headers, b""):
            return self.send_error(401)
        run_id = self.path.removeprefix("/runs/")
        if run_id not in runs:
            return self.send_error(404)
        self.answer(200, run_id)

    def answer(self, status: int, run_id: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", f"/runs/{run_id}")
        self.end_headers()
        self.wfile.write(json.dumps(runs[run_id].report).encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8080"))), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
