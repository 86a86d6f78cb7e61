"""This module draws boards and positions as colour SVG, for reports and notebooks."""

from collections.abc import Iterable, Iterator, Mapping
from html import escape
from pathlib import Path

import numpy as np
from jaxtyping import Float

from ytrain.boards.board import Board
from ytrain.drawing.geometry import Drawing, svg_path
from ytrain.drawing.svg import Svg, captioned
from ytrain.errors import YtrainError
from ytrain.rules import EMPTY, SWAP, Position, winning_group

STONES = ("#23211f", "#fbfaf7")  # the colours of Black's and White's stones
MARK = "#e0572f"  # the colour that marks the last move
_WOOD, _LINE, _HEAT = "#e9cf9c", "#7d6537", "#6b2fb3"
# Each of Y's sides has a colour and a pattern of dashes. The patterns serve people who cannot tell
# the colours apart.
_Y_SIDES = (("#cf3f36", "none"), ("#2f8f4e", "0.55 0.5"), ("#2f6bd0", "0.01 0.4"))


def position_svg(
    position: Position,
    heat: Float[np.ndarray, " cell"] | None = None,
    *,
    labels: bool = False,
    caption: str = "",
    width: int = 420,
) -> Svg:
    """Draw a position, with the last move and any winning group marked.

    Args:
        position: The position to draw.
        heat: A number for each cell, such as a policy. Each empty cell is shaded according to its
            share of the greatest value.
        labels: Whether to write the cells' names.
        caption: Text to put above the board.
        width: The picture's width in pixels.

    Returns:
        A string of SVG, which a notebook shows as a picture. `a | b` sets two side by side.

    Raises:
        YtrainError: If `heat` does not have one value for each cell.

    Example:
        >>> position = ytrain.Position.start(ytrain.make_board("triangle:4")).play("b2")
        >>> ytrain.position_svg(position, heat=np.arange(10), labels=True)[:4]
        '<svg'
    """
    drawing, taken = Drawing(position.board), np.flatnonzero(position.stones != EMPTY)
    shapes = [
        *(() if heat is None else _heat(drawing, position, np.asarray(heat, float))),
        *(stone(drawing, cell, position.stones[cell]) for cell in taken.tolist()),
        *marks(drawing, position),
    ]
    picture = compose(drawing, shapes, labels=labels, width=width)
    return captioned(picture, caption) if caption else picture


def board_svg(board: Board) -> Svg:
    return position_svg(Position.start(board))


def compose(drawing: Drawing, shapes: Iterable[str], *, labels: bool, width: int) -> Svg:
    """Return a picture of the empty board, with the SVG elements `shapes` drawn over it."""
    (left, top), (across, down) = drawing.bounds(margin=0.3 if drawing.outlines else 0.95)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:.0f}"'
        f' height="{width * down / across:.0f}"'
        f' viewBox="{left:.2f} {top:.2f} {across:.2f} {down:.2f}"'
        f' stroke-linejoin="round" stroke-linecap="round"'
        f' aria-label="{escape(Path(drawing.board.name).name)}">',
        *_ground(drawing),
    ]
    if labels:
        paint = f'fill="#5c4a26" stroke="{_WOOD}" stroke-width="16" paint-order="stroke"'
        parts.append(lettering(drawing, dict(enumerate(drawing.board.cell_names)), 0.28, paint))
    return Svg("\n".join([*parts, *shapes, "</svg>"]))


def _stroke(path: str, colour: str, width: float, dashes: str = "none") -> str:
    return (
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"'
        f' stroke-dasharray="{dashes}"/>'
    )


def _ground(drawing: Drawing) -> Iterator[str]:
    """Yield the SVG elements of the empty board.

    The sides are thick lines along its edge. They are drawn first, so that the board's surface
    covers the inner half of each line.
    """
    if drawing.board.family == "hex":
        yield _stroke(svg_path(drawing.sides), _LINE, 0.36)
        for colour, fill in enumerate(STONES):
            yield _stroke(svg_path(drawing.sides[colour::2]), fill, 0.3)
    else:
        for side, (paint, dashes) in zip(drawing.sides, _Y_SIDES, strict=True):
            yield _stroke(svg_path([side]), paint, 0.14)
            yield _stroke(svg_path([side]), paint, 0.34, dashes)
    yield f'<path d="{svg_path([np.concatenate(drawing.sides)])}" fill="{_WOOD}"/>'
    yield _stroke(svg_path(drawing.lines), _LINE, 0.03)


def circle(drawing: Drawing, cell: int, size: float, paint: str) -> str:
    """Return a circle on a cell, `size` times as wide as a stone, with the attributes `paint`."""
    (x, y), radius = drawing.points[cell], drawing.radii[cell] * size
    return f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{radius:.2f}" {paint}/>'


def _heat(drawing: Drawing, position: Position, heat: np.ndarray) -> Iterator[str]:
    if heat.shape != position.stones.shape:
        raise YtrainError(f"heat needs one value for each of the {len(position.stones)} cells")
    heat = np.where((position.stones == EMPTY) & np.isfinite(heat), heat, 0)
    for cell in np.flatnonzero(heat > 0.002 * max(heat.max(), 0)).tolist():
        # The square root keeps second choices visible beside a strong favourite.
        paint = f'fill="{_HEAT}" opacity="{0.85 * np.sqrt(heat[cell] / heat.max()):.2f}"'
        if drawing.outlines:
            yield f'<path d="{svg_path([drawing.outlines[cell]])}" {paint}/>'
        else:
            yield circle(drawing, cell, 1, paint)


def lettering(drawing: Drawing, words: Mapping[int, str], size: float, paint: str) -> str:
    """Return SVG that writes each of `words` in the middle of the cell that is its key."""
    # Browsers round tiny font sizes before they scale them, so the text is written 100 times too
    # large and then scaled down.
    points = (drawing.points[list(words)] + np.array([0, 0.35 * size])) * 100
    texts = "".join(
        f'<text x="{x:.0f}" y="{y:.0f}">{word}</text>'
        for (x, y), word in zip(points, words.values(), strict=True)
    )
    return (
        f'<g transform="scale(0.01)" font-family="sans-serif" font-size="{100 * size:.0f}"'
        f' text-anchor="middle" {paint}>{texts}</g>'
    )


def stone(drawing: Drawing, cell: int, colour: int) -> str:
    paint = f'fill="{STONES[colour]}" stroke="#3a3226" stroke-width="0.025"'
    return circle(drawing, cell, 1, paint)


def marks(drawing: Drawing, position: Position) -> Iterator[str]:
    """Yield the dots that mark the winning group and the last move."""
    if (winner := position.winner) is not None:
        for cell in winning_group(position.board, position.stones == winner, winner):
            yield circle(drawing, cell, 0.2, f'fill="{STONES[1 - winner]}"')
    if position.moves:
        swapped = position.moves[-1] == SWAP
        last = int(np.argmin(position.stones)) if swapped else position.moves[-1]
        yield circle(drawing, last, 0.36, f'fill="{MARK}"')
