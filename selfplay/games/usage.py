"""This module measures the compute that a run spends, and where its time goes."""

import sys
import time
from typing import Any

from ytrain.network.devices import watch_compiling
from ytrain.system.usage import Usage


class ProcessMeter:
    """A meter counts this process's CPU time, over all its threads, and JAX's compilations."""

    def __init__(self) -> None:
        self._last = self._read()

    def take(self) -> dict[str, Any]:
        """Return the CPU seconds and the compilations since the last call."""
        before, self._last = self._last, self._read()
        return {name: self._last[name] - before[name] for name in before}

    @staticmethod
    def _read() -> dict[str, float]:
        compilations = watch_compiling()["compilations"] if "jax" in sys.modules else 0
        return {"cpu_seconds": time.process_time(), "compilations": compilations}


def pace(usage: Usage, seconds: float, actors: float) -> dict[str, float]:
    """Return the metrics of throughput and waiting, given the `usage` over this many seconds."""
    figures = {
        "evaluations_per_second": usage["evaluations"] / seconds,
        "learner_waits": min(usage["learner_wait_seconds"] / seconds, 1),
        "compilations": usage["compilations"],
    }
    if usage["padded_cells"]:
        figures["batch_fill"] = min(usage["cells"] / usage["padded_cells"], 1)
        figures["device_busy"] = min(usage["device_seconds"] / seconds / actors, 1)
        figures["host_waits"] = min(
            usage["host_wait_seconds"] / (usage["thread_seconds"] or seconds * actors), 1
        )
    if usage["thread_seconds"]:
        figures["selfplay_waits"] = usage["rest_seconds"] / usage["thread_seconds"]
    return figures
