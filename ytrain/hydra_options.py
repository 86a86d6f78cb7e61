"""Turn `key=value` arguments into a frozen dataclass of options, through Hydra.

Defaults live in `conf/COMMAND.yaml`. A `--config FILE` lies over them, and the arguments over both.
"""

import dataclasses
import difflib
import itertools
import math
import re
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ytrain.errors import YtrainError, first_line
from ytrain.files import read_text

Options = TypeVar("Options")

MAX_CONFIG_BYTES = 1_000_000
MAX_CONFIG_DEPTH = 20
_CONF = Path(str(files("ytrain.conf")))
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def load_options(command: str, schema: type[Options], arguments: Sequence[str]) -> Options:
    """The options of `command`. An unknown key or a value of the wrong kind is an error."""
    return build(schema, resolve(command, schema, arguments))


def resolve(
    command: str,
    schema: type,
    arguments: Sequence[str],
    saved: Mapping[str, Any] | None = None,
    inherited: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The options as nested dicts.

    `saved` lies over the defaults, unless the arguments choose another preset. `inherited` lies
    over any preset. Both yield to a group that the arguments name.
    """
    layers, pairs = _split(arguments)
    named = {key: text.lower() for key, text in pairs if _is_group(key)}
    for layer in layers:
        for key in [key for key in layer if _is_group(key) and isinstance(layer[key], str)]:
            named.setdefault(key, layer.pop(key).lower())
    values = _compose(command, named)
    if saved and named.get("preset") not in (None, saved.get("preset")):
        saved = None
    for earlier in (saved or {}, inherited or {}):
        _merge(values, {key: earlier[key] for key in earlier if key not in named})
    for layer in layers:
        _merge(values, layer)
    for key, text in pairs:
        if not _is_group(key):
            value = _parse_value(key, text, _field_type(schema, key))
            for part in reversed(key.split(".")):
                value = {part: value}
            _merge(values, value)
    return values


def as_arguments(options: Mapping[str, Any], prefix: str = "") -> list[str]:
    """Python's keyword options as a command line, so that both are read and checked alike."""
    arguments = []
    for key, value in options.items():
        if isinstance(value, Mapping):
            arguments += as_arguments(value, f"{prefix}{key}.")
        elif isinstance(value, list | tuple):
            items = (QuotedString(str(item), Quote.single).with_quotes() for item in value)
            arguments.append(f"{prefix}{key}=[{','.join(items)}]")
        else:
            arguments.append(f"{prefix}{key}={'null' if value is None else value}")
    return arguments


def sweep(arguments: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Hydra's multirun: each combination of the swept values, as a label and plain arguments."""
    choices = []
    for argument in arguments:
        try:
            override = OverridesParser.create().parse_override(argument)
        except HydraException:  # a flag, or text that `resolve` takes as it stands
            override = None
        if override and override.is_sweep_override():
            key = override.key_or_group
            choices.append([(True, f"{key}={v}") for v in override.sweep_string_iterator()])
        else:
            choices.append([(False, argument)])
    return [
        (",".join(text for swept, text in job if swept), [text for _, text in job])
        for job in itertools.product(*choices)
    ]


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
            raise _unknown(f"{prefix}{name}", [prefix + known for known in _keys(kind)])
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


def _unknown(key: str, known: list[str]) -> YtrainError:
    close = [name for name in known if name.endswith(f".{key}")]
    close += difflib.get_close_matches(key, known, 1)
    hint = f"did you mean {close[0]}?" if close else "--help lists the options"
    return YtrainError(f"unknown option {key!r}; {hint}")


def _field_type(schema: type, key: str) -> Any:
    kind: Any = schema
    for part in key.split("."):
        if typing.get_origin(kind) is dict:
            kind = typing.get_args(kind)[1]
        elif dataclasses.is_dataclass(kind) and part in typing.get_type_hints(kind):
            kind = typing.get_type_hints(kind)[part]
        else:
            raise _unknown(key, list(_keys(schema)))
    return kind


def _parse_value(key: str, text: str, kind: Any) -> Any:
    """Hydra's grammar, except that text needs no quoting: paths hold spaces, commas and more."""
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    if kind in (str, str | None) and not quoted and text != "null":
        return text
    try:
        override = OverridesParser.create().parse_override(f"value={text}")
    except HydraException:
        if kind == tuple[str, ...] and re.fullmatch(r"\[[^'\"]*\]", text):
            return [item.strip() for item in text[1:-1].split(",")]
        raise YtrainError(f"cannot read the value of {key}: {text!r}") from None
    if override.is_sweep_override():
        is_list = typing.get_origin(kind) is tuple
        hint = "write a list as [a,b]" if is_list else "only `ytrain train --multirun` sweeps"
        raise YtrainError(f"{key}={text} has several values; {hint}")
    value = override.value()
    return value.text if isinstance(value, QuotedString) else value


def _split(arguments: Sequence[str]) -> tuple[list[dict[str, Any]], list[tuple[str, str]]]:
    """The contents of the `--config` files, and the `key=value` pairs."""
    layers, pairs = [], []
    remaining = iter(arguments)
    for argument in remaining:
        key, equals, text = argument.partition("=")
        if key == "--config":
            layers.append(read_config(text or next(remaining, "")))
        elif equals and not key.startswith("-"):
            pairs.append((key.lstrip("+").lower(), text))  # Hydra's +key gets no typo through
        else:
            raise YtrainError(f"cannot read {argument!r}: options are written key=value")
    return layers, pairs


def read_config(path: str | Path) -> dict[str, Any]:
    """A YAML file of options, with its keys in lower case."""
    text = read_text(path, "config file", MAX_CONFIG_BYTES)
    try:
        _require_plain(path, text)
        if not isinstance(yaml.safe_load(text) or {}, dict):
            raise YtrainError(f"the config file {path} must hold `key: value` lines")
        return _lower_keys(OmegaConf.to_container(OmegaConf.create(text)))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YtrainError(f"the config file {path}, line {line}: {error.problem}") from None
    except (yaml.YAMLError, OmegaConfBaseException, ValueError) as error:
        raise YtrainError(f"cannot read the config file {path}: {first_line(error)}") from None


def _require_plain(path: str | Path, text: str) -> None:
    """Aliases and deep nesting can make a small file take very long to load."""
    depth = 0
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.AliasEvent):
            raise YtrainError(f"the config file {path} uses a YAML alias; write the value out")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_CONFIG_DEPTH:
            raise YtrainError(f"the config file {path} is nested over {MAX_CONFIG_DEPTH} deep")


def _lower_keys(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {str(key).lower(): _lower_keys(inner) for key, inner in value.items()}


def _is_group(key: str) -> bool:
    return key.isidentifier() and not key.startswith("_") and (_CONF / key).is_dir()


def _compose(command: str, groups: Mapping[str, str]) -> dict[str, Any]:
    defaults = (_CONF / f"{command}.yaml").read_text("utf-8")
    for group, choice in groups.items():
        if f"- {group}:" not in defaults:
            raise _unknown(group, [])
        known = sorted(path.stem for path in (_CONF / group).glob("*.yaml"))
        if choice not in known:
            raise YtrainError(f"{group} must be one of {', '.join(known)}, not {choice!r}")
    callers = GlobalHydra.instance().hydra  # we may be called from inside another Hydra app
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(_CONF), version_base="1.3"):
            config = compose(command, [f"{group}={choice}" for group, choice in groups.items()])
    finally:
        GlobalHydra.instance().hydra = callers
    return typing.cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))


def _merge(values: dict[str, Any], layer: Mapping[str, Any]) -> None:
    for key, value in layer.items():
        if isinstance(value, Mapping) and isinstance(values.get(key), dict):
            _merge(values[key], value)
        else:
            values[key] = value
