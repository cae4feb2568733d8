"""Races random writers in channels under faults, and checks what readers see and what is left.

Usage: python3 -m channel_model directory|bucket FOLDER. tests/cli/channel_model.bats sets up the rest.

$PKGTOOL_TEST_ROUNDS is the number of operations, which are spread over fresh channels. Channel N
takes its sets, commands and faults from the seed $PKGTOOL_TEST_SEED + N. A seed does not fix the
timing, so a failure comes with the channel's history.

    commands.py   the sets and the commands      trial.py      the life of one channel
    directory.py  kills and stops                bucket.py     the relay, its faults and its mirror
    history.py    what has happened              promises.py   what a command's exit status means
    agreement.py  what must hold in the end      ../channel_reader.py  what must hold at every moment
"""

import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .bucket import Bucket
from .directory import Directory
from .history import History
from .trial import Trial

OPERATIONS_PER_CHANNEL = 30
HISTORIES_SHOWN = 2
# Writers of a bucket spend much of their time waiting, so more channels run at once.
PLACES = {"directory": (Directory, 2), "bucket": (Bucket, 12)}


def print_counts(counts: Counter[tuple[str, str]]) -> None:
    for group in sorted({group for group, _ in counts}):
        parts = [f"{name} {count}" for (of, name), count in sorted(counts.items()) if of == group]
        print(f"{group}: {', '.join(parts)}")


def too_few_succeeded(counts: Counter[tuple[str, str]]) -> bool:
    """Over eight in ten succeed, so chance alone does not bring 50 or more down to a half."""
    done, refused = counts["unharmed", "done"], counts["unharmed", "refused"]
    return done + refused >= 50 and done < refused


def main() -> None:
    place, at_once = PLACES[sys.argv[1]]
    seed = int(os.environ.get("PKGTOOL_TEST_SEED") or 1)
    rounds = int(os.environ.get("PKGTOOL_TEST_ROUNDS") or 120)

    def try_channel(number: int) -> History:
        folder = Path(sys.argv[2]).resolve() / str(seed + number)
        operations = min(OPERATIONS_PER_CHANNEL, rounds - number * OPERATIONS_PER_CHANNEL)
        return Trial(place, folder, seed + number).run(operations)

    counts: Counter[tuple[str, str]] = Counter()
    channels, failed = -(-rounds // OPERATIONS_PER_CHANNEL), 0
    with ThreadPoolExecutor(at_once) as pool:
        for number, history in enumerate(pool.map(try_channel, range(channels))):
            counts += history.counts
            if history.fault:
                failed += 1
                counts["FAILED", history.fault.partition(":")[0]] += 1
                if failed <= HISTORIES_SHOWN:
                    print(*history.recent(), sep="\n")
                print(f"seed {seed + number}: {history.fault}", flush=True)
    print(f"{sys.argv[1]}, seed {seed}: {failed} of {channels} channels failed")
    print_counts(counts)
    if too_few_succeeded(counts):
        sys.exit("most commands were refused, so this run shows little")
    sys.exit(failed > 0)


main()
