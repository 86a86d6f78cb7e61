"""On hex:3, Black wins by opening at b2 and loses by opening at a1."""

import gc
import json
import os
import weakref

import pytest
from browsers import browser, open_page  # noqa: F401
from playwright.sync_api import expect
from tiny import tiny_model

from ytrain.errors import YtrainError
from ytrain.eval.analysis.outputs import CollectionOutput
from ytrain.eval.analysis.review import Reviewer, review_game
from ytrain.players import Ginny
from ytrain.records import parse_record

CLEAN = "(;SZ[3]PB[Ann]PW[<i>Bob</i>];B[b2]C[The <b>centre</b>];W[a1];B[b1];W[c1];B[b3])\n"
SHAKY = "(;SZ[3]PB[<i>Bob</i>]PW[Ann];B[a1];W[a2];B[b2];W[c1];B[b1];W[a3];B[b3])\n"
TAKEN = "(;SZ[3]PB[Ann]PW[<i>Bob</i>]RE[B+R];B[b2];W[swap-sides])\n"  # Bob opened, and Ann took it
BAD = "(;SZ[3];B[a1];W[a1])\n"


@pytest.fixture
def club(tmp_path):
    (folder := tmp_path / "club" / "spring").mkdir(parents=True)
    (folder.parent / "round-2.SGF").write_text(CLEAN + BAD + SHAKY)
    (folder.parent / "round-10.sgf").write_text(TAKEN)
    (folder.parent / "._round-2.sgf").write_bytes(b"\0\5\x16\7")
    (folder.parent / "photo.jpg").write_bytes(b"\xff\xd8")
    (folder / "notes.txt").write_text("Bring the boards!")


@pytest.mark.usefixtures("club")
def test_a_folder_is_summed_up_and_its_bad_games_are_named(run_analyse, tmp_path):
    printed = run_analyse("file=club", "json=true", "out=club.json")

    result = json.loads(printed.out)
    assert result == json.loads((tmp_path / "club.json").read_text()) and result["complete"]
    assert [(game["file"], game["game"], game["mistakes"]) for game in result["games"]] == [
        ("round-2.SGF", 1, []),
        ("round-2.SGF", 3, [1, 2]),
        ("round-10.sgf", 1, []),  # under the pie rule, Bob had lost already
    ]
    assert [game["file"] for game in result["skipped"]] == ["round-2.SGF", "spring/notes.txt"]
    assert "Skipped round-2.SGF, game 2: move 2 (white a1) is illegal" in printed.err
    ann, bob = result["players"]
    assert [ann[key] for key in ("name", "games", "wins", "losses")] == ["Ann", 3, 2, 1]
    # Of her moves, five were made in a won position, and a2 threw one of those away.
    assert (ann["scored_moves"], ann["accuracy"], ann["grades"]["blunder"]) == (5, 0.8, 1)
    assert [phase["mistakes"] for phase in ann["phases"].values()] == [0, 1, 0]
    assert bob["phases"]["opening"]["grades"]["blunder"] == 1
    centre, corner = result["openings"]
    assert [centre[key] for key in ("move", "games", "wins", "losses")] == ["b2", 2, 1, 1]
    assert [(r["move"], r["wins"]) for r in centre["replies"]] == [("a1", 1), ("swap-sides", 0)]
    assert (corner["move"], corner["wins"]) == ("a1", 1)


@pytest.mark.usefixtures("club")
def test_the_report_links_each_game_and_shows_its_comments(run_analyse, open_page, tmp_path):  # noqa: F811
    assert "A review of 3 games" in run_analyse("file=club", "out=our #1.html").out
    page = open_page((tmp_path / "our #1.html").as_uri())

    expect(page.locator("#players td:first-child")).to_have_text(["Ann", "<i>Bob</i>"])
    expect(page.locator("#skipped li")).to_have_count(2)
    page.get_by_role("link", name="Game 1").click()
    expect(page.locator("blockquote")).to_be_hidden()
    page.get_by_role("button", name="b2 ¶").click()
    expect(page.locator("blockquote:visible")).to_have_text("The <b>centre</b>")
    page.get_by_role("link", name="All games").click()
    page.get_by_role("link", name="Game 2").click()
    expect(page.locator("td.blunder")).to_have_count(2)


def test_reviewing_only_the_first_of_several_games_says_so(run_analyse, tmp_path):
    (tmp_path / "a.sgf").write_text(CLEAN * 20)

    assert "first of 20 games" in run_analyse("file=a.sgf", "sims=0").err
    assert run_analyse("file=a.sgf", "sims=0", "game=1").err == ""


def test_a_pipe_is_read_once(run_analyse):
    reading, writing = os.pipe()
    os.write(writing, (CLEAN + SHAKY).encode())
    os.close(writing)

    assert "2 games" in run_analyse(f"file=/dev/fd/{reading}", "game=ALL", "sims=0").out
    os.close(reading)


def test_ctrl_c_keeps_the_games_that_are_done(run_analyse, tmp_path, monkeypatch):
    (tmp_path / "a.sgf").write_text(CLEAN * 3)
    add = CollectionOutput.add

    def add_two(output, origin, review):
        if origin.game == 3:
            raise KeyboardInterrupt
        add(output, origin, review)

    monkeypatch.setattr(CollectionOutput, "add", add_two)
    with pytest.raises(KeyboardInterrupt):
        run_analyse("file=a.sgf", "game=all", "sims=0", "out=a.json")

    result = json.loads((tmp_path / "a.json").read_text())
    assert (len(result["games"]), result["complete"]) == (2, False)


def test_games_are_searched_together_with_the_results_that_each_has_alone(monkeypatch):
    links = ["#5,a2:sc3b4d2", "#5,a2c3c2", "#4,d1b3b2c2a4d3", "#5,d4:Sc3:pb2"]
    model, records, widths = tiny_model(), list(map(parse_record, links)), []
    alone = [review_game(record, model, 12).as_dict() for record in records]
    search = Ginny.analyse_many
    monkeypatch.setattr(Ginny, "analyse_many", lambda g, p: widths.append(len(p)) or search(g, p))

    together = Reviewer(model, 12, None, 0, None).review(records)

    assert [review.as_dict() for review in together] == alone
    assert max(widths) >= len(links)


def test_a_long_collection_holds_only_a_few_games_at_a_time(run_analyse, tmp_path, monkeypatch):
    (tmp_path / "a.sgf").write_text(CLEAN * 60)
    add, ends, held = CollectionOutput.add, weakref.WeakSet(), []

    def watch(output, origin, review):
        ends.add(review.start.position)
        if origin.game % 20 == 0:
            gc.collect()
            held.append(len(ends))
        add(output, origin, review)

    monkeypatch.setattr(CollectionOutput, "add", watch)
    run_analyse("file=a.sgf", "game=all", "sims=0", "out=b.sgf")

    assert len(held) == 3 and max(held) <= 16


@pytest.mark.usefixtures("club")
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["file=club", "game=2"], "club is a folder"),
        (["file=club/spring"], "no game could be read; notes.txt, game 1: this is not SGF"),
        (["file=empty"], "holds no file that ends in .sgf"),
        (["file=absent.sgf", "game=all"], "cannot read the record"),
        (["file=club/round-10.sgf", "game=last"], "game must be a number from 1, or all"),
        (["file=club", "out=club/round-10.sgf"], "games or changes of your own"),
    ],
)
def test_bad_input_is_refused(run_analyse, tmp_path, arguments, cause):
    (tmp_path / "empty").mkdir()

    with pytest.raises(YtrainError, match=cause):
        run_analyse(*arguments)
