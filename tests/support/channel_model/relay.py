"""HTTP between writers and MinIO, with connections kept open on both sides."""

import os
import time
from collections import deque
from collections.abc import Callable
from http.client import HTTPConnection
from http.server import ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

from loopback import Handler, Reply, Request

# Is given a request, and a function that sends the reply or, with None, hangs up.
Carrier = Callable[[Request, Callable[[Reply | None], None]], None]

IDLE_SECONDS = 5  # well before MinIO closes a connection


class RelayHandler(Handler):
    def answer_with(self, reply: Reply | None) -> None:
        if reply:
            self.send(reply, len(reply.body))
        else:
            self.close_connection = True
            self.server.shutdown_request(self.request)

    def send_response(self, code: int, message: str | None = None) -> None:
        """The date is MinIO's."""
        self.send_response_only(code, message)

    def serve(self) -> None:
        request = Request(self.command, self.path, self.headers, self.read_body())
        self.server.carry(request, self.answer_with)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = serve


class Relay(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, carry: Carrier) -> None:
        super().__init__(("127.0.0.1", 0), RelayHandler)
        self.carry = carry
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.idle: deque[tuple[float, HTTPConnection]] = deque()
        Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def connection(self) -> HTTPConnection:
        try:
            since, connection = self.idle.pop()
        except IndexError:
            return HTTPConnection(urlsplit(os.environ["MINIO_URL"]).netloc)
        if time.monotonic() - since > IDLE_SECONDS:
            connection.close()  # it opens again on use
        return connection

    def forward(self, request: Request) -> Reply:
        """Host and query are signed, and pass unchanged. The body is here, so Expect does not."""
        connection = self.connection()
        headers = {name: value for name, value in request.headers.items() if name != "Expect"}
        connection.request(request.method, request.target, request.body or None, headers)
        response = connection.getresponse()
        kept = {name: value for name, value in response.getheaders()
                if name not in ("Connection", "Transfer-Encoding")}
        reply = Reply(response.status, response.read(), kept)
        if request.body and reply.status >= 300:
            connection.close()  # MinIO hangs up without notice when it refuses a body
        self.idle.append((time.monotonic(), connection))
        return reply

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        for _, connection in self.idle:
            connection.close()
