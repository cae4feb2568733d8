"""github_runner.py WORKFLOW REPOSITORY FOLDER: run the nightly's workflow on this machine.

Commands run for real, each job in a folder and with a cache of its own. The actions are stand-ins
that follow their documentation.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]


@dataclass
class Job:
    repository: Path
    artifacts: Path
    workspace: Path
    context: dict[str, str]

    def expand(self, settings: Json) -> dict[str, str]:
        return {
            key: re.sub(r"\$\{\{ (\S+) \}\}", lambda name: self.context[name[1]], str(value))
            for key, value in settings.items()
        }

    def checkout(self, inputs: Json) -> None:
        """The repository is private: nothing else can fetch from its origin."""
        depth = inputs.get("fetch-depth", "1")
        shallow = [] if depth == "0" else ["--depth", depth]
        for command in (
            ["clone", "-q", *shallow, self.repository.as_uri(), "."],
            ["remote", "set-url", "origin", str(self.workspace / "needs-a-login")],
        ):
            subprocess.run(["git", *command], cwd=self.workspace, check=True)

    def upload(self, inputs: Json) -> None:
        """An artifact keeps the folders from the first wildcard on."""
        artifact = self.artifacts / inputs["name"]
        artifact.mkdir(parents=True)
        for match in self.workspace.glob(inputs["path"]):
            if match.is_file():
                shutil.copy(match, artifact)
            else:
                target = artifact / match.name if "*" in inputs["path"] else artifact
                shutil.copytree(match, target, dirs_exist_ok=True)

    def download(self, inputs: Json, version: int) -> None:
        matches = list(self.artifacts.glob(inputs.get("name") or inputs["pattern"]))
        is_merged = "name" in inputs or inputs.get("merge-multiple") == "True"
        is_flat = is_merged or (version >= 5 and len(matches) == 1)
        for match in matches:
            target = self.workspace / inputs["path"] / ("" if is_flat else match.name)
            shutil.copytree(match, target, dirs_exist_ok=True)

    def use(self, action: str, inputs: Json) -> None:
        name, version = action.split("@v")
        if name == "actions/checkout":
            self.checkout(inputs)
        elif name == "actions/upload-artifact":
            self.upload(inputs)
        else:
            assert name == "actions/download-artifact", name
            self.download(inputs, int(version))

    def run(self, steps: list[Json]) -> dict[str, str]:
        """Returns what the steps wrote to $GITHUB_OUTPUT."""
        self.workspace.mkdir()
        outputs = self.workspace.with_suffix(".outputs")
        outputs.touch()
        own = {"GITHUB_OUTPUT": str(outputs), "PKGTOOL_CACHE": f"{self.workspace}.cache"}
        for step in steps:
            if "run" in step:
                env = os.environ | own | self.expand(step.get("env", {}))
                command = ["bash", "-eo", "pipefail", "-c", step["run"]]
                subprocess.run(command, cwd=self.workspace, env=env, check=True)
            elif "setup-micromamba" not in step["uses"]:
                self.use(step["uses"], self.expand(step.get("with", {})))
        return dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def main(workflow: Path, repository: Path, folder: Path) -> None:
    jobs = yaml.safe_load(workflow.read_text())["jobs"]

    def run(name: str, workspace: str, context: dict[str, str]) -> dict[str, str]:
        job = Job(repository, folder / "artifacts", folder / workspace, context)
        return job.run(jobs[name]["steps"])

    plan = run("plan", "plan", {})
    for row in json.loads(plan["matrix"])["include"]:
        run("build", f"build-{row['index']}", {f"matrix.{key}": str(row[key]) for key in row})
    run("publish", "publish", {"needs.plan.outputs.publish": plan["publish"]})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
