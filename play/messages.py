"""This module defines and checks clients' messages, and encodes the server's replies."""

import json
import re
import unicodedata
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from ytrain.play import limits

PROTOCOL = 1

_TAG = re.compile(r"<[a-z/!?]", re.IGNORECASE)
# This matches control characters, and those that would reverse the text around a name.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Refusal(Exception):
    """This exception refuses a client's request. A refused request changes no game.

    `code` is for programs, and the message is for people.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def reply(self) -> str:
        return encode("refused", code=self.code, message=str(self))


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)


class Control(_Strict):
    """A time control gives each player `minutes` at the start, and `increment` for each move."""

    minutes: float = Field(gt=0, le=limits.CLOCK_MINUTES)
    increment: float = Field(ge=0, le=limits.CLOCK_INCREMENT)  # in seconds


class _Signed(_Strict):
    # The token is the secret that proves who holds a seat. The client makes it, and so can return
    # to its seat even if the server's reply never arrives.
    token: str = Field(pattern=r"^[A-Za-z0-9_-]{32,128}$")


class _Seated(_Signed):
    name: str = ""


class Create(_Seated):
    type: Literal["create"]
    board: str | dict[str, Any]
    control: Control | None = None
    colour: Literal["black", "white", "random"] = "random"
    pie: bool = True
    listed: bool = False


class Join(_Seated):
    type: Literal["join"]
    game: str = Field(max_length=64)


class Look(_Signed):
    """A look asks how a game stands, without joining it."""

    type: Literal["look"]
    game: str = Field(max_length=64)


class Move(_Strict):
    type: Literal["move"]
    ply: int  # the number of earlier moves, so that a resent move is not played on a later turn
    move: int = Field(ge=-1, lt=2**15)


class Signal(_Strict):
    """A signal is a message that has no field but its type."""

    type: Literal["lobby", "withdraw", "resign", "abort", "rematch", "decline", "ping"]


Message = Create | Join | Look | Move | Signal
_MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])


def decode(text: str | None) -> Message:
    """Parse a client's message, or raise `Refusal`. `text` is None for a binary frame."""
    if text is None:
        raise Refusal("malformed", "a message must be JSON text, not binary")
    if len(text.encode()) > limits.MESSAGE_BYTES:
        raise Refusal("too_large", f"a message may have at most {limits.MESSAGE_BYTES:,} bytes")
    try:
        return _MESSAGE.validate_json(text)
    except ValidationError as error:
        problem = error.errors(include_url=False, include_input=False)[0]
        field = ".".join(map(str, problem["loc"][1:])) or "the message"
        raise Refusal("malformed", f"cannot read {field[:60]}: {problem['msg'][:200]}") from None


def encode(kind: str, **fields: Any) -> str:
    return json.dumps({"type": kind, **fields}, separators=(",", ":"))


def clean_name(name: str) -> str:
    """Normalise a player's name, or raise `Refusal` if it is too long or is not plain text."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if len(name) > limits.NAME_CHARACTERS:
        raise Refusal("bad_name", f"a name may have at most {limits.NAME_CHARACTERS} characters")
    if _TAG.search(name) or _UNPRINTABLE.search(name):
        raise Refusal("bad_name", "a name must be plain text, without markup or control characters")
    return name or "Anonymous"
