"""relay.py FOLDER URL: passes requests on to a real server, with a log and faults on demand."""

import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from loopback import Reply, Request, Server


def relay(request: Request) -> Reply:
    connection = HTTPConnection(urlsplit(sys.argv[2]).netloc)
    connection.request(request.method, request.target, request.body or None, dict(request.headers))
    reply = connection.getresponse()
    own = ("connection", "transfer-encoding", "date", "server")
    headers = {name: value for name, value in reply.getheaders() if name.lower() not in own}
    body = reply.read()
    connection.close()
    return Reply(reply.status, body, headers)


if __name__ == "__main__":
    Server(Path(sys.argv[1]), relay).serve()
