"""A review as one HTML file that needs no other."""

from collections.abc import Iterator
from html import escape

from ytrain.boards.picture import MARK
from ytrain.eval import analysis_text as words
from ytrain.eval.analysis_pictures import ADVICE, board_svg, during, graph_svg
from ytrain.eval.analysis_review import Opinion, Review, ReviewedMove

_STYLE = """
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1240px; margin: 1.2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; margin: 0; }
p, ul { margin: 0.3rem 0; }
[hidden] { display: none; }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr));
       gap: 1rem 2rem; margin-top: 1rem; align-items: start; }
svg { display: block; width: 100%; height: auto; max-height: 68vh; }
nav, #caption { text-align: center; margin-top: 0.5rem; }
#caption { min-height: 3em; }
button { font: inherit; cursor: pointer; }
nav button { padding: 0.35rem 0.9rem; }
td button, li button { all: unset; cursor: pointer; }
li button { text-decoration: underline dotted; vertical-align: top; }
button:focus-visible { outline: 2px solid var(--advice); }
rect[data-go] { cursor: pointer; }
#moves { position: relative; max-height: 52vh; overflow: auto; margin-top: 0.6rem; }
table { width: 100%; border-collapse: collapse; white-space: nowrap;
        font-variant-numeric: tabular-nums; }
th { position: sticky; top: 0; background: Canvas; }
th, td { padding: 0.12rem 0.45rem; text-align: right; }
tr > :is(:nth-child(2), :last-child) { text-align: left; }
td:hover:has(button) { background: #8882; }
td:has([aria-current="true"]) { background: color-mix(in srgb, var(--advice) 25%, transparent); }
td b { color: var(--mistake); }
i { display: inline-block; width: 0.7em; height: 0.7em; margin-right: 0.4em; border-radius: 50%;
    border: 1px solid #888; background: #fff; }
i.Black { background: #222; }
.muted { opacity: 0.7; font-size: 0.9em; }
"""
_SCRIPT = """
const all = (selector) => document.querySelectorAll(selector);
const [moves, last] = [all("#moves")[0], all("#caption > p").length - 1];
let frame = Number(document.body.dataset.frame);

function show(wanted) {
  frame = Math.max(wanted & 1, Math.min(wanted, last - 1 + (wanted & 1)));
  for (const part of all("[data-first]")) {
    part.toggleAttribute("hidden", frame < part.dataset.first || frame > part.dataset.last);
  }
  for (const button of all("td button")) {
    button.ariaCurrent = Number(button.dataset.go) === frame;
    if (button.ariaCurrent !== "true") continue;
    const row = button.closest("tr");
    const [top, room] = [row.offsetTop, moves.clientHeight - 2 * row.offsetHeight];
    moves.scrollTop = Math.max(top - room, Math.min(moves.scrollTop, top - 2 * row.offsetHeight));
  }
}

function press(key) {
  const other = frame % 2 ? frame + 1 : frame - 1; // a move, and the line in its place
  const targets = { Home: 0, ArrowLeft: frame - 2, ArrowRight: frame + 2, End: last - 1, l: other };
  if (key in targets) show(targets[key]);
  return key in targets;
}

addEventListener("keydown", (event) => {
  if (!(event.altKey || event.ctrlKey || event.metaKey) && press(event.key)) event.preventDefault();
});
addEventListener("click", ({ target }) => {
  const { go, key } = target.closest("[data-go], [data-key]")?.dataset ?? {};
  if (go) show(Number(go));
  else press(key);
});
show(frame);
"""
_KEYS = {"Home": "Start", "ArrowLeft": "Back", "ArrowRight": "Next", "End": "End", "l": "Line"}
_HELP = (
    "Click a move, a line or the graph, or use the arrow keys. L switches between a move and"
    " Ginny's line. ?? marks a move that lost the game, ? another mistake, and a blue ring a"
    " better move."
)


def review_html(review: Review) -> str:
    shown = 2 * len(review.moves) or 1  # a puzzle opens on its answer
    title = escape(words.title(review))
    keys = " ".join(f'<button data-key="{key}">{label}</button>' for key, label in _KEYS.items())
    captions = (during(f, f, shown, escape(text), "p") for f, text in enumerate(_captions(review)))
    verdict = "".join(f"<p>{escape(sentence)}</p>" for sentence in words.verdict(review))
    blamed = "".join(
        f"<li>{_go(2 * move.number, escape(words.blame(move)))}</li>"
        for move in review.losing_moves
    )
    return f"""<!doctype html>
<html lang="en" style="--advice: {ADVICE}; --mistake: {MARK}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>{title}</title><style>{_STYLE}</style></head>
<body data-frame="{shown}"><h1>{title}</h1><p>{words.result(review)}</p><main>
<section id="board">{board_svg(review, shown)}<nav>{keys}</nav>
<div id="caption" role="status">{"".join(captions)}</div><p class="muted">{_HELP}</p></section>
<section><b>Black's win rate</b>{graph_svg(review, shown)}{verdict}<ul>{blamed}</ul>
<div id="moves"><table><thead><tr><th>#</th><th>Move</th><th>Black</th><th>Cost</th>
<th>Ginny's choice and line</th></tr></thead><tbody>{"".join(_rows(review))}</tbody></table></div>
</section></main><script>{_SCRIPT}</script></body></html>
"""


def _captions(review: Review) -> Iterator[str]:
    """One for each frame."""
    yield f"At the start, Black wins {words.percent(review.start.black_win_rate)}."
    for move in review.moves:
        yield f"Before move {move.number}: {_outlook(move.before)}"
        yield _played(move)
    yield _outlook(review.end)


def _outlook(opinion: Opinion) -> str:
    winner = opinion.position.winner
    return words.advice(opinion) if winner is None else f"{words.colour_name(winner)} has won."


def _played(move: ReviewedMove) -> str:
    text = f"Move {move.number}: {words.colour_name(move.colour)} plays {move.name}."
    text += f" Black wins {words.percent(move.after.black_win_rate)}."
    if not move.is_best and move.before.line:
        text += f" Ginny prefers {move.before.line_names[0]}."
    return text


def _rows(review: Review) -> Iterator[str]:
    for move in review.moves:
        colour, frame = words.colour_name(move.colour), 2 * move.number
        stone = f'<i class="{colour}" role="img" aria-label="{colour}"></i>'
        yield _row(
            str(move.number),
            _go(frame, f"{stone}{move.name} <b>{words.mark(review, move)}</b>"),
            words.percent(move.after.black_win_rate),
            words.cost(move),
            _go(frame - 1, words.line(move.before)),
        )
    if review.end.line:
        yield _row("", "next", "", "", _go(2 * len(review.moves) + 1, words.line(review.end)))


def _row(*cells: str) -> str:
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>\n"


def _go(frame: int, content: str) -> str:
    return f'<button data-go="{frame}">{content}</button>' if content else ""
