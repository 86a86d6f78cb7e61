"""Batches of games as Ray tasks. Weights and boards travel with them, so no disk is shared."""

from collections import deque
from collections.abc import Generator, Iterable
from itertools import islice
from typing import Any

import ray

from ytrain.errors import YtrainError, first_line
from ytrain.eval.arena import Arena
from ytrain.eval.games import Batch, Pair, play_batch

_RETRIES = 3  # after the loss of a worker or a node
_QUEUED_PER_CORE = 4  # results are taken in order, so others need work while one batch is slow


class RayArena(Arena):
    @property
    def width(self) -> int:
        return max(1, int(ray.cluster_resources().get("CPU", 1)))

    def play(self, batches: Iterable[Batch]) -> Generator[tuple[Batch, list[Pair]], None, None]:
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(play_batch)
        waiting = iter(batches)
        running: deque[tuple[Batch, Any]] = deque()
        try:
            while True:
                room = max(0, _QUEUED_PER_CORE * self.width - len(running))
                running.extend((batch, task.remote(batch)) for batch in islice(waiting, room))
                if not running:
                    return
                pairs = _result(running[0][1])
                yield running.popleft()[0], pairs
        finally:
            for _, reference in running:
                ray.cancel(reference)


def _result(reference: Any) -> list[Pair]:
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        raise YtrainError(f"a Ray worker failed: {first_line(cause)}") from None
