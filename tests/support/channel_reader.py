#!/usr/bin/env python3
"""Looks at a directory channel of fake nights as a client would, and fails if it sees a fault.

Usage: channel_reader.py CHANNEL [STOP_FILE]. With STOP_FILE, it keeps looking until that exists.

A night is a runtime with one of the names in RUNTIMES, and NAME-profiler of the same version and
build. Each fault is a line of the form "KIND: DETAIL". It needs the Python of the test tools, which
has msgpack.
"""

import hashlib
import json
import os
import posixpath
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgpack

Json = dict[str, Any]
Files = dict[str, bytes]  # all of a channel at one moment, by path

RUNTIMES = ("demo", "tools")
SUBDIRS = ("noarch", "linux-64")
INDEX = "repodata.json"
SHARDS = "repodata_shards.msgpack.zst"
FORMS = (INDEX, f"{INDEX}.zst", SHARDS)


def stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    """Hidden files are locks, or are not yet under their names."""
    for entry in list(os.scandir(folder)):
        if entry.is_dir():
            yield from stamps(entry.path)
        elif not entry.name.startswith("."):
            yield entry.path, entry.inode(), entry.stat().st_ctime_ns


def snapshot(channel: Path) -> Files:
    """Reads until nothing has changed meanwhile, so that the files did all exist at one moment."""
    root = f"{channel}/"
    while channel.exists():
        try:
            before = set(stamps(root))
            files = {path.removeprefix(root): Path(path).read_bytes() for path, _, _ in before}
            if set(stamps(root)) == before:
                return files
        except FileNotFoundError:
            continue
    return {}


@lru_cache(maxsize=1024)
def parse(form: str, content: bytes) -> Json:
    if form != INDEX:
        content = subprocess.check_output(["zstd", "-dc"], input=content)
    return msgpack.unpackb(content) if form == SHARDS else json.loads(content)


def records_in(files: Files, folder: str, form: str) -> dict[str, Json]:
    """A client that finds no index of the form that it prefers takes the plain one."""
    if folder + form not in files:
        return {} if form == INDEX else records_in(files, folder, INDEX)
    index = parse(form, files[folder + form])
    if form != SHARDS:
        return index["packages.conda"]
    base = posixpath.normpath(folder + index["info"]["shards_base_url"])
    shards = [parse(form, files[f"{base}/{digest.hex()}.msgpack.zst"])
              for digest in index["shards"].values()]
    return {file: record for shard in shards for file, record in shard["packages.conda"].items()}


def label_folder(label: str) -> str:
    return "" if label == "main" else f"label/{label}/"


@dataclass
class View:
    """What is listed on a label for a client that prefers one form of the index."""

    label: str
    form: str
    records: dict[str, Json]  # by SUBDIR/FILE

    def __str__(self) -> str:
        return f"{self.form} of {self.label}"


def views(files: Files) -> Iterator[View]:
    indexes = (path.split("/") for path in files if path.endswith(FORMS))
    for label, form in sorted({(parts[1] if parts[0] == "label" else "main", parts[-1])
                               for parts in indexes}):
        yield View(label, form, {
            f"{subdir}/{file}": record for subdir in SUBDIRS
            for file, record in records_in(files, f"{label_folder(label)}{subdir}/", form).items()})


def faults_of(view: View, files: Files) -> Iterator[str]:
    for path, record in view.records.items():
        content = files.get(label_folder(view.label) + path)
        if content is None:
            yield f"listed but missing: {path} in {view}"
        elif record["sha256"] not in (digest := hashlib.sha256(content).digest(), digest.hex()):
            yield f"listed with other bytes: {path} in {view}"
        for spec in record["depends"]:
            if spec[0] == "_" and f"noarch/{spec.replace(' ', '-')}.conda" not in view.records:
                yield f"listed without its tie: {path} in {view}"
    for runtime in RUNTIMES:
        runtimes, profilers = (
            {f"{r['version']}-{r['build']}" for r in view.records.values() if r["name"] == name}
            for name in (runtime, f"{runtime}-profiler"))
        for night in sorted(runtimes ^ profilers):
            yield f"half a set: {runtime}-{night} in {view}"


@dataclass
class Link:
    """A wheel on one copy of a page of a simple index."""

    page: str
    label: str
    path: str  # within the label
    hashes: dict[str, str]  # of the wheel and its metadata, by what follows the path
    is_yanked: bool


def links(files: Files) -> Iterator[Link]:
    anchor = r'<a href="../../(wheels/[^#]+)#sha256=(\w+)".*core-metadata="sha256=(\w+)"(.*)</a>'
    for page, content in files.items():
        if place := re.fullmatch(r"(?:label/(\w+)/)?simple/[^/]+/(?:index.html)?", page):
            for path, wheel, metadata, rest in re.findall(anchor, content.decode()):
                yield Link(page, place[1] or "main", path, {"": wheel, ".metadata": metadata},
                           "data-yanked" in rest)


def link_faults(files: Files) -> Iterator[str]:
    for link in links(files):
        for suffix, sha256 in link.hashes.items():
            content = files.get(label_folder(link.label) + link.path + suffix)
            if content is None or hashlib.sha256(content).hexdigest() != sha256:
                yield f"linked but missing: {link.path}{suffix} in {link.page}"


def look(channel: Path) -> None:
    files = snapshot(channel)
    faults = [fault for view in views(files) for fault in faults_of(view, files)]
    if faults := [*faults, *link_faults(files)]:
        sys.exit("\n".join(faults))


def main() -> None:
    channel = Path(sys.argv[1])
    while len(sys.argv) > 2 and not Path(sys.argv[2]).exists():
        look(channel)
        time.sleep(0.01)
    look(channel)


if __name__ == "__main__":
    main()
