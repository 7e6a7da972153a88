"""Run the storage tests' trials in full: faults, interrupts, power cuts, kills and damaged files.

Usage: python scripts/torture.py [TRIAL...]    It needs the test extra, and a system that can fork.
"""

import argparse
import logging
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from storage import trials
from storage.workload import small_thresholds

# One round of the workload has each kind of write: staged, logged, update, and delete by id and by filter.
ROUND = range(1, 9)
TRIALS = {
    "faults": partial(trials.faults, writes=ROUND),
    "interrupts": partial(trials.interrupts, writes=[1, 2, 4, 8]),
    "power-cuts": partial(trials.power_cuts, writes=17, variants=4),
    "kills": partial(trials.kills, count=200),
    "damages": partial(trials.damages, count=1000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TRIAL", help=f"of {', '.join(TRIALS)}; all by default")
    names = parser.parse_args().names or list(TRIALS)
    if unknown := set(names) - set(TRIALS):
        parser.error(f"there is no trial {min(unknown)}")
    logging.getLogger("bothways").setLevel(logging.ERROR)  # each failed merge would be reported
    for name in names:
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as scratch, small_thresholds():
            count = TRIALS[name](Path(scratch).resolve())
        print(f"{name}: {count:,} passed in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
