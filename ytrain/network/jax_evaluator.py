"""This module evaluates batches with any network design, on one of JAX's devices."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import numpy as np

from ytrain.batch import Batch
from ytrain.errors import YtrainError
from ytrain.features.compute import Features
from ytrain.features.sets import is_compact, num_features
from ytrain.network.architecture import Architecture
from ytrain.network.devices import Device, find_devices
from ytrain.network.evaluator import SEARCH_OUTPUTS, Evaluator, Outputs
from ytrain.network.ginny_shape import Weights
from ytrain.network.jax_network import Arithmetic, jax_network
from ytrain.network.packing import BoardTable, Packed, blank
from ytrain.network.shapes import Load, Shape, Shapes

# The device keeps a table of the boards' neighbours, with a row for each cell. The table has room
# for the cells of this many batches of the largest shape.
_TABLE_BATCHES = 8
_SENT_ROWS = 1024  # the rows of that table that go to the device in one transfer


class _Receiver:
    """This object fetches results from the device, in order, on a thread of its own.

    The device runs the batches of all threads from one queue, so it starts each batch when that
    batch is sent or when the previous one ends, whichever is later. One receiver sees every batch
    end, and can therefore work out how long each took.
    """

    def __init__(self) -> None:
        self.thread, self._free_at = ThreadPoolExecutor(1), 0.0

    def receive(self, result: jax.Array, sent_at: float) -> tuple[np.ndarray, float]:
        """Wait for a result, and return it with the seconds that the device spent on it."""
        array, began = np.asarray(result), max(self._free_at, sent_at)
        self._free_at = time.perf_counter()
        return array, self._free_at - began


_RECEIVER = _Receiver()


class JaxEvaluator(Evaluator):
    """This evaluator computes any design in JAX, on batches that it pads to a few fixed shapes.

    Given a `load`, which describes the batches to expect, it compiles for all the shapes when it is
    created. Otherwise it compiles for each shape on first use.
    """

    compact = True

    def __init__(
        self,
        architecture: Architecture,
        weights: Weights,
        device: Device = "cpu",
        arithmetic: Arithmetic = Arithmetic(),  # noqa: B008
        load: Load | None = None,
        all_outputs: bool = False,
    ) -> None:
        super().__init__(architecture)
        self._network = jax_network(architecture)
        self._settings = device, arithmetic, load, all_outputs
        self._names = tuple(self._network.kinds) if all_outputs else SEARCH_OUTPUTS
        if {name: array.shape for name, array in weights.items()} != self._network.shapes:
            raise YtrainError(
                f"the model's weights do not fit the design {architecture.design};"
                " has its code changed since the model was trained?"
            )
        self._device, self.arithmetic = find_devices(device)[0], arithmetic
        self.set_weights(weights)
        self._use(Shapes.for_load(load, device) if load else Shapes.for_play(6, device))
        if load:
            self.compile_ahead()

    def set_weights(self, weights: Weights) -> None:
        self._weights = jax.device_put(weights, self._device)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.architecture, jax.device_get(self._weights), *self._settings)

    def compile_ahead(self) -> None:
        sets = self.architecture.features
        self._send_boards(0, 1)
        for shape in self._shapes:
            packed = blank(shape, num_features(sets), np.uint8 if is_compact(sets) else np.float32)
            self._run(packed, shape).block_until_ready()

    def outputs(self, batch: Batch, features: Features) -> Outputs:
        return self.submit(batch, features)()

    def submit(self, batch: Batch, features: Features) -> Callable[[], Outputs]:
        if not self._shapes.fits(batch):
            self._use(Shapes.for_play(batch.neighbours.shape[1], self._shapes.device))
        calls = [self._send(batch, features, *run) for run in self._shapes.split(batch)]
        return partial(self._gather, len(batch.stones), len(batch.wanted), calls)

    def _use(self, shapes: Shapes) -> None:
        """Switch to these shapes, with an empty table of boards that suits them."""
        self._shapes = shapes
        self._table = BoardTable(
            max(_TABLE_BATCHES * shapes.sizes[-1], 2 * _SENT_ROWS), shapes.slots
        )
        self._boards = jax.device_put(self._table.rows.copy(), self._device)

    def _send(
        self, batch: Batch, features: Features, positions: np.ndarray, shape: Shape
    ) -> tuple[Any, ...]:
        """Start the device on some of a batch's positions, and return what `_gather` needs."""
        table = self._table
        if table.used + shape.cells + _SENT_ROWS > len(table.rows):
            table.clear()
        known = table.used
        packed, origins = table.pack(batch, features, positions, shape)
        self._send_boards(known, table.used)
        sent_at = time.perf_counter()
        result = self._run(packed, shape)
        self.usage["padded_cells"] += shape.cells
        return (
            _RECEIVER.thread.submit(_RECEIVER.receive, result, sent_at),
            origins,
            positions,
            shape,
        )

    def _send_boards(self, start: int, end: int) -> None:
        for row in range(start, end, _SENT_ROWS):
            # On a CPU, JAX may read this memory later without copying it, and the table may have
            # changed by then. The rows are therefore copied here.
            rows = self._table.rows[row : row + _SENT_ROWS].copy()
            with jax.default_device(self._device):
                self._boards = _write_rows(self._boards, rows, row)

    def _run(self, packed: Packed, shape: Shape) -> jax.Array:
        # Each thread has its own default device, and JAX compiles again whenever the default
        # differs. Setting it here lets all threads share the compiled code.
        with jax.default_device(self._device):
            return self._network.evaluate(
                self._weights, packed, self._boards, shape.slots, self.arithmetic, self._names
            )

    def _gather(self, cells: int, count: int, calls: list[tuple[Any, ...]]) -> Outputs:
        """Wait for each call's result, and copy it without its padding to the batch's rows."""
        kinds, row_shapes = self._network.kinds, self._network.row_shapes
        lengths = {"cell": cells, "position": count}
        outputs = {
            name: np.zeros((lengths[kinds[name]], *row_shapes[name]), np.float32)
            for name in self._names
        }
        for future, origins, positions, shape in calls:
            began = time.perf_counter()
            result, busy = future.result()
            self.usage.add(device_seconds=busy, host_wait_seconds=time.perf_counter() - began)
            places = {"cell": (origins, shape.cells), "position": (positions, shape.positions)}
            for name, output in outputs.items():
                rows, padded = places[kinds[name]]
                size = padded * math.prod(row_shapes[name])
                output[rows] = result[:size].reshape(padded, *row_shapes[name])[: len(rows)]
                result = result[size:]
        return outputs


@partial(jax.jit, donate_argnums=0)
def _write_rows(table: jax.Array, rows: np.ndarray, first: int) -> jax.Array:
    return jax.lax.dynamic_update_slice(table, rows, (first, 0))
