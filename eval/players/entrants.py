"""This module reads the PLAYER notation, such as `ginny:64`, into entrants.

An entrant describes how to make a player. A model's entrant holds the weights themselves and not
their path, so it can be sent to another machine.
"""

import os
import re
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ytrain.errors import YtrainError
from ytrain.eval.players import rave
from ytrain.eval.players.baselines import RandomPlayer, RolloutPlayer
from ytrain.eval.players.engine import Dialect, EnginePlayer
from ytrain.search.puct import SEARCH_VERSION

if TYPE_CHECKING:
    from ytrain.model import Model
    from ytrain.players import Ginny, Player

MAX_SIMULATIONS = rave.MAX_SIMULATIONS
MAX_SECONDS = 3600
DEFAULT_SIMULATIONS = 64

_BUDGET = re.compile(r"(?P<count>-?[0-9]{1,12})|(?P<seconds>-?[0-9]*\.?[0-9]+)s", re.IGNORECASE)
_SEARCH = f"/search-{SEARCH_VERSION}"  # ends the identity of a model that searches
_THIS_PROCESS = uuid.uuid4().hex
_FORMS = "random, rollout:1000, MODEL:64, MODEL:0.5s, skill:5 or an engine's name"


@dataclass(frozen=True)
class Entrant:
    """An entrant names a participant in a match or a ladder, and can make its player."""

    name: str
    # A ladder stores the entrant's games under this key. A model's key depends on its weights, its
    # settings and the version of the search, but not on where the weights are stored.
    identity: str
    make: Callable[..., "Player"]  # makes a player, given the keyword argument `seed`
    batched: bool = True  # False for a timed player or GTP engine, which plays one game at a time
    engine: EnginePlayer | None = None  # for a GTP engine, a player used to check that it starts
    training: Mapping[str, Any] = field(default_factory=dict)  # a model's record of its training
    budget: str | None = None  # a model's simulations or time for each move, as in "16" or "0.5s"
    run: str | None = None  # the name of the run that this entrant is a snapshot of

    def spent(self, key: str) -> float | None:
        return spent(self.training, key)

    def identity_with_search(self, version: int) -> str:
        """Return the identity that this entrant had under the given version of the search."""
        if not self.identity.endswith(_SEARCH):
            return self.identity
        suffix = f"/search-{version}" if version > 1 else ""  # Version 1 was not recorded.
        return self.identity.removesuffix(_SEARCH) + suffix

    @contextmanager
    def seated(self, seed: int) -> Iterator["Player"]:
        """Make the player, and end its process afterwards if it is a GTP engine."""
        player = self.make(seed=seed)
        try:
            yield player
        finally:
            if isinstance(player, EnginePlayer):
                player.close()


def spent(training: Mapping[str, Any], key: str) -> float | None:
    """Return a measure of the compute that trained a model, including that of any parent model."""
    return training.get(f"total_{key}", training.get(key))


def parse_player(text: str, engines: Mapping[str, Dialect] | None = None) -> Entrant:
    """Return the entrant that a PLAYER names.

    The text after the last colon is split off only if it is a budget, such as "64" (simulations) or
    "0.5s". A path may therefore hold colons of its own.
    """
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
        # "~" is expanded here, because the workers of a Ray that ytrain starts have a different
        # home folder.
        dialect = replace(engines[word], command=os.path.expanduser(engines[word].command))
        make = partial(EnginePlayer, word, dialect, count, seconds)
        engine = make()
        return Entrant(text.lower(), engine.identity(), make, batched=False, engine=engine)
    path_like = os.path.exists(os.path.expanduser(head)) or re.search(
        r"[/\\@]|\.safetensors$", head
    )
    from ytrain.model import is_shipped, load_model

    if not head or not (is_shipped(head) or path_like):
        raise YtrainError(f"cannot read the player {text!r}; write {_FORMS}")

    head = word if is_shipped(head) else head
    simulations = DEFAULT_SIMULATIONS if count is None else count
    return model_entrant(load_model(head), head, simulations, seconds)


def model_entrant(
    model: "Model", name: str, simulations: int, seconds: float | None = None
) -> Entrant:
    """Return a model's entrant, whose budget is `seconds` if that is given, or `simulations`."""
    from ytrain.players import Ginny

    budget = _budget(simulations, seconds)
    make = partial(Ginny, model, MAX_SIMULATIONS if seconds else simulations, seconds=seconds)
    identity = _model_identity(model, budget)
    return Entrant(
        f"{name}:{budget}", identity, make, not seconds, training=model.training, budget=budget
    )


def enter(
    player: "str | Player | Entrant", engines: Mapping[str, Dialect] | None = None
) -> Entrant:
    """Return the entrant for a PLAYER or for a player object.

    An object is used as it is, so the match's seed does not affect its random choices.
    """
    if isinstance(player, str | os.PathLike):
        return parse_player(os.fspath(player), engines)
    if isinstance(player, Entrant):
        return player
    name = type(player).__name__
    if not hasattr(player, "choose"):
        raise YtrainError(f"a {name} is not a player; give a Ginny, or one of: {_FORMS}")
    from ytrain.players import Ginny

    # An unknown object gets a unique identity, so that no stored game is attributed to it.
    identity = f"object/{name}/{_THIS_PROCESS}/{id(player)}"
    batched = hasattr(player, "choose_many")
    if type(player) is Ginny:
        identity, batched = _identity(player), player.seconds is None
    return Entrant(name, identity, lambda seed: player, batched)


def _identity(player: "Ginny") -> str:
    settings = str(player.simulations)
    if player.seconds is not None or player.temperature:
        settings += f"/{player.seconds or 0:.3g}s/{player.temperature:g}"
    return _model_identity(player.model, settings)


def _model_identity(model: "Model", settings: str) -> str:
    """Return a model's identity, which usually ends with the version of the search.

    With 0 simulations the model plays without searching, so that version is left out.
    """
    return f"model/{model.digest}/{settings}" + ("" if settings == "0" else _SEARCH)


def _budget(simulations: int | None, seconds: float | None) -> str:
    return f"{seconds:g}s" if seconds else str(simulations)


def _rollout(simulations: int | None, seconds: float | None) -> Entrant:
    budget = _budget(simulations, seconds)
    make = partial(RolloutPlayer, simulations or MAX_SIMULATIONS, seconds=seconds)
    return Entrant(f"rollout:{budget}", f"rollout/{rave.VERSION}/{budget}", make, not seconds)


def _skill(level: int) -> Entrant:
    from ytrain.players import Ginny

    player = Ginny.skill(level)
    identity = _identity(player)
    # A skill level limits the time for each move. Games in one batch would have to share that time,
    # so they are played one at a time.
    return Entrant(
        f"skill:{level}", identity, partial(Ginny.skill, level, player.model), batched=False
    )
