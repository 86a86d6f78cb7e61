"""Measure the wait before a run's first step, when nothing has been compiled yet.

python benchmarks/cold_start.py [--beside FOLDER] [train options]

FOLDER is another checkout of ytrain, such as an earlier release, which is measured in turns with
the installed one. The machine needs two idle cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median


def seconds_to_first_step(checkout: str | None, options: list[str]) -> float:
    """Start `ytrain train preset=smoke` with empty caches, and time its first row of metrics."""
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": folder}
        variables |= {"PYTHONPATH": checkout} if checkout else {}
        command = [sys.executable, "-P", "-m", "ytrain", "train", "preset=smoke", "log_steps=1"]
        command += [f"run={folder}/run", *options]
        metrics, began = Path(folder, "run", "metrics.jsonl"), time.monotonic()
        with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as process:
            while not (metrics.exists() and metrics.stat().st_size):
                if process.poll() is not None:
                    sys.exit("The run ended before its first step.")
                time.sleep(0.05)
            seconds = time.monotonic() - began
            process.terminate()
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", help="another checkout to measure")
    parser.add_argument("--repeats", type=int, default=3)
    known, options = parser.parse_known_args()
    times: dict[str | None, list[float]] = {None: [], known.beside: []}
    for _ in range(known.repeats):
        for checkout, seconds in times.items():
            seconds.append(seconds_to_first_step(checkout, options))
    for checkout, seconds in times.items():
        each, ratio = ", ".join(f"{s:.1f}" for s in seconds), median(seconds) / median(times[None])
        print(f"{checkout or 'installed'}: {each} s, which is {ratio:.2f} of the installed one's")


if __name__ == "__main__":
    main()
