"""Reads channels over HTTP as a user would, and exits 1 at the first thing that a user must not see.

That is a listed file that is absent or has another hash, or a package without its dependencies.
With --whole it is also a version of `demo` without its profiler.
"""

import argparse
import hashlib
import json
import sys
import time
from collections.abc import Iterator
from urllib.error import HTTPError
from urllib.request import urlopen

from loopback import Json


def get(url: str) -> bytes:
    try:
        with urlopen(url) as reply:
            return bytes(reply.read())
    except HTTPError as error:
        if error.code != 404:
            raise
        return b""


def listing(channel: str) -> Json:
    records = {}
    for subdir in ("linux-64", "noarch"):
        index = json.loads(get(f"{channel}/{subdir}/repodata.json") or "{}")
        for name, record in index.get("packages.conda", {}).items():
            records[f"{channel}/{subdir}/{name}"] = record
    return records


def problems(records: Json, whole: bool) -> Iterator[str]:
    builds = {"{name} {version} {build}".format(**record) for record in records.values()}
    for url, record in records.items():
        if hashlib.sha256(get(url)).hexdigest() != record["sha256"]:
            yield f"{url} is absent or has another hash"
        partners = {"demo-profiler": ["demo"], "demo": ["demo-profiler"] * whole}
        needed = [f"{name} {record['version']} {record['build']}"
                  for name in partners.get(record["name"], [])]
        for build in needed + [spec for spec in record["depends"] if spec.startswith("_")]:
            if build not in builds:
                yield f"{url} is listed without {build}"


def check(channel: str, whole: bool) -> None:
    records = listing(channel)
    found = list(problems(records, whole))
    # What was unlisted while we looked may be gone.
    if found and listing(channel) == records:
        sys.exit("\n".join(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("channels", nargs="+")
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--poll", action="store_true", help="go on until ended")
    arguments = parser.parse_args()
    while True:
        for channel in arguments.channels:
            check(channel, arguments.whole)
        if not arguments.poll:
            return
        time.sleep(0.5)


if __name__ == "__main__":
    main()
