"""This module puts a review into words, for the terminal, the HTML report and SGF comments."""

from collections.abc import Iterator, Sequence

from ytrain.eval.analysis.findings import Opinion, Review, ReviewedMove
from ytrain.eval.analysis.grades import DOUBT
from ytrain.rules import COLOUR_NAMES

# Ginny's line is the move that she recommends and the play expected after it. This many of its
# moves are shown, but the JSON has them all.
LINE_MOVES = 8

_BAR = 20
_ENDINGS = {"resign": " by resignation", "time": " on time", "forfeit": " by forfeit", None: ""}


def review_text(review: Review) -> str:
    blamed = [f"  {blame(move)}" for move in review.losing_moves]
    ending = [*filter(None, [accuracies(review)]), *verdict(review), *blamed]
    parts = [[title(review), result(review)], _table(review), ending]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def title(review: Review) -> str:
    record, board = review.record, review.board_name
    if not (record.black or record.white):
        return f"A {'game' if review.moves else 'position'} on {board}"
    return f"{record.black or '?'} (Black) against {record.white or '?'} (White) on {board}"


def result(review: Review) -> str:
    record, effort = review.record, f"Ginny took {review.simulations:,} simulations a position."
    if record.winner is None:
        return effort
    return f"{colour_name(record.winner)} won{_ENDINGS[record.ending]}. {effort}"


def accuracies(review: Review) -> str:
    black, white = (percent(review.accuracy(colour)) for colour in (0, 1))
    return f"Accuracy: Black {black}, White {white}." if review.moves else ""


def verdict(review: Review) -> list[str]:
    """Return any advice on the last position, and the sentence that introduces the losing moves."""
    lines = [advice(review.end)] if review.end.line else []
    if review.loser is None or not review.moves:
        return lines
    loser = colour_name(review.loser)
    if review.losing_moves:
        moves = "moves" if len(review.losing_moves) > 1 else "move"
        return [*lines, f"The {moves} that lost the game for {loser}:"]
    if review.end.win_rate(review.loser) >= 0.5:
        return [*lines, f"{loser} lost while ahead on the board."]
    return [*lines, f"Ginny finds no single move that lost the game for {loser}."]


def advice(opinion: Opinion) -> str:
    """Describe the chances of the player to move, and give Ginny's line."""
    mover = opinion.position.to_move
    rate = opinion.win_rate(mover)
    outlook = f"wins {percent(rate)}"
    if opinion.proven:
        outlook = f"has a proven {'win' if rate > 0.5 else 'loss'}"
    return f"{colour_name(mover)} to move {outlook}. Ginny's line: {line(opinion)}"


def blame(move: ReviewedMove) -> str:
    """Describe the win rate that a costly move left, and what Ginny's choice would have kept."""
    better = f"{move.before.line_names[0]} keeps {percent(move.win_rate + move.cost)}"
    return f"Move {move.number} ({move.name}) leaves {percent(move.win_rate)}, where {better}."


def colour_name(colour: int) -> str:
    return COLOUR_NAMES[colour].capitalize()


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.0%}"


def line(opinion: Opinion) -> str:
    return " ".join(opinion.line_names[:LINE_MOVES])


def mark(review: Review, move: ReviewedMove) -> str:
    """Return "??" for a move that lost the game, "?" for another mistake, and otherwise ""."""
    return "??" if move in review.losing_moves else "?" if move.is_mistake else ""


def cost(move: ReviewedMove) -> str:
    return percent(move.cost) if move.cost >= DOUBT else ""


def _table(review: Review) -> list[str]:
    if not review.moves:
        return []
    rows = [("", "Move", "Black's win rate", "Cost", "Grade", "Ginny's choice and line")]
    rows.append(("", "start", _bar(review.start), "", "", ""))
    for move in review.moves:
        played = f"{'BW'[move.colour]} {move.name}{mark(review, move)}"
        number, bar = str(move.number), _bar(move.after)
        rows.append((number, played, bar, cost(move), move.grade, line(move.before)))
    return aligned(rows, "><<><<")


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Format rows as padded columns. `sides` has "<" (left) or ">" (right) for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map("{:{}{}}".format, row, sides, widths)).rstrip() for row in rows]


def _bar(opinion: Opinion) -> str:
    rate = opinion.black_win_rate
    return f"{percent(rate):>4} {'#' * round(_BAR * rate):.<{_BAR}}"


def captions(review: Review) -> Iterator[str]:
    """Yield a caption for each frame of the HTML report (see pictures.py)."""
    yield f"At the start, Black wins {percent(review.start.black_win_rate)}."
    for move in review.moves:
        yield f"Before move {move.number}: {_outlook(move.before)}"
        yield f"Move {move.number}: {colour_name(move.colour)} plays {move.name}. {outcome(move)}"
    yield _outlook(review.end)


def _outlook(opinion: Opinion) -> str:
    winner = opinion.position.winner
    return advice(opinion) if winner is None else f"{colour_name(winner)} has won."


def outcome(move: ReviewedMove) -> str:
    """Describe Black's win rate after a move, with any cost and any move that Ginny prefers."""
    text = f"Black wins {percent(move.after.black_win_rate)}."
    if move.cost >= DOUBT:
        text += f" This {move.grade} costs {percent(move.cost)}."
    if not move.is_best and move.before.line:
        text += f" Ginny prefers {move.before.line_names[0]}."
    return text
