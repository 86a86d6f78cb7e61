"""This module implements `ytrain match`. Its options are described in conf/match.yaml."""

import itertools
import json
from dataclasses import dataclass

from ytrain.config.options import load_options
from ytrain.eval.match.game_files import GameFiles
from ytrain.eval.match.games import GameResult, Pair
from ytrain.eval.match.match import Match, play_match
from ytrain.eval.players.engine import Dialect
from ytrain.eval.progress import display
from ytrain.eval.ratings.elo import Sprt, describe_elo
from ytrain.network.devices import Device, playing_on
from ytrain.system.process import print_result, say


@dataclass(frozen=True)
class MatchOptions:
    a: str
    b: str
    board: str
    pairs: int
    openings: str
    swap: bool
    sprt: bool
    elo0: float
    elo1: float
    alpha: float
    beta: float
    sgf: str | None
    cluster: str
    seed: int
    device: Device
    json: bool
    plugins: tuple[str, ...]
    engines: dict[str, Dialect]


def run(arguments: list[str]) -> None:
    options = load_options("match", MatchOptions, arguments)
    sprt = Sprt(options.elo0, options.elo1, options.alpha, options.beta) if options.sprt else None
    files = GameFiles(options.sgf) if options.sgf else None
    so_far: Match | None = None
    finished = itertools.count(1)

    def on_pair(match: Match, pair: Pair) -> None:
        nonlocal so_far
        so_far = match
        for forfeit in pair.forfeits(match.a, match.b):
            say(str(forfeit))

    def on_game(game: GameResult, names: tuple[str, str]) -> None:
        if files:
            files.add(game, *names)
        score = so_far and f"won {so_far.wins}/{so_far.games}, {_elo(so_far)}"
        progress.update(next(finished), 2 * options.pairs, score or "playing")

    try:
        with playing_on(options.device), display("games") as progress:
            play_match(
                options.a,
                options.b,
                options.board,
                options.pairs,
                openings=options.openings,
                swap=options.swap,
                seed=options.seed,
                cluster=options.cluster,
                sprt=sprt,
                engines=options.engines,
                on_pair=on_pair,
                on_game=on_game,
            )
    finally:  # A match that was cut short still reports the games that it played.
        if so_far:
            print_result(json.dumps(so_far.as_dict()) if options.json else summary(so_far))
            for warning in so_far.warnings if options.json else ():
                say(warning)


def summary(match: Match) -> str:
    lost, split, won = match.tally
    lines = [
        f"{match.a} won {match.wins} of {match.games} games ({match.wins / match.games:.1%})"
        f" against {match.b} on {match.board}",
        _elo(match),
        f"Pairs: {won} won, {split} split, {lost} lost. Black won {match.black_wins} games.",
    ]
    if match.sprt:
        accepted, (low, high) = match.sprt.accepted(match.distinct), match.sprt.bounds
        verdict = (
            f"accepts {accepted}={getattr(match.sprt, accepted):g}" if accepted else "undecided"
        )
        ratio = match.sprt.log_ratio(match.distinct)
        lines.append(f"SPRT {verdict}: log-likelihood ratio {ratio:.2f} ({low:.2f} to {high:.2f})")
    for name in dict.fromkeys((match.a, match.b)):
        if count := sum(forfeit.player == name for forfeit in match.forfeits):
            lines.append(f"{name} forfeited {count} of the games, which count as its losses.")
    if seconds := match.seconds_per_move:
        lines.append(
            f"A move took {match.a} {seconds['a']:.3g} s, and {match.b} {seconds['b']:.3g} s."
        )
    if match.distinct_games <= match.games / 2:
        lines.append(f"Games were repeated: {match.distinct_games} distinct among {match.games}.")
    return "\n".join(lines + match.warnings)


def _elo(match: Match) -> str:
    return describe_elo(match.elo, match.elo_low, match.elo_high)
