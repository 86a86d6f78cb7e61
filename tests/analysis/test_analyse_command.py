import json

import pytest
from browsers import browser, open_page  # noqa: F401
from commands import refusal, ytrain
from playwright.sync_api import expect

from ytrain.drawing.picture import STONES

# Black's corner loses, White gives the game back, and Black joins b1, b2 and b3.
GAME = """(;GM[11]SZ[3]PB[<script>alert(1)</script>]PW[[bold\\]]
;B[a1];W[a2];B[b2];W[c1];B[b1];W[a3];B[b3])"""


@pytest.fixture
def analyse(run_analyse, tmp_path):
    (tmp_path / "game.sgf").write_text(GAME)
    return lambda *arguments: run_analyse("file=game.sgf", *arguments)


@pytest.mark.usefixtures("analyse")
def test_json_is_all_that_reaches_standard_output(tmp_path):
    options = ["model=tiny.safetensors", "sims=20000", "json=true", "out=review.json"]
    result = json.loads(ytrain("analyse", "file=game.sgf", *options).stdout)

    assert (result["board"], result["winner"]) == ("hex:3", "black")
    assert (result["black"], result["white"]) == (["a1", "b1", "b2", "b3"], ["c1", "a2", "a3"])
    assert [move["black_win_rate"] for move in result["moves"]] == [0, 1, 1, 1, 1, 1, 1]
    assert (result["mistakes"], result["losing_moves"]) == ([1, 2], [2])
    assert [move["grade"] for move in result["moves"][:2]] == ["blunder", "blunder"]
    assert result["accuracy"] == {"black": 0.75, "white": 0}
    assert result == json.loads((tmp_path / "review.json").read_text())


def test_the_table_marks_the_move_that_lost(analyse):
    text = analyse().out

    assert "<script>alert(1)</script> (Black) against [bold] (White) on hex:3" in text
    assert "B a1? " in text and "W a2?? " in text
    assert "lost the game for White:\n  Move 2 (a2) leaves 0%, where b2 keeps 100%" in text


def test_a_puzzle_is_answered_for_either_player(analyse):
    link = "file=https://hexworld.org/board/#3c1,b1a2b3c2"
    for colour, rate in (("black", 1), ("white", 0)):
        result = json.loads(analyse(link, f"to_move={colour}", "json=true").out)

        assert (result["to_move"], result["black_win_rate"]) == (colour, rate)
        assert result["best"] == "b2"


def test_a_game_that_may_be_hexguis_y_gets_a_hint(analyse, tmp_path):
    (tmp_path / "game.sgf").write_text("(;GM[11]SZ[9]AB[a1][a3][b5][c7]AW[a9][b2][d4][i9])")

    assert "board=triangle:9" in analyse("sims=0").err
    printed = analyse("sims=0", "board=triangle:9", "json=true")
    assert (json.loads(printed.out)["board"], printed.err) == ("triangle:9", "")


def test_the_report_steps_through_the_game_and_needs_no_other_file(analyse, open_page, tmp_path):  # noqa: F811
    analyse("out=review")
    page, requests = open_page("about:blank"), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := (tmp_path / "review" / "report.html").as_uri())
    caption = page.locator("#caption p:visible")

    def assert_stones(*counts):
        for paint, count in zip(STONES, counts, strict=True):
            stones = page.locator(f'#board circle[fill="{paint}"][stroke-width="0.025"]:visible')
            expect(stones).to_have_count(count)

    expect(page.locator("h1")).to_contain_text("<script>alert(1)</script>")
    assert_stones(4, 3)
    page.keyboard.press("ArrowLeft")
    assert_stones(3, 3)
    page.get_by_role("button", name="Move 2 (a2) leaves").click()
    assert_stones(1, 1)
    expect(caption).to_contain_text("Ginny prefers b2")
    page.get_by_role("button", name="Line", exact=True).click()
    assert_stones(1, 0)
    expect(caption).to_contain_text("White to move has a proven win")
    page.locator('.graph [data-go="6"]').click()
    assert_stones(2, 1)
    assert requests == [address]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "file= is required"),
        (["file=absent.sgf"], "cannot read the record absent.sgf"),
        (["file=#5,a1b2a1"], "move 3 (black a1) is illegal"),
        (["file=game.sgf", "game=2"], "no game 2"),
        (["file=game.sgf", "sims=-1"], "sims must be"),
        (["file=game.sgf", "board=mudcrack:40"], "needs the game's seed"),
        (["file=game.sgf", "out=game.sgf"], "own input"),
        (["file=game.sgf", "out=game.png"], "end in .html, .json or .sgf"),
        (["file=#5,a1", "out=game.sgf"], "games or changes of your own"),
        (["file=game.sgf", "out=game.sgf/a.html"], "it is a file"),
        (["file=game.sgf", "model=game.sgf"], "is damaged"),
    ],
)
def test_bad_input_is_refused_in_one_line(tmp_path, arguments, cause):
    (tmp_path / "game.sgf").write_text(GAME)

    assert cause in refusal("analyse", *arguments, cwd=tmp_path)
    assert (tmp_path / "game.sgf").read_text() == GAME
