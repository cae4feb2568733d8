"""What has happened in one channel: the runs of commands, a log, counts, and the first fault."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from subprocess import Popen

from .commands import Command

LINES_SHOWN = 400


@dataclass
class Run:
    """One process. Its requests can outlive it."""

    name: str
    command: Command
    calm: bool  # no fault is aimed at it
    began: float = field(default_factory=time.monotonic)
    ended: float = math.inf
    process: Popen[str] | None = None
    status: int | None = None
    harmed: bool = False  # it was killed, or lost a request
    requests_under_way: int = 0
    last_request_ended: float = 0

    def was_over_at(self, moment: float) -> bool:
        return not self.requests_under_way and max(self.ended, self.last_request_ended) < moment

    def kill(self) -> None:
        self.harmed = True
        if self.process:
            self.process.kill()


class History:
    def __init__(self) -> None:
        self.changed = threading.Condition()  # guards this object, and its runs
        self.began = time.monotonic()
        self.runs: dict[str, Run] = {}
        self.lines: deque[str] = deque(maxlen=LINES_SHOWN)
        self.counts: Counter[tuple[str, str]] = Counter()
        self.writers_are_done = False
        self.fault = ""

    def log(self, run: Run, text: str) -> None:
        with self.changed:
            if not self.fault:
                self.lines.append(f"{time.monotonic() - self.began:7.3f} {run.name:4} {text}")

    def recent(self) -> list[str]:
        """The log up to the fault, after the commands that began before its first line."""
        return [f"{run.began - self.began:7.3f} {run.name:4} {run.command.kind} "
                f"{run.command.label} {run.command.build}: status {run.status} at "
                f"{run.ended - self.began:.3f}" for run in self.runs.values()
                if len(self.lines) == LINES_SHOWN] + list(self.lines)

    def count(self, group: str, name: str) -> None:
        with self.changed:
            self.counts[group, name] += 1

    def fail(self, fault: str) -> None:
        """The first fault ends the channel's life, since later ones may only follow from it."""
        with self.changed:
            self.fault = self.fault or fault
            for run in self.runs.values():
                run.kill()
            self.changed.notify_all()

    def begin(self, command: Command, calm: bool) -> Run:
        with self.changed:
            run = Run(f"w{len(self.runs)}", command, calm)
            self.runs[run.name] = run
            self.log(run, f"$ {' '.join(command.words)}  # {command.build}".removesuffix("  # "))
        return run

    def end(self, run: Run, status: int, complaint: str) -> None:
        with self.changed:
            run.status, run.ended = status, time.monotonic()
            self.log(run, f"exit {status} {complaint if status else ''}".strip())
            self.changed.notify_all()

    def wait_for_last_requests(self) -> None:
        with self.changed:
            self.writers_are_done = True
            self.changed.notify_all()
        self.wait(lambda: not any(run.requests_under_way for run in self.runs.values()), None)

    def all_runs(self) -> list[Run]:
        with self.changed:
            return list(self.runs.values())

    def wait(self, condition: Callable[[], bool], seconds: float | None) -> None:
        with self.changed:
            self.changed.wait_for(lambda: self.fault or condition(), seconds)

    def wait_for_commands(self, count: int, seconds: float) -> None:
        """Until so many whole commands have begun and ended, or none is left, or time is up."""
        now = time.monotonic()
        self.wait(lambda: self.writers_are_done or count <= sum(
            now < run.began and run.ended < math.inf for run in self.runs.values()), seconds)
