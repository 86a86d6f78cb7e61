"""This module plays a ladder, which rates many players together from stored games."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ytrain.boards import Board
from ytrain.compiled import clock
from ytrain.errors import YtrainError, require_range
from ytrain.eval.ladder.axes import Axis, Scale
from ytrain.eval.ladder.comparison import Groups, compare, compared_models, ordered_groups
from ytrain.eval.ladder.pairings import PAIRS_AT_A_TIME, Hints, budget, next_pairings
from ytrain.eval.ladder.participants import MAX_PLAYERS, Participants, assemble
from ytrain.eval.ladder.report import Ladder, require_room_for_reports
from ytrain.eval.ladder.runs import Run, find_runs, read_runs
from ytrain.eval.ladder.standings import Standings
from ytrain.eval.ladder.store import Store, open_store
from ytrain.eval.match.arena import Arena, batches_of, check_engines, open_arena
from ytrain.eval.match.games import Pair, Pairing
from ytrain.eval.match.openings import Openings
from ytrain.eval.players.engine import Dialect
from ytrain.eval.players.entrants import MAX_SIMULATIONS
from ytrain.network.devices import players_device
from ytrain.players import Player
from ytrain.search.puct import SEARCH_VERSION
from ytrain.system.files import user_path

MAX_PAIRS = 100_000
_GPU_BATCHES = 8  # a GPU gets this many times the usual pairs in a batch, to keep it busy
# Games are played in rounds, and a round lasts until its slowest batch ends. Each round has about
# this many pairings for each core, so that a core that finishes early has more to play.
_ROUND_PER_CORE = 3

# The last two arguments are the number of pairs played so far, and the number expected in all.
OnBatch = Callable[[Pairing, list[Pair], int, int], None]


def play_ladder(
    run: str | Path | None = None,
    players: Sequence[str | Player] = (),
    board: str | Board | Sequence[str | Board] = "triangle:9",
    *,
    runs: Sequence[str | Path] = (),
    axis: Axis = "minutes",
    scale: Scale = "linear",
    baseline: str | None = None,
    anchor: str | Player | None = None,
    out: str | Path | None = None,
    sims: int = 16,
    snapshots: int = 12,
    pairs: int = 60,
    minutes: float | None = None,
    openings: str = "balanced",
    swap: bool = False,
    seed: int = 0,
    cluster: str = "inline",
    engines: Mapping[str, Dialect] | None = None,
    on_batch: OnBatch | None = None,
) -> Ladder:
    """Rate a run's snapshots and other players on one Elo scale, as `ytrain ladder` does.

    Args:
        run: A run directory, or a sweep's folder of runs. A sweep's runs are grouped by their
            options, and the groups are compared.
        players: Further players, each a PLAYER such as "ginny:64" or an object with `choose`.
        board: One board or several. Each board gets its own ratings.
        runs: Several run directories to compare.
        axis: The measure of compute for comparing runs: "minutes", "cpu", "flops" or "positions".
        scale: The scale of compute in the plots: "linear" or "log".
        baseline: A run's name or an "option=value", for the group that others are compared with.
        anchor: The player whose rating is 0. The default is "rollout:1000" if there is a run, and
            otherwise the first player.
        out: A folder for the games and the reports. Games that it holds are not played again.
        sims: The simulations for each move of a run's snapshots.
        snapshots: The most snapshots to take from each run.
        pairs: The pairs of games that each player but the anchor adds to the total on each board.
            With 0, nothing is played.
        minutes: The time after which play stops.
        openings: "balanced", "balanced:MODEL", "random", "none" or a file of openings.
        swap: Whether the games are played under the pie rule.
        seed: The seed of the openings, of fresh boards and of the players' random choices.
        cluster: "inline" for this process, "local" for every core, or a Ray address.
        engines: The GTP engines that players may name.
        on_batch: A function that is called after each batch of games.

    Returns:
        A `Ladder`, whose `ratings()` lists the players from the strongest down.

    Raises:
        YtrainError: If an option, a player or a board is invalid, or another ladder is using `out`.

    Example:
        >>> ladder = ytrain.play_ladder(players=["random", "rollout:200"], board="hex:4", pairs=8)
        >>> [rating.player for rating in ladder.ratings()]
        ['rollout:200', 'random']
    """
    require_range("pairs", pairs, 0, MAX_PAIRS)
    if minutes is not None and minutes <= 0:
        raise YtrainError(f"minutes must be above 0, not {minutes:g}")
    if scale not in ("linear", "log"):
        raise YtrainError(f"scale must be linear or log, not {scale!r}")
    boards = [board] if isinstance(board, str | Board) else board
    listed = [Openings.on(one, openings, swap, seed) for one in boards]
    conditions = list({starts.board_name: starts for starts in listed}.values())
    if not conditions:
        raise YtrainError("a ladder needs a board")
    folders = find_runs(
        [*([run] if run else []), *([runs] if isinstance(runs, str | Path) else runs)]
    )
    require_range("sims", sims, 0, MAX_SIMULATIONS)
    require_range("snapshots", snapshots, 1, MAX_PLAYERS)
    players = players if isinstance(players, list | tuple) else [players]  # type: ignore[list-item]
    room = (MAX_PLAYERS - len(players) - 1) // max(len(folders), 1)
    found, axis = read_runs(folders, sims, max(1, min(snapshots, room)), axis)
    participants = assemble(
        [one for each in found for one in each.snapshots], players, anchor, engines
    )
    groups = ordered_groups(found, baseline) if found[1:] else []
    for starts in conditions:
        check_engines(participants.entrants, starts)

    folder = None if out is None else user_path(out)
    if folder is not None:
        require_room_for_reports(folder)
    deadline = clock() + 60 * (minutes or math.inf)
    with open_store(folder) as store:
        contest = _Contest(
            store, participants, conditions, pairs, _hints(found, groups, participants)
        )
        try:
            contest.play(cluster, deadline, on_batch)
        finally:  # a ladder that was cut short still reports the games that it has
            ladder = replace(contest.report(axis, groups), scale=scale)
            if folder is not None:
                ladder.write(folder)
    return ladder


def _hints(runs: list[Run], groups: Groups, participants: Participants) -> Hints:
    """Return what the runs say about which pairings are worth playing."""
    places = ([participants.place(one) for one in run.snapshots] for run in runs)
    models = [own.mean(axis=0) for own in compared_models(groups, participants)]
    gaps = [own - models[0] for own in models[1:]]
    return Hints([pair for own in places for pair in pairwise(own)], [g for g in gaps if g.any()])


class _Contest:
    """A contest plays a ladder's missing games into its store, and reports on the stored ones."""

    def __init__(
        self,
        store: Store,
        participants: Participants,
        conditions: list[Openings],
        pairs: int,
        hints: Hints,
    ) -> None:
        self._store, self._participants = store, participants
        self._entrants, self._anchor, self._aliases = participants
        self._conditions, self._pairs = conditions, pairs
        self._hints, self._new_pairs = hints, 0

    def play(self, cluster: str, deadline: float, on_batch: OnBatch | None) -> None:
        """Play the missing games.

        The boards take turns, so that every board has some games if the ladder is cut short.
        """
        each = budget(len(self._entrants), self._pairs)
        stored = [
            int(self._store.results(v, self._entrants).played.sum()) // 2 for v in self._conditions
        ]
        missing = sum(max(0, each - count) for count in stored)
        with ExitStack() as stack:
            # Ray takes seconds to start, so it is started only if there are games to play.
            needed = any(self._round(starts, 1) for starts in self._conditions)
            arena = stack.enter_context(open_arena(cluster)) if needed else Arena()
            while needed:
                needed = False
                for starts in self._conditions:
                    width = 1 + _ROUND_PER_CORE * (arena.width - 1)
                    for batch, played in arena.play(self._round(starts, width)):
                        self._store.add(batch, played)
                        self._new_pairs += len(played)
                        needed = True
                        if on_batch:
                            on_batch(batch, played, self._new_pairs, max(missing, self._new_pairs))
                        if clock() >= deadline:
                            return

    def report(self, axis: Axis, groups: Groups) -> Ladder:
        """Return the standings. Games from different versions of the search are rated apart."""
        standings, earlier = [], []
        for starts in self._conditions:
            versions = [v for v in range(SEARCH_VERSION, 0, -1) if self._has_games(starts, v)]
            # The main standings are for the current version. But with `pairs=0` they are for the
            # newest version that has stored games, if there is one.
            if self._pairs or not versions:
                versions = sorted({SEARCH_VERSION, *versions}, reverse=True)
            newest, *older = (self._standings(starts, v, axis, groups) for v in versions)
            standings.append(newest)
            earlier += older
        complete = not any(self._round(starts, 1) for starts in self._conditions)
        kind, swap = self._conditions[0].kind, self._conditions[0].swap
        new_games = 2 * self._new_pairs
        return Ladder(
            tuple(standings), kind, swap, new_games, complete, self._aliases, tuple(earlier)
        )

    def _has_games(self, starts: Openings, search_version: int) -> bool:
        """Return whether the store holds a game that was played with this version of the search."""
        searches = [e.identity != e.identity_with_search(1) for e in self._entrants]
        played = self._store.results(starts, self._entrants, search_version).played
        return bool(played[searches].any())

    def _standings(
        self, starts: Openings, search_version: int, axis: Axis, groups: Groups
    ) -> Standings:
        results = self._store.results(starts, self._entrants, search_version)
        compared = compare(groups, self._participants, results.distinct, axis) if groups else None
        return Standings.of(
            starts, self._entrants, self._anchor, results, axis, compared, search_version
        )

    def _round(self, starts: Openings, pairings: int) -> list[Pairing]:
        tallies = self._store.results(starts, self._entrants).played
        number = self._store.next_number(starts)
        batches: list[Pairing] = []
        size = PAIRS_AT_A_TIME * (_GPU_BATCHES if players_device() == "gpu" else 1)
        for a, b, count in next_pairings(
            tallies, self._anchor, self._pairs, pairings, size, self._hints
        ):
            numbers = range(number, number + count)
            batches += batches_of(self._entrants[a], self._entrants[b], starts, numbers)
            number += count
        return batches
