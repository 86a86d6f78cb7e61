"""Every game is kept: played, opened, branched from, or stored by an earlier release."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

WON = "board=triangle:4&moves=a1,b1,a2,c1,a3,b3,a4"
# As the page of the first release wrote them.
RELEASED = json.loads(Path(__file__).with_name("release_1_storage.json").read_text())
SECOND_RELEASE = Path(__file__).with_name("release_2_storage.json").read_text()


def button(row, name):
    return row.get_by_role("button", name=name)


def storing(key, text):
    """A script that stores the text before the first load only."""
    return f"localStorage[{json.dumps(key)}] ??= {json.dumps(text)};"


@pytest.mark.parametrize("steps", [["Previous move", "Play on from here"], ["Undo"]], ids=" ".join)
def test_playing_on_in_a_finished_game_makes_another_game_with_its_own_result(visit, steps):
    visitor = visit(WON, ginny=False)
    for step in steps:
        visitor.button(step).click()
    visitor.play("d1")
    visitor.reload()

    visitor.play("b2", "c2", "a4")

    visitor.listed("White wins · 10 moves", "Black wins · 7 moves")


def test_a_games_variations_are_downloaded_opened_and_deleted(visit):
    visitor = visit(WON, ginny=False)
    lines = visitor.page.get_by_role("combobox", name="Variation")
    visitor.button("Previous move").click()
    visitor.lesson("Analysis board")
    visitor.play("d1")
    visitor.listed("Black wins · 7 moves · 1 variation")

    with visitor.page.expect_download() as download:
        button(visitor.games, "Download").click()
    visitor.open_file(Path(download.value.path()).read_bytes())
    visitor.listed(*["Black wins · 7 moves · 1 variation"] * 2)
    lines.select_option(index=1)
    assert visitor.position().moves[-1] == 3
    visitor.button("Delete this variation").click()
    visitor.answer("Delete")
    expect(lines).to_be_hidden()
    expect(visitor.status).to_have_text("Black wins")


def test_all_games_are_downloaded_at_once_and_read_back_without_duplicates(visit):
    asks = "StorageManager.prototype.persist = async () => (window.asked = true);"
    visitor, other = visit(WON, ginny=False, script=asks), visit(ginny=False)
    visitor.page.wait_for_function("() => window.asked")
    visitor.go("board=mudcrack:30&moves=1,swap,2&clock=3+2&black=ai&skill=7")
    visitor.tab("My games")
    with visitor.page.expect_download() as download:
        visitor.button("Download all").click()
    content = Path(download.value.path()).read_bytes()
    spoilt = json.loads(content)
    for game in spoilt["games"]:
        game["outcome"] = {"winner": 1, "by": "connection"}

    for file, message in [
        (content[:-9], "damaged or cut short"),
        (json.dumps(spoilt).encode(), "Left out: 2, the first being game 1: its result does not"),
        (content, "gained 2 games"),
        (b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"), "gained 0 games. It already had 2"),
    ]:
        other.open_file(file)
        expect(other.notice).to_contain_text(message)

    other.listed("Ginny (Very strong) against Human", "Black wins · 7 moves")
    other.button("Resume").click()
    assert other.link() == visitor.link()
    expect(other.dial("Black")).to_have_text("3:00")


def test_opening_records_loses_no_game_and_changes_no_terms(visit):
    visitor = visit("board=bent:5&white_skill=6&clock=10|5&pie=false", ginny=False)
    visitor.play(7)
    records = {
        "Ann": b"(;FF[4]PB[Ann]PW[Bob]SZ[5]SO[http://www.littlegolem.com];W[aa];B[ab])",
        "Eve": b"(;FF[4]AP[ytrain:page]GM[11]SZ[5]PB[Eve];B[a1];W[a2])",
    }
    for name, content in records.items():
        visitor.open_file(content)
        expect(visitor.page.locator("#name-black")).to_have_text(name)
        expect(visitor.notice).to_be_empty()

    def assert_on_first_terms(moves):
        position = visitor.position()
        assert (position.board.name, position.pie, position.moves) == ("bent:5", False, moves)
        expect(visitor.page.locator("#name-white")).to_have_text("Ginny (Strong)")
        expect(visitor.dial("White")).to_have_text("10:00")

    visitor.start_again()
    assert_on_first_terms(())
    visitor.tab("My games")
    expect(visitor.games).to_have_count(3)
    button(visitor.games.filter(has_text="Ginny"), "Resume").click()
    assert_on_first_terms((7,))


def test_a_game_is_reviewed_downloaded_and_deleted_from_the_list(visit):
    visitor = visit(WON, ginny=False)
    moves = visitor.position().moves
    visitor.button("New game").click()
    visitor.tab("My games")

    assert visitor.download(button(visitor.games, "Download")).position.moves == moves
    button(visitor.games, "Review").click()
    expect(visitor.page.get_by_role("region", name="Review")).to_be_visible()
    assert visitor.position().moves == moves

    button(visitor.games, "Delete").click()
    visitor.answer("Cancel")
    expect(visitor.games).to_have_count(1)
    button(visitor.games, "Delete").click()
    visitor.answer("Delete")
    visitor.reload()
    visitor.tab("My games")
    expect(visitor.page.get_by_text("Every game that you play or open")).to_be_visible()


def test_the_games_of_the_second_release_open_whole_and_stay_after_they_are_moved(visit):
    script = f"if (!localStorage.length) Object.assign(localStorage, {SECOND_RELEASE});"
    visitor = visit(ginny="scripted", script=script)
    expect(visitor.status).to_have_text("Black wins")  # The variation was on the board.
    assert visitor.position().moves == (0, 9, 1, 8, 2, 7, 3)
    visitor.page.wait_for_function("() => localStorage.length === 1")

    visitor.reload()

    visitor.tab("My games")
    expect(visitor.games).to_have_count(5)
    for details, stones in {
        "Unfinished · 4 moves · 1 variation · Triangle, side 4 · 3 | 2": 4,
        "Black wins · 7 moves · Triangle, side 4 · 3 | 2": 7,
        "White wins by resignation · 2 moves · 1 variation · Hex 5×5 · Opened": 2,
        "Aborted · 2 moves · Triangle, side 4": 2,  # That release had made it a loss on time.
        "1 move · Triangle, side 4 · Analysis": 2,
    }.items():
        visitor.games.filter(has_text=details).get_by_role("button").first.click()
        assert len(visitor.stones()) == stones, details


@pytest.mark.parametrize(
    ("name", "status", "stones", "shown"),
    [
        ("timed", "Black to move", {4: "white", 9: "black", 12: "white"}, "2:17"),
        (
            "record",
            "White wins by resignation",
            {0: "black", 6: "white", 12: "black", 18: "white"},
            "Ann",
        ),
        ("tiny clock", "White wins on time", {0: "black", 5: "white"}, "Human"),
    ],
)
def test_a_game_that_the_first_release_stored_opens_and_is_kept(visit, name, status, stones, shown):
    visitor = visit("board=hex:3", ginny=False, script=storing("ytrain.game", RELEASED[name]))
    visitor.tab("My games")

    visitor.games.get_by_role("button").first.click()

    expect(visitor.status).to_have_text(status)
    assert visitor.stones() == stones
    expect(visitor.page.locator(".scoreboard")).to_contain_text(shown)


def test_damaged_or_newer_storage_is_reported_and_left_alone(visit):
    newer = '{"version":99}'
    games = storing("ytrain.games.a", "{") + storing("ytrain.games.b", newer)
    visitor = visit(ginny=False, script=games + storing("ytrain.game", RELEASED["timed"][:50]))
    expect(visitor.notice).to_contain_text("the saved game is damaged")
    visitor.tab("My games")
    faults = visitor.games.locator(".players").all_inner_texts()
    assert sorted(faults) == ["A newer ytrain saved this game.", "This saved game is damaged."]

    visitor = visit(ginny=False, script=storing("ytrain.game", newer))
    expect(visitor.notice).to_contain_text("from a newer ytrain")
    assert visitor.page.evaluate("localStorage['ytrain.game']") == newer


def test_full_storage_is_reported_and_no_game_is_said_to_be_kept_until_it_is(visit):
    full = """
    window.full = true;
    const writers = [[Storage.prototype, "setItem"], [IDBObjectStore.prototype, "put"]];
    for (const [owner, name] of writers) {
      const write = owner[name];
      owner[name] = function (...given) {
        if (full) throw new DOMException("", "QuotaExceededError");
        return write.apply(this, given);
      };
    }
    """
    visitor = visit("board=hex:5&white=human", ginny=False, script=full)
    visitor.play("a1", "b1")
    expect(visitor.notice).to_contain_text("this game is not kept")

    visitor.button("New game").click()

    expect(visitor.notice).not_to_contain_text("is kept")
    expect(visitor.page.get_by_role("dialog")).to_contain_text("could not store it")
    visitor.answer("Start a new game")
    visitor.listed("Not stored · Unfinished · 2 moves")
    visitor.page.evaluate("full = false")
    visitor.play("c1")
    expect(visitor.games.last).not_to_contain_text("Not stored")
    visitor.second_tab().listed("1 move", "2 moves")


def test_the_guides_lead_back_to_the_same_game_and_settings(visit):
    visitor = visit("board=hex:5&moves=a1&white=ai&skill=8&clock=10|5", ginny=False)
    page = visitor.page

    page.get_by_role("link", name="How to play").click()
    page.get_by_role("link", name="Go to the board").click()
    visitor.wait_for_move(1)
    page.get_by_role("link", name="How Mudcrack works").click()
    page.get_by_role("link", name="Play on a fresh board").click()

    expect(page.get_by_role("radio", name="Mudcrack")).to_be_checked()
    expect(page.locator("#name-white")).to_have_text("Ginny (Expert)")
    expect(visitor.dial("White")).to_have_text("10:00")
