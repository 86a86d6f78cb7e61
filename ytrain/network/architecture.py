"""This module defines a model's architecture, and holds the registry of network designs.

A design is a kind of network. Ginny is the built-in design, and plug-ins can register others.
"""

import dataclasses
import json
import typing
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ytrain.config.validation import build
from ytrain.errors import YtrainError
from ytrain.features.sets import in_column_order, num_features
from ytrain.network.ginny_shape import GinnyShape
from ytrain.plugins import Registry, users_code

Design = TypeVar("Design", bound=type)

GINNY = "ginny"
# Ginny's entry is None, so that a player on a CPU never imports ginny.py, which needs JAX.
DESIGNS = Registry[type | None]("network design", {GINNY: None})


def register_network(name: str) -> Callable[[Design], Design]:
    """Return a decorator that registers a Flax module as a network design.

    The module is called with a `Graph`. It must return a dict in which `policy` is a logit for each
    cell, and `value` is the mover's log-odds of winning for each position. Its fields are its
    options, which `network.options.FIELD=` sets.

    Args:
        name: The name by which `network.design=` selects the design. It starts with a lower-case
            letter, and contains only lower-case letters, digits and `_`.

    Returns:
        A decorator for a subclass of `flax.linen.Module`, which it returns unchanged.

    Raises:
        YtrainError: From the decorator, if it is not given such a subclass, or if the name is
            invalid, built in, or registered by another Python module.

    Example:
        >>> import flax.linen as nn
        >>> @ytrain.register_network("example_shallow")
        ... class Shallow(nn.Module):
        ...     width: int = 16
        ...
        ...     @nn.compact
        ...     def __call__(self, graph):
        ...         state = nn.relu(nn.Dense(self.width)(graph.features))
        ...         value = nn.Dense(1)(graph.pool_mean(state))
        ...         return {"policy": nn.Dense(1)(state)[:, 0], "value": value[:, 0]}
    """

    def register(design: Design) -> Design:
        import flax.linen as nn

        if not (isinstance(design, type) and issubclass(design, nn.Module)):
            raise YtrainError(f"the design {name} must be a subclass of flax.linen.Module")
        DESIGNS.add(name, design, design)
        return design

    return register


@dataclass(frozen=True)
class Architecture:
    """An architecture is a registered design, its options, and the feature sets that it reads.

    Creating one checks the options and fills in their defaults, so that changing a default in the
    code does not change a stored model.
    """

    design: str
    options: dict[str, Any]  # only values that JSON can hold
    features: tuple[str, ...]

    def __post_init__(self) -> None:
        if design := DESIGNS[self.design]:
            options = _complete_options(self.design, design, self.options)
        else:
            options = vars(build(_GinnyOptions, self.options, "network.options"))
            options["outputs"] = dict(sorted(options["outputs"].items()))
        object.__setattr__(self, "options", options)
        object.__setattr__(self, "features", in_column_order(self.features))
        if self.is_ginny:
            self.ginny_shape()

    def __hash__(self) -> int:
        return hash((self.design, json.dumps(self.options), self.features))

    @property
    def is_ginny(self) -> bool:
        return self.design == GINNY

    def ginny_shape(self) -> GinnyShape:
        assert self.is_ginny
        return GinnyShape(**self.options, inputs=num_features(self.features))


@dataclass(frozen=True)
class _GinnyOptions:
    width: int
    depth: int
    outputs: dict[str, str] = dataclasses.field(default_factory=dict)


def typed_options(name: str, design: type, options: dict[str, Any]) -> dict[str, Any]:
    """Return a design's options, converted to the types that its fields declare.

    Missing options get their defaults. A field counts as an option unless it has a default that
    cannot be stored in JSON.
    """
    with users_code(f"the design {name}"):
        hints = typing.get_type_hints(design, include_extras=True)
    fields: list[Any] = []
    for field in dataclasses.fields(design):
        default = field.default_factory() if callable(field.default_factory) else field.default
        # A design that was sent to a Ray worker has its own copy of `MISSING`.
        if isinstance(default, type(dataclasses.MISSING)):
            fields.append((field.name, hints[field.name]))
        elif field.name not in ("parent", "name") and _is_json(default):
            copied = dataclasses.field(default_factory=partial(copy, default))
            fields.append((field.name, hints[field.name], copied))
    schema = dataclasses.make_dataclass("Options", fields, kw_only=True)
    # Options arrive in lower case, so they are matched to the fields regardless of case.
    names = {field[0].lower(): field[0] for field in fields}
    given = {names.get(key, key): value for key, value in options.items()}
    return dict(vars(build(schema, given, "network.options")))


def _complete_options(name: str, design: type, options: dict[str, Any]) -> dict[str, Any]:
    typed = typed_options(name, design, options)
    if not_json := [key for key, value in typed.items() if not _is_json(value)]:
        raise YtrainError(f"network.options.{not_json[0]} must be a number, text or a list of them")
    return json.loads(json.dumps(typed))


def _is_json(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_json, value))
    return value is None or isinstance(value, bool | int | float | str)
