"""This module works out an SGF game's board, and how the record names that board's cells."""

import re
import string
from dataclasses import dataclass
from typing import Literal

from ytrain.boards import Board, board_from_json, builtin_board
from ytrain.boards.board_file import parse_json
from ytrain.boards.families import is_seedless
from ytrain.boards.grids import grid_name, grid_place
from ytrain.errors import YtrainError
from ytrain.records.record import check_same_board

# This is the version of ytrain's own SGF properties. YV holds the version, YB a board's name, and
# YD a whole board file.
VERSION = 1

Naming = Literal["plain", "hexgui-y"]


@dataclass(frozen=True)
class Cells:
    """This class translates between a board's cells and one program's names for them.

    Under the naming "hexgui-y", HexGui's cell (x, y) is the triangle's cell (x, y - x).
    """

    board: Board
    naming: Naming

    def one(self, text: str) -> int:
        """Return the index of the cell that an SGF value names."""
        name = text.strip().lower()
        # Two letters give the column and then the row.
        if self.board.shape and re.fullmatch("[a-zA-Z]{2}", text.strip()):
            # SGF's coordinates run from a to z and then from A to Z, so case matters on a board
            # with more than 26 columns or rows.
            letters = text.strip() if max(self.board.shape) > 26 else name
            name = grid_name(*map(string.ascii_letters.index, letters))
        if self.naming == "hexgui-y" and (place := grid_place(name)):
            x, y = place
            if not x <= y < len(self.board.arcs[0]):
                raise YtrainError(f"HexGui's {self.board.name} has no cell {name!r}")
            name = grid_name(x, y - x)
        return self.board.cell(name)

    def names(self, lettered: bool) -> tuple[str, ...]:
        """Return a name for each cell that `one` reads back as that cell.

        `lettered` asks for names of two letters, the column and then the row.
        """
        if not self.board.shape or (self.naming == "plain" and not lettered):
            return self.board.cell_names
        places = [place for name in self.board.cell_names if (place := grid_place(name))]
        if self.naming == "hexgui-y":
            places = [(x, x + y) for x, y in places]
        if lettered and max(self.board.shape) <= len(string.ascii_letters):
            return tuple(string.ascii_letters[x] + string.ascii_letters[y] for x, y in places)
        return tuple(grid_name(x, y) for x, y in places)

    def many(self, text: str) -> list[int]:
        """Return the cells of one set-up value, which may be a rectangle such as a1:c2."""
        first, colon, last = text.partition(":")
        if not colon:
            return [self.one(text)] if text.strip() else []
        ends = [grid_place(self.board.cell_names[self.one(end)]) for end in (first, last)]
        if self.naming == "hexgui-y" or not (ends[0] and ends[1]):
            raise YtrainError(f"{self.board.name} has no rectangle {text[:40]!r}")
        xs, ys = (range(min(pair), max(pair) + 1) for pair in zip(*ends, strict=True))
        return [self.board.cell(grid_name(x, y)) for y in ys for x in xs]


def cells_of_game(root: dict[str, str], given: Board | None) -> Cells:
    """Return the board and the cell naming that a game's root properties imply.

    `given` is the user's board, if there is one. It must agree with what the record says.
    """
    game = root.get("GM", "").lower()
    # GM[1] means Go, but KataGo's Hex forks write it too.
    if game == "1" and (given is None or given.family != "hex"):
        size = root.get("SZ", "11")[:9].replace(":", "x")
        raise YtrainError(f"GM[1] is Go; if this is a game of Hex, give board=hex:{size}")
    if game not in ("", "1", "11", "hex", "y"):
        raise YtrainError(f"GM[{game[:20]}] is neither Hex, GM[11], nor Y, GM[y]")
    if root.get("YV", str(VERSION)) != str(VERSION):
        raise YtrainError(f"YV[{root['YV'][:20]}] is a newer version than this ytrain reads")
    if "YD" in root or "YB" in root:
        board = _own_board(root)
        check_same_board(board, given)
        return Cells(board, "plain")
    if given is not None and given.shape is None:
        return Cells(given, "plain")

    hexgui_y = given is not None and given.family == "triangle" and game != "y"
    size = re.sub(r"\s", "", root.get("SZ", ""))
    if size and not re.fullmatch("[0-9]{1,9}(:[0-9]{1,9})?", size):
        raise YtrainError(f"SZ[{size[:20]}] is not a board size")
    if not size and given is not None:
        board = given
    elif game == "y" or hexgui_y:
        board = builtin_board(f"triangle:{size.partition(':')[0] or 11}")
    else:
        board = builtin_board(f"hex:{size.replace(':', 'x') or 11}")
    check_same_board(board, given)
    if hexgui_y and (game == "11" or root.get("AP", "").lower().startswith("hexgui")):
        return Cells(board, "hexgui-y")
    return Cells(board, "plain")


def _own_board(root: dict[str, str]) -> Board:
    """Return the board that ytrain's own property YD or YB gives."""
    if "YD" in root:
        try:
            return board_from_json(parse_json(root["YD"]))
        except YtrainError as error:
            raise YtrainError(f"bad board in the record: {error}") from None
    if is_seedless(root["YB"]):
        raise YtrainError("the record's Mudcrack board has no seed")
    return builtin_board(root["YB"])
