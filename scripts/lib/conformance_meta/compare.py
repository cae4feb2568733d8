"""What pkgtool makes of a case, and how that differs from conda-build's answer."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from answers import Output
from cases import Case

Rendered = dict[str, Any]  # an item of `build --render-only`


def run_pkgtool(pkgtool: str, case: Case, scratch: Path) -> subprocess.CompletedProcess[str]:
    command = [pkgtool, "build", "--render-only", "--offline", "-r", "meta.yaml", *case.args]
    return subprocess.run(
        command, cwd=case.folder, env=case.environment(scratch), capture_output=True, text=True, check=False
    )


def spec_text(spec: str | dict[str, Any], theirs: list[str]) -> str:
    """Until it builds, conda-build has a pin's name, which a variant may hold to a version."""
    if isinstance(spec, str):
        return " ".join(spec.split())
    (pin,) = spec.values()
    text = f"{pin['name']} {pin.get('build') or ''}".strip()
    return text if text in theirs else next((each for each in theirs if each.startswith(f"{text} ")), text)


def package_of(rendered: Rendered) -> str:
    recipe, subdir = rendered["recipe"], rendered["build_configuration"]["target_platform"]
    return f"{subdir}/{recipe['package']['name']} {recipe['package']['version']} {recipe['build']['string']}"


def requirement_differences(theirs: Output, rendered: Rendered) -> Iterator[str]:
    requirements = rendered["recipe"].get("requirements", {})
    lists = {name: requirements.get(name) for name in ("build", "host", "run")}
    lists["run_constrained"] = requirements.get("run_constraints")
    lists |= {f"run_exports.{kind}": value for kind, value in requirements.get("run_exports", {}).items()}
    for name in sorted({*lists, *theirs["requirements"]}):
        expected = theirs["requirements"].get(name, [])
        actual = {spec_text(spec, expected) for spec in lists.get(name) or []}
        if actual != set(expected):
            only_theirs, only_ours = sorted(set(expected) - actual), sorted(actual - set(expected))
            yield f"{theirs['package']}, {name}: conda-build has {only_theirs}, pkgtool has {only_ours}"


def differences(theirs: list[Output], ours: list[Rendered]) -> Iterator[str]:
    """Variants may share a file name. Only one of them can be kept, so any of them will do."""
    our_packages = [package_of(rendered) for rendered in ours]
    for output in theirs:
        if output["package"] not in our_packages:
            yield f"only conda-build: {output['package']}  hashed {json.dumps(output['hashed'])}"
    for rendered, package in zip(ours, our_packages):
        alike = [output for output in theirs if output["package"] == package]
        if not alike:
            yield f"only pkgtool: {package}  variant {json.dumps(rendered['build_configuration']['variant'])}"
        yield from min((list(requirement_differences(each, rendered)) for each in alike), key=len, default=[])
