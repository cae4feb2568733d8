#!/usr/bin/env python3
"""Writes an output directory of small, valid packages, without building anything.

A PACKAGE is NAME=VERSION, followed by any of these, each after a comma:
noarch, bz2, dirty, tie, number=N, commit=HEX, upstream=NAME, url=URL, needs=NAME, bytes=N.
With `wheel`, the package comes with a wheel of its name and version, whose build tag is its number.
"""

import argparse
import copy
import hashlib
import io
import json
import random
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def tar(files: dict[str, bytes], mode: str = "w") -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zstd(data: bytes) -> bytes:
    """A frame of stored blocks, since the standard library cannot compress one."""
    frame, size = bytearray(b"\x28\xb5\x2f\xfd\x00\x38"), 1 << 17
    for start in range(0, len(data), size):
        block = data[start : start + size]
        frame += (len(block) << 3 | (start + size >= len(data))).to_bytes(3, "little") + block
    return bytes(frame)


def conda(stem: str, info: dict[str, bytes], payload: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("metadata.json"), '{"conda_pkg_format_version": 2}')
        archive.writestr(zipfile.ZipInfo(f"pkg-{stem}.tar.zst"), zstd(tar(payload)))
        archive.writestr(zipfile.ZipInfo(f"info-{stem}.tar.zst"), zstd(tar(info)))
    return buffer.getvalue()


def write(folder: Path, index: Json, sources: list[Json], content: bytes, bz2: bool) -> Json:
    identity = {key: index[key] for key in ("name", "version", "build")}
    stem = "-".join(identity.values())
    payload = {f"share/{index['name']}.txt": content}
    paths = [
        {"_path": name, "path_type": "hardlink", "size_in_bytes": len(data),
         "sha256": hashlib.sha256(data).hexdigest()}
        for name, data in payload.items()
    ]
    documents = {"index": index, "paths": {"paths": paths, "paths_version": 1}}
    if sources:
        documents["provenance"] = {"format": 1, **identity, "sources": sources}
    info = {f"info/{name}.json": json.dumps(value).encode() for name, value in documents.items()}
    data = tar(info | payload, "w:bz2") if bz2 else conda(stem, info, payload)
    path = f"{index['subdir']}/{stem}{'.tar.bz2' if bz2 else '.conda'}"
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_bytes(data)
    return {**identity, "path": path, "sha256": hashlib.sha256(data).hexdigest()}


def write_wheel(folder: Path, index: Json, text: str) -> Json:
    name, version, number = index["name"], index["version"], index["build_number"]
    maker = [sys.executable, "-BS", Path(__file__).with_name("make_wheel.py"), folder / "wheels"]
    options = ["--text", text, *(["--build", str(number)] if number else [])]
    path = Path(subprocess.check_output([*maker, name, version, *options], text=True).strip())
    return {"name": name, "version": version, "build": path.stem.split("-", 2)[2], "output": name,
            "build_number": number, "path": f"wheels/{path.name}", "size": path.stat().st_size,
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


def make_index(name: str, version: str, build: str, noarch: bool) -> Json:
    place = {"subdir": "noarch", "noarch": "generic"} if noarch else {"subdir": "linux-64"}
    return {"name": name, "version": version, "build": build, "build_number": 0, "depends": [],
            **place}


def build(folder: Path, text: str, salt: str, fields: Json) -> list[Json]:
    (name, version), *rest = (part.partition("=")[::2] for part in text.split(","))
    traits = dict(rest)
    index = make_index(name, version, f"h0_{traits.get('number', 0)}", "noarch" in traits)
    index["build_number"] = int(traits.get("number", 0))
    index |= copy.deepcopy(fields)
    upstream, commit = traits.get("upstream", "engine"), (traits.get("commit", "a") * 40)[:40]
    source = {"name": upstream, "commit": commit, "dirty": "dirty" in traits,
              "url": traits.get("url", f"https://example.invalid/{upstream}.git")}
    packages = []
    if "needs" in traits:
        index["depends"].append(traits["needs"])
    if "tie" in traits:
        tie = make_index(f"_{upstream}_commit", "0", f"g{commit}", True)
        index["depends"].append(f"{tie['name']} 0 {tie['build']}")
        packages.append(write(folder, tie, [], salt.encode(), False))
    if "wheel" in traits:
        packages.append(write_wheel(folder, index, f"{name} {version}{salt}") | {"sources": [source]})
    content = f"{name} {version}{salt}\n".encode()
    content += random.Random(text).randbytes(int(traits.get("bytes", 0)))
    return [*packages, write(folder, index, [source], content, "bz2" in traits)]


def write_output(folder: Path, texts: list[str], salt: str, fields: Json | None,
                 index: Json | None = None) -> None:
    """Without `fields` there is no set.json."""
    folder.mkdir(parents=True, exist_ok=True)
    packages = [package for text in texts for package in build(folder, text, salt, index or {})]
    wheels = [package for package in packages if "output" in package]
    if fields is not None:
        usual = {"format": 1, "id": "0", "complete": "missing" not in fields, "series": "demo",
                 "platform": "linux-64", "packages": [each for each in packages if each not in wheels]}
        if wheels:
            usual |= {"format": 2, "wheels": wheels}
        (folder / "set.json").write_text(json.dumps(usual | fields))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("packages", nargs="*", metavar="PACKAGE")
    parser.add_argument("--salt", default="", help="gives other bytes under the same names")
    parser.add_argument("--set", type=json.loads, default={}, help="fields for set.json")
    parser.add_argument("--index", type=json.loads, default={}, help="fields for each index.json")
    parser.add_argument("--loose", action="store_true", help="write no set.json")
    arguments = parser.parse_intermixed_args()
    fields = None if arguments.loose else arguments.set
    write_output(arguments.folder, arguments.packages, arguments.salt, fields, arguments.index)


if __name__ == "__main__":
    main()
