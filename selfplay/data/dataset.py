"""Stream the games of data sets and records. Memory does not grow with their size."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32, Int

from ytrain.boards import Board, board_from_json, builtin_board
from ytrain.boards.families import FAMILIES
from ytrain.errors import YtrainError
from ytrain.rules import Position
from ytrain.selfplay.data.parquet import describe, read_group
from ytrain.selfplay.data.records import SUFFIXES, record_games
from ytrain.selfplay.games.trajectory import (
    MOVE,
    POSITION,
    PROBABILITIES,
    VISITS,
    Trajectory,
    visit_values,
)
from ytrain.system.files import user_path
from ytrain.system.process import say

RUN_DATA = "data"  # within a run directory
_MOST_NAMED = 10  # of the records that are left out


class Sample(NamedTuple):
    """A position that was searched, with its targets from the mover's side."""

    position: Position
    policy: Float32[np.ndarray, " cell"]
    win_rate: float
    won: bool
    game: int  # counted from 0, in the order of reading
    move: int  # the cell that was played
    # These are None for records, for games of an earlier version, and if the search gave none.
    visits: Int[np.ndarray, " cell"] | None  # how often the search tried each move
    move_values: Float32[np.ndarray, " cell"] | None  # from -1 to 1, and 0 where there is no visit


class Dataset:
    def __init__(self, sources: Sequence[str | Path]) -> None:
        self._parts: list[Callable[[], Iterator[Trajectory]]] = []
        self._skipped: set[str] = set()
        self._name, self._told = ", ".join(map(str, sources)), False
        for path in (path for source in sources for path in _files(user_path(source))):
            if path.suffix.lower() == ".parquet":
                self._parts += [
                    partial(read_group, path, n) for n in range(describe(path)["groups"])
                ]
            else:
                self._parts.append(partial(record_games, path, self._skipped))

    def games(self, rng: np.random.Generator | None = None) -> Iterator[Trajectory]:
        """Each once. With `rng`, their files and row groups come in a random order."""
        count, order = (
            0,
            range(len(self._parts)) if rng is None else rng.permutation(len(self._parts)),
        )
        for part in order:
            for game in self._parts[part]():
                count += 1
                yield game
        skipped = sorted(self._skipped)
        if not count:
            raise YtrainError(
                f"{self._name} holds no game to learn from"
                + "".join(f" ({s})" for s in skipped[:1])
            )
        if skipped and not self._told:
            say("\n  ".join([f"{len(skipped):,} records were left out:", *skipped[:_MOST_NAMED]]))
        self._told = True


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise YtrainError(f"there is no data at {path}")
    if not path.is_dir():
        return [path]
    if (path / "config.yaml").is_file():  # a run, whose other games are samples without targets
        if not (path / RUN_DATA).is_dir():
            raise YtrainError(f"the run {path} kept no games; train with saving.data=true")
        path /= RUN_DATA
    files = (file for file in path.rglob("[!.]*") if file.is_file())
    return sorted(file for file in files if file.suffix.lower() in (".parquet", *SUFFIXES))


def read_dataset(source: str | Path | Sequence[str | Path]) -> Iterator[Sample]:
    """Every searched position of data sets, of runs that kept their games, or of records."""
    return _samples(Dataset([source] if isinstance(source, str | Path) else source))


def _samples(dataset: Dataset) -> Iterator[Sample]:
    for number, game in enumerate(dataset.games()):
        position, first = Position.start(board_of(game)), len(game.moves) - game.positions
        for index, move in enumerate(game.moves.tolist(), -first):
            if index >= 0:
                shares, rate = PROBABILITIES[game.policies[index]], (1 + game.values[index]) / 2
                won, search = game.winner == position.to_move, _search_results(game, index)
                yield Sample(
                    position, shares / shares.sum(), float(rate), won, number, move, *search
                )
            position = position.play(move)


def _search_results(game: Trajectory, index: int) -> tuple[np.ndarray | None, np.ndarray | None]:
    if game.visits is None:
        return None, None
    rows, cells = game.visits[game.visits[:, POSITION] == index], len(game.neighbours)
    visits, values = np.zeros(cells, np.int64), np.zeros(cells, np.float32)
    visits[rows[:, MOVE]], values[rows[:, MOVE]] = rows[:, VISITS], visit_values(rows)
    return visits, None if np.isnan(values).any() else values


def board_of(game: Trajectory) -> Board:
    """From its name if that is built in, and otherwise from its own cells."""
    if game.board.partition(":")[0] in FAMILIES.built_in:
        return builtin_board(game.board)
    neighbours = [[cell for cell in ring if cell >= 0] for ring in game.neighbours.tolist()]
    sides = [np.flatnonzero(game.sides[0] >> side & 1).tolist() for side in range(3)]
    return board_from_json({"neighbours": neighbours, "sides": sides}, game.board)
