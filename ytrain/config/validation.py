"""This module checks nested options against their dataclasses, and reports errors in one line."""

import copy
import dataclasses
import difflib
import math
import operator
import typing
from collections.abc import Iterator
from functools import cache, reduce
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_json

from ytrain.errors import YtrainError, range_error

_RULES = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, arbitrary_types_allowed=True)
# Each key is the first word of one of pydantic's error types, such as `int` in `int_type`. Its
# value is the phrase that tells the user what the option must be.
_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "string": "text",
    "tuple": "a list",
    "dataclass": "a set of options",
    "dict": "a set of options",
}


@cache
def _adapter(schema: Any) -> TypeAdapter[Any]:
    # The schema is wrapped in a tuple, because pydantic takes no config for a bare dataclass.
    return TypeAdapter(tuple[schema], config=_RULES)


def build(schema: Any, values: Any, prefix: str = "") -> Any:
    """Return `values` as a checked instance of `schema`, or raise a one-line `YtrainError`.

    Checking is strict, except that a value which `_coerced` can correct is replaced and checked
    again. `prefix` is the dotted key of the group of options being checked, and error messages put
    it before each option's name.
    """
    wrapped: Any = [copy.deepcopy(values)]
    while True:
        try:
            return _adapter(schema).validate_json(to_json(wrapped))[0]
        except ValidationError as failure:
            # A mistyped key also leaves the intended key missing, so missing keys are reported
            # last.
            error = min(failure.errors(), key=lambda error: error["type"] == "missing")
        if (meant := _coerced(error["type"], error["input"])) is None:
            raise _explain(schema, error, prefix)
        *path, last = error["loc"]
        reduce(operator.getitem, path, wrapped)[last] = meant


def _coerced(kind: str, value: Any) -> Any:
    """Return what a value that failed with the error `kind` was meant to be, or None if unknown.

    A choice may be in any letter case, a number may stand for text, and a list may be given as a
    single string or as null.
    """
    if kind == "literal_error" and isinstance(value, str) and value != value.lower():
        return value.lower()
    if kind == "string_type" and type(value) in (int, float):
        return str(value)
    if kind == "tuple_type" and (value is None or isinstance(value, str)):
        return [] if value is None else [value]
    return None


def _explain(schema: Any, error: Any, prefix: str) -> YtrainError:
    """Return one of pydantic's errors as a `YtrainError` that names the option."""
    key = ".".join(part for part in (prefix, *error["loc"]) if part and isinstance(part, str))
    if error["type"] == "unexpected_keyword_argument":
        return unknown_option(key, [f"{prefix}.{known}".lstrip(".") for known in _keys(schema)])
    if error["type"] == "missing" or error["input"] is None:
        return YtrainError(f"{key}= is required")
    if error["type"] in ("greater_than_equal", "less_than_equal"):
        path = ".".join(part for part in error["loc"] if isinstance(part, str))
        limits = {"ge": -math.inf, "le": math.inf} | error["ctx"]
        limits |= _limits(field_type(schema, path, include_extras=True))
        return range_error(key, error["input"], limits["ge"], limits["le"])
    wanted = _WANTED.get(error["type"].partition("_")[0])
    if error["type"] == "literal_error":
        wanted = "one of " + error["ctx"]["expected"].replace(" or", ",").replace("'", "")
    if wanted is None:
        return YtrainError(f"{key}: {error['msg']}")
    return YtrainError(f"{key} must be {wanted}, not {error['input']!r:.200}")


def _limits(kind: Any) -> dict[str, float]:
    """Return the `ge` and `le` that pydantic's `Field` has put anywhere in an annotation."""
    limits = getattr(kind, "metadata", ())
    own = {end: getattr(one, end) for one in limits for end in ("ge", "le") if hasattr(one, end)}
    return reduce(operator.or_, map(_limits, typing.get_args(kind)), own)


def _keys(schema: Any) -> Iterator[str]:
    for name, kind in typing.get_type_hints(schema).items():
        yield name
        if dataclasses.is_dataclass(kind):
            yield from (f"{name}.{inner}" for inner in _keys(kind))


def unknown_option(key: str, known: list[str]) -> YtrainError:
    """Return the error for an unknown key, which suggests the closest of the `known` keys."""
    close = [name for name in known if name.endswith(f".{key}")]
    close += difflib.get_close_matches(key, known, 1)
    hint = f"did you mean {close[0]}?" if close else "--help lists the options"
    return YtrainError(f"unknown option {key!r}; {hint}")


def field_type(schema: Any, key: str, include_extras: bool = False) -> Any:
    """Return the type that `schema` declares for a dotted key, or None if it has no such key."""
    for part in key.split("."):
        if typing.get_origin(schema) is dict:
            schema = typing.get_args(schema)[1]
        elif dataclasses.is_dataclass(schema):
            schema = typing.get_type_hints(schema, include_extras=include_extras).get(part)
        else:
            return None
    return schema
