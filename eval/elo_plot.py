"""A ladder's ratings as a picture."""

import math
from collections.abc import Callable, Sequence
from html import escape

from ytrain.eval.standings import Rating, Standings

_WIDTH = 760
_INK, _MUTED, _GRID, _MODEL, _OTHER = "#222", "#666", "#e6e6e6", "#1f6fb5", "#b3591a"
_ARROW = 26  # the length of a bound's arrow
_LINE_HEIGHT = 15

Scale = Callable[[float], float]


def elo_svg(boards: Sequence[Standings]) -> str:
    """One panel for each board, from the top down."""
    height, panels = 0, []
    for standings in boards:
        shown = [rating for rating in standings.ratings if rating.status != "disconnected"]
        axis = f"Elo on {_short(standings.board, 20)}, against {_short(standings.anchor, 20)}"
        over_time = sum(rating.minutes is not None for rating in shown) > 1
        panel_height, parts = (_over_time if over_time else _by_player)(shown, axis)
        panels.append(f'<g transform="translate(0 {height})">{"".join(parts)}</g>')
        height += panel_height
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}"'
        f' viewBox="0 0 {_WIDTH} {height}" role="img" font-family="sans-serif" font-size="13">'
        "<title>Elo ratings, with 95% intervals</title>"
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(panels)}</svg>'
    )


def _over_time(ratings: Sequence[Rating], axis: str) -> tuple[int, list[str]]:
    """The run's models as a curve. Other players are levels that it passes."""
    left, right, top, bottom, height = 66, _WIDTH - 150, 16, 374, 420
    timed = sorted(((r.minutes, r) for r in ratings if r.minutes is not None), key=lambda t: t[0])
    earliest, longest = timed[0][0], timed[-1][0]
    unit, per_unit = ("hours", 60) if longest > 180 else ("minutes", 1)
    first = earliest / per_unit if earliest > longest / 2 else 0  # it went on from another model
    x, x_ticks = _axis(first, max(longest / per_unit, first + 0.01), left + 12, right - 12, pad=0)
    y, y_ticks = _axis(*_extent(ratings), bottom, top)

    parts = [_text((left + right) / 2, height - 8, f"Training time ({unit})", "middle")]
    label = _text(-(top + bottom) / 2, 16, axis, "middle")
    parts.append(f'<g transform="rotate(-90)">{label}</g>')
    for tick in y_ticks:
        parts.append(_line(left, y(tick), right, y(tick), _GRID))
        parts.append(_text(left - 8, y(tick) + 4, f"{tick:g}", "end", _MUTED))
    parts.append(_line(left, bottom, right, bottom, _MUTED))
    for tick in x_ticks:
        parts.append(_line(x(tick), bottom, x(tick), bottom + 4, _MUTED))
        parts.append(_text(x(tick), bottom + 19, f"{tick:g}", "middle", _MUTED))

    label_y = -math.inf
    for rating in sorted((r for r in ratings if r.minutes is None), key=_level, reverse=True):
        level = y(_level(rating))
        parts.append(_line(left, level, right, level, _OTHER, 'stroke-dasharray="5 4"'))
        parts.append(_mark(rating, y, lambda along: (right, along), _OTHER))
        label_y = max(level + 4, label_y + _LINE_HEIGHT)
        parts.append(_text(right + 10, label_y, _short(rating.player, 19), "start", _OTHER))

    curve = [(x(minutes / per_unit), r) for minutes, r in timed if math.isfinite(r.elo)]
    band = [(at, y(r.elo_high)) for at, r in curve] + [(at, y(r.elo_low)) for at, r in curve[::-1]]
    parts.append(f'<polygon points="{_points(band)}" fill="{_MODEL}" opacity="0.12"/>')
    points = _points([(at, y(r.elo)) for at, r in curve])
    parts.append(f'<polyline points="{points}" fill="none" stroke="{_MODEL}" stroke-width="2"/>')
    for minutes, rating in timed:
        at = x(minutes / per_unit)
        parts.append(_mark(rating, y, lambda along, at=at: (at, along), _MODEL))
    return height, parts


def _by_player(ratings: Sequence[Rating], axis: str) -> tuple[int, list[str]]:
    left, right, row = 190, _WIDTH - 30, 28
    bottom = 12 + row * len(ratings)
    x, ticks = _axis(*_extent(ratings), left, right)
    parts = [_text((left + right) / 2, bottom + 38, axis, "middle")]
    for tick in ticks:
        parts.append(_line(x(tick), 8, x(tick), bottom, _GRID if tick else _MUTED))
        parts.append(_text(x(tick), bottom + 17, f"{tick:g}", "middle", _MUTED))
    for place, rating in enumerate(ratings):
        at = 10 + row * (place + 0.5)
        parts.append(_text(left - 12, at + 4, _short(rating.player), "end"))
        parts.append(_mark(rating, x, lambda along, at=at: (along, at), _MODEL))
    return bottom + 48, parts


def _mark(
    rating: Rating, scale: Scale, place: Callable[..., tuple[float, float]], colour: str
) -> str:
    """A dot on its interval, or for a bound, an arrow from a ring towards the open end."""
    centre = scale(_level(rating))
    cx, cy = place(centre)
    if math.isfinite(rating.elo):
        shape = _line(*place(scale(rating.elo_low)), *place(scale(rating.elo_high)), colour)
        fill = colour
    else:
        outwards = math.copysign(_ARROW, (scale(1) - scale(0)) * (rating.elo_low + rating.elo_high))
        tip = complex(*place(centre + outwards))
        back = (complex(cx, cy) - tip) * 0.25
        barbs = [tip + back * turn for turn in (1 + 0.7j, 0, 1 - 0.7j)]
        points = _points([(barb.real, barb.imag) for barb in barbs])
        shape = (
            _line(cx, cy, tip.real, tip.imag, colour) + f'<polyline points="{points}" fill="none"/>'
        )
        fill = "#fff"
    tooltip = escape(f"{rating.player}: {rating.estimate()} ({rating.interval()})")
    dot = f'<circle cx="{cx:.1f}" cy="{cy:.1f}" r="3.5" fill="{fill}"/>'
    return f'<g stroke="{colour}" stroke-width="1.5"><title>{tooltip}</title>{shape}{dot}</g>'


def _level(rating: Rating) -> float:
    return next(v for v in (rating.elo, rating.elo_low, rating.elo_high) if math.isfinite(v))


def _extent(ratings: Sequence[Rating]) -> tuple[float, float]:
    ends = [end for r in ratings for end in (r.elo_low, r.elo_high) if math.isfinite(end)]
    return min(-25, *ends), max(25, *ends)


def _axis(
    low: float, high: float, start: float, end: float, pad: float = _ARROW + 4
) -> tuple[Scale, list[float]]:
    """A scale onto the picture with `pad` to spare at each end, and round values to label."""
    slope = (end - start - math.copysign(2 * pad, end - start)) / (high - low)
    spare = pad / abs(slope)
    low, high = low - spare, high + spare
    power = 10 ** math.floor(math.log10((high - low) / 10))
    step = next(power * k for k in (1, 2, 5, 10) if (high - low) / (power * k) <= 10)
    ticks = [k * step for k in range(math.ceil(low / step), math.floor(high / step + 0.01) + 1)]
    return lambda value: start + (value - low) * slope, ticks


def _short(name: str, most: int = 24) -> str:
    """Paths differ at their ends."""
    return name if len(name) <= most else f"…{name[1 - most :]}"


def _points(points: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, more: str = "") -> str:
    return f'<path d="M{_points([(x1, y1), (x2, y2)])}" stroke="{colour}" {more}/>'


def _text(x: float, y: float, text: str, anchor: str, colour: str = _INK) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(text)}</text>'
