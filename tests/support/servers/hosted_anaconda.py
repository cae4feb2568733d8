"""A stand-in for anaconda.org. Its storage and its downloads are on a second origin."""

import base64
import json
import threading
import uuid
from collections.abc import Callable
from pathlib import Path

from hosted_files import CHANNEL, TOKEN, File, Files, form_parts
from loopback import Json, Reply, Request, Route, Server, json_reply, require, router

PART = "([^/]+)"
FILE = f"{CHANNEL}/{PART}/{PART}/([^/]+/[^/]+)"


def body_of(request: Request) -> Json:
    require(request.headers.get_content_type() == "application/json", 400, "not JSON")
    body: Json = json.loads(request.body)
    return body


def with_token(function: Callable[..., Reply]) -> Callable[..., Reply]:
    def checked(request: Request, *parts: str) -> Reply:
        require(request.headers["Authorization"] == f"token {TOKEN}", 401, "invalid token")
        return function(request, *parts)

    return checked


class Anaconda:
    def __init__(self, folder: Path) -> None:
        self.files = Files()
        self.releases: dict[str, set[str]] = {}
        self.private: set[str] = set()
        self.staged: dict[str, Json] = {}
        self.stored: dict[str, File] = {}
        downloads = f"GET (?:/t/{TOKEN})?/{CHANNEL}(?:/label/(.+))?/([^/]+/[^/]+)"
        routes: list[Route] = [("POST /storage", self.store), (downloads, self.download)]
        self.other = Server(folder, router(routes))
        threading.Thread(target=self.other.serve_forever, daemon=True).start()

    def routes(self) -> list[Route]:
        private: list[Route] = [
            (f"GET /user(?:/{CHANNEL})?", lambda _: json_reply({"login": CHANNEL})),
            (f"GET /package/{CHANNEL}/{PART}", self.get_package),
            (f"POST /package/{CHANNEL}/{PART}", self.add_package),
            (f"GET /release/{CHANNEL}/{PART}/{PART}", self.get_release),
            (f"POST /release/{CHANNEL}/{PART}/{PART}", self.add_release),
            (f"POST /stage/{FILE}", self.stage),
            (f"POST /commit/{FILE}", self.commit),
            (f"GET /dist/{FILE}", self.get_file),
            (f"DELETE /dist/{FILE}", self.delete_file),
            (f"GET /channels/{CHANNEL}", self.list_labels),
            (f"(?:POST|DELETE) /channels/{CHANNEL}/{PART}", self.change_label),
            (f"POST /channels/{CHANNEL}/{PART}/copy/{PART}", self.copy_label),
        ]
        root: Route = ("GET /", lambda _: json_reply({"conda_url": self.other.url}))
        return [root, *((pattern, with_token(function)) for pattern, function in private)]

    def get_package(self, _: Request, name: str) -> Reply:
        require(name in self.releases, 404, "no such package")
        public = name not in self.private
        return json_reply({"name": name, "package_types": ["conda"], "public": public})

    def add_package(self, request: Request, name: str) -> Reply:
        attributes = body_of(request)["public_attrs"]
        require(attributes["package_types"] == ["conda"], 400, "not a conda package")
        require(name not in self.releases, 409, "the package exists")
        self.releases[name] = set()
        (self.private.discard if body_of(request)["public"] else self.private.add)(name)
        return self.get_package(request, name)

    def get_release(self, _: Request, name: str, version: str) -> Reply:
        require(version in self.releases.get(name, ()), 404, "no such release")
        return json_reply({"version": version})

    def add_release(self, request: Request, name: str, version: str) -> Reply:
        self.get_package(request, name)
        require({"requirements", "announce"} <= body_of(request).keys(), 400, "missing fields")
        require(version not in self.releases[name], 409, "the release exists")
        self.releases[name].add(version)
        return self.get_release(request, name, version)

    def stage(self, request: Request, name: str, version: str, path: str) -> Reply:
        self.get_release(request, name, version)
        body = body_of(request)
        require(body["distribution_type"] == "conda", 400, "not a conda package")
        require(body["channels"] and all(body["channels"]), 400, "no label")
        require(path.startswith(body["attrs"]["subdir"] + "/"), 400, "wrong subdir")
        require(path not in self.files, 409, f"{path} already exists")
        key = uuid.uuid4().hex
        self.staged[key] = {**body, "path": path}
        form = {"key": key, "policy": "signed"}
        url = f"{self.other.url}/storage"
        return json_reply({"post_url": url, "form_data": form, "dist_id": key})

    def store(self, request: Request) -> Reply:
        require("Authorization" not in request.headers, 400, "the storage was sent the token")
        require("Content-Length" in request.headers, 411, "no length")
        parts = {name: content for name, (_, content) in form_parts(request).items()}
        require(list(parts)[-1] == "file", 400, "the file must come last")
        key = parts["key"].decode()
        require(key in self.staged and parts["policy"] == b"signed", 403, "not staged")
        staged = self.staged[key]
        file = File(staged["path"].split("/")[1], parts["file"], set(staged["channels"]))
        require(int(parts["Content-Length"]) == len(file.content), 400, "wrong length")
        require(base64.b64decode(parts["Content-MD5"]).hex() == file.md5, 400, "wrong MD5")
        require(staged["sha256"] in (None, file.sha256), 400, "wrong SHA-256")
        self.stored[key] = file
        return Reply(201)

    def commit(self, request: Request, name: str, version: str, path: str) -> Reply:
        key = body_of(request)["dist_id"]
        require(key in self.stored and self.stored[key].path == path, 404, "nothing to commit")
        self.files.add(self.stored.pop(key))
        return self.get_file(request, name, version, path)

    def find(self, name: str, version: str, path: str) -> File:
        file = self.files.find(path)
        require((file.index["name"], file.index["version"]) == (name, version), 404, "no such file")
        return file

    def get_file(self, _: Request, name: str, version: str, path: str) -> Reply:
        file = self.find(name, version, path)
        digests = {"sha256": file.sha256, "md5": file.md5, "size": len(file.content)}
        labels = sorted(file.labels) or ["nolabel"]
        return json_reply({"basename": path, "labels": labels, **digests})

    def delete_file(self, _: Request, name: str, version: str, path: str) -> Reply:
        del self.files[self.find(name, version, path).path]
        left = {f.index["version"] for f in self.files.values() if f.index["name"] == name}
        self.releases[name] = left
        if not left:
            del self.releases[name]
        return json_reply({})

    def list_labels(self, _: Request) -> Reply:
        return json_reply({label: {} for file in self.files.values() for label in file.labels})

    def change_label(self, request: Request, label: str) -> Reply:
        scope = [body_of(request).get(key) or "" for key in ("package", "version", "basename")]
        require(all(scope), 400, "this would change more than one file")
        labels = self.find(*scope).labels
        (labels.add if request.method == "POST" else labels.discard)(label)
        return Reply(201)

    def copy_label(self, _: Request, source: str, target: str) -> Reply:
        files = [file for file in self.files.values() if source in file.labels]
        require(files, 404, "no such label")
        for file in files:
            file.labels.add(target)
        return Reply(201)

    def download(self, request: Request, label: str, path: str) -> Reply:
        require("Authorization" not in request.headers, 400, "downloads take no such header")
        require("/" not in label, 404, "a label with a slash is not served")
        hidden = set() if request.target.startswith("/t/") else self.private
        visible = Files({p: f for p, f in self.files.items() if f.index["name"] not in hidden})
        return visible.download(request, path, label or "main")
