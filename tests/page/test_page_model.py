"""The page's model of games, driven at random in two tabs of a simulated browser."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from typescript import run_typescript

from ytrain import Position, make_board, parse_record

SEEDS, STEPS = 20, 150
LESSONS = ("review", "retry", "analyse", "puzzle", "step back", "go back to the game")


@pytest.fixture(scope="module")
def runs():
    driver = Path(__file__).with_name("two_tabs.ts")
    return run_typescript(f'export {{ default }} from "{driver}";', [list(range(SEEDS)), STEPS])


def record(game):
    return [game["players"], game["moves"], game["outcome"]]


def games(rows):
    return {row["id"]: row for row in rows if not row.get("deleted")}


def original(game_id):
    """Return the id of the game that this one is a copy of, or else its own."""
    return game_id.rstrip("+")


def replay(game):
    start = dict(parse_qsl(game["start"]))
    if "record" in start:  # The game was played on from a puzzle.
        position = parse_record(start["record"]).position
    else:
        position = Position.start(make_board(start["board"]), pie=True)
    for move in game["moves"]:
        position = position.play(move)
    return position


def test_no_finished_game_is_lost_or_changed_and_no_deleted_game_comes_back(runs):
    for seed, run in enumerate(runs):
        finished, deleted, gone, seen = {}, set(), set(), []
        for number, report in enumerate(run["reports"]):
            if report["step"] == "delete":
                deleted.add(report.get("id"))
            # A tab that has slept may show a loss on time until it learns that it lost the game.
            if (game := report["shown"]["game"])["outcome"] and game["outcome"]["by"] != "time":
                seen.append(game)
            if report["rows"] is None:
                continue
            stored = games(report["rows"])
            for game_id in finished.keys() - deleted:
                assert record(stored[game_id]) == finished[game_id], (seed, number)
            assert not gone & stored.keys(), (seed, number)
            gone |= {row["id"] for row in report["rows"]} - stored.keys()
            finished |= {key: record(game) for key, game in stored.items() if game["outcome"]}

        assert not deleted & stored.keys(), seed
        kept = [(original(key), record(game)) for key, game in stored.items()]
        for game in seen:
            if original(game["id"]) not in {original(key or "") for key in deleted}:
                assert (original(game["id"]), record(game)) in kept, seed


def test_every_result_follows_from_the_moves_the_clocks_or_a_resignation(runs):
    endings = Counter()
    for seed, run in enumerate(runs):
        resigned, reached, judged = set(), {}, set()
        for report in run["reports"]:
            if report["step"] == "resign":
                resigned.add(report["id"])
            rows = games(report["rows"] or []).values()
            for game in [tab["game"] for tab in report["tabs"]]:
                reached.setdefault((game["id"], *game["moves"]), report["seconds"])
            for game in (game for game in rows if game["outcome"] and game["id"] not in judged):
                judged.add(game["id"])
                end, winner, by = replay(game), game["outcome"]["winner"], game["outcome"]["by"]
                endings[by] += 1
                assert end.winner == (winner if by == "connection" else None), seed
                if by == "resignation":
                    assert original(game["id"]) in resigned and game["players"][winner]["ai"], seed
                elif by == "time":
                    had, left = (times[1 - winner] for times in game["times"][-2:])
                    waited = report["seconds"] - reached[game["id"], *game["moves"]]
                    assert (end.to_move, left) == (1 - winner, 0), seed
                    assert waited >= had - 0.001, seed

    assert min(endings[by] for by in ("connection", "time", "resignation")) >= 5


def test_two_tabs_on_one_game_agree_and_only_one_runs_its_clock(runs):
    pairs = [report["tabs"] for run in runs for report in run["reports"] if report["calm"]]
    shared = [(one, other) for one, other in pairs if one["game"]["id"] == other["game"]["id"]]

    assert sum(one["running"] or other["running"] for one, other in shared) >= 20
    for one, other in shared:
        assert not (one["running"] and other["running"])
        assert record(one["game"]) == record(other["game"])


def test_a_lesson_changes_no_game_and_a_reload_keeps_the_game_and_the_lesson(runs):
    checked = Counter()
    for run in runs:
        for before, after in pairwise(run["reports"]):
            if not before["calm"]:
                continue
            was, now = before["tabs"][after["index"]], after["shown"]
            in_lesson = "lesson" in was and after["step"] in ("move", "undo", "swap players")
            if in_lesson or after["step"] in (*LESSONS, "reload"):
                assert record(now["game"]) == record(was["game"])
            if after["step"] == "reload" and "lesson" in was:
                assert (now["lesson"], now["board"]) == (was["lesson"], was["board"])
                checked[was["lesson"]] += 1

    assert checked.keys() == {"review", "analysis", "puzzle"}


def test_a_download_of_all_games_adds_none_at_home_and_all_of_them_elsewhere(runs):
    for run in runs:
        stored, copied = games(run["reports"][-1]["rows"]), games(run["copied"])

        assert run["duplicates"] == 0
        assert copied.keys() == stored.keys()
        for key, game in stored.items():
            assert record(copied[key]) == record(game)
            assert copied[key]["variations"] == game["variations"]
