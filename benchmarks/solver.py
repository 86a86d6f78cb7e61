"""Time the solver, and check it against published answers.

python benchmarks/solver.py FOLDER [BOARD ...] [--threads N] [--seconds N]

FOLDER holds the public test files: first-moves.tsv and y-solved/. With no BOARD, it solves every
position of y-solved. Otherwise it works out which first moves win on each BOARD.
"""

import argparse
import json
from pathlib import Path

import ytrain
from ytrain import Position


def solved_positions(folder: Path, threads: int | None) -> None:
    """Solve each test position, and print how many have the published winning moves."""
    rows = [json.loads(line) for line in (folder / "positions.jsonl").read_text().splitlines()]
    right, times = 0, []
    for row in rows:
        name = row["board"]
        board = ytrain.make_board(folder / name if name.endswith(".json") else name)
        mover = ytrain.WHITE if row["to_move"] == "white" else ytrain.BLACK
        position = Position.setup(board, row["black"], row["white"], mover)
        found = ytrain.solve(position, moves="all", threads=threads)
        right += set(map(position.move_name, found.winning_moves)) == set(map(str, row["winning"]))
        times.append(found.seconds)
    print(
        f"{right} of {len(rows)} right, in {sum(times):.1f} s; the longest took {max(times):.1f} s"
    )


def first_moves(name: str, published: str | None, threads: int | None, seconds: float) -> None:
    """Solve every first move of a board, and print whether the winning ones are as published."""
    start = Position.start(ytrain.make_board(name))
    found = ytrain.solve(start, moves="all", threads=threads, seconds=seconds)
    winning = set(map(start.move_name, found.winning_moves))
    verdict = f"{len(found.unproven_moves)} unproven"
    if published and not found.unproven_moves:
        verdict = "as published" if winning == set(published.split()) else "NOT AS PUBLISHED"
    print(
        f"{name}: {len(winning)} of {start.board.num_cells} first moves win, {verdict};"
        f" {found.nodes:,} positions in {found.seconds:.1f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("boards", nargs="*")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--seconds", type=float, default=600)
    options = parser.parse_args()
    lines = (options.folder / "first-moves.tsv").read_text().splitlines()
    published = dict(line.split("\t") for line in lines)
    ytrain.solve(Position.start(ytrain.make_board("hex:6")))  # loads the compiled code
    if not options.boards:
        solved_positions(options.folder / "y-solved", options.threads)
    for name in options.boards:
        first_moves(name, published.get(name), options.threads, options.seconds)


if __name__ == "__main__":
    main()
