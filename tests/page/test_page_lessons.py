"""The review, the analysis board and the puzzles."""

import itertools
import json
import re
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect
from tiny import tiny_model
from typescript import WEB, run_typescript

from ytrain import Position, make_board
from ytrain.eval.analysis import grades
from ytrain.eval.analysis.review import Reviewer, review_game
from ytrain.records import game_sgf, parse_record

# Small enough for the search to prove every position, so that rounding cannot change a grade.
BLUNDERS = "(;GM[y]SZ[4];AB[a1]AW[d1];B[c1];W[a4];B[b1];W[b2];B[a2];W[a3])"
PUZZLE = {
    "board": "triangle:4",
    "black": ["a1"],
    "white": ["b1"],
    "to_move": "black",
    "solution": "a3",
    "level": 1,
}

GRADES = """
import { accuracy, grade, score } from "@/learn/grades";
export default (cases) => {
  const scores = cases.map(([before, cost]) => score(before, cost));
  const grades = cases.map(([, cost, best]) => grade(cost, best));
  return [grades, scores, accuracy(scores), accuracy([null])];
};
"""

VERDICTS = """
import { makeBoard } from "@/boards";
import { positionsOf } from "@/game/game";
import { judge } from "@/learn/verdict";
import { startPosition } from "@/rules";
export default ([board, moves, thoughts]) => {
  const positions = positionsOf(startPosition(makeBoard(board), true), moves);
  const thought = (position) => thoughts[position.moves.join()];
  return moves.map((move, at) => judge(positions[at], move, thought).verdict);
};
"""


@cache
def winning_moves(position):
    after = {int(cell): position.play(int(cell)) for cell in position.legal}
    return [cell for cell, at in after.items() if at.winner is not None or not winning_moves(at)]


def open_puzzle(visitor):
    file = {"version": 1, "puzzles": [PUZZLE]}
    visitor.page.route("**/puzzles.json", lambda route: route.fulfill(json=file))
    visitor.lesson("Puzzles")
    expect(visitor.page.locator("#puzzle-text")).to_contain_text("Black to play and win")


def click(visitor, name):
    """Clicks a cell of a position that starts from a set-up, which `Visitor.play` cannot read."""
    visitor.page.mouse.move(0, 0)
    visitor.button(f"Cell {name}, empty").click()


def test_grades_and_accuracy_are_the_librarys():
    bars = [grades.DOUBT, grades.MISTAKE, grades.BLUNDER]
    rates = [0, 0.1, 0.2, 0.5, 1, *bars, *(bar - 1e-9 for bar in bars)]
    cases = list(itertools.product(rates, rates, [True, False]))
    scores = [grades.score(before, cost) for before, cost, _ in cases]

    assert run_typescript(GRADES, cases) == [
        [grades.grade(cost, best) for _, cost, best in cases],
        scores,
        pytest.approx(grades.accuracy(scores)),
        None,
    ]


def test_from_the_same_searches_the_page_blames_each_move_as_ytrain_analyse_does():
    end, rng = Position.start(make_board("triangle:6"), pie=True), np.random.default_rng(0)
    while end.winner is None:
        end = end.play("swap" if end.can_swap else rng.choice(end.legal))
    reviewer = Reviewer("ginny-1", 64, swap=None, seed=0, on_move=None)
    reviews = reviewer.review([parse_record(game_sgf(end))])
    review, thoughts = next(reviews), {}
    for position, found in reviewer._found.items():
        ranked = sorted(position.legal, key=lambda cell: (found.visits[cell], found.policy[cell]))
        second = next((int(cell) for cell in ranked[::-1] if cell != found.move), None)
        thought = {"move": found.move, "winRate": found.win_rate, "second": second}
        thoughts[",".join(map(str, position.moves))] = thought | {"candidates": []}

    verdicts = run_typescript(VERDICTS, [end.board.name, list(map(int, end.moves)), thoughts])

    assert len({move.grade for move in review.moves}) >= 3
    for verdict, move in zip(verdicts, review.moves, strict=True):
        assert (verdict["grade"], verdict["line"][0]) == (move.grade, move.before.line[0])
        assert [verdict["cost"], verdict["score"]] == pytest.approx([move.cost, move.score])


def test_a_review_grades_as_ytrain_analyse_does_and_a_mistake_can_be_tried_again(visit):
    record = parse_record(BLUNDERS)
    review, visitor = review_game(record, tiny_model()), visit()
    page, verdict = visitor.page, visitor.page.locator("#verdict")
    mistakes = [move for move in review.moves if move.cost >= grades.MISTAKE]
    visitor.paste(BLUNDERS)
    visitor.lesson("Review game")

    for colour, row in enumerate(["#review-black", "#review-white"]):
        expect(page.locator(f"{row} td").first).to_have_text(f"{review.accuracy(colour):.0%}")
    chips = page.get_by_role("group", name="Graded moves").get_by_role("button")
    for chip, move in zip(chips.all(), review.moves, strict=True):
        grade = "(best|good)" if move.cost == 0 else move.grade  # proven moves can tie
        expect(chip).to_have_accessible_name(re.compile(f"Move {move.number}: {grade}"))

    assert len(mistakes) >= 2
    for button, move in [("Next", mistakes[0]), ("Next", mistakes[1]), ("Previous", mistakes[0])]:
        visitor.button(f"{button} mistake").click()
        expect(verdict).to_contain_text(f"Move {move.number} is a blunder")

    before = mistakes[0].before.position
    visitor.button("Best line").click()
    best = int(page.locator("#board .foreseen", has_text="1").get_attribute("data-cell"))
    assert best in winning_moves(before)
    assert len(visitor.stones()) == 1 + mistakes[0].number

    for cell, words in [
        (mistakes[0].after.position.moves[-1], "blunder"),
        (best, "chance is 100%"),
    ]:
        visitor.button("Retry").click()
        visitor.button(f"Cell {before.board.cell_names[cell]}, empty").click()
        expect(verdict).to_have_text(re.compile(f"^Your try .*{words}"))
    visitor.tab("Share")
    assert visitor.download(visitor.button("Save record")).position.moves == record.position.moves


def test_analysis_deepens_and_its_variations_leave_the_game_as_it_was(visit):
    visitor = visit("board=triangle:7&moves=a1,b2&white=ai")
    page = visitor.page
    searched = "() => +/after ([\\d,]+)/.exec(outlook.textContent)?.[1].replace(',', '')"
    visitor.lesson("Analysis board")

    first = page.wait_for_function(searched).json_value()
    page.wait_for_function(f"() => ({searched})() > {first}")
    page.evaluate("hold()")
    expect(page.locator("#board .candidate")).to_have_count(5)
    [best] = visitor.marked("top")
    page.get_by_role("group", name="Top moves").get_by_role("button").first.click()
    visitor.play("a7" if best != 27 else "g1")  # for White, whom Ginny plays in the game
    assert visitor.position().moves[:3] == (0, 8, best)

    visitor.button("First move").click()
    visitor.play("c3")
    expect(page.get_by_role("combobox", name="Variation").get_by_role("option")).to_have_count(3)
    visitor.button("Close analysis").click()
    assert visitor.position().moves == (0, 8)
    expect(page.locator("#name-white")).to_contain_text("Ginny")


def test_any_position_is_set_up_analysed_and_kept(visit):
    visitor = visit("board=triangle:4")
    page = visitor.page
    visitor.lesson("Analysis board")
    visitor.button("Set up").click()

    for brush, cells in {"White stone": "a1 a2 a3", "Black stone": "b3 d1", "Erase": "d1"}.items():
        page.get_by_role("radio", name=brush).check()
        for cell in cells.split():
            page.get_by_role("button", name=f"Cell {cell},").click()
    page.get_by_role("radio", name="White to move").check()
    visitor.button("Analyse").click()
    visitor.reload()

    expect(page.locator("#outlook")).to_have_text("White wins with best play.")
    assert visitor.stones() == {0: "white", 4: "white", 7: "white", 8: "black"}
    assert visitor.marked("top") == [9]


def test_a_puzzle_refuses_a_wrong_move_and_is_won_against_ginnys_defence(visit):
    start = Position.setup(make_board(PUZZLE["board"]), PUZZLE["black"], PUZZLE["white"])
    names = start.board.cell_names
    assert [names[cell] for cell in winning_moves(start)] == [PUZZLE["solution"]]
    visitor = visit("board=hex:5&moves=a1,b2")
    page, text = visitor.page, visitor.page.locator("#puzzle-text")
    open_puzzle(visitor)

    visitor.button("Cell d1, empty").click()
    expect(text).to_contain_text("White can force a win")
    visitor.button("Take back").click()

    position = start
    while position.winner is None:
        visitor.button(f"Cell {names[winning_moves(position)[0]]}, empty").click()
        expect(visitor.status).to_have_text(re.compile("^Black (to move|wins)$"))
        stones = visitor.stones()
        colours = [[cell for cell in stones if stones[cell] == own] for own in ("black", "white")]
        position = Position.setup(start.board, *colours)
    assert len(colours[1]) > len(PUZZLE["white"])
    expect(text).to_have_text("Solved.")

    visitor.reload()
    expect(page.get_by_text("1 of 1 solved")).to_be_visible()
    visitor.button("Close puzzles").click()
    assert visitor.position().moves == (0, 6)


def test_every_puzzle_that_comes_with_the_page_is_set_up_with_its_answer():
    puzzles = json.loads((WEB / "public" / "puzzles.json").read_text())["puzzles"]
    source = """
    import { setUp } from "@/learn/puzzle-set";
    export default (all) => all.map(setUp).map(({ start, solution }) => [start.stones, solution]);
    """

    for puzzle, found in zip(puzzles, run_typescript(source, puzzles), strict=True):
        start = Position.setup(make_board(puzzle["board"]), puzzle["black"], puzzle["white"])
        assert found == [start.stones.tolist(), start.board.cell(puzzle["solution"])]


@pytest.fixture
def student(visit):
    """A visitor who is Black in a game against Ginny, after a1, b1, c1 and a2."""
    return visit("board=triangle:5&moves=a1,b1,c1,a2&white=ai", ginny="scripted")


def retry_the_third_move(visitor):
    visitor.lesson("Review game")
    for control in ("Previous move", "Retry"):
        visitor.button(control).click()
    visitor.play("c2")
    expect(visitor.page.locator("#verdict")).to_contain_text("Your try is")


def test_playing_on_after_a_retry_continues_from_the_new_move(student):
    retry_the_third_move(student)

    student.button("Play on from here").click()

    student.wait_for_move(4)
    assert student.position().moves == (0, 1, 7, 14)
    student.listed("4 moves · Played on from move 3", "Unfinished · 4 moves · Triangle")


def test_a_reload_keeps_a_review_with_its_grades_and_its_retry(student):
    retry_the_third_move(student)
    verdict = student.page.locator("#verdict").inner_text()
    student.page.add_init_script("hold()")  # Ginny never loads, so nothing can be graded again.

    student.reload()

    expect(student.page.locator("#verdict")).to_have_text(verdict)
    expect(student.page.locator("#review-black td").first).to_have_text("100%")
    assert student.position().moves == (0, 1, 7)


@pytest.mark.parametrize("interruption", ["reload", "new game"])
def test_ginny_still_plays_a_game_that_was_left_on_the_analysis_board(student, interruption):
    student.lesson("Analysis board")
    student.play("e1", "d1")

    if interruption == "reload":
        student.reload()
        expect(student.page.locator("#name-white")).to_contain_text("Ginny")
        student.button("Close analysis").click()
    else:
        student.start_again()
        student.tab("My games")
        student.button("Resume").click()

    assert student.position().moves == (0, 1, 2, 5)
    student.play("b2")
    student.wait_for_move(6)


def test_analysing_a_puzzle_keeps_the_game_and_adds_nothing_to_my_games(student):
    open_puzzle(student)
    student.button("Analyse").click()
    click(student, "c1")

    student.listed("Unfinished · 4 moves · Triangle")
    for control in ("Close analysis", "Close puzzles"):
        student.button(control).click()
    assert student.position().moves == (0, 1, 2, 5)


def test_a_puzzle_does_not_praise_a_later_move_that_loses_and_can_be_restarted(student):
    text = student.page.locator("#puzzle-text")
    open_puzzle(student)
    click(student, "a3")
    expect(student.status).to_have_text("Black to move")
    expect(text).to_contain_text("That is the winning move")

    student.page.evaluate("() => { window.think = () => ({ winRate: 0.9 }); }")
    click(student, "d1")

    expect(text).to_contain_text("Ginny now expects White to win")
    student.button("Restart").click()
    expect(text).to_contain_text("Black to play and win")
    assert student.stones() == {0: "black", 1: "white"}


def test_the_focus_stays_in_a_lesson_when_its_button_is_disabled(student):
    open_puzzle(student)
    click(student, "d1")

    student.button("Take back").press("Enter")

    expect(student.button("Take back")).to_be_disabled()
    expect(student.page.get_by_role("region", name="Puzzles")).to_be_focused()
