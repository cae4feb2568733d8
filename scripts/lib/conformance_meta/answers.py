"""What conda-build makes of a case."""

import importlib.metadata
import json
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

from cases import Case

SECTIONS = ("build", "host", "run", "run_constrained")


class Output(TypedDict):
    package: str  # SUBDIR/NAME VERSION BUILD
    requirements: dict[str, list[str]]  # no list is empty
    hashed: dict[str, Any]  # what went into the hash; it explains a difference


# The outputs, or why the recipe is refused.
Answer = list[Output] | str


def specs(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return sorted({" ".join(str(item).split()) for item in items if item})


def output_of(metadata: Any) -> Output:
    lists = {section: metadata.get_value(f"requirements/{section}") for section in SECTIONS}
    exports = metadata.get_value("build/run_exports") or {}
    for kind, value in (exports if isinstance(exports, dict) else {"weak": exports}).items():
        lists[f"run_exports.{kind.replace('constrains', 'constraints')}"] = value
    subdir = "noarch" if metadata.noarch or metadata.noarch_python else metadata.config.host_subdir
    return {
        "package": f"{subdir}/{metadata.name()} {metadata.version()} {metadata.build_id()}",
        "requirements": {name: specs(value) for name, value in lists.items() if specs(value)},
        "hashed": json.loads(json.dumps(metadata.get_hash_contents(), default=str)),
    }


def render(case: Case, scratch: Path) -> list[Output]:
    """Changes the process's environment and folder."""
    environment = case.environment(scratch)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(scratch)

    import yaml
    from conda_build import api

    options = case.options()
    variants = yaml.load(options.variants or "{}", Loader=yaml.BaseLoader)
    config = api.Config(croot=str(scratch / "root"), verbose=False)
    config.variant_config_files = [str(case.folder / name) for name in options.variant_files]
    if options.target_platform:
        config.host_platform, config.host_arch = options.target_platform.split("-")
        variants["target_platform"] = options.target_platform
    rendered = api.render(str(case.folder), config, variants or None, finalize=False, bypass_env_check=True)
    outputs = [output_of(metadata) for metadata, _, _ in rendered if not metadata.skip()]
    return sorted(outputs, key=lambda output: output["package"])


def refuse_network(event: str, _: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("rendering needs the network")


def answer(case: Case) -> Answer:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return render(case, Path(scratch))
        except (Exception, SystemExit) as error:
            return " ".join(f"{type(error).__name__}: {error}".split())[:400]


def silence() -> None:
    with open(os.devnull, "w") as null:
        os.dup2(null.fileno(), 1)
        os.dup2(null.fileno(), 2)


def warm_up(scratch: Path) -> None:
    """Loads conda-build once for all forks, and shows that it works at all."""
    sys.addaudithook(refuse_network)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "meta.yaml").write_text("package:\n  name: a\n  version: 1\noutputs:\n  - name: b\n")
    environment = dict(os.environ)
    render(Case("a", folder, {}, []), scratch)
    os.environ.clear()
    os.environ.update(environment)


def ask(cases: list[Case], scratch: Path) -> Iterator[Answer]:
    """Each case gets a fork of its own, since conda-build remembers what it has read."""
    if cases:
        warm_up(scratch)
        with multiprocessing.get_context("fork").Pool(initializer=silence, maxtasksperchild=1) as pool:
            yield from pool.imap(answer, cases)


def answers(cases: dict[str, Case], saved: Path, scratch: Path) -> dict[str, Answer]:
    """By digest. Those that are not yet in the folder `saved` are added to it."""
    version = importlib.metadata.version("conda-build")
    paths = {digest: saved / f"{version}-{digest}.json" for digest in cases}
    missing = [digest for digest, path in paths.items() if not path.exists()]
    saved.mkdir(parents=True, exist_ok=True)
    for result, digest in zip(ask([cases[digest] for digest in missing], scratch), missing):
        partial = paths[digest].with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps({"recipe": cases[digest].name, "answer": result}, indent=1))
        partial.replace(paths[digest])
    return {digest: json.loads(path.read_text())["answer"] for digest, path in paths.items()}
