"""The one error that users are meant to see."""

import math

HUGE = 10**12  # a limit for numbers that have no other, so that their sums cannot overflow


class YtrainError(Exception):
    """Bad input or a failed resource. The message is one line that names the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of our messages."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def require_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    if not low <= value <= high:
        bounds = (
            f"at least {low:,}" if high >= HUGE and value <= high else f"from {low:,} to {high:,}"
        )
        raise YtrainError(f"{name} must be {bounds}, not {value}")
