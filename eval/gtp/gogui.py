"""These `gogui-rules_*` commands let GoGui show and referee a game other than Go."""

from collections.abc import Callable

from ytrain.boards.grids import grid_place
from ytrain.errors import YtrainError
from ytrain.eval.gtp.game import GtpGame
from ytrain.rules import COLOUR_NAMES


def game_id(game: GtpGame) -> str:
    return "Hex" if game.board.family == "hex" else "Y"


def board_size(game: GtpGame) -> str:
    """Return the board's size, followed by "hex" if GoGui should draw it as hexagons.

    The word is added only with `cells=gogui`, because GoGui's grid of hexagons needs the cells to
    be named in GoGui's way.
    """
    columns, rows = _shape(game)
    size = str(columns) if columns == rows else f"{columns} {rows}"
    return f"{size} hex" if game.cells == "gogui" else size


def board(game: GtpGame) -> str:
    """Return the rows from the top down. A "?" marks a place in the rhombus that has no cell."""
    columns, rows = _shape(game)
    marks = dict(zip(map(grid_place, game.board.cell_names), game.position.stones, strict=True))
    return "\n".join(
        " ".join("XO.?"[marks.get((x, y), -1)] for x in range(columns)) for y in range(rows)
    )


def legal_moves(game: GtpGame) -> str:
    """Return the legal moves. An empty reply tells GoGui that the game is over.

    With `cells=gogui` the names are in capitals, as GoGui expects.
    """
    names = " ".join(map(game.name, game.position.legal)) if game.winner is None else ""
    return names.upper() if game.cells == "gogui" else names


def side_to_move(game: GtpGame) -> str:
    return COLOUR_NAMES[game.position.to_move]


def final_result(game: GtpGame) -> str:
    if game.winner is None:
        return "The game is not over."
    how = " by resignation" if game.position.winner is None else ""
    return f"{COLOUR_NAMES[game.winner].capitalize()} wins{how}."


def _shape(game: GtpGame) -> tuple[int, int]:
    if game.board.shape is None:
        raise YtrainError("only triangles and Hex boards have rows and columns")
    return game.board.shape


RULES: dict[str, Callable[[GtpGame], str]] = {
    f"gogui-rules_{rule.__name__}": rule
    for rule in (game_id, board_size, board, legal_moves, side_to_move, final_result)
}
