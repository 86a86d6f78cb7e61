"""The hint, the heat map and the graph say only what is true."""

import re

import numpy as np
from playwright.sync_api import expect
from tiny import tiny_model

from ytrain import Ginny, Position, make_board


def labels(visitor, mark):
    script = "all => all.map(mark => [Number(mark.dataset.cell), mark.textContent])"
    return dict(visitor.page.locator(f"#board .{mark}").evaluate_all(script))


def test_the_heat_map_is_a_swap_map_until_the_pie_is_decided_and_agrees_with_the_hint(visit):
    visitor = visit("board=triangle:7&white=human")
    page, hint = visitor.page, visitor.page.locator("#hint-text")
    visitor.tab("Learn")
    visitor.switch("Heat map").check()
    expect(page.locator("#board .opening")).to_have_count(28)
    expect(page.get_by_text("Swap map:")).to_be_visible()

    start, ginny = Position.start(make_board("triangle:7")), Ginny(tiny_model(), 0)
    chances = [100 - 100 * ginny.analyse(start.play(cell)).win_rate for cell in range(28)]
    shown = [int(text.removesuffix("%")) for _, text in sorted(labels(visitor, "opening").items())]
    assert np.isclose(shown, chances, atol=0.51).sum() >= 24  # the four fairest are searched

    for board, cell, advice in [("triangle:3", "b1", "take"), ("triangle:3", "a1", "leave")]:
        visitor.go(f"board={board}&moves={cell}")
        visitor.button("Hint").click()
        expect(hint).to_have_text(re.compile("take the stone" if advice == "take" else "play"))
        assert visitor.position().moves[0] in visitor.marked(f"opening.{advice}")

    visitor.play("c1")
    expect(page.locator("#board .spot").first).to_be_visible()
    shares = list(filter(None, labels(visitor, "spot").values()))
    assert shares and all(re.fullmatch(r"\d+%", share) for share in shares)


def test_no_aid_or_lesson_changes_the_advice_on_a_first_stone_or_paints_over_it(visit):
    # As in a real search, the answer depends on the budget and on what the tree already holds.
    think = """
    const trees = {};
    window.think = ({ seat, simulations }) => {
      const earlier = seat === null ? 0 : (trees[seat] = (trees[seat] ?? -1) + 1);
      const fresh = simulations === 256 && !earlier;
      return fresh ? { move: -1, winRate: 0.56 } : { line: [-1], winRate: 0.47 };
    };
    """
    visitor = visit("board=triangle:5&moves=b2", ginny="scripted", script=think)
    page, judged = visitor.page, visitor.page.locator("#board .opening[data-cell='6']")
    visitor.tab("Learn")
    visitor.switch("Win-rate graph").check()
    expect(page.locator("#graph-caption")).to_contain_text("%")
    caption = page.locator("#graph-caption").inner_text()

    visitor.switch("Heat map").check()
    expect(judged).to_have_text("56%")
    for control in ("Analysis board", "Close analysis", "Hint"):
        visitor.button(control).click()

    expect(judged).to_have_text("56%")
    expect(page.locator("#hint-text")).to_have_text("Ginny would take the stone")
    expect(page.locator("#graph-caption")).to_have_text(caption)
    expect(judged.locator("path")).to_have_css("fill", "none")


def test_a_hint_names_a_number_only_when_the_board_shows_it(visit):
    visitor = visit("board=bent:4&moves=1,2", ginny="scripted")
    hint = visitor.page.locator("#hint-text")
    visitor.button("Hint").click()
    expect(hint).to_have_text("Ginny would play the ringed cell")
    assert labels(visitor, "names > g") == {}

    visitor.switch("Coordinates").check()

    [cell] = visitor.marked("hint")
    expect(hint).to_have_text(f"Ginny would play {labels(visitor, 'names > g')[cell]}")


def test_the_aids_follow_ginny_as_it_plays_itself(visit):
    visitor = visit("board=triangle:5&moves=a1,b2,c1,b3&skill=1")
    page = visitor.page
    page.evaluate("hold()")
    visitor.seat("White", "AI").check()
    visitor.seat("Black", "AI").click()
    visitor.answer("Let Ginny play")
    visitor.tab("Learn")
    visitor.switch("Heat map").check()
    visitor.switch("Win-rate graph").check()
    visitor.button("Hint").click()
    page.evaluate("""() => {
      const count = (part) => document.querySelectorAll(`#board .${part}`).length;
      const caption = document.getElementById("graph-caption");
      window.advised = new Set();
      new MutationObserver(() => {
        const aided = count("spot") && count("hint") && /%/.test(caption.textContent);
        if (aided) advised.add(count("stone"));
      }).observe(document.body, { subtree: true, childList: true });
      release();
    }""")

    visitor.wait_for_the_end()

    moves = len(visitor.position().moves)
    assert page.evaluate("[...advised]") == list(range(4, moves))
    heights = re.findall(r" ([\d.]+)", page.locator("#graph-area").get_attribute("d"))
    assert len(heights) == moves + 5 and len(set(heights)) > 2
