"""What holds once all writers are done: indexes, files and page are as the ledger says.

Usage: python3 -m channel_model.agreement CHANNEL
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from channel_reader import INDEX, Files, Json, label_folder, links, snapshot, views

from .commands import read_ledger


def missing_packages(entry: Json, files: Files) -> Iterator[str]:
    """Any copy of a tie will do."""
    for package in entry["packages"] + entry.get("wheels", []):
        path = label_folder(entry["label"]) + package["path"]
        if path not in files or not (
                package.get("tie") or hashlib.sha256(files[path]).hexdigest() == package["sha256"]):
            yield path


def missing_extras(entry: Json, files: Files, signed: bool) -> list[str]:
    logs = [f"pkgtool/sets/{entry['id']}/{name}" for name in entry.get("attachments", [])]
    signatures = [f"{label_folder(entry['label'])}{package['path']}.intoto.jsonl"
                  for package in entry["packages"] + entry.get("wheels", [])
                  if signed and not package.get("tie")]
    return [path for path in logs + signatures if path not in files]


def index_faults(entries: list[Json], files: Files) -> Iterator[str]:
    published = [entry for entry in entries if entry["state"] == "published"]
    for label in {entry["label"] for entry in published}:
        if f"{label_folder(label)}noarch/{INDEX}" not in files:
            yield f"no index: {label}"
    for view in views(files):
        wanted = {package["path"] for entry in published if entry["label"] == view.label
                  for package in entry["packages"]}
        for path in sorted(wanted - view.records.keys()):
            yield f"published but not listed: {path} in {view}"
        for path in sorted(view.records.keys() - wanted):
            yield f"listed but not published: {path} in {view}"


def wheel_faults(entries: list[Json], files: Files) -> Iterator[str]:
    """A set that was withdrawn during its upload may have its wheel yanked, or not linked at all."""
    every_link = list(links(files))
    for entry in entries:
        allowed = {"published": ["offered"], "pruned": ["absent"]}.get(
            entry["state"], ["yanked", "absent"] if entry.get("uploading") else ["yanked"])
        for wheel in entry.get("wheels", []):
            folder = f"{label_folder(entry['label'])}simple/{wheel['name']}/"
            for page in {f"{folder}index.html"} | {folder} & files.keys():
                found = next(("yanked" if link.is_yanked else "offered" for link in every_link
                              if (link.page, link.path) == (page, wheel["path"])), "absent")
                if found not in allowed:
                    yield f"wrong link: {wheel['path']} is {entry['state']}, but {found} in {page}"


def page_faults(entries: list[Json], files: Files) -> Iterator[str]:
    """The page may leave out what is pruned."""
    cards = re.findall(r'<article id="set-(\w+)"(.*?)</article>',
                       files.get("index.html", b"").decode(), re.DOTALL)
    shown = {(set_id, label, state) for set_id, card in cards
             for state, label in re.findall(r'<span class="label (\w+)">(\w+)', card)}
    recorded = {(entry["id"], entry["label"], entry["state"]) for entry in entries}
    for set_id, label, state in sorted(shown ^ recorded):
        if (set_id, label, state) in shown:
            yield f"stale page: it has {set_id} as {state} on {label}"
        elif state != "pruned":
            yield f"stale page: it lacks {set_id} as {state} on {label}"


def disagreements(files: Files) -> Iterator[str]:
    entries = list(read_ledger(files).values())
    for entry in entries:
        if entry["state"].endswith("ing"):
            yield f"left unfinished: {entry['id']} is {entry['state']} on {entry['label']}"
        if entry["state"] == "published":
            yield from (f"lost package: {path}" for path in missing_packages(entry, files))
    yield from index_faults(entries, files)
    yield from wheel_faults(entries, files)
    yield from page_faults(entries, files)


if __name__ == "__main__":
    sys.exit("\n".join(disagreements(snapshot(Path(sys.argv[1])))) or None)
