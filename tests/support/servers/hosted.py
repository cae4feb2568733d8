"""hosted.py FOLDER KIND: a strict stand-in for anaconda, prefix, quetz or artifactory.

It has one channel, `team`, which anyone may read and the token `stand-in-secret` may change.
"""

import base64
import sys
from pathlib import Path

from hosted_anaconda import Anaconda
from hosted_files import CHANNEL, TOKEN, File, Files, form_parts
from loopback import Reply, Request, Route, Server, json_reply, require, router

PATH = "([^/]+/[^/]+)"


def prefix(files: Files) -> list[Route]:
    def upload(request: Request) -> Reply:
        require(request.headers["Authorization"] == f"Bearer {TOKEN}", 401, "invalid token")
        require(request.query.get("force", "false") == "false", 403, "replacing is forbidden")
        headers, content = form_parts(request)["file"]
        file = File(headers["X-File-Name"], content)
        require(headers.get_filename() == file.name, 400, "wrong file name")
        require(headers["Content-Type"] == "application/octet-stream", 400, "wrong type")
        require(headers["Content-Length"] == str(len(content)), 400, "wrong length")
        require(headers["X-File-SHA256"] == file.sha256, 400, "wrong SHA-256")
        files.add(file)
        return Reply(200)

    def delete(request: Request, path: str) -> Reply:
        require(request.headers["Authorization"] == f"Bearer {TOKEN}", 401, "invalid token")
        del files[files.find(path).path]
        return Reply(200)

    return [
        (f"POST /api/v1/upload/{CHANNEL}", upload),
        (f"DELETE /api/v1/delete/{CHANNEL}/{PATH}", delete),
        (f"GET /{CHANNEL}/{PATH}", files.download),
    ]


def quetz(files: Files) -> list[Route]:
    def upload(request: Request, name: str) -> Reply:
        require(request.headers["X-API-Key"] == TOKEN, 401, "invalid token")
        require(request.query["force"] == "false", 403, "replacing is forbidden")
        file = File(name, request.body)
        require(request.query["sha256"] == file.sha256, 406, "wrong SHA-256")
        files.add(file)
        return json_reply(None, 201)

    def delete(request: Request, name: str, path: str) -> Reply:
        require(request.headers["X-API-Key"] == TOKEN, 401, "invalid token")
        require(files.find(path).index["name"] == name, 404, "no such package")
        del files[path]
        return json_reply(None)

    def download_ignoring_ranges(request: Request, path: str) -> Reply:
        del request.headers["Range"]
        return files.download(request, path)

    return [
        (f"POST /api/channels/{CHANNEL}/upload/([^/]+)", upload),
        (f"DELETE /api/channels/{CHANNEL}/packages/([^/]+)/versions/{PATH}", delete),
        (f"GET /get/{CHANNEL}/{PATH}", download_ignoring_ranges),
    ]


def artifactory(files: Files) -> list[Route]:
    logins = (f"Bearer {TOKEN}", "Basic " + base64.b64encode(f"user:{TOKEN}".encode()).decode())

    def put_replacing(request: Request, path: str) -> Reply:
        require(request.headers["Authorization"] in logins, 401, "invalid token")
        file = File(path.split("/")[1], request.body)
        require(file.path == path, 400, "wrong subdir")
        require(request.headers["X-Checksum-Sha256"] in (None, file.sha256), 409, "wrong SHA-256")
        files[path] = file
        return json_reply({"path": f"/{path}"}, 201)

    def get(_: Request, path: str) -> Reply:
        file = files.find(path)
        return Reply(200, file.content, {"X-Checksum-Sha256": file.sha256})

    def delete(request: Request, path: str) -> Reply:
        require(request.headers["Authorization"] in logins, 401, "invalid token")
        del files[files.find(path).path]
        return Reply(204)

    return [
        (f"PUT /artifactory/{CHANNEL}/{PATH}", put_replacing),
        (f"GET /artifactory/{CHANNEL}/{PATH}", get),
        (f"DELETE /artifactory/{CHANNEL}/{PATH}", delete),
        (f"GET /artifactory/api/conda/{CHANNEL}/{PATH}", files.download),
    ]


def main(folder: Path, kind: str) -> None:
    simple = {"prefix": prefix, "quetz": quetz, "artifactory": artifactory}
    routes = Anaconda(folder).routes() if kind == "anaconda" else simple[kind](Files())
    Server(folder, router(routes)).serve()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
