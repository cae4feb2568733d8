"""The life of one channel: writers race under faults, their failures are run again, and it is judged."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from random import Random

from channel_reader import INDEX, SUBDIRS, Files, faults_of, link_faults, links, views
from fake_build import zstd

from . import commands
from .agreement import disagreements, missing_extras, missing_packages
from .commands import Command, read_ledger, states
from .history import History, Run
from .place import Place
from .promises import LISTERS, Promise, may_refuse, promises_of

PKGTOOL = os.environ["PKGTOOL"]
WRITERS = 4
HANG_SECONDS = 240
KILLED = -signal.SIGKILL
# Every command is well formed, so 2 is not among them.
STATUSES = (0, 1, 4, 75)


@cache
def can_shard() -> bool:
    """The model also runs against earlier releases."""
    return b"--shards" in subprocess.check_output([PKGTOOL, "index", "--help"])


class Trial:
    def __init__(self, place: type[Place], folder: Path, seed: int) -> None:
        self.folder = folder
        self.random = Random(seed)
        self.history = History()
        self.builds = commands.make_builds(folder, self.random)
        self.place = place(folder, Random(f"faults {seed}"), self.history, self.look)
        self.promises: list[Promise] = []

    def run(self, operations: int) -> History:
        for step in (self.prepare, lambda: self.race(operations), self.settle, self.judge):
            if not self.history.fault:
                step()
        self.place.close()
        if not self.history.fault:
            shutil.rmtree(self.folder)
        return self.history

    def expect_none(self, faults: Iterable[str]) -> None:
        if found := list(faults):
            self.history.fail("\n  ".join(found))

    def look(self) -> None:
        promises = list(self.promises)  # those that were made before the files were read
        files = self.place.files()
        self.history.count("checked", "moments")
        try:
            self.expect_none(self.faults_now(files, promises))
        except (ValueError, KeyError) as error:
            self.history.fail(f"unreadable index: {error!r}")

    def faults_now(self, files: Files, promises: list[Promise]) -> Iterator[str]:
        for view in views(files):
            yield from faults_of(view, files)
            for promise in promises:
                if promise.is_broken_in(view) and not promise.is_lifted_by(self.history.all_runs()):
                    yield promise.fault(view)
        yield from link_faults(files)
        for link in links(files):
            for promise in promises:
                if promise.is_broken_by(link) and not promise.is_lifted_by(self.history.all_runs()):
                    yield promise.fault(link.page)

    def execute(self, command: Command, calm: bool) -> Run:
        run = self.history.begin(command, calm)
        variables = self.place.variables(run)
        with self.history.changed:  # its first request must find the process
            run.process = process = subprocess.Popen(
                [PKGTOOL, *command.words, "--quiet"], cwd=self.folder, env=os.environ | variables,
                text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.place.disturb(run)
        try:
            printed, complaint = process.communicate(timeout=HANG_SECONDS)
        except subprocess.TimeoutExpired:
            self.history.fail(f"hang: {run.name} has run for {HANG_SECONDS} s")
            printed, complaint = process.communicate()
        run.harmed |= process.returncode == KILLED and "WRITE_FAULT" in variables
        self.history.end(run, process.returncode, printed + complaint)
        if run.status == 0:
            self.promises += list(promises_of(run, printed))
        elif run.status not in STATUSES and not (run.status == KILLED and run.harmed):
            self.history.fail(f"exit status {run.status}: {run.name}")
        self.look()
        return run

    def execute_alone(self, command: Command) -> Run:
        has_excuse = may_refuse(command, self.place.files())
        run = self.execute(command, calm=True)
        if run.status and not has_excuse:
            self.history.fail(f"{command.kind} fails with nothing in its way: {run.name}")
        return run

    def prepare(self) -> None:
        """Some channels begin as another tool left them, with further forms of the index."""
        has_copies, has_shards = self.random.random() < 0.4, self.random.random() < 0.3
        has_shards = has_shards and can_shard()
        for subdir in SUBDIRS if has_copies or has_shards else ():
            text = json.dumps({"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}})
            self.place.put(f"label/nightly/{subdir}/{INDEX}", text.encode())
            if has_copies:
                self.place.put(f"label/nightly/{subdir}/{INDEX}.zst", zstd(text.encode()))
        if has_shards:
            self.execute_alone(commands.index(self.place.channel, "--shards"))
        self.history.count("channels", "+".join(["plain"] + ["zst"] * has_copies
                                                + ["shards"] * has_shards))

    def operate(self, random: Random) -> None:
        if self.history.fault:
            return
        command = commands.choose(random, self.place.channel, self.builds, self.place.files())
        run = self.execute(command, calm=False)
        if self.history.fault:
            return
        self.history.count("checked", "operations")
        self.history.count(command.kind, "killed" if run.status == KILLED else f"exit-{run.status}")
        if not run.harmed:
            self.history.count("unharmed", "refused" if run.status else "done")
        elif run.status and random.random() < 0.5:
            self.history.count("run again", "in the race")
            self.execute(command, calm=False)

    def race(self, operations: int) -> None:
        choices = [Random(self.random.random()) for _ in range(operations)]
        with ThreadPoolExecutor(WRITERS) as writers:
            list(writers.map(self.operate, choices))
        self.history.wait_for_last_requests()

    def failures(self) -> dict[Command, bool]:
        """The commands that have not succeeded since they failed, and whether one was harmed."""
        runs = self.history.all_runs()
        failed: dict[Command, bool] = {}
        for run in runs:
            if run.status and not any(again.command == run.command and again.status == 0
                                      and run.was_over_at(again.began) for again in runs):
                failed[run.command] = failed.get(run.command, False) or run.harmed
        return failed

    def settle(self) -> None:
        """Does no more than a user would have to, since a further command could hide a fault."""
        for command in self.failures():
            if not self.history.fault:
                status = self.execute_alone(command).status
                self.history.count("run again", "refused" if status else "done")
        refused = self.failures()
        given_up = {(command.label, command.build) for command in refused if command.kind in LISTERS}
        for place, entry in read_ledger(self.place.files()).items():
            if place in given_up and entry["state"] == "publishing":
                self.history.count("run again", "given up by withdraw")
                self.execute_alone(commands.withdraw(self.place.channel, entry))
        # What a harmed command left when the world had moved on falls to the next writer.
        if any(refused.values()) and states(self.place.files()):
            self.execute_alone(commands.prune(self.place.channel, "nightly", keep=99))

    def lost_files(self, files: Files) -> Iterator[str]:
        """A set whose upload was interrupted may have been withdrawn before it had all its files."""
        interrupted = {run.command.build for run in self.history.all_runs()
                       if run.status and run.command.kind in ("publish", "promote")}
        signed = {build.name for build in self.builds if build.signed}
        for (_, build), entry in read_ledger(files).items():
            if entry["state"] != "pruned" and build not in interrupted:
                yield from (f"lost package: {path}" for path in missing_packages(entry, files))
                yield from (f"lost log or signature: {path}"
                            for path in missing_extras(entry, files, build in signed))

    def judge(self) -> None:
        files = self.place.files()
        ledger = read_ledger(files)
        self.expect_none(f"lost entry: {promise.build}, of {promise.run.name}"
                         for promise in self.promises
                         if (promise.run.command.label, promise.build) not in ledger)
        self.expect_none([*disagreements(files), *self.lost_files(files)])
        if not self.history.fault:
            self.execute_alone(Command("verify", ("verify", self.place.channel)))
