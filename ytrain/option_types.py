"""Check nested options against the dataclasses that declare them."""

import dataclasses
import difflib
import math
import types
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from ytrain.errors import YtrainError

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def build(kind: Any, value: Any, key: str = "") -> Any:
    """`value` checked against the type `kind`, with dicts made dataclasses and lists tuples."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else build(parts[0], value, key)
    if dataclasses.is_dataclass(kind) and isinstance(value, Mapping):
        return _build_dataclass(kind, value, key)
    if origin is dict and isinstance(value, Mapping):
        return {str(k): build(parts[1], v, f"{key}.{k}") for k, v in value.items()}
    if origin is tuple and isinstance(value, list | tuple):
        return tuple(build(parts[0], item, key) for item in value)
    if origin is Literal and str(value).lower() in parts:
        return str(value).lower()
    if kind is str and type(value) in (str, int, float):
        return str(value)
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if kind in (int, bool) and type(value) is kind:
        return value
    wanted = _KINDS.get(kind, "a list" if origin is tuple else "a set of options")
    if origin is Literal:
        wanted = "one of " + ", ".join(parts)
    raise YtrainError(f"{key} must be {wanted}, not {value!r}")


def _build_dataclass(kind: Any, values: Mapping[str, Any], key: str) -> Any:
    hints, prefix = typing.get_type_hints(kind), f"{key}." if key else ""
    for name in values:
        if name not in hints:
            raise unknown_option(f"{prefix}{name}", [prefix + known for known in _keys(kind)])
    for field in dataclasses.fields(kind):
        required = field.default is field.default_factory is dataclasses.MISSING
        if required and values.get(field.name) is None and not _allows_none(hints[field.name]):
            raise YtrainError(f"{prefix}{field.name}= is required")
    return kind(**{name: build(hints[name], v, prefix + name) for name, v in values.items()})


def _allows_none(kind: Any) -> bool:
    return type(None) in typing.get_args(kind)


def _keys(schema: Any) -> Iterator[str]:
    for name, kind in typing.get_type_hints(schema).items():
        yield name
        if dataclasses.is_dataclass(kind):
            yield from (f"{name}.{inner}" for inner in _keys(kind))


def unknown_option(key: str, known: list[str]) -> YtrainError:
    close = [name for name in known if name.endswith(f".{key}")]
    close += difflib.get_close_matches(key, known, 1)
    hint = f"did you mean {close[0]}?" if close else "--help lists the options"
    return YtrainError(f"unknown option {key!r}; {hint}")


def field_type(schema: type, key: str) -> Any:
    kind: Any = schema
    for part in key.split("."):
        if typing.get_origin(kind) is dict:
            kind = typing.get_args(kind)[1]
        elif dataclasses.is_dataclass(kind) and part in typing.get_type_hints(kind):
            kind = typing.get_type_hints(kind)[part]
        else:
            raise unknown_option(key, list(_keys(schema)))
    return kind
