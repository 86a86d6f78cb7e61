"""This module defines the kind of error that users are meant to see."""

import math

# This is the upper limit for settings that have no natural maximum. It keeps sums of such settings
# from overflowing.
HUGE = 10**12


class YtrainError(Exception):
    """This error reports bad input or a failed resource, in one line that names the cause.

    Example:
        >>> try:
        ...     ytrain.make_board("triangle:99")
        ... except ytrain.YtrainError as error:
        ...     print(error)
        no board triangle:99: the side must be from 2 to 37
    """


class Diverged(YtrainError):
    """This error reports that a network's loss or outputs are no longer finite."""


def first_line(error: BaseException) -> str:
    """Return the first line of an error's message, or its type's name if it has no message.

    This cuts a library's error down to fit inside the single line of a `YtrainError`.
    """
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def range_error(name: str, value: float, low: float, high: float) -> YtrainError:
    """Return the error for a setting whose value lies outside its range."""
    bounds = f"at least {low:,}" if high >= HUGE and value <= high else f"from {low:,} to {high:,}"
    return YtrainError(f"{name} must be {bounds}, not {value}")


def require_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    """Raise a `YtrainError` about the setting `name` unless `low <= value <= high`."""
    if not low <= value <= high:
        raise range_error(name, value, low, high)
