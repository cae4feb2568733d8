"""github_cache.py FOLDER TOKEN: a stand-in for the first version of GitHub Actions' cache."""

import json
import sys
from pathlib import Path

from loopback import Reply, Request, Route, Server, json_reply, require, router

API = "/_apis/artifactcache"


def main(folder: Path, token: str) -> None:
    keys: list[str] = []
    contents: dict[str, bytes] = {}

    def admit(request: Request) -> None:
        require(request.headers["Authorization"] == f"Bearer {token}", 401, "invalid token")

    def find(request: Request) -> Reply:
        admit(request)
        key = request.query["keys"]
        if key not in contents:
            return Reply(204)
        return json_reply({"archiveLocation": f"{server.url}/stored/{keys.index(key)}"})

    def reserve(request: Request) -> Reply:
        admit(request)
        keys.append(json.loads(request.body)["key"])
        return json_reply({"cacheId": len(keys) - 1})

    def write(request: Request, number: str) -> Reply:
        admit(request)
        if request.method == "PATCH":
            contents[keys[int(number)]] = request.body
        return Reply(204)

    routes: list[Route] = [
        (f"GET /*{API}/cache", find),
        (f"POST /*{API}/caches", reserve),
        (f"(?:PATCH|POST) /*{API}/caches/([0-9]+)", write),
        ("GET /stored/([0-9]+)", lambda _, number: Reply(200, contents[keys[int(number)]])),
    ]
    server = Server(folder, router(routes))
    server.serve()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
