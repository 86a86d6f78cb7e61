"""This module runs the threads that grow one shared table until a position is proven."""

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
from ytrain.search.solver.table import OPEN, WON, Table, copy_best, has_room, new_table

# The search runs in rounds of this length. Between rounds the threads rest, and the table may be
# rebuilt or saved.
_ROUND_SECONDS = 0.25
_FIRST_BYTES = 1 << 20  # the table's size at the start
_SINGLE_THREAD_NODES = 16  # the new nodes that one thread makes before the others join in
_VALUE_LIMIT = 0.99999  # scales the network's value, so that its log-odds stay finite


class Proof(NamedTuple):
    """A proof names the winner of a position, and the empty cells that the win needs."""

    winner: int
    carrier: list[int]  # the winner would still win if the loser had every other empty cell


class _Worker:
    """A worker holds one thread's scratch space and its own evaluator."""

    def __init__(self, board: Board, evaluator: Evaluator) -> None:
        self.leaf, self.connections = new_leaf(board.num_cells), new_connections(board.num_cells)
        self.batch, self._evaluator = pack([Position.start(board)]), evaluator
        self.no_opinion = np.zeros(board.num_cells, np.float32), math.nan

    def opinion(self) -> tuple[np.ndarray, float]:
        """Return the network's policy logits and the mover's log-odds for the current leaf.

        These affect only the order of the search and never its result, so it is safe to replace
        outputs that are not finite by neutral ones.
        """
        self.batch.to_move[0], evaluator = self.leaf.facts[MOVER], self._evaluator
        features = compute_features(self.batch, evaluator.architecture.features, evaluator.compact)
        logits, values = evaluator(self.batch, features)
        if not math.isfinite(logits.sum() + values[0]):
            return self.no_opinion
        return np.array(logits, np.float32), 2 * math.atanh(_VALUE_LIMIT * float(values[0]))


class Prover:
    """A prover proves positions on one board, and keeps its table from one to the next."""

    def __init__(
        self, board: Board, make_evaluator: Callable[[], Evaluator], threads: int, memory: int
    ) -> None:
        """Start with a small table, which may grow to half of `memory` bytes.

        The other half is needed when the table is rebuilt, as the old and the new one then coexist.
        """
        self.board, self.nodes = board, 0
        self._geometry, self._limit = geometry_of(board), memory // 2
        self._size = min(_FIRST_BYTES, self._limit)
        self.table = new_table(board.num_cells, self._size)
        self._workers = [_Worker(board, make_evaluator()) for _ in range(threads)]
        self._lock = threading.Lock()

    def known(self, position: Position) -> Proof | None:
        """Return the position's proof if the table already holds one, and otherwise None."""
        root, mover = self._root(position), position.to_move
        result = read_proof(self._geometry, self.table, self._workers[0].leaf, root, mover)
        return None if result == OPEN else Proof(mover ^ (result != WON), root.cells(2))

    def prove(self, position: Position, nodes: float, go_on: Callable[[], bool]) -> Proof | None:
        """Search until the position is proven, and return its proof.

        Return None instead after about `nodes` new nodes, or when `go_on`, which is called before
        each round, returns False.
        """
        root, began, end = self._root(position), self.nodes, self.nodes + nodes
        while not (proof := self.known(position)) and self.nodes < end and go_on():
            if not self._has_room():
                self._rebuild()
            until = time.monotonic() + _ROUND_SECONDS
            if self.nodes < began + _SINGLE_THREAD_NODES:
                last = min(end, began + _SINGLE_THREAD_NODES)
                self._work(self._workers[0], root, position.to_move, last, until)
                continue
            with ThreadPoolExecutor(len(self._workers)) as pool:
                arguments = (root, position.to_move, end, until)
                jobs = [pool.submit(self._work, worker, *arguments) for worker in self._workers]
            for job in jobs:
                job.result()
        return proof

    def adopt(self, table: Table) -> bool:
        """Replace the table by a copy of a saved one, and return whether the memory held it all."""
        while True:
            self.table = new_table(self.board.num_cells, self._size)
            fits = has_room(self.table, len(table.nodes), len(table.edges))
            if fits or self._size >= self._limit:
                copy_best(table, self.table, share=1)
                return fits
            self._size = min(4 * self._size, self._limit)

    def _work(self, worker: _Worker, root: SetArray, mover: int, end: float, until: float) -> None:
        """Add leaves until the root is proven, the table is full, or a limit is reached.

        `end` limits `self.nodes`, and `until` is a deadline. The slow part, examining and
        evaluating a leaf, happens outside the lock.
        """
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
        """Copy the nodes that took most work to a new table, four times larger if memory allows."""
        self._size = min(4 * self._size, self._limit)
        old, self.table = self.table, new_table(self.board.num_cells, self._size)
        copy_best(old, self.table)

    def _root(self, position: Position) -> SetArray:
        """Return three sets: Black's stones, White's stones, and room for a proof's carrier."""
        root = empty_sets(self.board.num_cells, 3)
        for colour in (BLACK, WHITE):
            root.put_cells(colour, np.flatnonzero(position.stones == colour).tolist())
        return root
