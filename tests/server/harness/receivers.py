"""Real receivers on loopback: three mail servers, and a webhook that checks signatures.

Usage: receivers.py FOLDER WEBHOOK_SECRET PASSWORD

Writes FOLDER/ca.pem, prints the ports as JSON, and appends what it accepts to FOLDER/received.
"""

import asyncio
import email
import email.policy
import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import trustme
from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session
from standardwebhooks import Webhook, WebhookVerificationError

FOLDER, SECRET, PASSWORD = Path(sys.argv[1]), sys.argv[2], sys.argv[3]


def keep(**record: object) -> None:
    with (FOLDER / "received").open("a") as file:
        file.write(json.dumps(record) + "\n")


class Hook(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            keep(via="webhook", body=Webhook(SECRET).verify(body, dict(self.headers)))
            self.send_response(204)
        except WebhookVerificationError:
            self.send_response(401)
        self.end_headers()


class Mailbox:
    def __init__(self, via: str) -> None:
        self.via = via

    async def handle_DATA(self, _: SMTP, session: Session, envelope: Envelope) -> str:
        letter = email.message_from_bytes(envelope.original_content, policy=email.policy.default)
        keep(
            via=self.via,
            signedIn=bool(session.authenticated),
            to=envelope.rcpt_tos,
            headers={name: str(value) for name, value in letter.items()},
            text=letter.get_content().replace("\r\n", "\n").strip(),
        )
        return "250 OK"


def check_password(*arguments: Any) -> AuthResult:
    given = arguments[-1]
    return AuthResult(success=given == LoginPassword(b"ada", PASSWORD.encode()), handled=False)


async def mail_server(via: str, wrapper: ssl.SSLContext | None = None, **options: Any) -> int:
    def protocol() -> SMTP:
        return SMTP(Mailbox(via), hostname="mail.test", authenticator=check_password, **options)

    server = await asyncio.get_running_loop().create_server(protocol, "127.0.0.1", 0, ssl=wrapper)
    return int(server.sockets[0].getsockname()[1])


async def main() -> None:
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(FOLDER / "ca.pem")
    hook = HTTPServer(("127.0.0.1", 0), Hook)
    Thread(target=hook.serve_forever, daemon=True).start()
    ports = {
        "webhook": hook.server_port,
        "plain": await mail_server("plain"),
        "tls": await mail_server("tls", tls, auth_require_tls=False),
        "starttls": await mail_server("starttls", tls_context=tls, require_starttls=True),
    }
    print(json.dumps(ports), flush=True)
    await asyncio.Event().wait()


asyncio.run(main())
