"""This module holds the registry of searches that `search.method` chooses from."""

import dataclasses
import inspect
import typing
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from ytrain.config.validation import build
from ytrain.errors import YtrainError
from ytrain.network.evaluator import Evaluator
from ytrain.plugins import Registry, users_code
from ytrain.rules import Position
from ytrain.search.selfplay.function_search import FunctionSearch, SearchFunction
from ytrain.search.selfplay.interface import Search, SearchConfig
from ytrain.search.selfplay.policy import regularised_policy
from ytrain.search.selfplay.tree_search import GumbelSearch, PuctSearch, TreeSearch

Function = TypeVar("Function", bound=SearchFunction)

SEARCHES = Registry[type[TreeSearch] | SearchFunction](
    "search", {"gumbel": GumbelSearch, "puct": PuctSearch, "policy": regularised_policy}
)


def register_search(name: str) -> Callable[[Function], Function]:
    """Return a decorator that registers a self-play search, for `search.method=NAME`.

    The decorated function takes `(positions, evaluate, rng)`, and returns a `SearchResult` for each
    position. `evaluate(positions)` takes any list of positions, and returns a dict of the network's
    outputs for each. `rng` is a NumPy generator. Any further parameters are set by
    `search.options`.

    Args:
        name: The search's name, in lower-case letters, digits and `_`.

    Raises:
        YtrainError: If the name is taken or malformed, or the function takes too few arguments.

    Example:
        >>> @ytrain.register_search("example_greedy")
        ... def greedy(positions, evaluate, rng):
        ...     results = []
        ...     for outputs in evaluate(positions):
        ...         move = int(outputs["policy"].argmax())
        ...         policy = np.eye(len(outputs["policy"]))[move]
        ...         value = float(np.tanh(outputs["value"] / 2))
        ...         results.append(ytrain.SearchResult(move, policy, value))
        ...     return results
    """

    def register(function: Function) -> Function:
        if not inspect.isfunction(function) or function.__code__.co_argcount < 3:
            raise YtrainError(f"the search {name} must be a function of (positions, evaluate, rng)")
        # Under `from __future__ import annotations`, the options' annotations are strings. They are
        # evaluated here, because a Ray worker that receives the function could not evaluate them.
        options = {
            p.name: p.annotation
            for p in _option_parameters(function)
            if p.annotation is not p.empty
        }
        with users_code(f"the search {name}"):
            hints = typing.get_type_hints(
                SimpleNamespace(__annotations__=options), function.__globals__
            )
        function.__annotations__ |= hints
        SEARCHES.add(name, function, function)
        return function

    return register


def is_tree_search(config: SearchConfig) -> bool:
    """Say whether the method is a built-in tree search. Those read only the policy and value."""
    return isinstance(SEARCHES[config.method], type)


def search_options(config: SearchConfig) -> Any:
    """Return `search.options` as a dataclass, checked against what the method declares."""
    method = SEARCHES[config.method]
    if isinstance(method, type) and issubclass(method, TreeSearch):
        return build(method.Options, config.options, "search.options")
    names = {p.name.lower(): p for p in _option_parameters(method)}  # options come in lower case
    given = {names[k].name if k in names else k: value for k, value in config.options.items()}
    schema = dataclasses.make_dataclass("Options", map(_field, names.values()), kw_only=True)
    return build(schema, given, "search.options")


def _option_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = list(inspect.signature(function).parameters.values())[3:]
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def _field(parameter: inspect.Parameter) -> Any:
    kind = Any if parameter.annotation is parameter.empty else parameter.annotation
    if parameter.default is parameter.empty:
        return parameter.name, kind
    return parameter.name, kind, dataclasses.field(default_factory=lambda: parameter.default)


def make_search(
    config: SearchConfig,
    evaluator: Evaluator,
    starts: Sequence[Position],
    most_cells: int,
    rng: np.random.Generator,
) -> Search:
    """Return the search that `config.method` names, with one game for each of `starts`.

    `most_cells` is the size of the largest board that any game will be played on.
    """
    method, options = SEARCHES[config.method], search_options(config)
    if isinstance(method, type):
        return method(evaluator, config, starts, most_cells, rng, options)
    return FunctionSearch(config.method, method, vars(options), evaluator, starts, rng)
