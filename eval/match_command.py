"""`ytrain match`."""

import json
from dataclasses import dataclass

from ytrain.eval.elo import Sprt, describe_elo
from ytrain.eval.game_files import GameFiles
from ytrain.eval.games import Pair
from ytrain.eval.gtp_client import Dialect
from ytrain.eval.match import Match, play_match
from ytrain.eval.openings import Kind
from ytrain.eval.progress import display
from ytrain.hydra_options import load_options


@dataclass(frozen=True)
class MatchOptions:
    a: str
    b: str
    board: str
    pairs: int
    openings: Kind
    swap: bool
    sprt: bool
    elo0: float
    elo1: float
    alpha: float
    beta: float
    sgf: str | None
    cluster: str
    seed: int
    json: bool
    engines: dict[str, Dialect]


def run(arguments: list[str]) -> None:
    options = load_options("match", MatchOptions, arguments)
    sprt = Sprt(options.elo0, options.elo1, options.alpha, options.beta) if options.sprt else None
    files = GameFiles(options.sgf) if options.sgf else None
    so_far: Match | None = None

    def on_pair(match: Match, pair: Pair) -> None:
        nonlocal so_far
        so_far = match
        for forfeit in pair.forfeits(match.a, match.b):
            progress.note(str(forfeit))
        if files:
            for game, names in pair.seated(match.a, match.b):
                files.add(game, *names)
        elo = describe_elo(match.elo, *match.tally.interval())
        progress.update(match.tally.pairs, options.pairs, f"won {match.wins}/{match.games}, {elo}")

    try:
        with display() as progress:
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
            )
    finally:  # a match that was cut short still reports the games that it played
        if so_far:
            print(json.dumps(so_far.as_dict()) if options.json else summary(so_far), flush=True)
        if files:
            files.close()


def summary(match: Match) -> str:
    lost, split, won = match.tally
    lines = [
        f"{match.a} won {match.wins} of {match.games} games ({match.wins / match.games:.1%})"
        f" against {match.b} on {match.board}",
        describe_elo(match.elo, *match.tally.interval()),
        f"Pairs: {won} won, {split} split, {lost} lost. Black won {match.black_wins} games.",
    ]
    if match.sprt:
        accepted, (low, high) = match.sprt.accepted(match.tally), match.sprt.bounds
        verdict = (
            f"accepts {accepted}={getattr(match.sprt, accepted):g}" if accepted else "undecided"
        )
        ratio = match.sprt.log_ratio(match.tally)
        lines.append(f"SPRT {verdict}: log-likelihood ratio {ratio:.2f} ({low:.2f} to {high:.2f})")
    for name in dict.fromkeys((match.a, match.b)):
        if count := sum(forfeit.player == name for forfeit in match.forfeits):
            lines.append(f"{name} forfeited {count} of the games, which count as its losses.")
    if match.distinct_games <= match.games / 2:
        lines.append(f"Games were repeated: {match.distinct_games} distinct among {match.games}.")
    return "\n".join(lines)
