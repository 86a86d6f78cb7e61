"""This module holds a game as a GTP controller (the program that sends the commands) sees it.

GTP allows more than the rules do: either colour may move at any time, and every move can be undone.
"""

from dataclasses import replace
from typing import NamedTuple

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.eval.gtp.hexgui import Cells, cell_names
from ytrain.records.record import Move, Record, RecordBuilder
from ytrain.records.sgf_syntax import game_text
from ytrain.records.sgf_writer import record_tree
from ytrain.rules import SWAP, WHITE, Position

MAX_HISTORY = 10_000


class _HistoryEntry(NamedTuple):
    position: Position
    move: Move | None = None  # the move that led to this position
    conceded_to: int | None = None


class GtpGame:
    """This is a game with its history for `undo`. It uses the controller's names for the cells."""

    def __init__(self, board: Board, cells: Cells, swap_moves_stone: bool) -> None:
        self.board, self.cells, self.names = board, cells, cell_names(board, cells)
        self._players = ("", "")
        self._swap_moves_stone = swap_moves_stone or board.family != "hex"
        self._history = [_HistoryEntry(Position.start(board, pie=True))]

    @property
    def position(self) -> Position:
        return self._history[-1].position

    @property
    def winner(self) -> int | None:
        position, _, conceded_to = self._history[-1]
        return conceded_to if position.winner is None else position.winner

    def turn_of(self, colour: int, may_swap: bool) -> Position:
        """Return the current position with `colour` to move, even if that is out of turn."""
        builder = self._replay()
        builder.set_up([], colour)
        return replace(builder.position, pie=builder.position.pie and may_swap)

    def name(self, move: int) -> str:
        return "swap-pieces" if move == SWAP else self.names[move]

    def play(self, colour: int, name: str, may_swap: bool) -> None:
        """Play a move by its GTP name, which is a cell, a swap, "pass", "resign" or "forfeit"."""
        if len(self._history) > MAX_HISTORY:
            raise YtrainError(f"the game is over the limit of {MAX_HISTORY:,} moves")
        builder, conceded_to = self._replay(), self._history[-1].conceded_to
        if name in ("resign", "forfeit"):
            conceded_to = 1 - colour if conceded_to is None else conceded_to
        elif name == "pass":
            builder.skip(colour)
        elif name in ("swap", "swap-pieces", "swap-sides"):
            if not may_swap:
                raise YtrainError("the pie rule is off")
            if colour != WHITE or not self.position.pie or len(self.position.moves) != 1:
                raise YtrainError("only White's first move can be a swap")
            moves_stone = self._swap_moves_stone and name != "swap-sides"
            (builder.swap_pieces if moves_stone else builder.swap_sides)(colour)
        elif name not in self.names:
            raise YtrainError(f"{self.board.name} has no cell {name[:40]!r}")
        else:
            try:
                builder.place(colour, self.names.index(name))
            except YtrainError:  # The builder's message uses ytrain's own name for the cell.
                raise YtrainError(f"cell {name} is taken") from None
        self._history.append(
            _HistoryEntry(builder.position, next(iter(builder.moves), None), conceded_to)
        )

    def undo(self) -> None:
        if len(self._history) == 1:
            raise YtrainError("cannot undo")
        self._history.pop()

    def load(self, record: Record, moves: int) -> None:
        """Replace the game with the first `moves` moves of a record."""
        last = record.moves[moves].before if moves < len(record.moves) else record.position
        played = record.moves[:moves]
        positions = [*(move.before for move in played), last]
        self._history = list(map(_HistoryEntry, positions, [None, *played]))
        self._players = record.black, record.white

    def sgf(self, pie: bool) -> str:
        """Return the game as SGF, with ytrain's own cell names whatever the controller's are."""
        moves = [moment.move for moment in self._history if moment.move]
        end = replace(self.position, pie=pie and self.position.pie)
        if moves:  # The position before the first move says whether the pie rule holds.
            moves[0] = replace(
                moves[0], before=replace(moves[0].before, pie=pie and moves[0].before.pie)
            )
        resigned = self.winner != end.winner
        record = Record(
            tuple(moves), end, *self._players, self.winner, "resign" if resigned else None
        )
        return game_text(record_tree(record).items)

    def _replay(self) -> RecordBuilder:
        """Return a record builder that carries on from the current position."""
        builder = RecordBuilder(self.board, pie=True)
        builder.position = self.position
        return builder

    def diagram(self) -> str:
        """Draw the board as text, with X for Black and O for White.

        A board without rows is given as a list of each colour's cells.
        """
        stones = self.position.stones.tolist()
        if self.board.shape is None:
            cells = list(zip(self.names, stones, strict=True))
            return "\n".join(
                f"{mark}: {' '.join(name for name, stone in cells if stone == colour)}"
                for colour, mark in enumerate("XO")
            )
        rows: dict[int, list[str]] = {}
        letters: dict[str, None] = {}
        for name, stone in zip(self.names, stones, strict=True):
            column = name.rstrip("0123456789")
            letters[column] = None
            rows.setdefault(int(name[len(column) :]), []).append("XO."[stone])
        lengths = list(map(len, rows.values()))
        upright = lengths[0] < lengths[-1]  # HexGui puts a triangle's longest row last.
        lines = [
            f"{' ' * (len(rows) - 1 - down if upright else down)}{row:2}  {' '.join(marks)}"
            for down, (row, marks) in enumerate(rows.items())
        ]
        heading = "   " + " ".join(letter[-1] for letter in letters)
        return "\n".join([*lines, heading] if upright else [heading, *lines])
