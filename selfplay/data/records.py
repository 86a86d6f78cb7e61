"""This module turns game records, such as SGF files, into games to learn from.

The move that was played is the policy target, and the game's result is the value target.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.records import Record
from ytrain.records.reader import StoredGame, stored_games
from ytrain.records.record import suspected_y_board
from ytrain.rules import BLACK, EMPTY
from ytrain.selfplay.games.trajectory import NO_POLICY, Trajectory


def record_games(
    path: Path, board: Board | None, board_option: str, skipped: set[str]
) -> Iterator[Trajectory]:
    """Yield a file's usable games. For each unusable game, add the reason to `skipped`.

    `board_option` is the name of the option by which the user gives `board`.
    """
    alone = chain(stored_games(path), repeat(None)) if board else repeat(None)
    for number, (stored, own) in enumerate(zip(stored_games(path, board), alone, strict=False), 1):
        try:
            yield _trajectory(_on_given_or_own_board(stored, own) if board else _unless_y(stored()))
        except YtrainError as error:
            cause = str(error).replace(" board=", f" {board_option}=")
            skipped.add(f"{path}, game {number}: {cause}")


def _on_given_or_own_board(given: StoredGame, own: StoredGame | None) -> Record:
    """Read a game on the user's board or, if that fails, on a board that the game names itself."""
    try:
        return given()
    except YtrainError:
        with suppress(YtrainError):
            if own:
                return _unless_y(own())
        raise


def _unless_y(record: Record) -> Record:
    if triangle := suspected_y_board(record):
        raise YtrainError(
            f"it looks like Y from HexGui; give board={triangle} if it is, or"
            f" board={record.board.name} if it is Hex"
        )
    return record


def _trajectory(record: Record) -> Trajectory:
    board, winner = record.board, record.winner
    placed = [move for move in record.moves if not move.name.startswith("swap")]
    if winner is None or not placed:
        raise YtrainError("it has no result, or no moves")
    if any(move.name == "pass" for move in placed) or (placed[0].before.stones != EMPTY).any():
        raise YtrainError("it has a pass or a set-up")
    cells, colours = [board.cell(move.name) for move in placed], [move.colour for move in placed]
    # Training games have no swap move, so a game with one is converted to an equivalent game
    # without it. The first stone stays Black's, and the later moves and the winner change colour.
    # On a Hex board, the later moves are also reflected in the diagonal.
    if any(move.name == "swap-pieces" for move in record.moves):
        cells[1:] = [board.swapped(cell) or 0 for cell in cells[1:]]
        colours[1:], winner = [1 - colour for colour in colours[1:]], 1 - winner
    if colours != [turn % 2 for turn in range(len(cells))] or len({*cells}) < len(cells):
        raise YtrainError("its moves do not alternate from Black")
    # Under the pie rule, a player aims for a first move that is fair rather than strong. The first
    # move is therefore never used as a target.
    count = sum(move.before.winner is None for move in placed) - 1
    if count < 1:
        raise YtrainError("it ends at its first stone")
    moves = np.array(cells[: count + 1], np.int16)
    policies = np.full((count, board.num_cells), NO_POLICY, np.uint8)
    policies[np.arange(count), moves[1:]] = 0
    values = np.resize(np.array([-1, 1] if winner == BLACK else [1, -1], np.float32), count)
    if record.ending in ("time", "forfeit"):  # Such a result says nothing about the positions.
        values[:] = np.nan
    weights = np.ones(count, np.float32)
    return Trajectory(
        board.name, board.rings, board.sides, moves, policies, values, weights, winner, 0
    )
