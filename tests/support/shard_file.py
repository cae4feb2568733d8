"""Prints a shard or a shard index as JSON, with binary values as "bin:HEX".

With a JSON object as second argument, it merges that into the file instead. It needs the Python
of the test tools, which has msgpack.
"""

import json
import subprocess
import sys
from pathlib import Path

import msgpack


def main() -> None:
    path = Path(sys.argv[1])
    content = msgpack.unpackb(subprocess.check_output(["zstd", "-dc", path]))
    if len(sys.argv) == 2:
        print(json.dumps(content, default=lambda binary: f"bin:{binary.hex()}"))
        return
    for key, value in json.loads(sys.argv[2]).items():
        content[key] = content[key] | value if isinstance(value, dict) else value
    path.write_bytes(subprocess.check_output(["zstd", "-c"], input=msgpack.packb(content)))


if __name__ == "__main__":
    main()
