"""A review in words, for the terminal and for the report."""

from collections.abc import Iterator
from pathlib import Path

from ytrain.eval.analysis.findings import Opinion, Review, ReviewedMove
from ytrain.eval.analysis.grades import DOUBT
from ytrain.rules import COLOUR_NAMES

LINE_MOVES = 8  # of Ginny's line that are shown; the JSON has all of it

_BAR = 20
_ENDINGS = {"resign": " by resignation", "time": " on time", "forfeit": " by forfeit", None: ""}


def review_text(review: Review) -> str:
    blamed = [f"  {blame(move)}" for move in review.losing_moves]
    parts = [[title(review), result(review)], _table(review), [*verdict(review), *blamed]]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def title(review: Review) -> str:
    record = review.record
    board = Path(record.board.name).name
    if not (record.black or record.white):
        return f"A {'game' if review.moves else 'position'} on {board}"
    return f"{record.black or '?'} (Black) against {record.white or '?'} (White) on {board}"


def result(review: Review) -> str:
    record, effort = review.record, f"Ginny took {review.simulations:,} simulations a position."
    if record.winner is None:
        return effort
    return f"{colour_name(record.winner)} won{_ENDINGS[record.ending]}. {effort}"


def verdict(review: Review) -> list[str]:
    """What stands at the end, then the sentence that leads up to the losing moves."""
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
    mover = opinion.position.to_move
    rate = opinion.win_rate(mover)
    outlook = f"wins {percent(rate)}"
    if opinion.proven:
        outlook = f"has a proven {'win' if rate > 0.5 else 'loss'}"
    return f"{colour_name(mover)} to move {outlook}. Ginny's line: {line(opinion)}"


def blame(move: ReviewedMove) -> str:
    better = f"{move.before.line_names[0]} keeps {percent(move.win_rate + move.cost)}"
    return f"Move {move.number} ({move.name}) leaves {percent(move.win_rate)}, where {better}."


def colour_name(colour: int) -> str:
    return COLOUR_NAMES[colour].capitalize()


def percent(rate: float) -> str:
    return f"{rate:.0%}"


def line(opinion: Opinion) -> str:
    return " ".join(opinion.line_names[:LINE_MOVES])


def mark(review: Review, move: ReviewedMove) -> str:
    return "??" if move in review.losing_moves else "?" if move.is_mistake else ""


def cost(move: ReviewedMove) -> str:
    return percent(move.cost) if move.cost >= DOUBT else ""


def _table(review: Review) -> list[str]:
    if not review.moves:
        return []
    rows = [("", "Move", "Black's win rate", "Cost", "Ginny's choice and line")]
    rows.append(("", "start", _bar(review.start), "", ""))
    for move in review.moves:
        played = f"{'BW'[move.colour]} {move.name}{mark(review, move)}"
        rows.append((str(move.number), played, _bar(move.after), cost(move), line(move.before)))
    a, b, c, d, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [f"{r[0]:>{a}}  {r[1]:{b}}  {r[2]:{c}}  {r[3]:>{d}}  {r[4]}".rstrip() for r in rows]


def _bar(opinion: Opinion) -> str:
    rate = opinion.black_win_rate
    return f"{percent(rate):>4} {'#' * round(_BAR * rate):.<{_BAR}}"


def captions(review: Review) -> Iterator[str]:
    """One for each of the report's frames."""
    yield f"At the start, Black wins {percent(review.start.black_win_rate)}."
    for move in review.moves:
        yield f"Before move {move.number}: {_outlook(move.before)}"
        yield _played(move)
    yield _outlook(review.end)


def _outlook(opinion: Opinion) -> str:
    winner = opinion.position.winner
    return advice(opinion) if winner is None else f"{colour_name(winner)} has won."


def _played(move: ReviewedMove) -> str:
    text = f"Move {move.number}: {colour_name(move.colour)} plays {move.name}."
    text += f" Black wins {percent(move.after.black_win_rate)}."
    if not move.is_best and move.before.line:
        text += f" Ginny prefers {move.before.line_names[0]}."
    return text
