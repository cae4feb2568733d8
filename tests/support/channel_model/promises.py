"""What a command promises by its exit status, and when it has no right to refuse."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from channel_reader import Files, Link, View

from .agreement import missing_packages
from .commands import KEPT, Command, build_of, read_ledger, states
from .history import Run

LISTERS = ("publish", "promote", "undo")


@dataclass
class Promise:
    """From the end of `run`, the build is listed on its label, or is not."""

    run: Run
    build: str

    def is_broken_in(self, view: View) -> bool:
        command = self.run.command
        is_listed = f"linux-64/{self.build}.conda" in view.records
        return view.label == command.label and is_listed != (command.kind in LISTERS)

    def is_broken_by(self, link: Link) -> bool:
        command = self.run.command
        series, version, build = self.build.split("-")
        tag = "" if build == "h0_0" else f"{build.removeprefix('h0_')}-"
        may_be_yanked = {"withdraw": (True,), "prune": ()}.get(command.kind, (False,))
        return (link.label == command.label and link.is_yanked not in may_be_yanked
                and link.path == f"wheels/{series}_profiler-{version}-{tag}py3-none-any.whl")

    def is_lifted_by(self, runs: list[Run]) -> bool:
        """A command that overlaps this one, if only by a held request, may count as the later."""
        command = self.run.command
        later = {run.command.kind for run in runs if not run.was_over_at(self.run.began)
                 and run.command.label == command.label and run.command.build in (self.build, "")}
        if command.kind in LISTERS:
            return bool(later & {"withdraw", "prune"})
        # A withdrawn set can be published again only after it has been pruned.
        return "undo" in later or "prune" in later and bool(later & set(LISTERS))

    def fault(self, view: View | str) -> str:
        kind = self.run.command.kind
        return (f"{'unlisted' if kind in LISTERS else 'listed'} after {kind}: {self.build} "
                f"in {view}, though {self.run.name} has exited 0")


def promises_of(run: Run, printed: str) -> Iterator[Promise]:
    if run.command.kind == "prune":
        yield from (Promise(run, build_of(entry)) for entry in json.loads(printed))
    elif run.command.build:
        yield Promise(run, run.command.build)


def may_refuse(command: Command, files: Files) -> bool:
    """Whether the command may fail on this channel, although it runs alone and without faults."""
    place, state_of = (command.label, command.build), states(files)
    is_removed = state_of.get(place) in ("withdrawing", "withdrawn", "pruning")
    match command.kind:
        case "publish":
            return is_removed
        case "promote":
            return is_removed or state_of.get(("nightly", command.build)) != "published"
        case "withdraw":
            return state_of.get(place) not in KEPT
        case "undo":
            return state_of.get(place) not in KEPT or any(
                missing_packages(read_ledger(files)[place], files))
    return False
