"""The packages that a stand-in service holds, and how conda clients read them."""

import hashlib
import io
import json
import re
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass, field
from email.message import Message
from email.parser import BytesHeaderParser

from loopback import Json, Reply, Request, json_reply, require

TOKEN = "stand-in-secret"
CHANNEL = "team"


def read_index(name: str, content: bytes) -> Json:
    if name.endswith(".conda"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            packed = archive.read(next(n for n in archive.namelist() if n.startswith("info-")))
        content = subprocess.check_output(["zstd", "-dcq"], input=packed)
    with tarfile.open(fileobj=io.BytesIO(content)) as info:
        member = info.extractfile("info/index.json")
        assert member
        index: Json = json.load(member)
    return index


@dataclass
class File:
    name: str
    content: bytes
    labels: set[str] = field(default_factory=lambda: {"main"})

    def __post_init__(self) -> None:
        self.index = read_index(self.name, self.content)
        self.path = f"{self.index['subdir']}/{self.name}"
        self.sha256 = hashlib.sha256(self.content).hexdigest()
        self.md5 = hashlib.md5(self.content).hexdigest()
        stem = "{name}-{version}-{build}".format(**self.index)
        require(self.name in (f"{stem}.conda", f"{stem}.tar.bz2"), 400, "wrong file name")

    def record(self) -> Json:
        return {**self.index, "sha256": self.sha256, "md5": self.md5, "size": len(self.content)}


class Files(dict[str, File]):
    """By SUBDIR/FILE."""

    def add(self, file: File) -> None:
        require(file.path not in self, 409, f"{file.path} already exists")
        self[file.path] = file

    def find(self, path: str) -> File:
        require(path in self, 404, f"{path} does not exist")
        return self[path]

    def repodata(self, subdir: str, label: str) -> Reply:
        index: Json = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}}
        for file in self.values():
            if label in file.labels and file.index["subdir"] == subdir:
                section = "packages.conda" if file.name.endswith(".conda") else "packages"
                index[section][file.name] = file.record()
        return json_reply(index)

    def download(self, request: Request, path: str, label: str = "main") -> Reply:
        subdir, _, name = path.partition("/")
        if name == "repodata.json":
            return self.repodata(subdir, label)
        require(label in self.find(path).labels, 404, f"{path} is not on {label}")
        return ranged(request, self[path].content)


def ranged(request: Request, content: bytes) -> Reply:
    """Like Artifactory, it refuses a suffix that is longer than the file."""
    found = re.fullmatch(r"bytes=(\d*)-(\d+)", request.headers["Range"] or "")
    if not found:
        return Reply(200, content)
    start = int(found[1]) if found[1] else len(content) - int(found[2])
    require(0 <= start < len(content), 416, "range not satisfiable")
    part = content[start : int(found[2]) + 1 if found[1] else None]
    span = f"bytes {start}-{start + len(part) - 1}/{len(content)}"
    return Reply(206, part, {"Content-Range": span})


def form_parts(request: Request) -> dict[str, tuple[Message, bytes]]:
    """A multipart/form-data body's parts by name, in order."""
    require(request.headers.get_content_type() == "multipart/form-data", 400, "not a form")
    chunks = (b"\r\n" + request.body).split(f"\r\n--{request.headers.get_boundary()}".encode())
    require(chunks[-1].strip() == b"--", 400, "the form does not end")
    parts = {}
    for chunk in chunks[1:-1]:
        head, _, content = chunk[2:].partition(b"\r\n\r\n")
        headers = BytesHeaderParser().parsebytes(head)
        parts[str(headers.get_param("name", header="Content-Disposition"))] = (headers, content)
    return parts
