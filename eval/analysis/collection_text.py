"""This module formats a collection as sentences and tables, for the terminal and the report."""

from ytrain.eval.analysis.collection import PHASES, Collection, GameRow, Player, Results, Tally
from ytrain.eval.analysis.text import aligned, colour_name, percent

GAME_HEADS = ["Black", "White", "Winner", "Moves", "B acc.", "W acc.", "Lost by", "Board"]
PLAYER_HEADS = ["Player", "Games", "Won", "Lost", "All moves", *map(str.capitalize, PHASES)]
PLAYER_NOTE = "Accuracy, then the mistakes among the moves in which there was something to lose."
OPENING_HEADS = ["Board", "First move", "Reply", "Games", "Won", "Lost"]
OPENING_NOTE = "Won and lost by the player who opened."


def collection_text(collection: Collection) -> str:
    games = [
        [str(number), *game_cells(game), origin(game)]
        for number, game in enumerate(collection.games, 1)
    ]
    games.insert(0, ["", *GAME_HEADS, "Record"])
    players = [PLAYER_HEADS, *map(player_cells, collection.players)]
    parts = [
        [title(collection), *remarks(collection)],
        aligned(games, "><<<>>><<<"),
        [*aligned(players, "<>>>>>>>"), PLAYER_NOTE],
    ]
    if rows := opening_rows(collection):
        parts.append([*aligned([OPENING_HEADS, *rows], "<<<>>>"), OPENING_NOTE])
    return "\n\n".join("\n".join(lines) for lines in parts)


def title(collection: Collection) -> str:
    return f"A review of {_games(len(collection.games))}"


def remarks(collection: Collection) -> list[str]:
    lines = [f"Ginny took {collection.simulations:,} simulations a position."]
    if collection.skipped:
        lines.append(f"{_games(len(collection.skipped))} could not be read.")
    if not collection.complete:
        lines.append("The review was stopped, so the later games are missing.")
    return lines


def game_cells(game: GameRow) -> list[str]:
    return [
        *(name or "?" for name in game.players),
        "" if game.winner is None else colour_name(game.winner),
        str(game.moves),
        *map(percent, game.accuracies),
        "{}. {}".format(*game.lost_by) if game.lost_by else "",
        game.board,
    ]


def origin(game: GameRow) -> str:
    return game.origin.file if game.origin.game == 1 else str(game.origin)


def player_cells(player: Player) -> list[str]:
    tallies = (player.overall, *player.phases.values())
    return [player.name, *_results(player.results), *map(_tally, tallies)]


def opening_rows(collection: Collection) -> list[list[str]]:
    """Return a row for each common first move, followed by rows for its commonest replies.

    A first move that always had the same reply shares one row with it.
    """
    rows = []
    for opening in collection.openings:
        replies = opening.common_replies
        if len(replies) == 1 and replies[0][1] == opening.results:
            rows.append([opening.board, opening.move, replies[0][0], *_results(opening.results)])
            continue
        rows.append([opening.board, opening.move, "any", *_results(opening.results)])
        rows += [["", "", move, *_results(results)] for move, results in replies]
    return rows


def _tally(tally: Tally) -> str:
    return f"{percent(tally.accuracy)} ({tally.mistakes}/{tally.scored})" if tally.scored else "-"


def _results(results: Results) -> list[str]:
    return [f"{count:,}" for count in (results.games, results.wins, results.losses)]


def _games(count: int) -> str:
    return f"{count:,} game{'s' * (count != 1)}"
