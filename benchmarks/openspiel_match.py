"""Play any ytrain player against OpenSpiel's C++ MCTS bot, on a triangle or a Hex board.

python benchmarks/openspiel_match.py ginny:16 --board triangle:13 --simulations 10000 --pairs 30
python benchmarks/openspiel_match.py rollout:0.05s --board triangle:9 --seconds 0.05
"""

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pyspiel

from ytrain.errors import YtrainError
from ytrain.eval.match.command import summary
from ytrain.eval.match.match import play_match
from ytrain.eval.players.baselines import OneAtATime
from ytrain.eval.players.entrants import Entrant, parse_player
from ytrain.eval.progress import display
from ytrain.rules import Position

thinking: dict[str, list[float]] = defaultdict(list)


class OpenSpielBot(OneAtATime):
    """This player uses OpenSpiel's UCT search, set up as in OpenSpiel's own example.

    It plays one random rollout from each leaf, and backs up proven wins and losses.
    """

    def __init__(self, simulations: int, seconds: float | None, seed: int) -> None:
        self._simulations, self._seconds, self._seed = simulations, seconds, seed % 2**30

    def choose(self, position: Position, seconds: float | None = None) -> int:
        board = position.board
        if board.shape is None:
            raise YtrainError("OpenSpiel plays only on triangle and Hex boards")
        columns, rows = board.shape
        if board.family == "triangle":
            game = pyspiel.load_game("y", {"board_size": columns})
            actions = [x + y * columns for y in range(rows) for x in range(columns - y)]
        else:
            game = pyspiel.load_game("hex", {"num_cols": columns, "num_rows": rows})
            actions = list(range(board.num_cells))
        state = game.new_initial_state()
        for move in position.moves:
            state.apply_action(actions[move])
        self._seed += 1
        limit = {"max_wall_clock_time": self._seconds} if self._seconds else {}
        evaluator = pyspiel.RandomRolloutEvaluator(1, self._seed)
        bot = pyspiel.MCTSBot(
            game, evaluator, 2.0, self._simulations, 1000, True, self._seed, False, **limit
        )
        return actions.index(bot.step(state))


class Timed(OneAtATime):
    """This wrapper records the CPU time of each of a player's moves in `thinking`."""

    def __init__(self, name: str, make: Callable[..., Any], seed: int) -> None:
        self._name, self._player = name, make(seed=seed)

    def choose(self, position: Position, seconds: float | None = None) -> int:
        start = time.process_time()
        move = self._player.choose(position)
        thinking[self._name].append(time.process_time() - start)
        return move


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("player")
    parser.add_argument("--board", default="triangle:9")
    parser.add_argument("--pairs", type=int, default=30)
    parser.add_argument("--simulations", type=int, default=10_000, help="the bot's, for each move")
    parser.add_argument("--seconds", type=float, help="the bot's, in place of simulations")
    parser.add_argument("--openings", choices=["balanced", "random"], default="balanced")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    name = f"openspiel:{f'{options.seconds:g}s' if options.seconds else options.simulations}"
    simulations = 2**30 if options.seconds else options.simulations
    bot = Entrant(name, name, partial(OpenSpielBot, simulations, options.seconds))
    a, b = (
        replace(entrant, make=partial(Timed, entrant.name, entrant.make), batched=False)
        for entrant in (parse_player(options.player), bot)
    )
    with display() as progress:
        match = play_match(
            a,
            b,
            options.board,
            options.pairs,
            openings=options.openings,
            seed=options.seed,
            on_pair=lambda so_far, _: progress.update(
                so_far.tally.pairs, options.pairs, f"won {so_far.wins}/{so_far.games}"
            ),
        )
    print(summary(match))
    for player, times in thinking.items():
        print(f"{player}: {1000 * sum(times) / len(times):.1f} ms of CPU a move")


if __name__ == "__main__":
    try:
        main()
    except YtrainError as error:
        sys.exit(str(error))
