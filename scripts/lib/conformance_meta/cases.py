"""Finds meta.yaml recipes, with all that decides how each is rendered."""

import argparse
import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CONFIG = "conda_build_config.yaml"


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path
    env: dict[str, str]
    args: list[str]  # pkgtool's, with paths relative to the folder

    def options(self) -> argparse.Namespace:
        parser = argparse.ArgumentParser(prog=f"{self.name}/args")
        parser.add_argument("-m", action="append", default=[], dest="variant_files")
        parser.add_argument("--variants")
        parser.add_argument("--target-platform")
        return parser.parse_args(self.args)

    def environment(self, home: Path) -> dict[str, str]:
        """The same for both tools. It lets neither conda nor git use the network."""
        closed = {"CONDA_OFFLINE": "1", "GIT_ALLOW_PROTOCOL": "file"}
        return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"} | self.env | closed

    def digest(self) -> str:
        """Equal for cases that render alike, wherever they lie."""
        files = [
            (str(path.relative_to(self.folder)), hashlib.sha256(path.read_bytes()).hexdigest())
            for path in sorted(self.folder.rglob("*"))
            if path.is_file() and ".git" not in path.parts
        ]
        describe = ["git", "-C", str(self.folder), "describe", "--always", "--tags", "--long"]
        commit = subprocess.run(describe, capture_output=True, check=False).stdout
        facts = (files, sorted(self.env.items()), self.args, commit)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def optional_text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""


def plain_case(name: str, folder: Path) -> Case:
    """Of our own variables, a recipe gets those that it names in quotes."""
    named = set(re.findall(r"""["']([A-Z]\w*)["']""", optional_text(folder / "meta.yaml")))
    env = {key: os.environ[key] for key in named - {"PATH", "HOME"} if key in os.environ}
    env |= dict(line.split("=", 1) for line in optional_text(folder / "env").splitlines() if line)
    return Case(name, folder, env, shlex.split(optional_text(folder / "args")))


def packaged_case(stored: Path, scratch: Path) -> Case | None:
    """The recipe as written, from a package's info/recipe, with the variant that was built."""
    package = stored.parent.parent.name
    folder = scratch / package
    if (stored / "parent/meta.yaml").is_file():
        shutil.copytree(stored / "parent", folder, dirs_exist_ok=True)
    elif (stored / "meta.yaml.template").is_file():
        shutil.copytree(stored, folder, dirs_exist_ok=True)
        (folder / "meta.yaml.template").replace(folder / "meta.yaml")
    else:
        return None
    if (stored / CONFIG).is_file():
        shutil.copyfile(stored / CONFIG, folder / CONFIG)
    return Case(package, folder, {}, [])


def find_cases(root: Path, scratch: Path) -> Iterator[Case]:
    """Recipes of packages are copied below `scratch`. Others are rendered where they lie."""
    for top, folders, files in os.walk(root):
        folder = Path(top)
        folders[:] = sorted(set(folders) - {".git"})
        if "info" in folders and (folder / "info/index.json").is_file():
            folders.clear()
            if case := packaged_case(folder / "info/recipe", scratch):
                yield case
        elif "meta.yaml" in files:
            yield plain_case(top, folder)
