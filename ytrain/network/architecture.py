"""Which network a model is: a registered design, its options, and the features that it reads."""

import dataclasses
import json
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ytrain.config.validation import build
from ytrain.errors import YtrainError
from ytrain.features.sets import in_column_order, num_features
from ytrain.network.ginny_shape import GinnyShape
from ytrain.plugins import Registry, users_code

Design = TypeVar("Design", bound=type)

GINNY = "ginny"
# The built-in design's module is in ginny.py, which players on a CPU never import.
DESIGNS = Registry[type | None]("network design", {GINNY: None})


def register_network(name: str) -> Callable[[Design], Design]:
    """Name a `flax.linen.Module`. Its fields are its options."""

    def register(design: Design) -> Design:
        import flax.linen as nn

        if not (isinstance(design, type) and issubclass(design, nn.Module)):
            raise YtrainError(f"the design {name} must be a subclass of flax.linen.Module")
        DESIGNS.add(name, design, design)
        return design

    return register


@dataclass(frozen=True)
class Architecture:
    design: str
    options: dict[str, Any]  # JSON; completed, so that a changed default changes no stored model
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
    """The options as the design's fields declare them, with the defaults that JSON can hold."""
    with users_code(f"the design {name}"):
        hints = typing.get_type_hints(design)
    fields: list[Any] = []
    for field in dataclasses.fields(design):
        if field.default is dataclasses.MISSING:
            fields.append((field.name, hints[field.name]))
        elif field.name not in ("parent", "name") and _is_json(field.default):
            fields.append((field.name, hints[field.name], field.default))
    schema = dataclasses.make_dataclass("Options", fields, kw_only=True)
    # Options are read in lower case.
    names = {field[0].lower(): field[0] for field in fields}
    given = {names.get(key, key): value for key, value in options.items()}
    return dict(vars(build(schema, given, "network.options")))


def _complete_options(name: str, design: type, options: dict[str, Any]) -> dict[str, Any]:
    typed = typed_options(name, design, options)
    if odd := [key for key, value in typed.items() if not _is_json(value)]:
        raise YtrainError(f"network.options.{odd[0]} must be a number, text or a list of them")
    return json.loads(json.dumps(typed))


def _is_json(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_json, value))
    return value is None or isinstance(value, bool | int | float | str)
