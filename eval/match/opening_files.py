"""Openings that a user lists: as lines of moves, as a table, or as records."""

import csv
from collections.abc import Iterator
from functools import partial, reduce

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.records import move_lists, parse_record, sgf_syntax
from ytrain.records.reader import MAX_BYTES, StoredGame, stored_games
from ytrain.rules import Position
from ytrain.system.files import read_text


def read_openings(path: str, board: Board) -> list[tuple[int, ...]]:
    """Each once. Rows that name another board are passed over."""
    found = {}
    for where, stored in _entries(path, board):
        try:
            record = stored()
            if len(record.position.moves) != len(record.moves) or not _is_from_empty(
                record.position
            ):
                raise YtrainError("its moves must alternate from the empty board")
            if record.position.winner is not None:
                raise YtrainError("the game is already over")
        except YtrainError as error:
            raise YtrainError(f"the openings in {path}, {where}: {error}") from None
        found[record.position.moves] = True
    if not found:
        raise YtrainError(f"{path} has no opening for {board.name}")
    return list(found)


def _is_from_empty(position: Position) -> bool:
    replayed = reduce(
        Position.play, position.moves, Position.start(position.board, pie=position.pie)
    )
    return bool((replayed.stones == position.stones).all())


def _entries(path: str, board: Board) -> Iterator[tuple[str, StoredGame]]:
    text = read_text(path, "file of openings", MAX_BYTES)
    if sgf_syntax.find_game(text) is not None or any(move_lists.links(text)):
        yield from ((f"game {n}", game) for n, game in enumerate(stored_games(path, board), 1))
        return
    lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line.strip(' \t,;"')]
    lines = [(n, line) for n, line in lines if not line.lstrip().startswith("#")]
    header = lines[0][1].lower() if lines and "moves" in lines[0][1].lower() else None
    delimiter = max("\t,;", key=(header or "").count)
    names = [name.strip() for name in next(csv.reader([header or ""], delimiter=delimiter))]
    for number, line in lines[bool(header) :]:
        cells = next(csv.reader([line], delimiter=delimiter))
        row = dict(zip(names, cells, strict=False)) if header else {"moves": line}
        if row.get("board", board.name).strip().lower() == board.name.lower():
            yield f"line {number}", partial(parse_record, row.get("moves", ""), board)
