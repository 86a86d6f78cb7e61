"""This module describes what goes wrong on a cluster, in forms that can pass between processes."""

import traceback
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ytrain.errors import Diverged, YtrainError
from ytrain.plugins import describe_error

Result = TypeVar("Result")


class ClusterError(YtrainError):
    """This error means that the cluster has failed, but the caller's own state is still sound."""


class Notice(NamedTuple):
    """A notice is a line for the user, with any details for the log."""

    text: str
    details: str = ""
    quiet: bool = False  # whether the line goes only to the log


class Failure(NamedTuple):
    """A failure says why some work did not finish on a node."""

    cause: str  # one line
    details: str = ""  # a whole traceback
    is_lasting: bool = True  # whether the node would fail in the same way if it tried again
    diverged: bool = False


def attempt(work: Callable[[], Result]) -> Result | Failure:
    """Return the result of `work`, or a `Failure` in place of any exception.

    An exception may not survive being pickled, and Ray's own wrapping of one hides its cause.
    """
    try:
        return work()
    except Exception as error:
        expected = isinstance(error, YtrainError)
        cause = str(error) if expected else f"it failed{describe_error(error)}"
        return Failure(cause, traceback.format_exc(), expected, isinstance(error, Diverged))
