"""A ladder's report: one HTML file that needs no other, and no script."""

from collections.abc import Iterable, Sequence
from html import escape

from ytrain.eval.elo_plot import elo_svg
from ytrain.eval.standings import Standings

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 860px; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin-bottom: 0; }
h2 { font-size: 1.25rem; margin: 2.2rem 0 0.6rem; padding-top: 1rem; border-top: 1px solid #ddd; }
h3 { font-size: 1rem; margin: 1.6rem 0 0.2rem; }
h2 small, .muted { color: #666; font-weight: normal; }
p { margin: 0.3rem 0; }
svg { max-width: 100%; height: auto; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 0.2rem 0.8rem; text-align: right; }
tr > :first-child { text-align: left; padding-left: 0; }
tbody th { font-weight: normal; }
thead th { border-bottom: 1px solid #bbb; }
.cross { font-size: 13px; }
.cross td, .cross thead th + th { padding: 0.25rem 0.3rem; min-width: 2.3rem; text-align: center; }
.cross td { border: 1px solid #eee; }
.cross .self { background: #eee; }
.note { border-left: 3px solid #b3591a; padding-left: 0.6rem; margin: 0.8rem 0; }
"""
_HOW_TO_READ = (
    "Intervals are 95%, taken over pairs of games. Each includes the uncertainty of the whole"
    " chain back to the anchor, so neighbours are better compared by “Beats next”: the confidence"
    " that a player is stronger than the one below it. An arrow marks a bound."
)


def ladder_html(boards: Sequence[Standings], remarks: Sequence[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>Elo ladder</title><style>{_STYLE}</style></head>'
        f"<body><h1>Elo ladder</h1><p>{escape(' '.join(remarks))}</p>"
        f'<p class="muted">{_HOW_TO_READ}</p>{"".join(map(_section, boards))}</body></html>\n'
    )


def _section(standings: Standings) -> str:
    notes = "".join(f'<p class="note">{escape(note)}</p>' for note in standings.notes())
    headings, *rows = standings.table()
    body = (_row(name, (f"<td>{escape(cell)}</td>" for cell in rest)) for name, *rest in rows)
    return (
        f"\n<h2>{escape(standings.board)} <small>{standings.games:,} games</small></h2>"
        f"{elo_svg([standings])}{notes}<h3>Ratings</h3>{_table('ratings', headings, body)}"
        '<h3>Cross-table</h3><p class="muted">The row’s wins and losses against the column.</p>'
        f"{_cross_table(standings)}"
    )


def _cross_table(standings: Standings) -> str:
    wins, places = standings.wins, range(len(standings.ratings))

    def cell(row: int, column: int) -> str:
        won, lost = wins[row][column], wins[column][row]
        if won + lost == 0:
            return '<td class="self"></td>' if row == column else "<td></td>"
        lead = (won - lost) / (won + lost)
        colour = "31, 111, 181" if lead > 0 else "214, 110, 40"
        return f'<td style="background: rgba({colour}, {abs(lead) * 0.45:.2f})">{won}–{lost}</td>'

    rows = (
        _row(f"{row + 1}. {standings.ratings[row].player}", (cell(row, c) for c in places))
        for row in places
    )
    return _table("cross", ["Player", *(str(place + 1) for place in places)], rows)


def _row(heading: str, cells: Iterable[str]) -> str:
    return f'<tr><th scope="row">{escape(heading)}</th>{"".join(cells)}</tr>\n'


def _table(kind: str, headings: Sequence[str], rows: Iterable[str]) -> str:
    head = "".join(f'<th scope="col">{heading}</th>' for heading in headings)
    return (
        f'<div class="scroll"><table class="{kind}"><thead><tr>{head}</tr></thead>'
        f"<tbody>{''.join(rows)}</tbody></table></div>"
    )
