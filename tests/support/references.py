"""Prints each reference in the README and docs/ that leads nowhere, and exits 1 if there is one.

    references.py links      relative links and their anchors
    references.py options    `pkgtool COMMAND --option`, against that command's help
"""

import functools
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

REPO = Path(__file__).parents[2]
PAGES = [REPO / "README.md", REPO / "CONTRIBUTING.md", *sorted(REPO.glob("docs/*.md"))]
FENCED = re.compile(r"^```.*?^```$", re.M | re.S)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    prose = re.sub(r"`[^`]*`", "", FENCED.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@functools.cache
def help_of(*command: str) -> str:
    return subprocess.check_output(["pkgtool", *command, "--help"], text=True)


def command_lines(text: str) -> Iterator[str]:
    """All that follows `pkgtool` on a line, and each code span, which may leave that word out."""
    yield from re.findall(r"(?<![\w/.-])pkgtool (?=([^`\n]*))", text)
    yield from re.findall(r"`([^`]*)`", FENCED.sub("", text))


def unknown_options(page: Path) -> Iterator[str]:
    commands = re.findall(r"^  ([a-z-]+)  ", help_of(), re.M)
    for line in command_lines(page.read_text()):
        command, _, rest = re.split(r" (?:--|\||&&|#) |\)", line)[0].partition(" ")
        if command not in commands:
            continue
        spelled = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", help_of(command), re.M)
        for option in re.findall(r"(?<![^\s\[])--?[a-z][\w-]*", rest):
            if not any(option in spellings for spellings in spelled):
                yield f"{command} {option}"


if __name__ == "__main__":
    check = {"links": broken_links, "options": unknown_options}[sys.argv[1]]
    faults = [f"{page.name}: {fault}" for page in PAGES for fault in check(page)]
    sys.exit("\n".join(faults) or None)
