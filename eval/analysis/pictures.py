"""This module draws a reviewed game as one SVG picture that holds every moment of it.

The report steps through frames. Frame 2n is the position after move n, and frame 2n + 1 shows
Ginny's line from that position: the move that she recommends, and the play expected after it. Each
shape is tagged with the first and the last frame in which it appears, and the report's script hides
it in the others.
"""

from collections.abc import Iterator

import numpy as np

from ytrain.drawing.geometry import Drawing
from ytrain.drawing.picture import STONES, circle, compose, lettering, marks, stone
from ytrain.eval.analysis.findings import Opinion, Review
from ytrain.eval.analysis.text import LINE_MOVES
from ytrain.rules import EMPTY, SWAP

ADVICE = "#1769c4"


def frames(review: Review) -> list[Opinion]:
    """Return the opinion that each frame shows."""
    moments = [opinion for move in review.moves for opinion in (move.before, move.after)]
    return [review.start, *moments, review.end]


def during(first: int, last: int, shown: int, content: str) -> str:
    """Wrap SVG content so that it appears only in the frames from `first` to `last`.

    `shown` is the frame that is visible at the start, and so the one seen without scripts.
    """
    hidden = "" if first <= shown <= last else " hidden"
    return f'<g data-first="{first}" data-last="{last}"{hidden}>{content}</g>'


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
    """Yield each stone once, tagged with all the frames in which it stays on the board."""
    history = np.array([opinion.position.stones for opinion in opinions])
    for cell, colours in enumerate(history.T):
        firsts = [0, *np.flatnonzero(np.diff(colours)) + 1]
        for first, end in zip(firsts, [*firsts[1:], len(colours)], strict=True):
            if colours[first] != EMPTY:
                yield during(first, end - 1, shown, stone(drawing, cell, colours[first]))


def _line(drawing: Drawing, opinion: Opinion) -> Iterator[str]:
    """Yield numbered stones for the first moves of Ginny's line."""
    for step, move in enumerate(opinion.line[:LINE_MOVES]):
        cell, colour = _cell(opinion, move), (opinion.position.to_move + step) % 2
        paint = f'fill="{STONES[colour]}" stroke="{ADVICE}" stroke-width="0.07"'
        yield circle(drawing, cell, 0.86, paint)
        words = {cell: "π" if move == SWAP else str(step + 1)}
        size = 1.1 * drawing.radii[cell]
        yield lettering(drawing, words, size, f'fill="{STONES[1 - colour]}"')


def _cell(opinion: Opinion, move: int) -> int:
    """Return the cell on which to draw a move. A swap is drawn on the first stone played."""
    return (*opinion.position.moves, *opinion.line)[0] if move == SWAP else move
