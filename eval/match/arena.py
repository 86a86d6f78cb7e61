"""This module plays batches of games, either in this process or on a Ray cluster."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager

from ytrain.cluster.tasks import TaskPool
from ytrain.errors import YtrainError
from ytrain.eval.match.games import GameResult, OnGame, Pair, Pairing, play_batch
from ytrain.eval.match.openings import Openings
from ytrain.eval.players.entrants import Entrant
from ytrain.network.devices import players_device

_PAIRS_IN_BATCH = {"cpu": 8, "gpu": 128}


class Arena:
    """An arena plays batches of games on a pool of Ray tasks or, without one, in this process."""

    def __init__(self, pool: TaskPool | None = None) -> None:
        self._pool = pool

    @property
    def width(self) -> int:
        """Return the number of batches that can be played at once."""
        return self._pool.cores if self._pool else 1

    def play(
        self, batches: Iterable[Pairing], on_game: OnGame | None = None
    ) -> Generator[tuple[Pairing, list[Pair]], None, None]:
        """Play the batches, and yield each one with its finished pairs.

        Results come in the order of the batches. If they came as they finished, short games would
        come first and bias a match that stops early.
        """
        if self._pool is None:
            yield from ((batch, play_batch(batch, on_game)) for batch in batches)
            return
        with closing(self._pool.map(_play_noting_games, batches)) as results:
            for batch, (pairs, games) in results:
                for game in games:
                    if on_game:
                        on_game(*game)
                yield batch, pairs


def _play_noting_games(
    batch: Pairing,
) -> tuple[list[Pair], list[tuple[GameResult, tuple[str, str]]]]:
    """Play a batch on a Ray worker, and also return the arguments for each call of `on_game`."""
    games = []
    return play_batch(batch, lambda game, names: games.append((game, names))), games


@contextmanager
def open_arena(cluster: str) -> Iterator[Arena]:
    """Yield the arena that `cluster` names, which is "inline", "local" or a Ray address."""
    if cluster.lower() == "inline":
        yield Arena()
        return
    if players_device() == "gpu":
        raise YtrainError(
            "device=gpu plays all its games in one process, so it needs cluster=inline"
        )
    with closing(TaskPool("local" if cluster.lower() == "local" else cluster)) as pool:
        pool.connect()
        yield Arena(pool)


def batches_of(a: Entrant, b: Entrant, openings: Openings, numbers: range) -> Iterator[Pairing]:
    """Split the pairs of games that have these numbers into batches.

    Each batch seeds its players' random choices. The split does not depend on the arena, so the
    same games are played in one process as on Ray.
    """
    size = _PAIRS_IN_BATCH[players_device()] if a.batched and b.batched else 1
    for first in range(0, len(numbers), size):
        yield Pairing(a, b, openings, numbers[first : first + size])


def check_engines(entrants: Iterable[Entrant], openings: Openings) -> None:
    """Raise `YtrainError` if an outside GTP engine cannot start, or cannot play on the board."""
    for entrant in entrants:
        if entrant.engine is not None:
            entrant.engine.check(openings.start(0).board)
