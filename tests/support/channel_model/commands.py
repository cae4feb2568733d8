"""The sets that writers publish, and their choice of the next command."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from random import Random

from channel_reader import RUNTIMES, Files, Json
from fake_build import write_output

KEPT = ("publishing", "published", "withdrawing", "withdrawn")
GATES = ("--allow-older", "--allow-dropped")
WEIGHTS = {"publish": 36, "promote": 8, "withdraw": 14, "undo": 12, "prune": 22, "index": 8}


@dataclass(frozen=True)
class Build:
    """A runtime, its profiler, their tie and maybe a wheel. It is named after the runtime's file."""

    name: str
    signed: bool


@dataclass(frozen=True)
class Command:
    kind: str
    words: tuple[str, ...]
    label: str = ""  # the one that it changes
    build: str = ""


def make_builds(folder: Path, random: Random) -> list[Build]:
    """Builds with one commit share a tie, whose bytes differ if their salts do."""
    builds = []
    for series, versions in zip(RUNTIMES, (4, 2)):
        for version in range(1, versions + 1):
            commit = random.choice("abcd")
            for number in range(random.choice((1, 1, 2))):
                name = f"{series}-{version}-h0_{number}"
                traits = f"{version},tie,commit={commit},number={number}"
                wheel = ",wheel" if version % 2 else ""
                packages = [f"{series}={traits}",
                            f"{series}-profiler={traits},needs={series}{wheel}"]
                write_output(folder / name, packages, f"{number}{random.randrange(2)}",
                             {"series": series})
                if random.random() < 0.4:
                    (folder / name / "logs").mkdir()
                    (folder / name / "logs/build.log").write_text(f"built {name}\n")
                builds.append(Build(name, signed=random.random() < 0.3))
    return builds


def build_of(entry: Json) -> str:
    runtime = next(package for package in entry["packages"] if package["name"] in RUNTIMES)
    return "-".join(runtime[key] for key in ("name", "version", "build"))


def read_ledger(files: Files) -> dict[tuple[str, str], Json]:
    """The entries, by label and build."""
    entries = json.loads(files.get("pkgtool/ledger.json", '{"sets": []}'))["sets"]
    return {(entry["label"], build_of(entry)): entry for entry in entries}


def states(files: Files) -> dict[tuple[str, str], str]:
    return {place: entry["state"] for place, entry in read_ledger(files).items()}


def publish(channel: str, build: Build) -> Command:
    key = ("--sign-key", os.environ["SIGN_KEY"]) if build.signed else ()
    words = ("publish", build.name, "--to", channel, "--label", "nightly", *GATES, *key)
    return Command("publish", words, "nightly", build.name)


def promote(channel: str, entry: Json, label: str) -> Command:
    words = ("promote", entry["id"], "--in", channel, "--to", label, *GATES)
    return Command("promote", words, label, build_of(entry))


def withdraw(channel: str, entry: Json, undo: bool = False) -> Command:
    words = ("withdraw", entry["id"], "--in", channel, "--label", entry["label"])
    kind, flags = ("undo", ("--undo",)) if undo else ("withdraw", ())
    return Command(kind, words + flags, entry["label"], build_of(entry))


def prune(channel: str, label: str, keep: int) -> Command:
    words = ("prune", channel, "--label", label, "--keep", str(keep), "--json")
    return Command("prune", words, label)


def index(channel: str, *options: str) -> Command:
    return Command("index", ("index", channel, *options))


def choose(random: Random, channel: str, builds: list[Build], files: Files) -> Command:
    """Mostly a command that has work to do, and by preference on a set that is changing."""
    ledger = read_ledger(files)

    def some_entry(*likely: str) -> Json:
        entries = list(ledger.values())
        weights = [(100 if entry["state"].endswith("ing") else 20) if entry["state"] in likely else 1
                   for entry in entries]
        return random.choices(entries, weights)[0]

    def appeal(build: Build) -> int:
        state = ledger.get(("nightly", build.name), {}).get("state", "new")
        return {"new": 8, "pruning": 8, "pruned": 20, "publishing": 4}.get(state, 1)

    def can(kind: str) -> bool:
        needed = {"undo": "withdraw", "promote": "published"}.get(kind, "")
        return kind == "publish" or any(e["state"].startswith(needed) for e in ledger.values())

    match random.choices(list(WEIGHTS), [weight * can(k) for k, weight in WEIGHTS.items()])[0]:
        case "publish":
            return publish(channel, random.choices(builds, list(map(appeal, builds)))[0])
        case "promote":
            return promote(channel, some_entry("published"), random.choice(("rc", "rc", "main")))
        case "withdraw":
            return withdraw(channel, some_entry("publishing", "published"))
        case "undo":
            return withdraw(channel, some_entry("withdrawing", "withdrawn"), undo=True)
        case "prune":
            return prune(channel, some_entry("published")["label"], random.choice((1, 1, 1, 2)))
    return index(channel)
