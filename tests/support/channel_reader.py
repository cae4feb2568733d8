#!/usr/bin/env python3
"""Looks at a directory channel of fake nights as a client would, and fails if it sees a fault.

Usage: channel_reader.py CHANNEL [STOP_FILE]. With STOP_FILE, it keeps looking until that exists.
"""

import hashlib
import json
import sys
import time
from pathlib import Path


def faults_of(index: Path, text: bytes) -> list[str]:
    records = json.loads(text)["packages.conda"]
    ties = (index.parent.parent / "noarch/repodata.json").read_text()
    faults = []
    for file, record in records.items():
        try:
            if hashlib.sha256((index.parent / file).read_bytes()).hexdigest() != record["sha256"]:
                faults.append(f"{file} has other bytes")
        except FileNotFoundError:
            faults.append(f"{file} is listed but missing")
        for spec in record["depends"]:
            if spec.startswith("_") and spec.replace(" ", "-") not in ties:
                faults.append(f"{file} is listed before its tie")
    runtimes, profilers = ({r["version"] for r in records.values() if r["name"] == name}
                           for name in ("demo", "demo-profiler"))
    return faults + [f"only part of {version} is listed" for version in runtimes ^ profilers]


def look(channel: Path) -> None:
    for index in (*channel.glob("*/repodata.json"), *channel.glob("label/*/*/repodata.json")):
        text = index.read_bytes()
        faults = faults_of(index, text)
        # What a newer index has unlisted may be gone.
        if faults and index.read_bytes() == text:
            sys.exit(f"{index}: {'; '.join(faults)}")


def main() -> None:
    channel = Path(sys.argv[1])
    while len(sys.argv) > 2 and not Path(sys.argv[2]).exists():
        look(channel)
        time.sleep(0.01)
    look(channel)


if __name__ == "__main__":
    main()
