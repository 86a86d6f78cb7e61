"""Measure the share of a run's CPU time that goes on watching it.

python benchmarks/monitoring.py [train options, such as run=runs/watched seed=1]

This trains the default run, and times its report, its TensorBoard events, its health metrics and
its matches against earlier snapshots.
"""

import sys
import time
from collections import defaultdict
from typing import Any

from ytrain.metrics import read_metrics
from ytrain.players import Ginny
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training import readings, reporter
from ytrain.selfplay.training.launch import run_training
from ytrain.selfplay.training.tensorboard import EventLog
from ytrain.selfplay.training.trainer import Trainer

SPENT = defaultdict[str, float](float)
FIXED_OPPONENT = "the fixed opponent"


def watch(owner: object, name: str, label: str) -> None:
    """Add the CPU time of every call of this function to `SPENT[label]`."""
    function = getattr(owner, name)

    def timed(*arguments: Any, **options: Any) -> Any:
        start = time.thread_time()
        result = function(*arguments, **options)
        is_fixed = name == "play_match" and not isinstance(arguments[1], Ginny)
        SPENT[FIXED_OPPONENT if is_fixed else label] += time.thread_time() - start
        return result

    setattr(owner, name, timed)


def main() -> None:
    watch(reporter, "write_report", "the report")
    watch(reporter, "judge", "the verdict")
    watch(EventLog, "log", "TensorBoard")
    watch(EventLog, "log_pictures", "TensorBoard")
    watch(Trainer, "_policy_health", "the health metrics")
    watch(readings, "play_match", "earlier snapshots")
    result = run_training(read_settings(["run=runs/monitoring", *sys.argv[1:]]))
    total, _ = read_metrics(result.run)[-1]["cpu_seconds"], SPENT.pop(FIXED_OPPONENT, None)
    for label, seconds in {**SPENT, "all of these": sum(SPENT.values())}.items():
        print(f"{label}: {seconds:.1f} s, which is {seconds / total:.2%} of the run's CPU time")


if __name__ == "__main__":
    main()
