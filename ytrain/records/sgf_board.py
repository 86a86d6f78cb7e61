"""Which board an SGF game was played on, and how it names the cells."""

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

VERSION = 1  # of our own properties: YV holds it, YB a board's name, and YD a board file

Naming = Literal["plain", "hexgui-y"]


@dataclass(frozen=True)
class Cells:
    """A board, with one program's names for its cells."""

    board: Board
    naming: Naming

    def one(self, text: str) -> int:
        name = text.strip().lower()
        if self.board.shape and re.fullmatch("[a-zA-Z]{2}", text.strip()):  # column, then row
            # SGF counts on from z in capitals.
            letters = text.strip() if max(self.board.shape) > 26 else name
            name = grid_name(*map(string.ascii_letters.index, letters))
        if self.naming == "hexgui-y" and (place := grid_place(name)):
            x, y = place
            if not x <= y < len(self.board.arcs[0]):
                raise YtrainError(f"HexGui's {self.board.name} has no cell {name!r}")
            name = grid_name(x, y - x)
        return self.board.cell(name)

    def names(self, lettered: bool) -> tuple[str, ...]:
        """What `one` reads as each cell. `lettered` asks for two letters, column then row."""
        if not self.board.shape or (self.naming == "plain" and not lettered):
            return self.board.cell_names
        places = [place for name in self.board.cell_names if (place := grid_place(name))]
        if self.naming == "hexgui-y":
            places = [(x, x + y) for x, y in places]
        if lettered and max(self.board.shape) <= len(string.ascii_letters):
            return tuple(string.ascii_letters[x] + string.ascii_letters[y] for x, y in places)
        return tuple(grid_name(x, y) for x, y in places)

    def many(self, text: str) -> list[int]:
        """The cells of one set-up value, which may be a rectangle such as a1:c2."""
        first, colon, last = text.partition(":")
        if not colon:
            return [self.one(text)] if text.strip() else []
        ends = [grid_place(self.board.cell_names[self.one(end)]) for end in (first, last)]
        if self.naming == "hexgui-y" or not (ends[0] and ends[1]):
            raise YtrainError(f"{self.board.name} has no rectangle {text[:40]!r}")
        xs, ys = (range(min(pair), max(pair) + 1) for pair in zip(*ends, strict=True))
        return [self.board.cell(grid_name(x, y)) for y in ys for x in xs]


def cells_of_game(root: dict[str, str], given: Board | None) -> Cells:
    game = root.get("GM", "").lower()
    if game == "1" and (given is None or given.family != "hex"):  # as KataGo's Hex forks write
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
    if "YD" in root:
        try:
            return board_from_json(parse_json(root["YD"]))
        except YtrainError as error:
            raise YtrainError(f"bad board in the record: {error}") from None
    if is_seedless(root["YB"]):
        raise YtrainError("the record's Mudcrack board has no seed")
    return builtin_board(root["YB"])
