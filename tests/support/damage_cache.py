"""Damages each file of $PKGTOOL_CACHE in turn, and checks that no result changes.

    damage_cache.py CHANNEL_URL WHAT...

Run it in a project whose cache is cold. WHAT are the arguments of a which-commit that has an answer.
$PKGTOOL_TEST_SEED chooses the order, the damage and the commands. $PKGTOOL_TEST_ROUNDS is the number
of rounds, by default one for each file and one for all at once.
"""

import hashlib
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

CACHE = Path(os.environ["PKGTOOL_CACHE"])
SOUND = CACHE.with_name("sound-cache")
TIMEOUT_S = 60
DAMAGES = ["halved", "cut", "emptied", "flipped", "appended", "deleted", "folder"]


def pkgtool(*words: str) -> str:
    done = subprocess.run(["pkgtool", *words], capture_output=True, text=True, errors="replace",
                          timeout=TIMEOUT_S, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, f"{words[0]} exited with {done.returncode}:\n{done.stderr}"
    return done.stdout


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def packages(folder: Path) -> dict[str, str]:
    """The digests of the packages in a folder, which is then removed."""
    found = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.rglob("*.conda")}
    remove(folder)
    assert found, f"no package in {folder}"
    return found


def build() -> object:
    pkgtool("build", "-c", sys.argv[1])
    return packages(Path("output"))


def nightly() -> object:
    pkgtool("nightly", "-c", sys.argv[1])
    remove(Path("output"))
    return packages(Path("channel"))


def pin() -> object:
    pkgtool("pin")
    return Path("VERSIONS").read_text()


def which_commit() -> object:
    return pkgtool("which-commit", "--json", *sys.argv[2:])


def spoil(content: bytes, damage: str, dice: random.Random) -> bytes:
    place = int(dice.random() * len(content))
    if damage == "appended" or not content:
        return content + dice.randbytes(dice.randint(1, 40))
    if damage == "flipped":
        return content[:place] + bytes([content[place] ^ 1 << dice.randrange(8)]) + content[place + 1:]
    return content[:{"halved": len(content) // 2, "cut": place, "emptied": 0}[damage]]


def inflict(path: Path, damage: str, dice: random.Random) -> None:
    """A file that stays keeps its inode and its time, so that those give nothing away."""
    if damage in ("deleted", "folder"):
        path.unlink()
        if damage == "folder":
            (path / "inside").mkdir(parents=True)
        return
    before = path.stat()
    path.chmod(0o644)
    path.write_bytes(spoil(path.read_bytes(), damage, dice))
    path.chmod(before.st_mode)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def restore_cache(settle: bool) -> None:
    """A copy has new inodes. After a command has seen them, it is like a cache that never moved."""
    remove(CACHE)
    shutil.copytree(SOUND, CACHE)
    if settle:
        pin()


def kind_of(name: Path) -> str:
    if name.parts[0] != "git":
        return name.parts[0] if len(name.parts) > 1 else "top"
    if "objects" not in name.parts:
        return "git"
    return "git-packs" if "pack" in name.parts else "git-loose"


def steady_order(name: Path) -> tuple:
    """Long digests in names depend on the port and the folder, which a seed does not fix."""
    return re.sub(r"\b([0-9a-f]{16}|[0-9a-f]{32}|[0-9a-f]{64})\b", "", str(name)), (SOUND / name).stat().st_size


def play_round(names: list[Path], damage: str, cold: dict, dice: random.Random) -> list:
    restore_cache(settle=dice.random() < 0.5)
    for name in names:
        if (CACHE / name).is_file():
            inflict(CACHE / name, damage, dice)
    # A step that is cached reads little of its sources, so in most rounds the steps must run.
    if not any(kind_of(name) == "steps" for name in names) and dice.random() < 0.6:
        remove(CACHE / "steps")
    first = which_commit if kind_of(names[0]) == "indexes" else dice.choice(list(cold))
    commands = list(dict.fromkeys([first, build]))
    for command in commands:
        result = command()
        assert result == cold[command], f"{command.__name__} gave {result}, not {cold[command]}"
    return commands


def main() -> None:
    seed = int(os.environ.get("PKGTOOL_TEST_SEED") or 1)
    dice = random.Random(seed)
    cold = {}
    for command in (pin, build, nightly, which_commit):
        remove(CACHE)
        cold[command] = command()
    for command in cold:
        command()
    shutil.copytree(CACHE, SOUND)
    names = sorted((path.relative_to(SOUND) for path in SOUND.rglob("*") if path.is_file()), key=steady_order)
    rounds = int(os.environ.get("PKGTOOL_TEST_ROUNDS") or len(names) + 1)
    print(f"seed {seed}: {rounds} rounds over {len(names)} files", flush=True)
    print("files:", dict(sorted(Counter(map(kind_of, names)).items())), flush=True)
    damages, commands, waiting = Counter(), Counter(), []
    for number in range(1, rounds + 1):
        waiting = waiting or [[name] for name in dice.sample(names, len(names))] + [names]
        chosen, damage = waiting.pop(), dice.choice(DAMAGES)
        try:
            commands.update(command.__name__ for command in play_round(chosen, damage, cold, dice))
        except (AssertionError, subprocess.TimeoutExpired) as failure:
            what = chosen[0] if len(chosen) == 1 else "every file"
            sys.exit(f"seed {seed}, round {number}, {what} {damage}: {failure}")
        damages[damage] += 1
    print("damages:", dict(sorted(damages.items())))
    print("results equal to a cold cache's:", dict(sorted(commands.items())))


main()
