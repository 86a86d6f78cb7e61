"""Ginny as a player."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from jaxtyping import Float, Int
from scipy.special import softmax

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.errors import YtrainError, require_range
from ytrain.model import Model, load_model
from ytrain.network.backends import make_evaluator
from ytrain.network.evaluator import Evaluator, Outputs, evaluate, evaluate_positions
from ytrain.network.learner_config import Precision
from ytrain.rules import SWAP, Position
from ytrain.search.puct.choice import main_line, move_scores, pick, prefer_fastest_win
from ytrain.search.puct.opening import fair_opening, imbalance
from ytrain.search.puct.tree import Tree, evaluate_roots, grow

MAX_SIMULATIONS = 10_000_000
# Set so that the choice's entropy falls at each step. Skill 1 draws among all moves and a search
# only among those that it tried, so skill 2 is less random even at a higher temperature.
SKILL_TEMPERATURES = (0.8, 2.0, 1.15, 0.8, 0.6, 0.45, 0.35, 0.25, 0.15, 0.03)


class Player(Protocol):
    def choose(self, position: Position, seconds: float | None = None) -> int:
        """A cell, or SWAP."""

    def choose_many(self, positions: Sequence[Position]) -> list[int]:
        """A move in each of several games."""


@dataclass(frozen=True)
class Analysis:
    """What a search found. Win rates are those of the player about to move."""

    move: int  # a cell, or SWAP
    win_rate: float
    policy: Float[np.ndarray, " cell"]  # the search's priors
    visits: Int[np.ndarray, " cell"]
    win_rates: Float[np.ndarray, " cell"]  # after each move; nan where it was not tried
    line: tuple[int, ...]  # the expected play, starting with `move`
    simulations: int
    proven: bool


class Ginny:
    """A model and a search budget. It keeps its trees from one call to the next.

    `simulations=0` plays the raw policy. `seconds` caps the time for a move. A `temperature`
    above 0 makes the choice random; 1 is about in proportion to the search's visits.
    """

    def __init__(
        self,
        model: Model | str | Path = "ginny",
        simulations: int = 256,
        *,
        seconds: float | None = None,
        temperature: float = 0.0,
        seed: int | None = None,
    ) -> None:
        require_range("simulations", simulations, 0, MAX_SIMULATIONS)
        require_range("seed", seed or 0, 0)
        if not (temperature >= 0 and (seconds is None or seconds >= 0)):
            raise YtrainError("seconds and temperature must not be negative")
        self.model = model if isinstance(model, Model) else load_model(model)
        self.simulations, self.seconds, self.temperature = simulations, seconds, temperature
        # Against a clock, speed is worth more than the last digits.
        precision: Precision | None = None if seconds is None else "auto"
        self._evaluator = make_evaluator(
            self.model.architecture, self.model.weights, precision=precision
        )
        self._rng = np.random.default_rng(seed)
        self._trees: list[Tree] = []
        # Load the compiled code now, off any game's clock.
        start = Position.start(make_board("triangle:4"))
        self._search([start], 2, math.inf)
        self._trees.pop().advance(start)

    @classmethod
    def skill(
        cls, level: int, model: Model | str | Path = "ginny", *, seed: int | None = None
    ) -> "Ginny":
        """The play page's player of this skill, from 1 to 10."""
        if level not in range(1, 11):
            raise YtrainError(f"skill must be from 1 to 10, not {level}")
        return cls(
            model,
            0 if level == 1 else 4 << level,
            # Half a second at 5, half a minute at 10; the floor lets a browser use its positions.
            seconds=max(0.4, 0.5 * 60 ** ((level - 5) / 5)),
            temperature=SKILL_TEMPERATURES[level - 1],
            seed=seed,
        )

    def choose(self, position: Position, seconds: float | None = None) -> int:
        """A cell, or SWAP. `seconds` takes the place of the player's own time limit."""
        return self.analyse(position, seconds).move

    def choose_many(self, positions: Sequence[Position]) -> list[int]:
        """A move in each of several games, searched together unless each has a time limit."""
        if self.seconds is None and not any(p.opens_under_pie_rule for p in positions):
            self._search(positions, self.simulations, math.inf)
            return [self._decide(tree) for tree in self._trees]
        moves, spare, grown = [], self._trees, []
        for position in positions:
            self._trees = spare
            moves.append(self.choose(position))
            grown += self._trees
        self._trees = grown
        return moves

    def analyse(self, position: Position, seconds: float | None = None) -> Analysis:
        seconds = self.seconds if seconds is None else seconds
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        if not position.opens_under_pie_rule:
            (done,) = self._search([position], self.simulations, deadline)
            return self._analysis(self._trees[0], done)
        self._search([position], 0, deadline)
        tried, done = fair_opening(self._evaluator, position, self.simulations, deadline, self._rng)
        moves = [after.position.moves[0] for after in tried]
        visits = [after.root["visits"] for after in tried]
        values = [-imbalance(after) for after in tried]
        return _described(self._trees[0], (moves[0],), values[0], done, moves, visits, values)

    def analyse_many(self, positions: Sequence[Position]) -> list[Analysis]:
        """Searched together, with no limit on time."""
        plain = [position for position in positions if not position.opens_under_pie_rule]
        done = self._search(plain, self.simulations, math.inf)
        found = iter(list(map(self._analysis, self._trees, done)))
        return [self.analyse(p) if p.opens_under_pie_rule else next(found) for p in positions]

    def compile_ahead(self) -> None:
        self._evaluator.compile_ahead()

    def evaluate(self, positions: Sequence[Position]) -> list[tuple[np.ndarray, float]]:
        """With no search: each position's policy over its cells, and the mover's win rate."""
        if not positions:
            return []
        _require_undecided(positions)
        batch = pack(positions)
        logits, values, _ = evaluate(self._evaluator, batch)
        return [
            (softmax(logits[batch.cells(row)]), float(1 + value) / 2)
            for row, value in enumerate(values)
        ]

    def outputs(self, positions: Sequence[Position]) -> list[Outputs]:
        """Return each position's network outputs by name, as a self-play search gets them.

        `policy` has a logit for each cell, which is -inf for a move that cannot be best. `value` is
        the mover's log-odds of winning. Any other output is as the network gives it.
        """
        return evaluate_positions(self._evaluator_of_all_outputs, positions)

    @cached_property
    def _evaluator_of_all_outputs(self) -> Evaluator:
        return make_evaluator(self.model.architecture, self.model.weights, all_outputs=True)

    def _search(
        self, positions: Sequence[Position], simulations: int, deadline: float
    ) -> list[int]:
        _require_undecided(positions)
        self._trees = [self._tree_for(position) for position in positions]
        evaluate_roots(self._evaluator, self._trees)
        for tree in self._trees:
            prefer_fastest_win(tree)
        return grow(self._evaluator, self._trees, simulations, deadline) if positions else []

    def _analysis(self, tree: Tree, simulations: int) -> Analysis:
        move, value = self._decide(tree), float(tree.root["value"])
        value, line = (-value, (SWAP,)) if move == SWAP else (value, main_line(tree, move))
        tried = tree.nodes[tree.children()]
        return _described(
            tree, line, value, simulations, tried["move"], tried["visits"], -tried["value"]
        )

    def _tree_for(self, position: Position) -> Tree:
        for index, tree in enumerate(self._trees):
            if tree.advance(position):
                return self._trees.pop(index)
        return Tree(position)

    def _decide(self, tree: Tree) -> int:
        # Taking the stone puts Black in White's present place, so it turns the value around.
        if tree.position.can_swap and tree.root["value"] < 0:
            return SWAP
        return pick(move_scores(tree), self.temperature, self._rng)


def _described(
    tree: Tree, line: tuple[int, ...], value: float, simulations: int, *tried: Any
) -> Analysis:
    """`tried` are the moves that were searched, their visits, and their values for the mover."""
    moves, visits, values = map(np.asarray, tried)
    cells = tree.position.board.num_cells
    all_visits, win_rates = np.zeros(cells, int), np.full(cells, np.nan)
    all_visits[moves], win_rates[moves] = visits, (1 + values) / 2
    priors, proven = tree.root_priors(), bool(tree.root["proof"])
    return Analysis(
        line[0], (1 + value) / 2, priors, all_visits, win_rates, line, simulations, proven
    )


def _require_undecided(positions: Sequence[Position]) -> None:
    if any(position.winner is not None for position in positions):
        raise YtrainError("the game is over, so there is no move to choose")
