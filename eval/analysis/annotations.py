"""This module writes a review back into its game's SGF, as comments and variations."""

import re
import zlib
from pathlib import Path

from ytrain.eval.analysis import text
from ytrain.eval.analysis.findings import Review
from ytrain.records.sgf_syntax import game_text
from ytrain.records.sgf_tree import SIGNATURE, Variation
from ytrain.records.sgf_writer import record_tree

# The property YC holds a checksum of the rest of its game, which shows whether a user has edited
# the file since it was written.
_CHECKSUM = re.compile(rb"\(*;FF\[4\]YC\[([0-9a-f]{8})\]")


def annotated_sgf(review: Review) -> str:
    """Return the game as SGF, with Ginny's comments and variations and a checksum."""
    remarks = {0: _summary(review), **{move.number: text.outcome(move) for move in review.moves}}
    # Advice on the last position goes in a comment. No move follows that position, so SGF would
    # read a variation there as more moves of the game itself.
    if review.end.line:
        remarks[len(review.moves)] += f" {text.advice(review.end)}"
    signature = SIGNATURE.format(review.simulations)
    variations = {
        move.number: Variation(
            move.colour,
            move.before.line[: text.LINE_MOVES],
            f"{signature}In place of move {move.number}. {text.advice(move.before)}",
        )
        for move in review.moves
        if move.before.line and move.score is not None and not move.is_best
    }
    signed = {number: signature + remark for number, remark in remarks.items()}
    items = record_tree(review.record).annotated(signed, variations)
    place, root = next((n, item) for n, item in enumerate(items) if isinstance(item, dict))
    kept = {name: values for name, values in root.items() if name not in ("FF", "YC", "CA")}
    items[place] = {"FF": ["4"], "CA": ["UTF-8"], **kept}
    start, mark, rest = game_text(items).partition("FF[4]")
    return f"{start}{mark}YC[{zlib.crc32(rest.encode()):08x}]{rest}"


def is_untouched(path: Path) -> bool:
    """Return whether the file holds only games from `annotated_sgf`, exactly as it wrote them."""
    wanted = found = 0
    with path.open("rb") as file:
        while line := file.readline(1 << 20):
            if checksum := _CHECKSUM.match(line):
                if found != wanted:
                    return False
                wanted, found, line = int(checksum[1], 16), 0, line[checksum.end() :]
            found = zlib.crc32(line, found)
    return found == wanted


def _summary(review: Review) -> str:
    start = f"At the start, Black wins {text.percent(review.start.black_win_rate)}."
    return " ".join(filter(None, (start, text.accuracies(review))))
