"""The PLAYER notation, and the entrants that it names.

An entrant is a recipe for a player. It holds weights, not paths, so it can go to another machine.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ytrain.errors import YtrainError
from ytrain.eval import rave
from ytrain.eval.baselines import RandomPlayer, RolloutPlayer
from ytrain.eval.gtp_client import Dialect, EnginePlayer

if TYPE_CHECKING:
    from ytrain.model import Model
    from ytrain.players import Player

MAX_SIMULATIONS = rave.MAX_SIMULATIONS
MAX_SECONDS = 3600
DEFAULT_SIMULATIONS = 64

_BUDGET = re.compile(r"(?P<count>-?[0-9]{1,12})|(?P<seconds>-?[0-9]*\.?[0-9]+)s", re.IGNORECASE)
_FORMS = "random, rollout:1000, MODEL:64, MODEL:0.5s, skill:5 or an engine's name"


@dataclass(frozen=True)
class Entrant:
    name: str
    identity: str  # the same for the same weights and settings, whatever their path
    make: Callable[..., "Player"]  # takes `seed=`
    batched: bool = True  # false where a clock or an outside engine needs one game at a time
    engine: EnginePlayer | None = None  # for trying an outside engine before any game
    minutes: float | None = None  # of training, where it is a point in a run
    step: int | None = None

    @contextmanager
    def seated(self, seed: int) -> Iterator["Player"]:
        player = self.make(seed=seed)
        try:
            yield player
        finally:
            if isinstance(player, EnginePlayer):
                player.close()


def parse_player(text: str, engines: Mapping[str, Dialect] | None = None) -> Entrant:
    """Only a budget after the last colon is split off, so a path may hold colons of its own."""
    text = text.strip()
    head, colon, tail = text.rpartition(":")
    budget = _BUDGET.fullmatch(tail) if colon else None
    if budget is None:
        head = text
    count = int(budget["count"]) if budget and budget["count"] else None
    seconds = float(budget["seconds"]) if budget and budget["seconds"] else None
    if count is not None and not 0 <= count <= MAX_SIMULATIONS:
        raise YtrainError(f"{text}: simulations must be from 0 to {MAX_SIMULATIONS:,}")
    if seconds is not None and not 0 < seconds <= MAX_SECONDS:
        raise YtrainError(f"{text}: the time must be above 0 and at most {MAX_SECONDS} seconds")

    word, engines = head.lower(), engines or {}
    if word == "random" and not budget:
        return Entrant("random", "random", RandomPlayer)
    if word == "rollout" and (count or seconds):
        return _rollout(count, seconds)
    if word == "skill" and count is not None:
        return _skill(count)
    if word in engines:
        # An embedded Ray's workers have a home folder of their own.
        dialect = replace(engines[word], command=os.path.expanduser(engines[word].command))
        make = partial(EnginePlayer, word, dialect, count, seconds)
        engine = make()
        return Entrant(text.lower(), engine.identity(), make, batched=False, engine=engine)
    path_like = os.path.exists(os.path.expanduser(head)) or re.search(r"[/\\]|\.safetensors$", head)
    if not head or not (word == "ginny" or path_like):
        raise YtrainError(f"cannot read the player {text!r}; write {_FORMS}")

    from ytrain.model import load_model

    head = "ginny" if word == "ginny" else head
    simulations = DEFAULT_SIMULATIONS if count is None else count
    return model_entrant(load_model(head), head, simulations, seconds)


def model_entrant(
    model: "Model", name: str, simulations: int, seconds: float | None = None
) -> Entrant:
    """A model at a budget of simulations or, if `seconds` is given, of time."""
    from ytrain.players import Ginny

    budget = _budget(simulations, seconds)
    make = partial(Ginny, model, MAX_SIMULATIONS if seconds else simulations, seconds=seconds)
    identity = f"model/{model.digest}/{budget}"
    return Entrant(f"{name}:{budget}", identity, make, not seconds)


def adopt(player: "Player") -> Entrant:
    """Enter a player that is already made. It keeps its own random state."""
    name = type(player).__name__
    if not hasattr(player, "choose"):
        raise YtrainError(f"a {name} is not a player; give a Ginny, or one of: {_FORMS}")
    batched = hasattr(player, "choose_many")
    return Entrant(name, f"object/{name}/{id(player)}", lambda seed: player, batched)


def _budget(simulations: int | None, seconds: float | None) -> str:
    return f"{seconds:g}s" if seconds else str(simulations)


def _rollout(simulations: int | None, seconds: float | None) -> Entrant:
    budget = _budget(simulations, seconds)
    make = partial(RolloutPlayer, simulations or MAX_SIMULATIONS, seconds=seconds)
    return Entrant(f"rollout:{budget}", f"rollout/{rave.VERSION}/{budget}", make, not seconds)


def _skill(level: int) -> Entrant:
    from ytrain.players import Ginny

    player = Ginny.skill(level)
    settings = f"{player.simulations}/{player.seconds:.3g}s/{player.temperature:g}"
    identity = f"model/{player.model.digest}/{settings}"
    # A skill level caps its thinking time, which games in one batch would have to share.
    return Entrant(
        f"skill:{level}", identity, partial(Ginny.skill, level, player.model), batched=False
    )
