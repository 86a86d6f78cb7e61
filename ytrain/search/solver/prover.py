"""Threads that grow one table until a position is proven."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ytrain.batch import pack
from ytrain.boards import Board
from ytrain.features.compute import compute_features
from ytrain.network.evaluator import Evaluator
from ytrain.rules import BLACK, WHITE, Position
from ytrain.search.solver.cell_sets import SetArray, empty_sets
from ytrain.search.solver.connections import new_connections
from ytrain.search.solver.geometry import geometry_of
from ytrain.search.solver.leaves import MOVER, examine, new_leaf
from ytrain.search.solver.proof_numbers import BLOCKED, PROVEN, back_up, descend, read_proof
from ytrain.search.solver.table import OPEN, WON, Table, copy_best, has_room, new_table, table_bytes

_ROUND_SECONDS = 0.25  # between rounds the threads rest, and the table may be rebuilt or saved
_FIRST_BYTES = 1 << 20
_ALONE = 16  # nodes that are made before other threads join in
_SURE = 0.99999


class Proof(NamedTuple):
    winner: int
    carrier: list[int]  # the winner would still win if the loser had every other empty cell


class _Worker:
    def __init__(self, board: Board, evaluator: Evaluator) -> None:
        self.leaf, self.connections = new_leaf(board.num_cells), new_connections(board.num_cells)
        self.batch, self._evaluator = pack([Position.start(board)]), evaluator
        self.no_opinion = np.zeros(board.num_cells, np.float32), math.nan

    def opinion(self) -> tuple[np.ndarray, float]:
        """The network's logits and log-odds. They only order the search, so any will do."""
        self.batch.to_move[0], evaluator = self.leaf.facts[MOVER], self._evaluator
        features = compute_features(self.batch, evaluator.architecture.features, evaluator.compact)
        logits, values = evaluator(self.batch, features)
        if not math.isfinite(logits.sum() + values[0]):
            return self.no_opinion
        return np.array(logits, np.float32), 2 * math.atanh(_SURE * float(values[0]))


class Prover:
    """Keeps what it has learnt about a board from one position to the next."""

    def __init__(
        self, board: Board, make_evaluator: Callable[[], Evaluator], threads: int, memory: int
    ) -> None:
        """`memory` is in bytes, and covers both tables while one replaces the other."""
        self.board, self.nodes = board, 0
        self._geometry, self._limit = geometry_of(board), memory // 2
        self._size = min(_FIRST_BYTES, self._limit)
        self.table = new_table(board.num_cells, self._size)
        self._workers = [_Worker(board, make_evaluator()) for _ in range(threads)]
        self._lock = threading.Lock()

    def known(self, position: Position) -> Proof | None:
        root, mover = self._root(position), position.to_move
        result = read_proof(self._geometry, self.table, self._workers[0].leaf, root, mover)
        return None if result == OPEN else Proof(mover ^ (result != WON), root.cells(2))

    def prove(self, position: Position, nodes: float, go_on: Callable[[], bool]) -> Proof | None:
        """Search, for at most about this many new nodes. `go_on` is asked before each round."""
        root, began, end = self._root(position), self.nodes, self.nodes + nodes
        while not (proof := self.known(position)) and self.nodes < end and go_on():
            if not self._has_room():
                self._rebuild()
            until = time.monotonic() + _ROUND_SECONDS
            if self.nodes < began + _ALONE:
                last = min(end, began + _ALONE)
                self._work(self._workers[0], root, position.to_move, last, until)
                continue
            with ThreadPoolExecutor(len(self._workers)) as pool:
                arguments = (root, position.to_move, end, until)
                jobs = [pool.submit(self._work, worker, *arguments) for worker in self._workers]
            for job in jobs:
                job.result()
        return proof

    def adopt(self, table: Table) -> None:
        """Carry on from a saved table."""
        self.table, self._size = table, max(self._size, table_bytes(table))
        self._rebuild()

    def _work(self, worker: _Worker, root: SetArray, mover: int, end: float, until: float) -> None:
        geometry, table, leaf = self._geometry, self.table, worker.leaf
        while self.nodes < end and time.monotonic() < until and self._has_room():
            with self._lock:
                state = descend(geometry, table, leaf, root, mover)
            if state == PROVEN:
                return
            if state == BLOCKED:
                time.sleep(1e-4)
                continue
            moves = examine(geometry, leaf, worker.connections, worker.batch.stones)
            logits, value = worker.opinion() if moves > 1 else worker.no_opinion
            with self._lock:
                back_up(geometry, table, leaf, logits, value)
                self.nodes += 1

    def _has_room(self) -> bool:
        threads = len(self._workers)
        return has_room(self.table, threads, threads * self.board.num_cells)

    def _rebuild(self) -> None:
        self._size = min(4 * self._size, self._limit)
        old, self.table = self.table, new_table(self.board.num_cells, self._size)
        copy_best(old, self.table)

    def _root(self, position: Position) -> SetArray:
        root = empty_sets(self.board.num_cells, 3)
        for colour in (BLACK, WHITE):
            root.put_cells(colour, np.flatnonzero(position.stones == colour).tolist())
        return root
