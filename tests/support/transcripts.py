"""Follows a Markdown page as its reader would, and fails where the page says something else.

    transcripts.py PAGE SHOWN_FOLDER

A `console` block is run, in one shell for the whole page. Each command must exit 0, or N if it ends
with `# exits N`, and print what is shown; a line `...` stands for any lines. Any other block whose
first line is `# file: PATH` is written there. The page calls the working directory SHOWN_FOLDER.
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

END = "-- end of command, status"
# What differs from run to run. The commits that the shipped VERSIONS declares do not.
DECLARED = re.findall(r"[0-9a-f]{40}", (Path(__file__).parents[2] / "VERSIONS").read_text())
HASH = re.compile(r"(?<![0-9a-f])[0-9a-f]{7,64}(?![0-9a-f])")
FIGURE = re.compile(r"\d+(\.\d+)?( ?m?s| B| KiB|%)(?!\w)|\d{4}-\d\d-\d\d( \d\d:\d\d)?|linux-\w+")


@dataclass
class Step:
    command: str
    shown: str = ""

    def status(self) -> int:
        marked = re.search(r"# exits (\d+)$", self.command)
        return int(marked[1]) if marked else 0


def read_steps(page: str) -> list[Step]:
    steps = []
    for kind, body in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.M | re.S):
        if named := re.match(r"# file: (.*)", body):
            steps.append(Step(f"printf %s {shlex.quote(body)} >{shlex.quote(named[1])}"))
        elif kind == "console":
            for part in re.split(r"^\$ ", body, flags=re.M)[1:]:
                steps.append(Step(*part.split("\n", 1)))
    return steps


def run_steps(steps: list[Step], shown_folder: str) -> list[tuple[str, int]]:
    """What each step printed, and its exit status."""
    script = "".join(f'{step.command}\necho "{END} $?"\n' for step in steps)
    printed = subprocess.run(
        ["bash", "-c", "exec 2>&1\n" + script.replace(shown_folder, os.getcwd())],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    ).stdout
    printed = printed.replace(os.getcwd(), shown_folder)
    printed = printed.replace(os.environ["PKGTOOL_BUILD_ROOT"], "/var/tmp/pkgtool-1000")
    return [(text, int(status)) for text, status in re.findall(rf"(.*?){END} (\d+)\n", printed, re.S)]


def steady(text: str) -> str:
    text = HASH.sub(lambda found: found[0] if found[0] in DECLARED else "HASH", text)
    return re.sub(r" +", " ", FIGURE.sub("FIGURE", text))


def is_as_shown(printed: str, shown: str) -> bool:
    lines = steady(shown).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, steady(printed)) is not None


def main(page: str, shown_folder: str) -> None:
    steps = read_steps(Path(page).read_text())
    if not steps:
        sys.exit(f"{page} shows no commands")
    for step, (printed, status) in zip(steps, run_steps(steps, shown_folder), strict=True):
        if status != step.status() or not is_as_shown(printed, step.shown):
            sys.exit(f"$ {step.command}\nis shown with:\n{step.shown}but exits {status} with:\n{printed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
