"""The meta.yaml half of scripts/conformance. It runs in the Python that has conda-build."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from answers import Answer, answers
from cases import Case, find_cases
from compare import differences, run_pkgtool

SHOWN_LINES = 12


def verdict(theirs: Answer, ours: subprocess.CompletedProcess[str]) -> tuple[str, list[str]]:
    """One of agree, differ, refused (by both) and accepted (by pkgtool alone), with the reasons."""
    refuses = 0 < ours.returncode < 64 and "Sanitizer" not in ours.stderr
    if isinstance(theirs, str) and refuses:
        return "refused", []
    if ours.returncode:
        return "differ", [f"pkgtool fails with {ours.returncode}:", *ours.stderr.splitlines()]
    if isinstance(theirs, str):
        return "accepted", [theirs]
    lines = list(dict.fromkeys(differences(theirs, json.loads(ours.stdout))))
    return "differ" if lines else "agree", lines


def report(case: Case, kind: str, lines: list[str]) -> None:
    print("DIFFERS:" if kind == "differ" else "not rendered by conda-build, but by pkgtool:", case.name)
    if len(lines) > SHOWN_LINES:
        half = SHOWN_LINES // 2
        lines = [*lines[:half], f"({len(lines) - SHOWN_LINES} more)", *lines[-half:]]
    print("\n".join(f"    {line}" for line in lines))


def compare_all(pkgtool: str, folders: list[Path], saved: Path | None, scratch: Path) -> bool:
    cases: dict[str, Case] = {}
    for folder in folders:
        for case in find_cases(folder, scratch / "recipes"):
            cases.setdefault(case.digest(), case)
    theirs = answers(cases, saved or scratch / "answers", scratch)
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda case: run_pkgtool(pkgtool, case, scratch), cases.values())
        for (digest, case), ours in zip(cases.items(), runs):
            kind, lines = verdict(theirs[digest], ours)
            counts[kind] += 1
            if lines:
                report(case, kind, lines)
    print(
        f"meta.yaml: {counts['agree']} agree, {counts['differ']} differ,",
        f"{counts['refused'] + counts['accepted']} not rendered by conda-build",
        f"(pkgtool refuses {counts['refused']} of those too)",
    )
    return counts["agree"] > 0 and counts["differ"] == 0


def main() -> int:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=absolute, help="save conda-build's answers here, and reuse them")
    parser.add_argument("pkgtool", type=absolute)
    parser.add_argument("folders", type=absolute, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if compare_all(str(options.pkgtool), options.folders, options.answers, Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
