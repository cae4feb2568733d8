"""Writes a small wheel as a careless build tool would: in any order, and with today's times.

usage: make_wheel.py FOLDER NAME VERSION [--tag TAG] [--build TAG] [--requires SPEC]...
                     [--python SPEC] [--text TEXT] [--file PATH=FILE]...

The wheel has a module, and a command NAME that prints TEXT. --file adds a member with the content
of FILE. Prints the wheel's path. Needs nothing but Python.
"""

import argparse
import base64
import hashlib
import random
import re
import zipfile
from pathlib import Path

MODULE = """from pathlib import Path

TEXT = (Path(__file__).parent / "text.txt").read_text()


def main():
    print(TEXT)
"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("name")
    parser.add_argument("version")
    parser.add_argument("--tag", default="py3-none-any")
    parser.add_argument("--build")
    parser.add_argument("--python", default=">=3.8")
    parser.add_argument("--text", default="hello")
    parser.add_argument("--requires", action="append", default=[])
    parser.add_argument("--file", action="append", default=[], help="PATH=FILE")
    return parser.parse_args()


def headers(pairs: list[tuple[str, str | None]]) -> str:
    return "".join(f"{name}: {value}\n" for name, value in pairs if value)


def members(given: argparse.Namespace, module: str, info: str) -> dict[str, bytes]:
    metadata = [("Metadata-Version", "2.1"), ("Name", given.name), ("Version", given.version),
                ("Summary", "A wheel for tests"), ("Requires-Python", given.python),
                ("Description-Content-Type", "text/markdown"),
                *(("Requires-Dist", spec) for spec in given.requires)]
    wheel = [("Wheel-Version", "1.0"), ("Generator", "make_wheel"),
             ("Root-Is-Purelib", str(given.tag.endswith("-any")).lower()),
             ("Build", given.build), ("Tag", given.tag)]
    texts = {
        f"{module}/__init__.py": MODULE,
        f"{module}/text.txt": given.text,
        f"{info}/METADATA": headers(metadata) + "\nIt prints a text.\n",
        f"{info}/WHEEL": headers(wheel) + "\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{given.name} = {module}:main\n",
    }
    files = {path: text.encode() for path, text in texts.items()}
    for pair in given.file:
        path, source = pair.split("=", 1)
        files[path] = Path(source).read_bytes()
    return files


def record_line(path: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    field = f'"{path}"' if "," in path else path
    return f"{field},sha256={digest},{len(content)}\r\n"


def main() -> None:
    given = parse_arguments()
    module = re.sub(r"[-_.]+", "_", given.name).lower()
    info = f"{module}-{given.version}.dist-info"
    files = list(members(given, module, info).items())
    random.shuffle(files)
    record = "".join(record_line(*file) for file in files) + f"{info}/RECORD,,\r\n"
    parts = [module, given.version, given.build, given.tag]
    path = given.folder / ("-".join(filter(None, parts)) + ".whl")
    given.folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in [*files, (f"{info}/RECORD", record.encode())]:
            archive.writestr(name, content, random.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]))
    print(path)


main()
