"""What the test servers share: routing, a request log, and faults on demand.

A server prints its URL and then serves until it is ended. Each request is appended to
requests.jsonl in its folder. A rule in faults.jsonl there spoils the requests that it matches:

    {"match": REGEX on "METHOD PATH", "skip": 0, "times": 1, "action": ACTION}

drop: hang up unheard. forget: do it, then hang up. cut: send half of the reply. stall: say
nothing. hold: do it, create the file `held`, and say nothing. page: HTML with status 200.
reply: answer with the rule's "status", "headers" and "body". delay: create the file `held`, and do
it once that is gone.
"""

from __future__ import annotations

import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

Json = dict[str, Any]
ONE_AT_A_TIME = threading.Lock()


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query))


@dataclass
class Reply(Exception):
    """Returned, or raised to refuse a request."""

    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


App = Callable[[Request], Reply]
Route = tuple[str, Callable[..., Reply]]


def json_reply(value: object, status: int = 200) -> Reply:
    return Reply(status, json.dumps(value).encode(), {"Content-Type": "application/json"})


def require(condition: object, status: int, message: str) -> None:
    if not condition:
        raise json_reply({"error": message}, status)


def router(routes: list[Route]) -> App:
    """Each route is a regex on "METHOD PATH", whose groups its function receives unescaped."""

    def app(request: Request) -> Reply:
        method = "GET" if request.method == "HEAD" else request.method
        for pattern, function in routes:
            if found := re.fullmatch(pattern, f"{method} {urlsplit(request.target).path}"):
                with ONE_AT_A_TIME:
                    return function(request, *(unquote(part or "") for part in found.groups()))
        return json_reply({"error": "no such route"}, 404)

    return app


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, folder: Path, app: App) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.app = app
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.matches: dict[str, int] = {}

    def rules(self) -> list[str]:
        """A test may remove the file at any moment, also while a request is being served."""
        try:
            return (self.folder / "faults.jsonl").read_text().splitlines()
        except FileNotFoundError:
            return []

    def fault_for(self, request: Request) -> Json:
        with self.lock:
            for line in self.rules():
                rule: Json = json.loads(line)
                if re.search(rule["match"], f"{request.method} {request.target}"):
                    self.matches[line] = self.matches.get(line, 0) + 1
                    if 0 < self.matches[line] - rule.get("skip", 0) <= rule.get("times", 1):
                        return rule
        return {}

    def log(self, request: Request, reply: Reply, fault: str | None) -> None:
        entry = {
            "origin": self.url,
            "method": request.method,
            "target": request.target,
            "headers": {name.lower(): value for name, value in request.headers.items()},
            "status": reply.status,
            "sent": 0 if request.method == "HEAD" else len(reply.body),
            "fault": fault,
        }
        with self.lock, open(self.folder / "requests.jsonl", "a") as log:
            log.write(json.dumps(entry) + "\n")

    def serve(self) -> None:
        print(self.url, flush=True)
        self.serve_forever()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            size = int(self.headers["Content-Length"] or 0)
            body = self.rfile.read(size)
            if len(body) < size:
                raise ConnectionError
            return body
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def answer(self, request: Request, fault: Json) -> Reply:
        match fault.get("action"):
            case "drop" | "stall":
                return Reply(0)
            case "page":
                page = b"<!DOCTYPE html><html><body>Please sign in</body></html>"
                return Reply(200, page, {"Content-Type": "text/html"})
            case "reply":
                body = fault.get("body", "").encode()
                return Reply(fault["status"], body, fault.get("headers", {}))
            case "delay":
                (held := self.server.folder / "held").touch()
                while held.exists():
                    time.sleep(0.02)
        try:
            return self.server.app(request)
        except Reply as refusal:
            return refusal

    def send(self, reply: Reply, size: int) -> None:
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(len(reply.body)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body[:size])

    def serve(self) -> None:
        request = Request(self.command, self.path, self.headers, self.read_body())
        fault = self.server.fault_for(request)
        action = fault.get("action")
        reply = self.answer(request, fault)
        self.server.log(request, reply, action)
        if action == "hold":
            (self.server.folder / "held").touch()
        if action in ("hold", "stall"):
            self.rfile.read()
        if action in ("drop", "forget", "hold", "stall", "cut"):
            self.close_connection = True
        if action not in ("drop", "forget", "hold", "stall"):
            self.send(reply, len(reply.body) // (2 if action == "cut" else 1))

    do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = do_DELETE = serve

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, format: str, *args: object) -> None:
        """requests.jsonl takes its place."""
