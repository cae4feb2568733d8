"""github_runner.py WORKFLOW REPOSITORY FOLDER: run the nightly's workflow on this machine.

Commands run for real, each job in a folder and with a cache of its own. The actions are stand-ins
that follow their documentation. Each job's summary is printed, and the status is 1 if any failed.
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
    failed: bool = False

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
        for pattern in inputs["path"].split():
            before_wildcard = Path(pattern.partition("*")[0] + "x").parent
            for match in self.workspace.glob(pattern):
                place = match.relative_to(self.workspace / before_wildcard)
                target = self.artifacts / inputs["name"] / place
                target.parent.mkdir(parents=True, exist_ok=True)
                (shutil.copy if match.is_file() else shutil.copytree)(match, target)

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

    def run_step(self, step: Json, variables: dict[str, str]) -> None:
        if "run" in step:
            env = os.environ | variables | self.expand(step.get("env", {}))
            command = ["bash", "-eo", "pipefail", "-c", step["run"]]
            self.failed |= subprocess.run(command, cwd=self.workspace, env=env).returncode != 0
        elif "setup-micromamba" not in step["uses"]:
            self.use(step["uses"], self.expand(step.get("with", {})))

    def run(self, job: Json) -> dict[str, str]:
        """Returns what the steps wrote to $GITHUB_OUTPUT."""
        self.workspace.mkdir()
        outputs, summary = (self.workspace.with_suffix(end) for end in (".outputs", ".md"))
        outputs.touch()
        summary.touch()
        variables = {
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(summary),
            "PKGTOOL_CACHE": f"{self.workspace}.cache",
        }
        print(self.workspace.name, "runs on", self.expand({"on": job["runs-on"]})["on"], flush=True)
        for step in job["steps"]:
            if not self.failed or step.get("if") == "always()":
                self.run_step(step, variables)
        for line in summary.read_text().splitlines():
            print("summary:", line, flush=True)
        return dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def is_due(job: Json, plan: dict[str, str], has_failure: bool) -> bool:
    """Knows the two conditions that the workflow has."""
    condition = job.get("if", "")
    needed = re.findall(r"needs\.plan\.outputs\.(\w+) != ''", condition)
    return all(map(plan.get, needed)) and (not has_failure or "!cancelled()" in condition)


def matrix_rows(job: Json, plan: dict[str, str]) -> list[Json]:
    source = re.search(r"outputs\.(\w+)", job.get("strategy", {}).get("matrix", ""))
    return json.loads(plan[source[1]])["include"] if source else [{}]


def main(workflow: Path, repository: Path, folder: Path) -> bool:
    plan: dict[str, str] = {}
    has_failure = False
    for name, job in yaml.safe_load(workflow.read_text())["jobs"].items():
        for row in matrix_rows(job, plan) if is_due(job, plan, has_failure) else []:
            context = {f"matrix.{key}": str(value) for key, value in row.items()}
            context |= {f"needs.plan.outputs.{key}": value for key, value in plan.items()}
            workspace = folder / f"{name}-{row.get('index', 0)}"
            run = Job(repository, folder / "artifacts", workspace, context)
            plan |= run.run(job)
            has_failure |= run.failed
    return has_failure


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
