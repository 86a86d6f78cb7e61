"""Where batches of games are played: in this process, or on a Ray cluster."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager

from ytrain.eval.entrants import Entrant
from ytrain.eval.games import Batch, Pair, play_batch
from ytrain.eval.openings import Openings

_PAIRS_IN_BATCH = 8


class Arena:
    @property
    def width(self) -> int:
        """How many batches are played at once."""
        return 1

    def play(self, batches: Iterable[Batch]) -> Generator[tuple[Batch, list[Pair]], None, None]:
        """Results keep their order, as short games that came first would bias an early stop."""
        for batch in batches:
            yield batch, play_batch(batch)


@contextmanager
def open_arena(cluster: str) -> Iterator[Arena]:
    if cluster.lower() == "inline":
        yield Arena()
        return
    from ytrain.eval.ray_arena import RayArena  # Ray is slow to import
    from ytrain.ray_cluster import connect

    with connect("local" if cluster.lower() == "local" else cluster):
        yield RayArena()


def batches_of(a: Entrant, b: Entrant, openings: Openings, numbers: range) -> Iterator[Batch]:
    """The split does not depend on the arena, so neither do the games."""
    size = _PAIRS_IN_BATCH if a.batched and b.batched else 1
    for first in range(0, len(numbers), size):
        yield Batch(a, b, openings, numbers[first : first + size])


def check_engines(entrants: Iterable[Entrant], openings: Openings) -> None:
    for entrant in entrants:
        if entrant.engine is not None:
            entrant.engine.check(openings.start(0).board)
