"""The one error that users are meant to see."""


class YtrainError(Exception):
    """Bad input or a failed resource. The message is one line that names the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of our messages."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
