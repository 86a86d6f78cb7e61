"""This module sums a run's weighted losses in JAX, over padded chunks of a batch."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from ytrain.batch import Batch
from ytrain.errors import YtrainError
from ytrain.features.compute import Features
from ytrain.network.architecture import Architecture
from ytrain.network.examples import OPTIONAL_FIELDS, Examples
from ytrain.network.graph import Graph, expand
from ytrain.network.losses import LOSSES, OPTIONAL_LOSSES
from ytrain.network.packing import BoardTable, Packed
from ytrain.network.shapes import Shape
from ytrain.plugins import users_code
from ytrain.system.process import say


class Targets(NamedTuple):
    """This class holds each loss's targets, and marks the positions that count towards it."""

    rows: list[np.ndarray]  # each loss's target, with a row for each cell or each position
    counted: Bool[np.ndarray, "position loss"]  # False for padding and skipped positions


class Chunk(NamedTuple):
    """A chunk holds some positions of a batch, padded to one of a few fixed shapes."""

    packed: Packed
    boards: np.ndarray  # the rows of a `BoardTable`
    targets: Targets


class _WatchedExamples:
    """This proxy for `Examples` records which fields a target function reads."""

    def __init__(self, examples: Examples) -> None:
        self._examples, self.fields_read = examples, set[str]()

    def __getattr__(self, name: str) -> Any:
        self.fields_read.add(name)
        return getattr(self._examples, name)


class Objective:
    """The objective is the sum of a run's losses, each multiplied by its weight in `scales`."""

    def __init__(
        self, architecture: Architecture, outputs: Collection[str], scales: Mapping[str, float]
    ) -> None:
        """Select the losses that train one of the network's `outputs`.

        A loss whose output is missing is an error, unless it is optional or its loss weight is 0.
        """
        for name, scale in scales.items():
            if (
                (output := LOSSES[name].output) not in outputs
                and scale
                and name not in OPTIONAL_LOSSES
            ):
                remedy = f"; add network.outputs.{output}=cell or =position" * architecture.is_ginny
                raise YtrainError(
                    f"the loss {name} trains the output {output!r},"
                    f" which the design {architecture.design} does not return{remedy}"
                )
        self.architecture, self._has_skipped = architecture, set[str]()
        self.names = tuple(name for name in scales if LOSSES[name].output in outputs)
        self.losses = [LOSSES[name] for name in self.names]
        self._scales = np.array([scales[name] for name in self.names], np.float32)

    def targets(self, examples: Examples) -> Targets:
        """Compute each loss's target for a batch.

        A loss whose target reads the search's visits or move values skips the positions that were
        stored without them.
        """
        cells, positions = len(examples.policy), len(examples.value)
        targets = Targets([], np.ones((positions, len(self.names)), bool))
        for name, loss, counted in zip(self.names, self.losses, targets.counted.T, strict=True):
            watched: Any = _WatchedExamples(examples)
            with users_code(f"the target of the loss {name}"):
                rows = np.asarray(loss.target(watched))
                if len(rows) not in (cells, positions):
                    raise YtrainError("it must have a row for each cell, or for each position")
            for field in sorted(watched.fields_read & OPTIONAL_FIELDS.keys()):
                counted &= getattr(examples, OPTIONAL_FIELDS[field])
                if not counted.all():
                    self._report_skipping(name, field)
            if not counted.all():
                repeats = np.diff(examples.batch.starts) if len(rows) == cells else 1
                rows = rows.copy()
                rows[np.repeat(~counted, repeats)] = 0
            targets.rows.append(rows)
        return targets

    def graph(self, chunk: Chunk) -> Graph:
        return expand(chunk.packed, jnp.asarray(chunk.boards), self.architecture.features)

    def __call__(
        self, outputs: Mapping[str, Array], graph: Graph, chunk: Chunk
    ) -> tuple[Array, Float[Array, " loss"]]:
        """Sum each loss over the positions, and return the weighted total and the separate sums."""
        totals, (targets, counted) = [], chunk.targets
        for index, (name, loss) in enumerate(zip(self.names, self.losses, strict=True)):
            target, own = jnp.asarray(targets[index]), jnp.asarray(counted[:, index])
            masks = {mask.shape: mask for mask in (graph.spread(own), own)}
            with users_code(f"the loss {name}"):
                each = loss.measure(outputs[loss.output], target, graph)
                if each.shape not in masks:
                    raise YtrainError("it must return one number for each cell, or each position")
            totals.append(jnp.sum(each, where=masks[each.shape]))
        losses = jnp.stack(totals)
        return (losses * self._scales).sum(), losses

    def _report_skipping(self, name: str, field: str) -> None:
        if name not in self._has_skipped:
            self._has_skipped.add(name)
            source = "records, earlier versions of ytrain, or a search that does not give them"
            source = "games lost on time or by forfeit" if field in ("value", "won") else source
            say(f"The loss {name} skips the positions that have no {field}: those from {source}.")


def make_chunk(
    batch: Batch, features: Features, targets: Targets, positions: np.ndarray, shape: Shape
) -> tuple[Chunk, np.ndarray]:
    """Return a chunk of these positions, and the batch's row for each of its cells."""
    table = BoardTable(shape.cells, shape.slots)
    packed, cells = table.pack(batch, features, positions, shape)
    by_cell, by_position = (cells, shape.cells), (positions, shape.positions)
    rows = [
        _padded(array, *(by_cell if len(array) == len(batch.stones) else by_position))
        for array in targets.rows
    ]
    return Chunk(packed, table.rows, Targets(rows, _padded(targets.counted, *by_position))), cells


def _padded(array: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
    """Return these rows of the array, followed by zeros up to this length."""
    result = np.zeros((length, *array.shape[1:]), array.dtype)
    result[: len(rows)] = array[rows]
    return result
