import json
import re
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from commands import refusal, ytrain
from hypothesis import given
from sample_boards import boards, random_game, seeds

from ytrain.boards import make_board
from ytrain.drawing.geometry import Drawing
from ytrain.drawing.picture import MARK, STONES, position_svg
from ytrain.errors import YtrainError
from ytrain.export import cli
from ytrain.rules import BLACK, WHITE, Position

NAMES = ["triangle:2", "triangle:37", "bent:9", "hex:11", "hex:2x19", "mudcrack:120:7"]


def shapes(svg, tag, **wanted):
    found = ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")
    return [shape for shape in found if wanted.items() <= shape.attrib.items()]


@given(board=boards())
def test_stones_never_overlap_their_neighbours(board):
    drawing = Drawing(board)
    for cell, row in enumerate(board.adjacent):
        gaps = np.linalg.norm(drawing.points[row] - drawing.points[cell], axis=1)

        assert (gaps > drawing.radii[row] + drawing.radii[cell]).all()


@given(board=boards())
def test_the_sides_join_up_round_the_board(board):
    sides = Drawing(board).sides
    for index, side in enumerate(sides):
        np.testing.assert_allclose(side[0], sides[index - 1][-1], atol=1e-6)


@given(board=boards(), seed=seeds)
def test_a_picture_shows_every_stone_and_the_last_move(board, seed):
    position = random_game(board, seed)
    svg = position_svg(position)

    for colour in (BLACK, WHITE):
        stones = [s for s in shapes(svg, "circle", fill=STONES[colour]) if s.get("stroke")]
        assert len(stones) == (position.stones == colour).sum()
    assert len(shapes(svg, "circle", fill=MARK)) == bool(position.moves)


def test_the_mark_follows_a_swapped_hex_stone():
    svg = position_svg(Position.start(make_board("hex:5"), pie=True).play("c1").play("swap"))
    stone, mark = shapes(svg, "circle")

    assert (
        (mark.get("cx"), mark.get("cy")) == (stone.get("cx"), stone.get("cy")) == ("1.00", "1.73")
    )


def test_heat_shades_empty_cells_by_their_value():
    position = Position.start(make_board("triangle:3")).play(0)
    svg = position_svg(position, np.array([9, 0.1, 0.8, 0, np.nan, -1]))
    shades = [float(s.get("opacity")) for s in shapes(svg, "path") if s.get("opacity")]

    assert len(shades) == 2
    assert shades[0] < shades[1]
    with pytest.raises(YtrainError, match="each of the 6 cells"):
        position_svg(position, np.ones(5))


def test_pictures_stand_side_by_side_under_captions_that_stay_text():
    left, right = (
        position_svg(Position.start(make_board(name)), caption=f"<{name}>", width=200)
        for name in ("hex:5", "bent:5")
    )
    both = ElementTree.fromstring(left | right)

    assert [text.text for text in shapes(left | right, "text")] == ["<hex:5>", "<bent:5>"]
    assert int(both.get("width")) > 400
    assert both.get("height") == ElementTree.fromstring(right).get("height")


@pytest.mark.parametrize(("paper", "size"), [("a4", [210, 297]), ("letter", [215.9, 279.4])])
@pytest.mark.parametrize("name", NAMES)
def test_a_printed_board_fills_its_sheet_in_black_on_white(tmp_path, name, paper, size):
    for file in ("a.svg", "a.pdf"):
        cli.board([f"board={name}", f"out={tmp_path / file}", f"paper={paper}"])
    svg = (tmp_path / "a.svg").read_text()
    page = [float(ElementTree.fromstring(svg).get(key)[:-2]) for key in ("width", "height")]
    paths = " ".join(path.get("d") for path in shapes(svg, "path"))
    points = np.array(re.findall(r"-?[\d.]+", paths), float).reshape(-1, 2)
    (pdf,) = pypdf.PdfReader(tmp_path / "a.pdf", strict=True).pages
    drawn = [op[0] for op in pdf.get_contents().operations if op[1] in (b"m", b"l")]

    assert sorted(page) == size
    assert set(re.findall(r'(?:fill|stroke)="(.*?)"', svg)) == {"black", "white", "none"}
    assert (points > 10).all() and (points < np.array(page) - 10).all()
    assert (np.ptp(points, axis=0) / page).max() > 0.8
    np.testing.assert_allclose(np.array(pdf.mediabox[2:], float) * 25.4 / 72, page, atol=0.01)
    np.testing.assert_allclose(np.array(drawn, float), points, atol=0.011)
    assert name in pdf.extract_text()


def test_labels_name_every_cell_and_a_file_name_stays_text(tmp_path):
    path = tmp_path / "<a&(b.json"
    cli.board(["board=bent:3", f"out={path}"])
    cli.board([f"board={path}", f"out={tmp_path}/a.svg", "labels=true"])
    texts = [text.text for text in shapes((tmp_path / "a.svg").read_text(), "text")]

    assert texts == ["<a&(b.json", *"012345678"]


@pytest.mark.parametrize("name", NAMES)
def test_a_written_board_reads_back(tmp_path, name):
    cli.board([f"board={name}", f"out={tmp_path}/a.json"])

    assert make_board(f"{tmp_path}/a.json").digest == make_board(name).digest


def test_the_command_reports_the_mudcrack_seed_that_it_drew(tmp_path):
    result = ytrain("board", "board=mudcrack:50", "seed=3", "out=a.json", "json=true", cwd=tmp_path)
    name = json.loads(result.stdout)["board"]

    assert name == make_board("mudcrack:50", np.random.default_rng(3)).name
    assert make_board(f"{tmp_path}/a.json").digest == make_board(name).digest


@pytest.mark.parametrize(
    ("argument", "cause"),
    [("out=a.png", ".json, .svg or .pdf"), ("board=bent:2", "from 3 to 24"), ("paper=a3", "a4")],
)
def test_the_command_refuses_in_one_line_and_writes_nothing(tmp_path, argument, cause):
    assert cause in refusal("board", argument, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
