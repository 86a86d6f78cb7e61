"""This module is the `ytrain` command. It imports only the subcommand that is asked for."""

import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from ytrain.errors import YtrainError, first_line
from ytrain.system.process import (
    DEBUG,
    environment,
    only_results_on_stdout,
    require_supported_platform,
)
from ytrain.version import version

# This gives each command's module and its line of help. The module defines a function that has the
# same name as the command.
COMMANDS = {
    "train": ("selfplay.cli", "Train a model by self-play, or resume a run"),
    "generate": ("selfplay.generate", "Store a model's games against itself as a data set"),
    "report": ("selfplay.report.command", "Write a run's report, with a verdict on its health"),
    "info": ("eval.cli", "Describe a model, and say where it came from"),
    "cluster": ("selfplay.ray.command", "Check each node of a Ray cluster"),
    "match": ("eval.cli", "Play two players against each other and estimate the Elo gap"),
    "ladder": ("eval.cli", "Rate a run's checkpoints and other players together"),
    "gtp": ("eval.cli", "Be a GTP engine, for HexGui and the like"),
    "analyse": ("eval.cli", "Review a game record, or a collection of them"),
    "solve": ("eval.cli", "Prove who wins a position, and by which moves"),
    "openings": ("eval.cli", "Map a board's first moves, and where White should swap"),
    "export": ("export.cli", "Write a model as ONNX, or as a static site"),
    "board": ("export.cli", "Write a board as JSON, SVG or PDF"),
    "play": ("play.cli", "Serve the play page"),
}


def _usage() -> str:
    rows = "\n".join(f"  {name:10}{about}" for name, (_, about) in COMMANDS.items())
    return (
        f"usage: ytrain COMMAND [key=value ...]\n\n{rows}\n\n"
        "`ytrain COMMAND --help` lists a command's options."
    )


def _command_help(name: str) -> str:
    """Return a command's help, which quotes its config file and so always matches the defaults."""
    from importlib.resources import files

    lines = files("ytrain.conf").joinpath(f"{name}.yaml").read_text("utf-8").splitlines()
    return (
        f"usage: ytrain {name} [key=value ...] [--config FILE.yaml] [--config-dir DIR]\n\n"
        f"{COMMANDS[name][1]}.\n"
        "Options, with their defaults:\n\n"
        + "\n".join(f"  {line}".rstrip() for line in lines)
        + "\n\nEvery command also takes debug=true, which prints the traceback of any error."
    )


def _dispatch(arguments: list[str]) -> None:
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help", "help"):
        print(_usage())
    elif name == "--version":
        print(f"ytrain {version()}")
    elif name not in COMMANDS:
        raise YtrainError(f"unknown command {name!r}; the commands are {', '.join(COMMANDS)}")
    elif "-h" in rest or "--help" in rest:
        print(_command_help(name))
    else:
        require_supported_platform()
        with only_results_on_stdout():
            getattr(import_module(f"ytrain.{COMMANDS[name][0]}"), name)(rest)


@contextmanager
def _debugging(words: list[str]) -> Iterator[list[str]]:
    """Yield the words without `debug=`. If that is true, print the traceback of any error."""
    others = [word for word in words if not word.lower().startswith("debug=")]
    value = ["false", *(word[len("debug=") :].lower() for word in words if word not in others)][-1]
    if value not in ("true", "false"):
        raise YtrainError(f"debug must be true or false, not {value!r}")
    try:
        with environment(**{DEBUG: "1"} if value == "true" else {}):
            yield others
    except BaseException as error:
        if value == "true":
            link: BaseException | None = error
            while link:  # `raise ... from None` hides the cause, which is now wanted.
                link.__suppress_context__, link = False, link.__context__
            traceback.print_exception(error)
        raise


def main() -> None:
    """Run the command line, and turn each expected failure into an exit with no traceback."""
    try:
        with _debugging(sys.argv[1:]) as arguments:
            _dispatch(arguments)
            sys.stdout.flush()
    except YtrainError as error:
        sys.exit(f"ytrain: {error}")
    except BrokenPipeError:
        # The pipe's reader has gone. Stdout is redirected to the null device, as Python would
        # otherwise report the error again when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"ytrain: {where}{error.strerror or error}")
    except MemoryError as error:
        sys.exit(f"ytrain: out of memory: {first_line(error)}")
    except KeyboardInterrupt as interruption:
        sys.exit(128 + getattr(interruption, "number", signal.SIGINT))
