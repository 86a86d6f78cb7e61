"""Train ytrain and other toolkits on one board and one core, and rate them on one ladder.

    pip install pgx
    python benchmarks/peers.py train hex:7 pgx --minutes 60
    options='boards.named=["hex:7"] boards.named_share=0.9'
    python benchmarks/peers.py train hex:7 ytrain $options --minutes 3
    python benchmarks/peers.py train hex:7 ytrain $options 'network.features=[]' \\
        --minutes 3 --name no-features
    python benchmarks/peers.py rate hex:7
    python benchmarks/peers.py plot hex:7 hex:11

`train` takes ytrain's options, or the fields of `Options` in pgx_alphazero.py and
openspiel_alphazero.py. ytrain's own limit is on the clock, so it needs a free core to get the same
CPU time as a peer. CPU time starts once everything has been compiled. All networks are rated with
ytrain's search for play, so the ladder compares only what they have learnt.
"""

import argparse
import csv
import importlib
import math
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import jax
import numpy as np
import yaml

from ytrain import Ginny, YtrainError, load_model, make_board, play_ladder
from ytrain.batch import Batch
from ytrain.boards import Board
from ytrain.eval.players.entrants import Entrant, model_entrant
from ytrain.eval.reports import figure_svg, new_figure
from ytrain.features.compute import Features
from ytrain.network.evaluator import Evaluator, Outputs
from ytrain.rules import EMPTY
from ytrain.snapshots import run_snapshots

PEERS = ("pgx", "openspiel")
SIMULATIONS = 16
ANCHOR = "rollout:1000"
RUNGS = ("rollout:10", "rollout:100")  # these join the weakest snapshots to the anchor
_LEAST_SECONDS = 3  # snapshots come at the whole time, half of it, and so on down to this
_PEER_BATCH = 8  # a peer evaluates this many positions at a time, so that it compiles once


def snapshot_times(seconds: float) -> list[float]:
    return [seconds / 2**k for k in range(int(math.log2(seconds / _LEAST_SECONDS)), -1, -1)]


def train_peer(
    name: str, board: Board, folder: Path, seconds: float, options: Sequence[str], seed: int
) -> None:
    peer = importlib.import_module(f"{name}_alphazero")
    if board.family != peer.FAMILY:
        raise YtrainError(f"{name} trains only on {peer.FAMILY} boards")
    settings = {key: yaml.safe_load(value) for key, value in (o.split("=") for o in options)}
    chosen = peer.Options(**settings)
    training = peer.train(board, chosen, seed)
    weights, start = next(training), time.process_time()
    folder.mkdir(parents=True)
    for due in snapshot_times(seconds):
        while (spent := time.process_time() - start) < due:
            weights = jax.block_until_ready(next(training))
        snapshot = name, vars(chosen), jax.device_get(weights), spent
        (folder / f"{due:08.1f}.pickle").write_bytes(pickle.dumps(snapshot))
        print(f"Saved a snapshot after {spent:.0f} CPU seconds.", flush=True)


def train_ytrain(
    board: Board, folder: Path, seconds: float, options: Sequence[str], seed: int
) -> None:
    """Run the default recipe, with its curriculum of sizes, on the board's family alone."""
    families = [
        f"boards.{f}={int(f == board.family)}" for f in ("triangle", "bent", "mudcrack", "hex")
    ]
    command = [sys.executable, "-m", "ytrain", "train", f"run={folder}", f"seed={seed}"]
    command += [f"minutes={seconds / 60}", f"saving.snapshot_minutes={_LEAST_SECONDS / 60}"]
    command += ["cluster=inline", "strength.pairs=0", "saving.games=0", "wandb.mode=disabled"]
    subprocess.run(
        [*command, *families, f"boards.max_cells={board.num_cells}", *options], check=True
    )


class PeerEvaluator(Evaluator):
    """Gives ytrain's search the answers of a peer's network."""

    def __init__(self, board: Board, name: str, settings: dict[str, Any], weights: Any) -> None:
        super().__init__(replace(load_model("ginny").architecture, features=()))
        self._board, self._peer = board, importlib.import_module(f"{name}_alphazero")
        self._options, self._weights = self._peer.Options(**settings), jax.device_put(weights)

    def outputs(self, batch: Batch, features: Features) -> Outputs:
        stones = batch.stones.reshape(len(batch.to_move), -1)
        signs = np.where(stones == batch.to_move[:, None], 1, -1) * (stones != EMPTY)
        logits, values = np.zeros(stones.shape, np.float32), np.zeros(len(stones), np.float32)
        wanted = np.flatnonzero(batch.wanted)
        for first in range(0, len(wanted), _PEER_BATCH):
            rows = np.resize(wanted[first : first + _PEER_BATCH], _PEER_BATCH)
            logits[rows], values[rows] = self._peer.evaluate(
                self._board, self._options, self._weights, signs[rows], batch.to_move[rows]
            )
        return {"policy": logits.ravel(), "value": 2 * np.arctanh(values.clip(-0.99999, 0.99999))}


def peer_entrant(board: Board, path: Path) -> Entrant:
    *network, seconds = pickle.loads(saved := path.read_bytes())
    evaluator = PeerEvaluator(board, *network)

    def make(seed: int) -> Ginny:
        player = Ginny(simulations=SIMULATIONS, seed=seed)
        player._evaluator = evaluator
        return player

    like = model_entrant(load_model("ginny"), "", SIMULATIONS)
    identity = f"peer/{sha256(saved).hexdigest()[:16]}/{like.identity}"
    return Entrant("", identity, make, training={"cpu_seconds": seconds})


def snapshots(board: Board, folder: Path) -> Iterator[Entrant]:
    """Yield a learner's snapshots, each with about twice the CPU time of the one before."""
    yield from (peer_entrant(board, path) for path in sorted(folder.glob("*.pickle")))
    if models := [load_model(path) for path in run_snapshots(folder)][1:]:
        spent = np.array([model.training["cpu_seconds"] for model in models])
        for index in sorted({abs(spent - due).argmin() for due in snapshot_times(spent[-1])}):
            yield model_entrant(models[index], "", SIMULATIONS)


def rate(board: Board, folder: Path, pairs: int, newest: int) -> None:
    """Rate each learner's `newest` snapshots, and write the curves to curves.csv."""
    entrants = {}
    for learner in sorted(path for path in folder.iterdir() if path.name != "ladder"):
        for entrant in list(snapshots(board, learner))[-newest:] if learner.is_dir() else ():
            seconds = entrant.training["cpu_seconds"]
            name = f"{learner.name} at {seconds:.1f} s"
            entrants[name] = learner.name, seconds, replace(entrant, name=name)
    players: list[Any] = [entrant for _, _, entrant in entrants.values()]
    players += RUNGS
    ladder = play_ladder(None, players, board, anchor=ANCHOR, out=folder / "ladder", pairs=pairs)
    print(ladder)
    rows = [
        (*entrants[rating.player][:2], rating.elo, rating.elo_low, rating.elo_high)
        for rating in ladder.ratings()
        if rating.status == "rated" and rating.player in entrants
    ]
    with open(folder / "curves.csv", "w", newline="") as file:
        csv.writer(file).writerows([("learner", "seconds", "elo", "low", "high"), *sorted(rows)])
    curves = read_curves(folder)
    for name, (seconds, elos, *_) in curves.items():
        for other, curve in curves.items():
            if (
                "ytrain" in other
                and other != name
                and (reached := time_to_reach(elos[-1], *curve[:2]))
            ):
                print(
                    f"{other} reaches the {elos[-1]:+.0f} Elo of {name} after {reached:.0f} s,"
                    f" which is 1/{seconds[-1] / reached:.0f} of its {seconds[-1]:.0f} s."
                )


def read_curves(folder: Path) -> dict[str, np.ndarray]:
    """Return each learner's rows of seconds, Elo, and the two ends of its interval."""
    with open(folder / "curves.csv", newline="") as file:
        rows = list(csv.reader(file))[1:]
    grouped = groupby(rows, itemgetter(0))
    return {name: np.array([row[1:] for row in own], float).T for name, own in grouped}


def time_to_reach(elo: float, seconds: np.ndarray, elos: np.ndarray) -> float | None:
    """Return when a curve last rose through this Elo, interpolating in the logarithm of time."""
    if elos[-1] < elo:
        return None
    if not len(below := np.flatnonzero(elos < elo)):
        return seconds[0]
    around = slice(below[-1], below[-1] + 2)
    return math.exp(np.interp(elo, elos[around], np.log(seconds[around])))


def plot(folders: dict[str, Path], out: Path) -> None:
    palette = ["#1f6fb5", "#6fb1e4", "#b3591a", "#8e44ad", "#2f8f4e", "#555555"]
    curves = {board: read_curves(folder) for board, folder in folders.items()}
    names = sorted(
        {n for own in curves.values() for n in own}, key=lambda n: ("ytrain" not in n, n)
    )
    colours = dict(zip(names, palette, strict=False))
    with new_figure(3.3 * len(folders), 3.6) as figure:
        lines = {}
        panels = figure.subplots(1, len(folders), squeeze=False)[0]
        for axes, (board, own) in zip(panels, curves.items(), strict=True):
            for name, (seconds, elos, lows, highs) in own.items():
                axes.fill_between(seconds, lows, highs, color=colours[name], alpha=0.15, lw=0)
                (lines[name],) = axes.plot(seconds, elos, ".-", color=colours[name])
            axes.set(title=board, xscale="log", xlabel="CPU time of training")
            axes.set_xticks([10, 60, 600, 3600], ["10 s", "1 min", "10 min", "1 h"])
            axes.minorticks_off()
            axes.grid()
        panels[0].set_ylabel(f"Elo against {ANCHOR}, at {SIMULATIONS} simulations")
        handles = [lines[name] for name in names]
        figure.legend(handles, names, loc="outside upper center", ncols=len(names), frameon=False)
        out.write_text(figure_svg(figure, "Elo against CPU time, for ytrain and other toolkits"))
    print(f"Wrote {out}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=Path("runs/peers"))
    commands = parser.add_subparsers(dest="command", required=True)
    training, rating, plotting = map(commands.add_parser, ("train", "rate", "plot"))
    training.add_argument("board")
    training.add_argument("learner", choices=("ytrain", *PEERS))
    training.add_argument("options", nargs="*", help="each is key=value")
    training.add_argument("--name", help="its name in the results; the default is the learner's")
    training.add_argument("--minutes", type=float, default=60)
    training.add_argument("--seed", type=int, default=0)
    rating.add_argument("board")
    rating.add_argument("--pairs", type=int, default=100, help="for each snapshot")
    rating.add_argument("--newest", type=int, default=8, help="the snapshots of each learner")
    plotting.add_argument("boards", nargs="+")
    given = parser.parse_args()

    def folder(board: str) -> Path:
        return given.out / board.replace(":", "-")

    if given.command == "plot":
        return plot({board: folder(board) for board in given.boards}, given.out / "peers.svg")
    board = make_board(given.board)
    if given.command == "rate":
        return rate(board, folder(given.board), given.pairs, given.newest)
    os.environ["PJRT_NPROC"] = "1"  # further threads of JAX would only add to the CPU time
    own = folder(given.board) / (given.name or given.learner)
    settings = board, own, 60 * given.minutes, given.options, given.seed
    if given.learner == "ytrain":
        return train_ytrain(*settings)
    return train_peer(given.learner, *settings)


if __name__ == "__main__":
    try:
        main()
    except YtrainError as error:
        sys.exit(str(error))
