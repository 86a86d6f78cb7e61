import json
import os

import numpy as np
import pytest
from sample_boards import stacked, wheel
from solver import solver as brute_force

from ytrain import Position, YtrainError, make_board, solve
from ytrain.boards import board_from_json
from ytrain.boards.symmetry import symmetries
from ytrain.rules import BLACK, EMPTY, WHITE
from ytrain.search.solver.saving import load_table, save_table
from ytrain.solver import Solver

POSITIONS = int(os.environ.get("YTRAIN_SOLVER_POSITIONS", 40))  # on each board
BOARDS = {
    **{name: name for name in ("triangle:4", "triangle:6", "triangle:9", "bent:4", "bent:6")},
    **{name: name for name in ("hex:3", "hex:5", "hex:4x6", "mudcrack:14:1", "mudcrack:40:2")},
    "stacked": stacked(16, 1),
    "wheel": wheel(13),
}


def board_named(name):
    source = BOARDS[name]
    return make_board(source) if isinstance(source, str) else board_from_json(source)


def undecided(board, rng, empties):
    """Filled at random, but never so as to win: such positions are far sharper than most."""
    while True:
        position = Position.start(board)
        for cell in rng.permutation(board.num_cells):
            if len(position.legal) <= empties:
                return position
            for colour in rng.permutation(2).tolist():
                turned = Position(board, position.stones, colour, None, (), False)
                if (after := turned.play(cell)).winner is None:
                    position = Position(board, after.stones, int(rng.integers(2)), None, (), False)
                    break


def play_out(position, line):
    for move in line:
        position = position.play(move)
    return position


@pytest.mark.parametrize("name", BOARDS)
def test_winning_moves_and_lines_agree_with_brute_force(name):
    board, rng = board_named(name), np.random.default_rng(1)
    solver, winning = Solver(board, threads=1), brute_force(board)
    for _ in range(POSITIONS):
        position = undecided(board, rng, rng.integers(6, 12))
        expected = winning(position)

        found = solver.solve(position, "all", None)

        assert set(found.winning_moves) == expected
        assert found.winner == (position.to_move if expected else 1 - position.to_move)
        assert not found.unproven_moves
        for move in found.line:
            assert position.to_move != found.winner or move in winning(position)
            position = position.play(move)
        assert position.winner == found.winner


@pytest.mark.parametrize("name", BOARDS)
def test_the_winner_needs_no_cell_outside_the_carrier(name):
    board, rng = board_named(name), np.random.default_rng(2)
    prover, winning = Solver(board, threads=1).prover, brute_force(board)
    for _ in range(POSITIONS):
        position = undecided(board, rng, rng.integers(6, 13))

        winner, carrier = prover.prove(position, np.inf, lambda: True)

        stones = np.where(position.stones == EMPTY, 1 - winner, position.stones)
        stones[carrier] = EMPTY
        black, white = (np.flatnonzero(stones == colour) for colour in (BLACK, WHITE))
        narrowed = Position.setup(board, black, white, position.to_move)
        assert narrowed.winner is None
        assert bool(winning(narrowed)) == (winner == position.to_move)


@pytest.mark.parametrize(
    ("name", "count"),
    [("triangle:6", 12), ("bent:6", 12), ("hex:5", 4), ("hex:4x6", 2), ("mudcrack:40:2", 2)],
)
def test_a_board_has_the_symmetries_of_its_shape(name, count):
    """In Y each rotation or reflection may also exchange the colours."""
    assert len(symmetries(make_board(name))) == count


def test_the_player_with_the_shorter_way_wins_oblong_hex_moving_second():
    board = make_board("hex:4x5")

    winners = {solve(Position.setup(board, to_move=mover)).winner for mover in (BLACK, WHITE)}

    assert len(winners) == 1


def test_threads_and_a_full_table_change_no_result():
    position = Position.start(make_board("hex:6"))
    position = play_out(position, ["a4"])

    roomy = solve(position, moves="all", threads=1)
    cramped = solve(position, moves="all", threads=3, memory=1)

    assert cramped.winner == roomy.winner == BLACK  # a4 is among the published winning openings
    assert cramped.losing_moves == roomy.losing_moves


def test_a_search_that_runs_out_of_time_claims_nothing():
    found = solve(Position.start(make_board("bent:7")).play(0).play(1), moves="all", seconds=0)

    assert (found.winner, found.line, found.winning_moves) == (None, (), ())
    assert len(found.unproven_moves) + len(found.losing_moves) == 53


def test_a_saved_table_spares_the_work_that_it_holds(tmp_path):
    start = Position.start(make_board("hex:7"))
    first, second = Solver(start.board, threads=1), Solver(start.board, threads=1)
    assert not first.prover.prove(start, 300, lambda: True)
    save_table(tmp_path / "work.npz", start.board, first.prover.table)

    second.prover.adopt(load_table(tmp_path / "work.npz", start.board))

    assert second.prover.prove(start, np.inf, lambda: True).winner == BLACK
    first.prover.prove(start, np.inf, lambda: True)
    assert second.prover.nodes == first.prover.nodes - 300
    with pytest.raises(YtrainError, match="another board"):
        load_table(tmp_path / "work.npz", make_board("hex:6"))


def test_the_published_first_moves_of_small_boards(public_data):
    rows = dict(
        row.split("\t") for row in (public_data / "first-moves.tsv").read_text().splitlines()
    )
    for name in ("triangle:2", "triangle:5", "triangle:6", "hex:2", "hex:4", "hex:5"):
        board = make_board(name)

        found = solve(Position.start(board), moves="all")

        assert set(found.winning_moves) == set(map(board.cell, rows[name].split()))


def test_a_sample_of_the_public_solved_positions(public_data):
    folder = public_data / "y-solved"
    for row in map(json.loads, (folder / "positions.jsonl").read_text().splitlines()[::8]):
        name = row["board"]
        board = make_board(str(folder / name) if name.endswith(".json") else name)
        position = Position.setup(board, row["black"], row["white"], int(row["to_move"] == "white"))

        found = solve(position, moves="all")

        assert set(found.winning_moves) == set(map(board.cell, row["winning"]))
