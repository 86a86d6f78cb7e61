"""This module streams games from data sets and game records, without loading them all at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32, Int

from ytrain.boards import Board, board_from_json, builtin_board, make_board
from ytrain.boards.families import FAMILIES, is_seedless
from ytrain.errors import YtrainError
from ytrain.records.reader import SUFFIXES
from ytrain.rules import Position
from ytrain.selfplay.data.parquet import describe, read_group
from ytrain.selfplay.data.records import record_games
from ytrain.selfplay.games.trajectory import (
    MOVE,
    POSITION,
    PROBABILITIES,
    VISITS,
    Trajectory,
    visit_values,
)
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.system.files import files_under, user_path
from ytrain.system.process import say

_MOST_NAMED = 10  # the most skipped records that the warning lists


class Sample(NamedTuple):
    """A sample is one searched position, with its training targets for the player to move.

    Attributes:
        position: The position before the move.
        policy: The policy target, as a probability for each cell.
        win_rate: The value target, as a chance of winning from 0 to 1. It is None for a game that
            was lost on time or by forfeit, since such a result says nothing about the position.
        won: Whether the player to move went on to win the game. It is None if `win_rate` is.
        game: The game's number, counted from 0 in the order of reading.
        move: The cell that was played.
        visits: How often the search tried each cell. It is None for a game record, and for a data
            set that was stored without visits.
        move_values: Each cell's value as a move, from -1 to 1, and 0 where it has no visits. It is
            None if `visits` is, or if the search gave no values.

    Example:
        >>> from pathlib import Path
        >>> position = ytrain.Position.start(ytrain.make_board("triangle:4"))
        >>> while position.winner is None:
        ...     position = position.play(position.legal[0])
        >>> _ = Path("game.sgf").write_text(ytrain.game_sgf(position))
        >>> sample = next(ytrain.read_dataset("game.sgf"))
        >>> sample.game, float(sample.policy[sample.move]), sample.visits
        (0, 1.0, None)
    """

    position: Position
    policy: Float32[np.ndarray, " cell"]
    win_rate: float | None
    won: bool | None
    game: int
    move: int
    visits: Int[np.ndarray, " cell"] | None
    move_values: Float32[np.ndarray, " cell"] | None


def makers_of(source: str) -> list[str]:
    """Return the digests of the models that played a source's games, where its files name them."""
    files = (path for path in _files(user_path(source)) if path.suffix.lower() == ".parquet")
    return sorted({str(about["model"]) for about in map(describe, files) if "model" in about})


class Dataset:
    """A data set reads games lazily from Parquet files, game records and runs that kept games."""

    def __init__(
        self, sources: Sequence[str | Path], board: Board | str | None = None, option: str = "board"
    ) -> None:
        """Find the files in `sources`.

        `board` is the board of any records that cannot name their own. `option` is the name of the
        option by which the user gives `board`, for use in error messages.
        """
        if isinstance(board, str):
            if is_seedless(board):
                raise YtrainError(f"{option}={board} needs the games' seed, as in {board}:7")
            board = make_board(board)
        self._parts: list[Callable[[], Iterator[Trajectory]]] = []
        self._skipped: set[str] = set()
        self._name, self._told = ", ".join(map(str, sources)), False
        files = {path.resolve(): path for source in sources for path in _files(user_path(source))}
        for path in files.values():
            if path.suffix.lower() == ".parquet":
                self._parts += [
                    partial(read_group, path, n) for n in range(describe(path)["groups"])
                ]
            else:
                self._parts.append(partial(record_games, path, board, option, self._skipped))

    def games(self, rng: np.random.Generator | None = None) -> Iterator[Trajectory]:
        """Yield each game once. With `rng`, the files and row groups come in a random order.

        The first complete pass prints the records that were skipped. A pass that finds no game
        raises `YtrainError`.
        """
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
    if _without_samples(path) != path and not RunDirectory(path).data.is_dir():
        raise YtrainError(f"the run {path} kept no games; train with saving.data=true")
    files = files_under(path, _without_samples)
    return [file for file in files if file.suffix.lower() in (".parquet", *SUFFIXES)]


def _without_samples(folder: Path) -> Path:
    """Return the data folder of a training run, or `folder` itself if it is not a run.

    This leaves out a run's SGF files, which only repeat some of the games in its data folder.
    """
    return RunDirectory(folder).data if (folder / "config.yaml").is_file() else folder


def read_dataset(
    source: str | Path | Sequence[str | Path], board: Board | str | None = None
) -> Iterator[Sample]:
    """Read every training position from data sets, game records or runs that kept their games.

    In a game record, the move played is the policy target and the result is the value target. The
    first move of a record gives no sample. A record that cannot be used is skipped, with a warning.

    Args:
        source: A path or a list of paths. Each is a Parquet file, a game record, a folder of such
            files, or a run that was trained with `saving.data=true`.
        board: The board of any records that cannot name their own, such as lists of moves and
            games of Y from HexGui.

    Returns:
        An iterator of `Sample` objects, game by game. It reads the files as it goes.

    Raises:
        YtrainError: If a path does not exist, a data set is damaged or too new, or there is no
            usable game. Some of these errors are raised only during iteration.

    Example:
        >>> from pathlib import Path
        >>> position = ytrain.Position.start(ytrain.make_board("triangle:4"))
        >>> while position.winner is None:
        ...     position = position.play(position.legal[0])
        >>> _ = Path("game.sgf").write_text(ytrain.game_sgf(position))
        >>> moves = [sample.move for sample in ytrain.read_dataset("game.sgf")]
        >>> moves == list(position.moves[1:])
        True
    """
    return _samples(Dataset([source] if isinstance(source, str | Path) else source, board))


def _samples(dataset: Dataset) -> Iterator[Sample]:
    for number, game in enumerate(dataset.games()):
        position, first = Position.start(board_of(game)), len(game.moves) - game.positions
        for index, move in enumerate(game.moves.tolist(), -first):
            if index >= 0:
                shares, value = PROBABILITIES[game.policies[index]], float(game.values[index])
                rate = None if np.isnan(value) else (1 + value) / 2
                won = None if rate is None else game.winner == position.to_move
                search = _search_results(game, index)
                yield Sample(position, shares / shares.sum(), rate, won, number, move, *search)
            position = position.play(move)


def _search_results(game: Trajectory, index: int) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Return each cell's visits and value in one position, with None for what was not stored."""
    if game.visits is None:
        return None, None
    rows, cells = game.visits[game.visits[:, POSITION] == index], len(game.neighbours)
    visits, values = np.zeros(cells, np.int64), np.zeros(cells, np.float32)
    visits[rows[:, MOVE]], values[rows[:, MOVE]] = rows[:, VISITS], visit_values(rows)
    return visits, None if np.isnan(values).any() else values


def board_of(game: Trajectory) -> Board:
    """Return a game's board.

    A built-in board is made from its name, and any other from the game's `neighbours` and `sides`.
    """
    if game.board.partition(":")[0] in FAMILIES.built_in:
        return builtin_board(game.board)
    neighbours = [[cell for cell in ring if cell >= 0] for ring in game.neighbours.tolist()]
    sides = [np.flatnonzero(game.sides[0] >> side & 1).tolist() for side in range(3)]
    return board_from_json({"neighbours": neighbours, "sides": sides}, game.board)
