"""careless_relay.py FOLDER URL/HEADER: a relay that leaves HEADER out of every request."""

import sys
from pathlib import Path

from loopback import Reply, Request, Server
from relay import relay


def relay_without_header(request: Request) -> Reply:
    del request.headers[sys.argv[2].rpartition("/")[2]]
    return relay(request)


if __name__ == "__main__":
    Server(Path(sys.argv[1]), relay_without_header).serve()
