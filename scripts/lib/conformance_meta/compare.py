"""What pkgtool makes of a case, and how that differs from conda-build's answer."""

import json
import re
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


def bound(pin: str, version: str, upper: bool) -> str:
    """A bound is a version, or says with x.x how many parts of the pinned version to keep."""
    if not re.fullmatch(r"x(\.x)*", pin):
        return pin
    epoch, mark, release = version.rpartition("!")
    count = pin.count("x")
    if not upper:
        return epoch + mark + ".".join(release.split(".")[:count])
    *kept, last = (release.partition("+")[0].split(".") + ["0"] * count)[:count]
    number = int(re.split(r"\D", last)[0] or 0)
    return epoch + mark + ".".join([*kept, f"{number + 1}{'.0a0' if last.isdigit() else 'a'}"])


def pinned_spec(pin: dict[str, Any], target: dict[str, str]) -> str:
    if pin.get("exact"):
        return f"{pin['name']} {target['version']} {target['build_string']}"
    bounds = [
        operator + bound(pin[key], target["version"], operator == "<")
        for operator, key in ((">=", "lower_bound"), ("<", "upper_bound"))
        if pin.get(key)
    ]
    return f"{pin['name']} {','.join(bounds)} {pin.get('build') or ''}"


def spec_text(spec: str | dict[str, Any], rendered: Rendered, theirs: list[str]) -> str:
    """A pin that conda-build has left unresolved is its name."""
    if isinstance(spec, str):
        return spec
    ((kind, pin),) = spec.items()
    target = rendered["build_configuration"]["subpackages"].get(pin["name"])
    if kind == "pin_compatible" or not target:
        return str(pin["name"])
    text = pinned_spec(pin, target).strip()
    return str(pin["name"]) if pin["name"] in theirs and text not in theirs else text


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
        actual = {" ".join(spec_text(spec, rendered, expected).split()) for spec in lists.get(name) or []}
        if actual != set(expected):
            only_theirs, only_ours = sorted(set(expected) - actual), sorted(actual - set(expected))
            yield f"{theirs['package']}, {name}: conda-build has {only_theirs}, pkgtool has {only_ours}"


def differences(theirs: list[Output], ours: list[Rendered]) -> Iterator[str]:
    """Variants may share a package's name. Each must then have its like on the other side."""
    our_packages = [package_of(rendered) for rendered in ours]
    for output in theirs:
        if output["package"] not in our_packages:
            yield f"only conda-build: {output['package']}  hashed {json.dumps(output['hashed'])}"
    for rendered, package in zip(ours, our_packages):
        alike = [output for output in theirs if output["package"] == package]
        if not alike:
            yield f"only pkgtool: {package}  variant {json.dumps(rendered['build_configuration']['variant'])}"
        yield from min((list(requirement_differences(each, rendered)) for each in alike), key=len, default=[])
    for output in theirs:
        namesakes = [rendered for rendered, package in zip(ours, our_packages) if package == output["package"]]
        yield from min((list(requirement_differences(output, each)) for each in namesakes), key=len, default=[])
