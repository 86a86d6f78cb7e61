"""Reaching every cell on a phone, turning the board, and slips of the hand."""

import numpy as np
import pytest
from browsers import CELL_CENTRE, cell_centre, freeze, phone
from playwright.sync_api import expect

from ytrain.rules import SWAP

# Whatever else is drawn over the board's frame, and so could take a cell's tap.
COVERS = """() => {
  const board = document.getElementById("board"), found = new Set();
  const { left, top, right, bottom } = board.getBoundingClientRect();
  for (let x = left + 5; x < right - 4; x += 12) {
    for (let y = top + 5; y < bottom - 4; y += 12) {
      const element = document.elementFromPoint(x, y);
      if (!board.contains(element)) found.add(element?.outerHTML.slice(0, 60) ?? "off the screen");
    }
  }
  return [...found];
}"""


def tap(visitor, cell):
    visitor.page.touchscreen.tap(*cell_centre(visitor.page, cell))


def centres(visitor):
    script = f"count => Array.from({{ length: count }}, (_, cell) => ({CELL_CENTRE})(cell))"
    return np.array(visitor.page.evaluate(script, visitor.position().board.num_cells))


def outermost_cells(visitor):
    points = centres(visitor)
    return list(dict.fromkeys([*points.argmax(axis=0), *points.argmin(axis=0)]))


@pytest.mark.parametrize(
    ("size", "board"), [((844, 390), "bent:24"), ((844, 290), "bent:9"), ((390, 844), "hex:19")]
)
def test_on_a_phone_nothing_covers_the_zoomed_board_and_its_outermost_cells_play(
    visit, size, board
):
    visitor = visit(f"board={board}&white=human", ginny=False, **phone(*size))
    page, outermost = visitor.page, outermost_cells(visitor)

    for count, cell in enumerate(outermost):
        tap(visitor, cell)
        expect(page.get_by_role("button", name="zoom out")).to_be_in_viewport()
        assert len(visitor.stones()) == count
        assert count or page.evaluate(COVERS) == []
        tap(visitor, cell)

    assert list(visitor.position().moves) == outermost
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]


@pytest.mark.parametrize(
    ("size", "board"), [((390, 844), "bent:9"), ((390, 844), "hex:11"), ((844, 340), "bent:9")]
)
def test_cells_large_enough_for_a_finger_need_one_tap(visit, size, board):
    visitor = visit(f"board={board}&white=human", ginny=False, **phone(*size))
    cells = outermost_cells(visitor)

    for cell in cells:
        tap(visitor, cell)

    assert list(visitor.position().moves) == cells


def test_no_single_tap_ends_or_upsets_a_game_on_a_sideways_phone(visit):
    visitor = visit("board=triangle:5&moves=a1,b1&white=ai", ginny=False, **phone(844, 390))
    page = visitor.page
    visitor.switch("Confirm moves").check()
    page.get_by_role("radio", name="Hex").evaluate("at => at.scrollIntoView({ block: 'end' })")
    page.evaluate("scrollBy(0, 40)")  # The boards to choose from are now just above Confirm move.
    tap(visitor, 2)
    box = visitor.button("Confirm move").bounding_box()

    page.touchscreen.tap(box["x"] + 30, box["y"] - 18)

    assert (visitor.position().moves, visitor.marked("pending")) == ((0, 1), [2])
    expect(page.get_by_role("dialog")).to_have_count(0)
    visitor.button("Cancel").tap()
    radios = [page.get_by_role("radio", name=name) for name in ("Hex", "1 | 1")]
    buttons = [visitor.button(name) for name in ("New game", "Resign", "Swap players")]
    for control in (*radios, *buttons, visitor.switch("Pie rule"), visitor.seat("Black", "AI")):
        page.mouse.move(0, 0)
        control.tap()
        expect(page.get_by_role("dialog")).to_be_visible()
        page.keyboard.press("Escape")
    assert visitor.position().moves == (0, 1)
    expect(visitor.status).to_have_text("Black to move")
    for control in (page.get_by_role("radio", name="Triangle"), visitor.seat("Black", "Human")):
        expect(control).to_be_checked()


def test_a_move_can_wait_to_be_confirmed(visit):
    visitor = visit("board=triangle:5&white=human", ginny=False)
    visitor.switch("Confirm moves").check()

    visitor.play("a1", "b1")
    assert (visitor.stones(), visitor.marked("pending")) == ({}, [1])
    visitor.button("Cancel").click()
    assert visitor.marked("pending") == []

    visitor.play("c1", "c1", "c1")
    assert visitor.position().moves == (2,)
    visitor.button("Confirm move").click()
    assert visitor.position().moves == (2, SWAP)


@pytest.mark.parametrize(("board", "degrees"), [("bent:5", 60), ("hex:4", 30)])
def test_the_board_turns_and_flips_and_still_plays_the_cell_pointed_at(visit, board, degrees):
    visitor = visit(f"board={board}&white=human", ginny=False)

    def shape():
        points = centres(visitor) @ [1, 1j]
        return (points - points.mean()) / points.std()

    before = shape()
    visitor.button("Rotate board").click()
    turned = shape()
    np.testing.assert_allclose(turned, before * np.exp(1j * np.radians(degrees)), atol=0.01)
    visitor.button("Flip board").click()
    visitor.reload()
    np.testing.assert_allclose(shape(), -turned.conj(), atol=0.01)

    names = visitor.position().board.cell_names
    visitor.play(names[1], names[14])
    assert visitor.position().moves == (1, 14)


@pytest.mark.parametrize("hand", ["mouse", "touch", "keys"])
def test_a_double_click_on_the_opening_does_not_spend_the_swap(visit, hand):
    visitor = visit("board=triangle:7&white=human", ginny=False, has_touch=True)
    page = visitor.page
    freeze(page)
    choose = {
        "mouse": lambda: page.mouse.click(*cell_centre(page, 15)),
        "touch": lambda: tap(visitor, 15),
        "keys": lambda: page.get_by_role("application").press("Enter"),
    }[hand]

    choose()
    choose()
    assert visitor.position().moves == (15,)

    page.clock.run_for(1000)
    choose()
    assert visitor.position().moves == (15, SWAP)


def test_the_second_half_of_a_double_click_misses_the_button_that_takes_the_firsts_place(visit):
    visitor = visit("board=triangle:7&moves=a1,b1,c1,d1", ginny=False)
    visitor.button("Previous move").click()
    freeze(visitor.page)

    visitor.button("Play on from here").dblclick()

    assert len(visitor.position().moves) == 3
    expect(visitor.button("Undo")).to_be_hidden()
    visitor.page.mouse.move(0, 0)
    expect(visitor.button("Undo")).to_be_visible()
