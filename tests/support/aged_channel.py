#!/usr/bin/env python3
"""Writes a directory channel as years of publishing would leave it, without running pkgtool.

Set N has version 1.N, and holds a runtime in some variants, a profiler and their tie.
"""

import argparse
import hashlib
import json
import time
from pathlib import Path

from fake_build import Json, make_index, write


def make_package(folder: Path | None, index: Json, sources: list[Json]) -> Json:
    """The package's index record, with its path. Without a folder, no file is written."""
    if folder is None:
        path = f"{index['subdir']}/{index['name']}-{index['version']}-{index['build']}.conda"
        data = path.encode()
    else:
        path = write(folder, index, sources, b"", False)["path"]
        data = (folder / path).read_bytes()
    return {**index, "path": path, "size": len(data), "sha256": hashlib.sha256(data).hexdigest(),
            "md5": hashlib.md5(data).hexdigest()}


def make_set(folder: Path | None, number: int, variants: int) -> tuple[Json, list[Json]]:
    """A ledger's entry without its label and state, and the records of its packages."""
    version, commit = f"1.{number}", hashlib.sha1(str(number).encode()).hexdigest()
    sources = [{"name": "engine", "commit": commit, "dirty": False,
                "url": "https://example.invalid/engine.git"}]
    tie = f"_engine_commit 0 g{commit}"
    indexes = [make_index("runtime", version, f"h{variant:07x}_0", False) | {"depends": [tie]}
               for variant in range(variants)]
    indexes.append(make_index("profiler", version, "h0000000_0", False)
                   | {"depends": [tie, f"runtime =={version}"]})
    records = [make_package(folder, index, sources) for index in indexes]
    records.append(make_package(folder, make_index(*tie.split(), noarch=True), []))
    keys = ("name", "version", "build", "build_number", "path", "sha256", "size")
    packages = [{key: record[key] for key in keys} | {"sources": [0]} for record in records]
    packages[-1] |= {"sources": [], "tie": True}
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(10**9 + number * 50000))
    entry = {"format": 1, "id": commit[:12], "version": version, "complete": True, "missing": [],
             "series": "engine", "platform": "linux-64", "sources": sources, "packages": packages,
             "published_at": when, "changed_at": when}
    return entry, records


def write_indexes(folder: Path, records: list[Json]) -> None:
    for subdir in ("linux-64", "noarch"):
        listed = {Path(record["path"]).name: {k: v for k, v in record.items() if k != "path"}
                  for record in records if record["subdir"] == subdir}
        index = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": listed}
        (folder / subdir).mkdir(parents=True, exist_ok=True)
        (folder / subdir / "repodata.json").write_text(json.dumps(index))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("channel", type=Path)
    parser.add_argument("runs", nargs="+", metavar="COUNT:LABEL:STATE",
                        help="oldest first; the state is published or pruned")
    parser.add_argument("--variants", type=int, default=1)
    parser.add_argument("--no-files", action="store_true", help="write no package files")
    arguments = parser.parse_args()
    entries: list[Json] = []
    listed: dict[Path, list[Json]] = {}
    for count, label, state in (run.split(":") for run in arguments.runs):
        folder = arguments.channel / ("" if label == "main" else f"label/{label}")
        has_files = state == "published" and not arguments.no_files
        for _ in range(int(count)):
            entry, records = make_set(folder if has_files else None, len(entries),
                                      arguments.variants)
            entries.append(entry | {"label": label, "state": state})
            listed.setdefault(folder, []).extend(records if state == "published" else [])
    for folder, records in listed.items():
        write_indexes(folder, records)
    (arguments.channel / "pkgtool").mkdir()
    (arguments.channel / "pkgtool/ledger.json").write_text(json.dumps({"format": 1, "sets": entries}))


if __name__ == "__main__":
    main()
