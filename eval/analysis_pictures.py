"""A review's graph, and its board at every moment.

The report steps through frames. Frame 2n is the position after move n, and frame 2n + 1 is Ginny's
line in place of move n + 1. A shape that belongs to some frames names the first and the last.
"""

from collections.abc import Iterator
from html import escape

import numpy as np

from ytrain.boards.drawing import Drawing
from ytrain.boards.picture import MARK, STONES, circle, compose, lettering, marks, stone
from ytrain.eval.analysis_review import Opinion, Review
from ytrain.eval.analysis_text import LINE_MOVES, colour_name, mark, percent
from ytrain.rules import EMPTY, SWAP

ADVICE = "#1769c4"

_WIDTH, _HEIGHT = 640, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 628, 12, 164


def frames(review: Review) -> list[Opinion]:
    moments = [opinion for move in review.moves for opinion in (move.before, move.after)]
    return [review.start, *moments, review.end]


def during(first: int, last: int, shown: int, content: str, tag: str = "g") -> str:
    """Content for a run of frames. Without scripts, frame `shown` is what a reader sees."""
    hidden = "" if first <= shown <= last else " hidden"
    return f'<{tag} data-first="{first}" data-last="{last}"{hidden}>{content}</{tag}>'


def board_svg(review: Review, shown: int) -> str:
    drawing, opinions = Drawing(review.record.board), frames(review)
    parts = list(_stones(drawing, opinions, shown))
    for frame, opinion in enumerate(opinions):
        shapes = list(_line(drawing, opinion) if frame % 2 else marks(drawing, opinion.position))
        if frame and frame % 2 == 0 and (move := review.moves[frame // 2 - 1]).cost:
            ring = f'fill="none" stroke="{ADVICE}" stroke-width="0.1"'
            shapes.append(circle(drawing, _cell(move.before, move.before.line[0]), 0.9, ring))
        parts.append(during(frame, frame, shown, "".join(shapes)))
    return compose(drawing, parts, labels=True, width=640)


def _stones(drawing: Drawing, opinions: list[Opinion], shown: int) -> Iterator[str]:
    """Each stone is drawn once, for all the frames that it stands through."""
    history = np.array([opinion.position.stones for opinion in opinions])
    for cell, colours in enumerate(history.T):
        firsts = [0, *np.flatnonzero(np.diff(colours)) + 1]
        for first, end in zip(firsts, [*firsts[1:], len(colours)], strict=True):
            if colours[first] != EMPTY:
                yield during(first, end - 1, shown, stone(drawing, cell, colours[first]))


def _line(drawing: Drawing, opinion: Opinion) -> Iterator[str]:
    for step, move in enumerate(opinion.line[:LINE_MOVES]):
        cell, colour = _cell(opinion, move), (opinion.position.to_move + step) % 2
        paint = f'fill="{STONES[colour]}" stroke="{ADVICE}" stroke-width="0.07"'
        yield circle(drawing, cell, 0.86, paint)
        words = {cell: "π" if move == SWAP else str(step + 1)}
        size = 1.1 * drawing.radii[cell]
        yield lettering(drawing, words, size, f'fill="{STONES[1 - colour]}"')


def _cell(opinion: Opinion, move: int) -> int:
    """A swap is shown on the stone that it takes."""
    return (*opinion.position.moves, *opinion.line)[0] if move == SWAP else move


def graph_svg(review: Review, shown: int | None = None) -> str:
    """Black's win rate after each move. With a frame to show, it has a cursor and takes clicks."""
    rates = [opinion.black_win_rate for opinion in frames(review)[::2]]
    step = (_RIGHT - _LEFT) / max(len(review.moves), 1)
    points = [(_LEFT + number * step, _y(rate)) for number, rate in enumerate(rates)]
    curve = "".join(f"L{x:.1f} {y:.1f}" for x, y in [*points, (_RIGHT, points[-1][1])])
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="graph" width="{_WIDTH}"'
        f' height="{_HEIGHT}" viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif"'
        ' font-size="12" fill="#808080" role="img" aria-label="Black\'s win rate after each move">',
        f'<path d="M{_LEFT} {_TOP}H{_RIGHT}V{_BOTTOM}H{_LEFT}Z" fill="#f1efe9" stroke="#999"/>',
        f'<path d="M{_LEFT} {_BOTTOM}{curve}V{_BOTTOM}Z" fill="#45423e"/>',
        f'<path d="M{_LEFT} {_y(0.5)}H{_RIGHT}" stroke="#999" stroke-dasharray="4 4"/>',
        *(_text(_LEFT - 6, _y(rate) + 4, percent(rate), "end") for rate in (0, 0.5, 1)),
    ]
    every = next(n for n in (1, 2, 5, 10, 20, 50, 100, 500) if n * step >= 36)
    for number in range(0, len(points), every):
        parts.append(_text(points[number][0], _BOTTOM + 18, str(number), "middle"))
    for move in review.moves:
        if sign := mark(review, move):
            (x, y), radius = points[move.number], 2 + 2 * len(sign)
            parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{MARK}"/>')
    if shown is not None:
        parts += _controls(review, [x for x, _ in points], step, shown)
    return "".join([*parts, "</svg>"])


def _controls(review: Review, xs: list[float], step: float, shown: int) -> Iterator[str]:
    tips = [f"{move.number}. {colour_name(move.colour)} {move.name}" for move in review.moves]
    for number, (x, tip) in enumerate(zip(xs, ["Start", *tips], strict=True)):
        cursor = f'<path d="M{x:.1f} {_TOP}V{_BOTTOM}" stroke="{ADVICE}" stroke-width="2"/>'
        yield during(2 * number, 2 * number + 1, shown, cursor)
        yield (
            f'<rect data-go="{2 * number}" x="{x - step / 2:.1f}" width="{step:.2f}"'
            f' height="{_HEIGHT}" fill="transparent"><title>{escape(tip)}</title></rect>'
        )


def _y(rate: float) -> float:
    return _BOTTOM + (_TOP - _BOTTOM) * rate


def _text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{words}</text>'
