"""This module evaluates positions for the page when the model cannot run in a browser."""

import asyncio
import json
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from starlette import status
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from ytrain.batch import pack_arrays
from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.features.compute import compute_features
from ytrain.network.evaluator import Evaluator
from ytrain.play import limits
from ytrain.play.addresses import Addresses
from ytrain.play.game_boards import Described, board_of


class _Position(BaseModel):
    stones: list[Literal[0, 1, 2]]
    to_move: Literal[0, 1]


class _Question(BaseModel):
    board: Described
    positions: Annotated[
        list[_Position], Field(min_length=1, max_length=limits.EVALUATED_POSITIONS)
    ]


class EvaluationEndpoint:
    """This endpoint answers `POST /evaluate` with the network's logits and values.

    It works on one request at a time, in a thread, so that online games never wait for it.
    """

    def __init__(self, evaluator: Evaluator, addresses: Addresses) -> None:
        self._evaluator, self._addresses = evaluator, addresses
        self._turn, self._waiting = asyncio.Lock(), 0

    async def respond(self, request: Request) -> Response:
        if not self._addresses.allows(request.headers):
            return PlainTextResponse("only this server's page may ask", status.HTTP_403_FORBIDDEN)
        body = b""
        try:
            async for chunk in request.stream():
                if len(body := body + chunk) > limits.MESSAGE_BYTES:
                    return PlainTextResponse(f"the limit is {limits.MESSAGE_BYTES:,} bytes", 413)
        except ClientDisconnect:
            return Response(status_code=status.HTTP_400_BAD_REQUEST)
        if self._waiting >= limits.WAITING_EVALUATIONS:
            return PlainTextResponse("the server is busy", status.HTTP_503_SERVICE_UNAVAILABLE)
        self._waiting += 1
        try:
            async with self._turn:
                return JSONResponse(await asyncio.to_thread(self._answer, body))
        except YtrainError as error:
            return PlainTextResponse(str(error), status.HTTP_400_BAD_REQUEST)
        finally:
            self._waiting -= 1

    def _answer(self, body: bytes) -> dict[str, list[float]]:
        try:
            asked = _Question.model_validate_json(body)
        except ValidationError as failure:
            error = failure.errors()[0]
            raise YtrainError(": ".join([*map(str, error["loc"][:1]), error["msg"]])) from None
        board, count = _board(json.dumps(asked.board)), len(asked.positions)
        if any(len(position.stones) != board.num_cells for position in asked.positions):
            raise YtrainError(f"a position on this board has {board.num_cells} stones")
        if count * board.rings.size > limits.EVALUATED_SLOTS:
            raise YtrainError(f"the limit is {limits.EVALUATED_SLOTS:,} neighbour slots at once")
        stones = [np.array(position.stones, np.int8) for position in asked.positions]
        movers = [position.to_move for position in asked.positions]
        batch = pack_arrays([board.rings] * count, [board.sides] * count, stones, movers)
        features = compute_features(batch, self._evaluator.architecture.features)
        logits, values = self._evaluator(batch, features)
        if not (np.isfinite(logits).all() and np.isfinite(values).all()):
            raise YtrainError("the network's output is not finite")
        return {"logits": logits.tolist(), "values": values.tolist()}


@lru_cache(maxsize=64)
def _board(described: str) -> Board:
    return board_of(json.loads(described))
