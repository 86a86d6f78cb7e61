"""Score a model on positions whose answers are known. Training never uses these positions.

python benchmarks/solved.py FOLDER [MODEL]

FOLDER holds the public test files: first-moves.tsv, hex-puzzles/, y-solved/ and hex-estimates/.
"""

import argparse
import csv
import json
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

import numpy as np

import ytrain
from ytrain import Ginny, Model, Position

Trials = Iterator[tuple[str, bool]]  # each question's name, and whether the answer was right

COLOURS = {"black": ytrain.BLACK, "white": ytrain.WHITE}


def read_table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def swaps(folder: Path, model: Model, simulations: int) -> Trials:
    """Yield whether Ginny swaps exactly the winning first moves, on solved triangular boards."""
    for row in read_table(folder / "first-moves.tsv"):
        board, winning = ytrain.make_board(row["board"]), row["winning_first_moves"].split()
        if board.family == "triangle" and board.num_cells >= 15:
            for cell in board.cell_names:
                move = Ginny(model, simulations).choose(Position.start(board, pie=True).play(cell))
                yield f"{board.name} {cell}", (move == ytrain.SWAP) == (cell in winning)


def hex_puzzles(folder: Path, model: Model, simulations: int) -> Trials:
    for row in read_table(folder / "hex-puzzles/answers.tsv"):
        if row["question"] == "winning moves":
            end = ytrain.read_record(folder / "hex-puzzles" / row["file"]).position
            black, white = ((end.stones == colour).nonzero()[0] for colour in COLOURS.values())
            position = Position.setup(end.board, black, white, COLOURS[row["to_move"]])
            move = position.move_name(Ginny(model, simulations).choose(position))
            yield row["file"], move in row["answer"].split()


def solved_y(folder: Path, model: Model, simulations: int) -> Trials:
    lines = (folder / "y-solved/positions.jsonl").read_text().splitlines()
    for number, row in enumerate(map(json.loads, lines), 1):
        name = row["board"]
        board = ytrain.make_board(folder / "y-solved" / name if name.endswith(".json") else name)
        position = Position.setup(board, row["black"], row["white"], COLOURS[row["to_move"]])
        move = position.move_name(Ginny(model, simulations).choose(position))
        yield f"line {number}", move in map(str, row["winning"])


def hex_estimates(folder: Path, model: Model) -> None:
    """Print how often the network, with no search, agrees with a stronger program's estimates."""
    rows, ginny = read_table(folder / "hex-estimates/positions.tsv"), Ginny(model, 0)
    for name in sorted({row["board"] for row in rows}):
        board, agreed = ytrain.make_board(name), []
        for row in (row for row in rows if row["board"] == name):
            position = reduce(Position.play, row["moves"].split(), Position.start(board))
            ((policy, win_rate),) = ginny.evaluate([position])
            move = position.move_name(int(policy.argmax()))
            same_favourite = (win_rate > 0.5) == (float(row["mover_win_rate"]) > 0.5)
            agreed.append((same_favourite, move in row["good_moves"].split()))
        favourite, listed = np.mean(agreed, axis=0)
        print(f"{len(agreed)} on {name}: the favourite {favourite:.0%}, a listed move {listed:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("model", nargs="?", default="ginny")
    options = parser.parse_args()
    model = ytrain.load_model(options.model)
    for title, trials, simulations in (
        ("Swap decisions on triangles 5 to 9", swaps, 1024),
        ("Hex puzzles", hex_puzzles, 1024),
        ("Solved Y positions", solved_y, 64),
    ):
        results = list(trials(options.folder, model, simulations))
        wrong = [name for name, right in results if not right]
        print(f"{title}, {simulations:,} simulations: {len(results) - len(wrong)}/{len(results)}")
        if wrong:
            print("  wrong: " + ", ".join(wrong))
    hex_estimates(options.folder, model)


if __name__ == "__main__":
    main()
