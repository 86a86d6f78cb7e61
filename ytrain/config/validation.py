"""Check nested options against the dataclasses that declare them, with errors of one line."""

import copy
import dataclasses
import difflib
import operator
import typing
from collections.abc import Iterator
from functools import cache, reduce
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_json

from ytrain.errors import YtrainError

_RULES = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, arbitrary_types_allowed=True)
# By the start of pydantic's name for the error.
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
    return TypeAdapter(tuple[schema], config=_RULES)  # only a wrapped dataclass takes a config


def build(schema: Any, values: Any, prefix: str = "") -> Any:
    """`values` as an instance of `schema`. `prefix` is where they stand among the options."""
    wrapped: Any = [copy.deepcopy(values)]
    while True:
        try:
            return _adapter(schema).validate_json(to_json(wrapped))[0]
        except ValidationError as failure:
            # A mistyped key is named before the missing one that it stands for.
            error = min(failure.errors(), key=lambda error: error["type"] == "missing")
        if (meant := _meant(error["type"], error["input"])) is None:
            raise _explain(schema, error, prefix)
        *path, last = error["loc"]
        reduce(operator.getitem, path, wrapped)[last] = meant


def _meant(kind: str, value: Any) -> Any:
    """A choice may be in any case, a number may be a name, and a list may be one item or null."""
    if kind == "literal_error" and isinstance(value, str) and value != value.lower():
        return value.lower()
    if kind == "string_type" and type(value) in (int, float):
        return str(value)
    if kind == "tuple_type" and (value is None or isinstance(value, str)):
        return [] if value is None else [value]
    return None


def _explain(schema: Any, error: Any, prefix: str) -> YtrainError:
    key = ".".join(part for part in (prefix, *error["loc"]) if part and isinstance(part, str))
    if error["type"] == "unexpected_keyword_argument":
        return unknown_option(key, [f"{prefix}.{known}".lstrip(".") for known in _keys(schema)])
    if error["type"] == "missing" or error["input"] is None:
        return YtrainError(f"{key}= is required")
    wanted = _WANTED.get(error["type"].partition("_")[0])
    if error["type"] == "literal_error":
        wanted = "one of " + error["ctx"]["expected"].replace(" or", ",").replace("'", "")
    if wanted is None:
        return YtrainError(f"{key}: {error['msg']}")
    return YtrainError(f"{key} must be {wanted}, not {error['input']!r:.200}")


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


def field_type(schema: Any, key: str) -> Any:
    """None for a key that the schema lacks."""
    for part in key.split("."):
        if typing.get_origin(schema) is dict:
            schema = typing.get_args(schema)[1]
        elif dataclasses.is_dataclass(schema):
            schema = typing.get_type_hints(schema).get(part)
        else:
            return None
    return schema
