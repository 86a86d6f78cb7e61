"""This module wraps SVG so that a notebook can show pictures, captioned or side by side."""

import re
from html import escape

_GAP = 16  # the space between two pictures, in pixels


class Svg(str):
    """This string holds SVG, which a notebook shows as a picture. `a | b` puts two side by side."""

    def __or__(self, other: "Svg") -> "Svg":
        (left, high), (right, other_high) = _size(self), _size(other)
        shifted = f'<g transform="translate({left + _GAP})">{other}</g>'
        return _canvas(left + _GAP + right, max(high, other_high), self + shifted)

    def _repr_svg_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return f"<SVG picture, {len(self):,} characters>"


def _canvas(width: int, height: int, content: str) -> Svg:
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return Svg(f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{content}</svg>')


def captioned(picture: Svg, caption: str) -> Svg:
    width, height = _size(picture)
    style = 'font-family="sans-serif" font-size="13" text-anchor="middle" fill="#808080"'
    text = f'<text x="{width // 2}" y="14" {style}>{escape(caption)}</text>'
    return _canvas(width, height + 22, f'{text}<g transform="translate(0 22)">{picture}</g>')


def _size(picture: Svg) -> tuple[int, int]:
    width, height = re.findall(r'(?:width|height)="(\d+)"', picture)[:2]
    return int(width), int(height)
