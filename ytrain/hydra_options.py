"""Turn `key=value` arguments into a frozen dataclass of options, through Hydra.

Defaults live in `conf/COMMAND.yaml`. A `--config FILE` lies over them, and the arguments over both.
"""

import itertools
import re
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf

from ytrain.config_files import merge, nested, read_config
from ytrain.errors import YtrainError
from ytrain.option_types import build, field_type, unknown_option

Options = TypeVar("Options")

_CONF = Path(str(files("ytrain.conf")))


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
    if saved and named.get("preset") not in (None, saved.get("preset")):
        saved = None
    # A named group lies over the saved preset, not over the default one.
    preset = (saved or {}).get("preset")
    under = {"preset": str(preset)} if preset in _choices("preset") else {}
    values = _compose(command, under | named)
    for earlier in (saved or {}, inherited or {}):
        merge(values, {key: earlier[key] for key in earlier if key not in named})
    for layer in layers:
        merge(values, layer)
    for key, text in pairs:
        if not _is_group(key):
            merge(values, nested(key, _parse_value(key, text, field_type(schema, key))))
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
            values = []
            with suppress(HydraException):  # interval() and glob() need one of Hydra's sweepers
                values = list(override.sweep_string_iterator())
            if not values:
                raise YtrainError(f"{argument} lists no values to sweep; write a,b or range(1,4)")
            choices.append([(True, f"{override.key_or_group}={value}") for value in values])
        else:
            choices.append([(False, argument)])
    return [
        (",".join(text for swept, text in job if swept), [text for _, text in job])
        for job in itertools.product(*choices)
    ]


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


def _is_group(key: str) -> bool:
    return key.isidentifier() and not key.startswith("_") and (_CONF / key).is_dir()


def _choices(group: str) -> list[str]:
    return sorted(path.stem for path in (_CONF / group).glob("*.yaml"))


def _compose(command: str, groups: Mapping[str, str]) -> dict[str, Any]:
    defaults = (_CONF / f"{command}.yaml").read_text("utf-8")
    for group, choice in groups.items():
        if f"- {group}:" not in defaults:
            raise unknown_option(group, [])
        if choice not in (known := _choices(group)):
            raise YtrainError(f"{group} must be one of {', '.join(known)}, not {choice!r}")
    callers = GlobalHydra.instance().hydra  # we may be called from inside another Hydra app
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(_CONF), version_base="1.3"):
            config = compose(command, [f"{group}={choice}" for group, choice in groups.items()])
    finally:
        GlobalHydra.instance().hydra = callers
    return typing.cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
