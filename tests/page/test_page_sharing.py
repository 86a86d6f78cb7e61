"""Links, records and printing."""

import io
import json
import re

import pytest
from browsers import freeze, phone
from online_clients import running
from playwright.sync_api import expect
from pypdf import PdfReader
from typescript import WEB

from ytrain.boards import make_board
from ytrain.export.site import page_files
from ytrain.records import game_sgf
from ytrain.rules import Position


@pytest.fixture
def sharer(visit):
    visitor = visit("white=human", ginny=False)
    visitor.tab("Share")
    return visitor


def open_file(visitor, content):
    with visitor.page.expect_file_chooser() as chooser:
        visitor.button("Open record").click()
    chooser.value.set_files({"name": "game.sgf", "mimeType": "text/plain", "buffer": content})


def test_records_go_from_python_to_the_page_and_back(sharer):
    for count, name in enumerate(["bent:5", "triangle:6", "hex:5", "mudcrack:30:5"], 3):
        position = Position.start(make_board(name), pie=True)
        for move in [1, "swap", 8, 9, 10, 11][:count]:
            position = position.play(move)

        open_file(sharer, game_sgf(position, black="<i>Zoë</i>").encode("utf-8-sig"))
        sharer.wait_for_move(count)
        expect(sharer.page.get_by_text("<i>Zoë</i>")).to_be_visible()
        record = sharer.download(sharer.button("Save record"))

        assert (record.board.digest, record.black) == (position.board.digest, "<i>Zoë</i>")
        assert record.position.moves == position.moves


def test_a_hexworld_link_is_pasted_and_a_bad_record_is_named(sharer):
    sharer.paste("https://hexworld.org/board/#5,b1:sc3:rw")
    expect(sharer.status).to_have_text("Black wins by resignation")

    causes = {
        b"(;GM[11]SZ[5];B[a1];W[b1];B[a1])": "move 3 (black a1) is illegal",
        b'{"neighbours": [[1, 2], [0, 2], [0, 1]]}': "no coordinates",
        b"hello": "this is not SGF",
        b" " * 8_000_001: "over the limit",
    }
    for content, cause in causes.items():
        open_file(sharer, content)
        expect(sharer.notice).to_contain_text(cause)
        assert sharer.stones() == {5: "white", 12: "black"}


def test_a_link_shows_another_browser_the_same_position(sharer, visit):
    board = make_board("mudcrack:20:3")
    as_file = {"neighbours": board.adjacent, "sides": board.arcs, "points": board.points.tolist()}
    other = visit(ginny=False)

    def assert_link_carries(stones):
        other.go(sharer.link().partition("#")[2])
        assert other.stones() == stones
        grids = [each.page.locator("#board .grid").get_attribute("d") for each in (sharer, other)]
        assert grids[0] == grids[1]

    sharer.go("board=mudcrack:50&white=human")
    sharer.play(4, 4, 9)
    assert_link_carries({4: "white", 9: "black"})

    open_file(sharer, b"(;GM[11]SZ[3]AB[a1]AW[b2][c3];B[c1])")
    sharer.wait_for_move(1)
    assert_link_carries({0: "black", 2: "black", 4: "white", 8: "white"})

    open_file(sharer, json.dumps(as_file).encode())
    sharer.button("Cell 12, empty").click()
    assert_link_carries({12: "black"})


@pytest.mark.parametrize("secure", [True, False])
def test_copy_puts_the_link_on_the_clipboard(sharer, secure):
    sharer.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    sharer.page.evaluate("() => { window.clipboard = navigator.clipboard; }")
    sharer.page.evaluate("clipboard.writeText('older')")
    if not secure:  # a page on plain HTTP is not given the clipboard
        sharer.page.evaluate("delete Navigator.prototype.clipboard")
    sharer.button("Copy").click()

    expect(sharer.notice).to_contain_text("copied")
    assert sharer.page.evaluate("clipboard.readText()") == sharer.link()


@pytest.mark.parametrize(("board", "paper"), [("bent:9", "A4"), ("hex:11", "Letter")])
def test_the_board_prints_alone_on_one_sheet_in_black_and_white(visit, board, paper):
    first = make_board(board).cell_names[0]
    visitor = visit(f"board={board}&moves={first}", ginny=False, color_scheme="dark")
    page = visitor.page

    [sheet] = PdfReader(io.BytesIO(page.pdf(format=paper))).pages
    operations = sheet.get_contents().operations
    colours = {tuple(map(float, values)) for values, name in operations if name in (b"rg", b"RG")}
    assert colours == {(0, 0, 0), (1, 1, 1)}
    assert (sheet.mediabox.width > sheet.mediabox.height) == (board == "hex:11")
    assert board in sheet.extract_text()
    assert "Undo" not in sheet.extract_text()

    page.evaluate("() => { window.print = () => { window.printed = true; }; }")
    visitor.tab("Share")
    visitor.button("Print empty board").click()
    page.emulate_media(media="print")
    assert page.evaluate("printed")
    expect(page.locator("#board .stone")).to_be_hidden()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("#board .stone")).to_be_visible()


def test_a_phone_prints_solid_stones_though_paper_turns_its_hex_board(visit):
    options = phone(390, 844) | {"reduced_motion": "no-preference"}
    page = visit("board=hex:5&moves=a1,b2", ginny=False, **options).page
    freeze(page)  # so any stone that begins to land stays faint
    page.emulate_media(media="print")
    expect(page.locator("#board .wide")).to_have_count(1)

    looks = "all => all.map(body => getComputedStyle(body)).map(is => [is.opacity, is.fill])"
    bodies = page.locator("#board .stone .body")
    assert bodies.evaluate_all(looks) == [["1", "rgb(0, 0, 0)"], ["1", "rgb(255, 255, 255)"]]
    width = "line => parseFloat(getComputedStyle(line).strokeWidth)"
    assert bodies.last.evaluate(width) > 2 * page.locator("#board .grid").evaluate(width)


def test_a_link_has_the_public_address_and_the_resignation_and_can_be_pasted(visit, tmp_path):
    with running(tmp_path / "games", page_files(), "https://example.org/y/") as url:
        visitor = visit(ginny=False, url=url)
        visitor.paste("(;GM[11]SZ[5]RE[W+Resign];B[a1];W[b2])")
        visitor.wait_for_move(2)
        link = visitor.link()
        assert link.startswith("https://example.org/y/#")
        visitor.button("Previous move").click()
        assert "winner" not in visitor.link()

        visitor.button("New game").click()
        visitor.paste(link)
        expect(visitor.status).to_have_text("White wins by resignation")
        assert visitor.stones() == {0: "black", 6: "white"}
        visitor.button("New game").click()
        visitor.go(link.partition("#")[2])
        expect(visitor.status).to_have_text("White wins by resignation")


def test_pasted_moves_are_played_on_the_present_board(sharer):
    sharer.go("board=hex:11&white=human")
    lists = ["a1 b2 k11", "1. a1\n2. b2\n3. k11\n", "a1b2k11", "a1\nb2\nk11", "1.A1, 2.B2, 3.K11"]

    for moves in lists:
        sharer.start_again()
        sharer.paste(moves)
        sharer.wait_for_move(3)
        assert sharer.stones() == {0: "black", 12: "white", 120: "black"}, moves
    sharer.paste("a1 z30")
    expect(sharer.notice).to_contain_text("and on hex:11: move 2 (white z30) is illegal")


def test_the_paste_box_keeps_text_that_it_refused(sharer):
    field = sharer.page.get_by_role("textbox", name="link to open")

    sharer.paste("(;SZ[5];B[a1];W[a1])")
    expect(sharer.notice).to_contain_text("cell a1 is taken")
    expect(field).to_have_value("(;SZ[5];B[a1];W[a1])")

    sharer.paste("(;SZ[5];B[a1];W[a2])")
    expect(field).to_be_empty()


def test_a_record_keeps_the_moves_before_a_swap_of_sides_or_a_pass(sharer):
    sharer.paste("(;GM[11]SZ[5];B[a1];W[swap-sides];W[b1];B[pass];W[c1];B[d1])")

    sharer.wait_for_move(6)
    sharer.reload()
    moves = sharer.page.get_by_role("group", name="List of moves").get_by_role("button")
    expect(moves.nth(3)).to_have_accessible_name("Move 4: Black pass")
    moves.first.click()
    assert sharer.stones() == {0: "black"}
    sharer.tab("Share")
    names = [move.name for move in sharer.download(sharer.button("Save record")).moves]
    assert names == ["a1", "swap-sides", "b1", "pass", "c1", "d1"]

    sharer.paste("(;GM[11]SZ[5];B[a1];W[b1];AB[e5];B[c1])")
    expect(sharer.notice).to_contain_text("starts from the position after 2 moves")


def test_the_moves_in_the_manuals_example_can_be_played_as_they_are(sharer):
    manual = (WEB.parents[1] / "docs" / "playing.md").read_text()
    example = re.search(r"^\| `moves` .*`(?:moves=)?(\S+,\S+)`", manual, re.MULTILINE)[1]

    sharer.go(f"moves={example}")

    sharer.wait_for_move(3)


def test_a_record_that_names_the_wrong_game_is_offered_as_the_right_one(sharer):
    sharer.open_file(b"(;GM[1]FF[4]SZ[21];B[aa];W[uu])")
    expect(sharer.notice).to_contain_text("game of Go")
    assert sharer.stones() == {}
    sharer.button("Open as Hex").click()
    assert (sharer.position().board.name, sharer.position().moves) == ("hex:21", (0, 440))

    sharer.open_file(b"(;AP[HexGui:0.10]FF[4]GM[11]SZ[5];B[a1];W[b3])")
    sharer.button("Open as Y").click()
    assert sharer.position().board.name == "triangle:5"
    sharer.tab("My games")
    expect(sharer.games).to_contain_text(["Triangle", "Hex 21×21"])
    expect(sharer.games).to_have_count(2)


def test_a_bad_game_blocks_no_other_in_its_collection(sharer):
    games = [("Bad", "W[aa];B[aa]"), ("[x]Ann]", "W[bb];B[cc]"), ("Bob", "W[dd]")]
    text = "".join(f"(;FF[4]PB[{name}]PW[Eve]SZ[5];{moves})\n" for name, moves in games)

    sharer.open_file(text.encode())
    expect(sharer.notice).to_contain_text("This is game 2 of 3")
    assert sharer.stones() == {6: "black", 12: "white"}
    sharer.button("Keep them all").click()

    expect(sharer.notice).to_contain_text("game 1: move 2 (white aa) is illegal")
    sharer.tab("My games")
    names = sharer.games.locator(".players").all_inner_texts()
    assert sorted(names) == ["Bob against Eve", "[x]Ann] against Eve"]
