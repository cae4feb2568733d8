"""Makes random edits to generated projects, and checks three promises after each.

    random_edits.py FOLDER

1. A build with a warm cache gives the bytes of one with an empty cache.
2. `nightly` is new whenever those bytes have changed, and never twice in a row.
3. The recorded commits and the dirty flag are true of what the scripts had.

$PKGTOOL_TEST_SEED and $PKGTOOL_TEST_ROUNDS choose the edits and their number. Project N of a run
has the seed SEED + N, so a failure can be repeated alone.
"""

import collections
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

EDITS_PER_PROJECT = 10

# Ways for a script to depend on something. Each prints what it finds. ROOT is the project's path.
PROBES = [
    'cat "$RECIPE_DIR/../common/a.txt"',
    'cat "$RECIPE_DIR"/../common/*.txt',
    'kind=common; cat "$RECIPE_DIR/../$kind/b.txt"',
    'cat "$(dirname "$(dirname "$RECIPE_DIR")")/top.txt"',
    '. "$RECIPE_DIR/../common/helper.sh"',
    'other=second; head -1 "$RECIPE_DIR/$other.sh"',
    'cat "$RECIPE_DIR/.hidden" "$RECIPE_DIR/doc/VERSIONS"',
    'cat "$RECIPE_DIR"/../../tagged/*.txt',
    'cat "$RECIPE_DIR"/../../ignored/*.txt',
    'ln "$RECIPE_DIR/../../top.txt" linked && cat linked',
    'cat "$RECIPE_DIR/../common/outside"/*',
    'grep commit "$RECIPE_DIR/../../VERSIONS"',
    'test -e "$RECIPE_DIR/../common/new1.txt" && echo there',
    'test -x "$RECIPE_DIR/../../top.txt" && echo program',
    'stat -c "%a %s" "$RECIPE_DIR/../common/b.txt"',
    'readlink "$RECIPE_DIR/../common/link"',
    'cat "$RECIPE_DIR/../common/link"',
    'cd "$RECIPE_DIR/.." && find . | sort',
    'name=RECIPE; name+=_DIR; cat "${!name}/../common/a.txt"',
    'cat ROOT/recipes/common/link',
    'cd ROOT/recipes && test -e common/new2.txt && echo there',
    'cd "$RECIPE_DIR/../.." && find . -name "*.log" | sort',
    'ln -s "$RECIPE_DIR/../common/a.txt" "$PREFIX/$PKG_NAME/link"',
    '. ROOT/recipes/common/helper.sh',
    'git -C "$RECIPE_DIR" describe --tags --always --dirty',
    "git describe --tags --always",
    "sh deep/down/number.sh",
    "sh deep/down/reach.sh",
    'echo "$FLAVOUR"',
]

FILES = {
    "top.txt": "top",
    ".gitignore": "/output\n*.local\n/ignored",
    "tagged/CACHEDIR.TAG": "",
    "tagged/t.txt": "t",
    "ignored/i.txt": "i",
    "lib/one.txt": "one",
    "lib/sub/two.txt": "two",
    "recipes/app/.hidden": "hidden",
    "recipes/app/doc/VERSIONS": "doc",
    "recipes/common/a.txt": "a",
    "recipes/common/b.txt": "b",
    "recipes/common/helper.sh": '. "$(dirname "${BASH_SOURCE[0]}")/neighbour.sh"',
    "recipes/common/neighbour.sh": "echo neighbour",
    "../outside/o.txt": "o",
    "../upstream/data.txt": "data",
}

RECIPE = """\
recipe: {name: app, version: "1"}
outputs:
  - package: {name: first}
    source: {git: "${{ up_url }}", rev: "${{ up_commit }}"}
    build: {script: {file: first.sh, env: {FLAVOUR: '${{ env.get("FLAVOUR") }}'}}}
  - package: {name: second}
    source: {git: "${{ up_url }}", rev: "${{ up_commit }}"}
    build: {script: second.sh}
  - package: {name: lib}
    source: {path: ../../lib}
    build:
      script: |
        mkdir "$PREFIX/lib"
        find . -type f -printf '%P %m ' -exec git hash-object {} ';' >"$PREFIX/lib/had"
        find . -type l -printf '%P link %l\\n' >>"$PREFIX/lib/had"
"""


def run(*command: object, cwd: Path, **variables: str) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, env={**os.environ, **variables}, text=True,
                          capture_output=True, timeout=120)
    assert done.returncode == 0, f"{words} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")


def commit(repository: Path, *paths: str) -> None:
    run("git", "add", "-A", *paths, cwd=repository)
    run("git", "commit", "-q", "--allow-empty", "-m", "change", cwd=repository)


class Project:
    def __init__(self, folder: Path, seed: int) -> None:
        self.random = random.Random(seed)
        self.folder, self.root, self.upstream = folder, folder / "project", folder / "upstream"
        self.flavour, self.number = "plain", 0
        self.root.mkdir(parents=True)
        for name, text in FILES.items():
            put(self.root / name, text)
        self.write_recipe()
        (self.root / "recipes/common/link").symlink_to("a.txt")
        (self.root / "recipes/common/outside").symlink_to(folder / "outside")
        (self.root / "lib/link").symlink_to("one.txt")
        put(self.root / "VERSIONS", "[pin up]\nurl = ../upstream\ntrack = main")
        for repository in self.upstream, self.root:
            run("git", "init", "-q", "-b", "main", cwd=repository)
            commit(repository)
        self.pkgtool("pin")

    def write_recipe(self) -> None:
        probes = {name: self.random.sample(PROBES, self.random.randint(1, 3))
                  for name in ("first", "second")}
        put(self.root / "recipes/app/recipe.yaml", RECIPE)
        for name, lines in probes.items():
            body = "".join(f"({line}) || true\n" for line in lines).replace("ROOT", str(self.root))
            put(self.root / f"recipes/app/{name}.sh",
                f'# {name}\nmkdir "$PREFIX/{name}"\ngit rev-parse HEAD >"$PREFIX/{name}/had"\n'
                f'{{\n{body}}} >"$PREFIX/{name}/found" 2>/dev/null')
        # A source that names a variable counts for every step, so it is there only if it is used.
        for name, text in (("number", "echo $PKG_BUILDNUM"),
                           ("reach", 'test -e "$RECIPE_DIR/../common/a.txt" && echo there')):
            if any(f"{name}.sh" in line for lines in probes.values() for line in lines):
                put(self.upstream / f"deep/down/{name}.sh", text)

    def pkgtool(self, *words: object, cache: str = "warm") -> str:
        return run("pkgtool", *words, "--offline", cwd=self.root, FLAVOUR=self.flavour,
                   PKGTOOL_CACHE=str(self.folder / cache))

    def word(self) -> str:
        """From few, so that edits often keep a size or bring an earlier state back."""
        return self.random.choice(["x", "y", "long"])

    def some_file(self, with_scripts: bool = False) -> Path:
        kept = {"recipe.yaml", ".gitignore", "CACHEDIR.TAG"}
        kept |= set() if with_scripts else {"first.sh", "second.sh"}
        files = [path for top in (self.root, self.folder / "outside") for path in top.rglob("*")
                 if path.is_file() and not path.is_symlink() and ".git" not in path.parts
                 and path.name not in kept and path != self.root / "VERSIONS"]
        return self.random.choice(sorted(files))

    def new_path(self) -> Path:
        folder = self.random.choice(["recipes/common", "recipes/app", "lib", "tagged", "ignored",
                                     "../outside"])
        return self.root / folder / self.random.choice(["new1.txt", "new2.txt", "new.local",
                                                        "new.log"])

    def edit_content(self) -> None:
        path = self.some_file(with_scripts=True)
        if path.name in ("first.sh", "second.sh"):
            put(path, f"# {self.word()}\n" + path.read_text().split("\n", 1)[1].rstrip())
        else:
            put(path, f"echo {self.word()}")

    def edit_mode(self) -> None:
        self.some_file(with_scripts=True).chmod(self.random.choice([0o644, 0o755, 0o600]))

    def edit_link(self) -> None:
        link, targets = self.random.choice([
            ("recipes/common/link", ["a.txt", "b.txt", "new1.txt", "../../../outside/o.txt"]),
            ("lib/link", ["one.txt", "sub/two.txt", "gone"])])
        (self.root / link).unlink()
        (self.root / link).symlink_to(self.random.choice(targets))

    def edit_name(self) -> None:
        self.some_file().rename(self.new_path())

    def edit_delete(self) -> None:
        self.some_file().unlink()

    def edit_new_file(self) -> None:
        put(self.new_path(), self.word())

    def edit_tag(self) -> None:
        run("git", "tag", "-f", self.random.choice(["v1.0", "v2.0", "stable"]),
            cwd=self.random.choice([self.upstream, self.root]))

    def edit_variable(self) -> None:
        self.flavour = self.word()

    def edit_build_number(self) -> None:
        self.number += 1

    def edit_commit(self) -> None:
        commit(self.root, *self.random.choice([(), ("-f",)]))

    def edit_hidden_from_git(self) -> None:
        tracked = run("git", "ls-files", "lib/one.txt", cwd=self.root)
        if tracked:
            run("git", "update-index", "--skip-worktree", "lib/one.txt", cwd=self.root)
        put(self.root / "lib/one.txt", self.word())

    def edit_upstream(self) -> None:
        put(self.upstream / "data.txt", self.word())
        commit(self.upstream)

    def edit(self) -> str:
        kinds = sorted(name for name in dir(self) if name.startswith("edit_"))
        kind = self.random.choice(kinds + ["edit_content"] * 4)
        getattr(self, kind)()
        self.pkgtool("pin")
        return kind

    def build(self, cache: str) -> dict:
        output = self.folder / f"{cache}-output"
        jobs = self.random.choice([1, 1, 2]) if self.is_safe_in_parallel() else 1
        return json.loads(self.pkgtool("build", "--json", "--output-dir", output, "-j", jobs,
                                       "--build-num", self.number, cache=cache))

    def night(self) -> bool:
        return json.loads(self.pkgtool("nightly", "--json", "--to", self.folder / "channel",
                                       "--output-dir", self.folder / "night",
                                       "--allow-dirty"))["new"]

    def is_safe_in_parallel(self) -> bool:
        """docs/caching.md: with several jobs, a script must spell out its way into the project."""
        return not any("${!name}" in path.read_text()
                       for path in self.root.glob("recipes/app/*.sh"))

    def what_it_had(self, package: dict) -> str:
        return run("sh", "-c", 'unzip -p "$0" "pkg-*" | zstd -dq --long=27 | tar -xO "$1/had"',
                   package["path"], package["name"], cwd=self.folder / "warm-output")

    def tree_of(self, commit_id: str) -> set[str]:
        lines = set()
        for line in run("git", "ls-tree", "-r", f"{commit_id}:lib", cwd=self.root).splitlines():
            mode, _, blob, name = line.split()
            lines.add(f"{name} link " + run("git", "cat-file", "blob", blob, cwd=self.root)
                      if mode == "120000" else f"{name} {mode[3:]} {blob}")
        return lines

    def check_records(self, built: dict, counts: collections.Counter) -> None:
        for package in built["packages"]:
            had = self.what_it_had(package)
            if package["name"] != "lib":
                assert package["sources"][0]["commit"] == had.strip(), f"{package} had {had}"
                continue
            source = package["sources"][0]
            differs = set(had.splitlines()) != self.tree_of(source["commit"])
            assert source["dirty"] == differs, f"{source} had:\n{had}"
            counts["dirty" if differs else "clean"] += 1


def digests(built: dict) -> dict[str, str]:
    return {package["name"]: package["sha256"] for package in built["packages"]}


def check_round(project: Project, last: dict | None, counts: collections.Counter) -> dict:
    warm = project.build("warm")
    shutil.rmtree(project.folder / "cold", ignore_errors=True)
    cold = project.build("cold")
    assert digests(warm) == digests(cold), f"warm {warm['steps']}\ncold {cold['steps']}"
    counts.update(f"steps {step['status']}" for step in warm["steps"])
    project.check_records(warm, counts)

    is_new = project.night()
    now = {"number": project.number, "digests": digests(cold)}
    if last and last["number"] == now["number"] and last != now:
        assert is_new, "the packages differ, but the night found nothing new"
    assert not (is_new and project.night()), "a night is new although nothing has changed"
    counts["nights new" if is_new else "nights with nothing new"] += 1
    return now


def check_project(folder: Path, seed: int, rounds: int, counts: collections.Counter) -> None:
    project, edits = Project(folder, seed), []
    try:
        last = check_round(project, None, collections.Counter())
        for _ in range(rounds):
            edits.append(project.edit())
            last = check_round(project, last, counts)
            counts["rounds"] += 1
    except AssertionError as failure:
        sys.exit(f"seed {seed}, in {folder}, after {edits}: {failure}")
    shutil.rmtree(folder)


def main() -> None:
    seed = int(os.environ.get("PKGTOOL_TEST_SEED", "1"))
    rounds = int(os.environ.get("PKGTOOL_TEST_ROUNDS", "20"))
    counts: collections.Counter = collections.Counter()
    for number, done in enumerate(range(0, rounds, EDITS_PER_PROJECT)):
        check_project(Path(sys.argv[1]).resolve() / str(number), seed + number,
                      min(EDITS_PER_PROJECT, rounds - done), counts)
    print(f"seed {seed}: " + ", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
    assert counts["steps cached"], "a cache that never answers would pass all the rest"


main()
