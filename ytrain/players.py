"""This module defines `Ginny`, a player that chooses moves by a tree search with a model."""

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
# Each skill level chooses less randomly than the one before. Skill 2 does so despite its higher
# temperature, because it draws only from the moves that its search tried. Skill 1 has no search,
# and draws from all the moves.
SKILL_TEMPERATURES = (1.2, 2.0, 1.15, 0.8, 0.6, 0.45, 0.35, 0.25, 0.15, 0.03)


class Player(Protocol):
    """A player is any object that can choose moves."""

    def choose(self, position: Position, seconds: float | None = None) -> int:
        """Return a cell, or SWAP."""

    def choose_many(self, positions: Sequence[Position]) -> list[int]:
        """Return a move for each of several games."""


@dataclass(frozen=True)
class Analysis:
    """This is what a search found. Every win rate is that of the player about to move.

    Attributes:
        move: The chosen move, which is a cell's index or `SWAP`.
        win_rate: The chance of winning.
        policy: The search's prior for each cell, which is the network's policy made flatter.
        visits: The number of simulations that began with each cell.
        win_rates: The chance of winning after playing each cell, or NaN if it was not tried.
        line: The play that the search expects, starting with `move`.
        simulations: The number of simulations that this search added to its tree.
        proven: Whether the search has proven who wins.
    """

    move: int
    win_rate: float
    policy: Float[np.ndarray, " cell"]
    visits: Int[np.ndarray, " cell"]
    win_rates: Float[np.ndarray, " cell"]
    line: tuple[int, ...]
    simulations: int
    proven: bool


class Ginny:
    """This player searches with a model, and keeps its search trees from one call to the next.

    Args:
        model: A `Model`, or anything that `load_model` takes.
        simulations: The simulations for each move. With 0 it plays the network's raw policy.
        seconds: The time limit for each move. A player with a time limit runs the network in
            integer arithmetic where that is faster, which changes its win rates by about 0.01.
        temperature: How randomly it chooses, where 0 always plays the best move. At 1, a player
            with no search draws from the network's policy. A player with a search draws by scores
            that grow with each move's visits and value.
        seed: The seed of its random choices.

    Raises:
        YtrainError: If the model cannot be loaded, or a number is out of range.

    Example:
        >>> position = ytrain.Position.start(ytrain.make_board("triangle:3")).play("a1").play("c1")
        >>> analysis = ytrain.Ginny(simulations=200).analyse(position)
        >>> analysis.proven, analysis.win_rate
        (True, 1.0)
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
        # Under a time limit, the speed of integer arithmetic is worth its rounding errors.
        precision: Precision | None = None if seconds is None else "auto"
        self._evaluator = make_evaluator(
            self.model.architecture, self.model.weights, precision=precision
        )
        self._rng = np.random.default_rng(seed)
        self._trees: list[Tree] = []
        # This trial search loads the compiled code before any game's clock is running.
        start = Position.start(make_board("triangle:4"))
        self._search([start], 2, math.inf)
        self._trees.pop().advance(start)

    @classmethod
    def skill(
        cls, level: int, model: Model | str | Path = "ginny", *, seed: int | None = None
    ) -> "Ginny":
        """Return a player with the settings of one of the web page's skill levels.

        Args:
            level: The skill, from 1 to 10. From level 3 on, each level has twice the simulations of
                the level before.
            model: The model, as for `Ginny`.
            seed: The seed of the player's random choices.

        Raises:
            YtrainError: If the level is not from 1 to 10.
        """
        if level not in range(1, 11):
            raise YtrainError(f"skill must be from 1 to 10, not {level}")
        return cls(
            model,
            0 if level == 1 else 4 << level,
            # Skill 5 gets 0.5 s and skill 10 gets 30 s. Every level gets at least 0.4 s, so that a
            # browser has time to finish the low levels' simulations.
            seconds=max(0.4, 0.5 * 60 ** ((level - 5) / 5)),
            temperature=SKILL_TEMPERATURES[level - 1],
            seed=seed,
        )

    def choose(self, position: Position, seconds: float | None = None) -> int:
        """Return the move to play, which is a cell's index or `SWAP`.

        Args:
            position: A position whose game has not ended.
            seconds: A time limit for this move, in place of the player's own.

        Raises:
            YtrainError: If the game is over.
        """
        return self.analyse(position, seconds).move

    def choose_many(self, positions: Sequence[Position]) -> list[int]:
        """Return a move for each position. Without a time limit they are searched together."""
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
        """Search as `choose` does, and return the move with all that the search found."""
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
        """Return each position's analysis, from searching them together with no time limit."""
        plain = [position for position in positions if not position.opens_under_pie_rule]
        done = self._search(plain, self.simulations, math.inf)
        found = iter(list(map(self._analysis, self._trees, done)))
        return [self.analyse(p) if p.opens_under_pie_rule else next(found) for p in positions]

    def compile_ahead(self) -> None:
        """Compile the network's JAX code now, if it has any, and not during a timed game."""
        self._evaluator.compile_ahead()

    def evaluate(self, positions: Sequence[Position]) -> list[tuple[np.ndarray, float]]:
        """Return each position's policy over its cells and the mover's win rate, with no search."""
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
        # A swap leaves Black facing the position that White faces now. Its value for White is
        # therefore minus the root's value, so White swaps if the root's value is negative.
        if tree.position.can_swap and tree.root["value"] < 0:
            return SWAP
        return pick(move_scores(tree), self.temperature, self._rng)


def _described(
    tree: Tree, line: tuple[int, ...], value: float, simulations: int, *tried: Any
) -> Analysis:
    """Return an analysis. `tried` holds the searched moves, their visits and their values."""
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
