"""This module draws empty boards for printing, in black lines on white, as SVG or PDF."""

import io
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Literal

import numpy as np
import pydyf

from ytrain.boards.board import Board, Points
from ytrain.drawing.geometry import Drawing, svg_path

Paper = Literal["a4", "letter"]

# Lengths are in millimetres.
_PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
_MARGIN = 12.0
_THIN = 0.25  # the width of an ordinary line
_CAPTION = 2.8  # the caption's font size
_POINTS = 72 / 25.4  # PDF points per millimetre
_LETTER_WIDTH = 0.556  # the width of Helvetica's digits and most small letters, at font size 1


@dataclass(frozen=True)
class Stroke:
    lines: list[Points]
    width: float
    white: bool = False


@dataclass(frozen=True)
class Text:
    words: str
    x: float  # x and y give the left end of the baseline
    y: float
    size: float


@dataclass(frozen=True)
class Sheet:
    """A sheet lists what to draw, in millimetres from the top left of the page.

    The SVG and the PDF both show exactly these strokes and texts.
    """

    width: float
    height: float
    strokes: list[Stroke]
    texts: list[Text]


def fit_to_paper(board: Board, paper: Paper, labels: bool) -> Sheet:
    """Lay the board out as large as the paper allows.

    The page is turned to landscape if that makes the board more than 5% larger.
    """
    drawing = Drawing(board)
    # Stones on intersections overhang the outer lines.
    corner, extent = drawing.bounds(margin=0.05 if drawing.outlines else 0.3)
    page = np.array(_PAPERS[paper])
    upright, turned = (((size - 2 * _MARGIN) / extent).min() for size in (page, page[::-1]))
    page, scale = (page[::-1], turned) if turned > 1.05 * upright else (page, upright)
    shift = (page - extent * scale) / 2 - corner * scale

    def placed(lines: list[Points]) -> list[Points]:
        return [line * scale + shift for line in lines]

    def dots(cells: list[int], width: float, white: bool = False) -> Stroke:
        return Stroke(placed([drawing.points[[cell, cell]] for cell in cells]), width, white)

    strokes = [Stroke(placed(drawing.lines), _THIN)]
    if board.family == "hex":  # Black's edges are solid, and White's hollow
        strokes.append(Stroke(placed(drawing.sides), 6 * _THIN))
        strokes.append(Stroke(placed(drawing.sides[1::2]), 4 * _THIN, white=True))
    texts = [Text(Path(board.name).name, _MARGIN, page[1] - _MARGIN + 2 * _CAPTION, _CAPTION)]
    size = min(0.3 * scale, 3.2)
    if not drawing.outlines:
        corners, room = [arc[0] for arc in board.arcs], 2 * size if labels else min(size / 2, 1.4)
        strokes += [dots(corners, room + 1.6), dots(corners, room + 1.6 - 2 * _THIN, white=True)]
        strokes.append(dots(list(range(board.num_cells)), room, white=labels))
    if labels:
        for (x, y), name in zip(drawing.points * scale + shift, board.cell_names, strict=True):
            left = x - len(name) * _LETTER_WIDTH * size / 2
            texts.append(Text(name, left, y + 0.35 * size, size))
    return Sheet(float(page[0]), float(page[1]), strokes, texts)


def sheet_svg(sheet: Sheet) -> str:
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{sheet.width:g}mm"'
        f' height="{sheet.height:g}mm" viewBox="0 0 {sheet.width:g} {sheet.height:g}"'
        ' stroke-linejoin="round" stroke-linecap="round"'
        ' font-family="Helvetica, Arial, sans-serif">',
        f'<rect width="{sheet.width:g}" height="{sheet.height:g}" fill="white"/>',
    ]
    for stroke in sheet.strokes:
        parts.append(
            f'<path d="{svg_path(stroke.lines)}" fill="none"'
            f' stroke="{"white" if stroke.white else "black"}" stroke-width="{stroke.width:.2f}"/>'
        )
    for text in sheet.texts:
        parts.append(
            f'<text x="{text.x:.2f}" y="{text.y:.2f}" font-size="{text.size:.2f}">'
            f"{escape(text.words)}</text>"
        )
    return "\n".join([*parts, "</svg>\n"])


def sheet_pdf(sheet: Sheet) -> bytes:
    ink = pydyf.Stream(compress=True)
    ink.set_matrix(_POINTS, 0, 0, -_POINTS, 0, sheet.height * _POINTS)
    ink.set_line_cap(1)
    ink.set_line_join(1)
    for stroke in sheet.strokes:
        ink.set_line_width(stroke.width)
        ink.set_color_rgb(*[int(stroke.white)] * 3, stroke=True)
        for line in stroke.lines:
            start, *rest = line.round(2).tolist()
            ink.move_to(*start)
            for point in rest:
                ink.line_to(*point)
        ink.stroke()
    ink.begin_text()
    for text in sheet.texts:
        ink.set_font_size("Text", float(text.size))
        ink.set_text_matrix(1, 0, 0, -1, float(text.x), float(text.y))
        ink.show_text_string(text.words.encode("cp1252", errors="replace"))
    ink.end_text()

    font = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica"}
    fonts = pydyf.Dictionary({"Text": pydyf.Dictionary(font | {"Encoding": "/WinAnsiEncoding"})})
    document, file = pydyf.PDF(), io.BytesIO()
    document.add_object(ink)
    page = {
        "Type": "/Page",
        "Parent": document.pages.reference,
        "MediaBox": pydyf.Array([0, 0, sheet.width * _POINTS, sheet.height * _POINTS]),
        "Contents": ink.reference,
        "Resources": pydyf.Dictionary({"Font": fonts}),
    }
    document.add_page(pydyf.Dictionary(page))
    document.write(file)
    return file.getvalue()
