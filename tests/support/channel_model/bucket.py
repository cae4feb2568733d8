"""A channel in MinIO, behind a relay that holds back and drops requests, and kills writers.

Writes pass one at a time and are copied to a mirror, so every state of the bucket is checked.
"""

import re
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from urllib.parse import unquote, urlsplit

from channel_reader import Files
from loopback import Reply, Request

from .history import Run
from .place import Place
from .relay import Relay

HOLD_SECONDS = 3
LONG_HOLD_SECONDS = 13  # a prune's right to delete has run out by then


@dataclass(frozen=True)
class Fault:
    """What becomes of the writer, and of the request."""

    writer: str  # waits, is cut off (and may try again), or is killed
    request: str  # passes, is overtaken, is held, is lost, or has its reply held


WRITE_FAULTS = {
    Fault("waits", "is overtaken"): 4, Fault("waits", "is held"): 5,
    Fault("waits", "has its reply held"): 2,
    Fault("is cut off", "is lost"): 1, Fault("is cut off", "passes"): 2,
    Fault("is cut off", "is held"): 5,
    Fault("is killed", "is lost"): 1, Fault("is killed", "passes"): 1,
    Fault("is killed", "is held"): 2,
}
READ_FAULTS = {
    Fault("waits", "is overtaken"): 4, Fault("waits", "is held"): 2,
    Fault("waits", "has its reply held"): 4,
    Fault("is cut off", "is lost"): 1, Fault("is killed", "is lost"): 1,
}
NO_FAULT = Fault("waits", "passes")


def chance_of_fault(method: str, path: str) -> float:
    if method == "DELETE":
        return 0.25
    if method == "PUT":
        return 0.14 if re.search("repodata|ledger|simple/", path) else 0.06
    return 0.01 if path else 0.2  # a listing has no path


class Bucket(Place):
    def __init__(self, *fields: object) -> None:
        super().__init__(*fields)
        self.prefix = f"chan/{self.folder.name}"
        self.mirror: Files = {}
        self.writing = threading.RLock()
        self.relay = Relay(self.carry)

    @property
    def channel(self) -> str:
        return f"s3://{self.prefix}"

    def files(self) -> Files:
        with self.writing:
            return dict(self.mirror)

    def put(self, path: str, content: bytes) -> None:
        subprocess.run(["bash", "-c", 's3 PUT "$0" --data-binary @-', f"{self.prefix}/{path}"],
                       input=content, check=True)
        self.mirror[path] = content

    def variables(self, run: Run) -> dict[str, str]:
        """MinIO takes any region, and each signature names it, so it tells who sent a request."""
        gives_up = not run.calm and self.random.random() < 0.3
        return {"AWS_ENDPOINT_URL": self.relay.url, "AWS_REGION": run.name,
                **({"PKGTOOL_HTTP_RETRIES": "0"} if gives_up else {})}

    def close(self) -> None:
        self.relay.close()

    def path_of(self, request: Request) -> str:
        return unquote(urlsplit(request.target).path).partition(f"/{self.prefix}/")[2]

    def admit(self, request: Request) -> Run | None:
        """A request that is first seen after its writer's end is lost, so that ends are final."""
        signature = request.headers["Authorization"] or unquote(request.target)
        region = re.search(r"/(\w+)/s3/aws4_request", signature)
        with self.history.changed:
            if not region:
                self.history.fail(f"unsigned request: {request.method} {request.target}")
            elif (run := self.history.runs[region[1]]).status is None:
                run.requests_under_way += 1
                return run
        return None

    def choose_fault(self, run: Run, request: Request) -> Fault:
        if run.calm or self.random.random() > chance_of_fault(request.method, self.path_of(request)):
            return NO_FAULT
        faults = READ_FAULTS if request.method in ("GET", "HEAD") else WRITE_FAULTS
        fault = self.random.choices(list(faults), list(faults.values()))[0]
        self.history.count(f"faults, the writer {fault.writer}", f"request {fault.request}")
        self.history.log(run, f"{fault.writer}, and {request.method} {self.path_of(request)} "
                              f"{fault.request}")
        return fault

    def carry(self, request: Request, answer: Callable[[Reply | None], None]) -> None:
        run = self.admit(request)
        if not run:
            answer(None)
            return
        try:
            reply = self.suffer(self.choose_fault(run, request), run, request, lambda: answer(None))
        except (OSError, HTTPException) as error:
            self.history.fail(f"the relay failed: {error!r}")
            reply = None
        finally:
            with self.history.changed:
                run.requests_under_way -= 1
                run.last_request_ended = time.monotonic()
                if run.status is not None:
                    self.history.changed.notify_all()
        answer(reply)

    def suffer(self, fault: Fault, run: Run, request: Request,
               hang_up: Callable[[], None]) -> Reply | None:
        """Returns the reply, if the writer is to have it."""
        if fault.writer == "is killed":
            run.kill()
        elif fault.writer == "is cut off":
            run.harmed = True
            if fault.request == "is held":
                hang_up()
        if fault.request == "is lost":
            return None
        if fault.request == "is overtaken":
            time.sleep(self.random.uniform(0.01, 0.3))
        elif fault.request == "is held":
            self.hold(request, fault.writer == "waits")
        reply = self.deliver(run, request)
        if fault.request == "has its reply held":
            self.history.wait_for_commands(self.random.randint(1, 3), HOLD_SECONDS)
        return reply if fault.writer == "waits" else None

    def hold(self, request: Request, writer_waits: bool) -> None:
        path = self.path_of(request)
        old = self.mirror.get(path)

        def is_back() -> bool:
            return self.mirror.get(path, old) is not old

        # A DELETE does most harm once its file has gone and come back.
        if request.method == "DELETE" and self.random.random() < 0.7:
            self.history.count("faults, long holds", "DELETE")
            self.history.wait(lambda: is_back() or self.history.writers_are_done,
                              LONG_HOLD_SECONDS if writer_waits else None)
        else:
            self.history.wait_for_commands(self.random.randint(1, 4), HOLD_SECONDS)

    def deliver(self, run: Run, request: Request) -> Reply:
        if request.method in ("GET", "HEAD"):
            return self.forward(run, request)
        with self.writing:
            reply = self.forward(run, request)
            if reply.status < 300:
                self.copy_to_mirror(request)
                self.look()
            elif reply.status >= 500:
                self.history.fail(f"MinIO failed: the mirror may be wrong after {reply.body!r}")
        return reply

    def forward(self, run: Run, request: Request) -> Reply:
        reply = self.relay.forward(request)
        path = self.path_of(request) or "(a listing)"
        self.history.count("requests", f"{request.method}/{reply.status}")
        # Most reads are of files that do not matter to the order of events.
        if request.method not in ("GET", "HEAD") or reply.status == 200 or ".conda" in path:
            etag = reply.headers.get("ETag", "").strip('"')[:6]
            self.history.log(run, f"  {request.method} {path} {reply.status} {etag}")
        return reply

    def copy_to_mirror(self, request: Request) -> None:
        if request.method == "DELETE":
            self.mirror.pop(self.path_of(request), None)
        elif request.method == "PUT" and "x-amz-copy-source" not in request.headers:
            self.mirror[self.path_of(request)] = request.body
        else:
            self.history.fail(f"the mirror cannot follow: {request.method} {request.target}")
