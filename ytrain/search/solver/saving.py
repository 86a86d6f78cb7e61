"""This module saves and loads the solver's checkpoints, from which a long solve resumes."""

import io
import zipfile
from pathlib import Path

import numpy as np

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.search.solver.cell_sets import empty_sets
from ytrain.search.solver.table import Table, copy_best, new_table, table_bytes
from ytrain.system.files import write_atomic

FORMAT = 1
MAX_BYTES = 256 << 20


def save_table(path: Path, board: Board, table: Table) -> None:
    """Write the nodes that took the most work to a file, as many as fit in `MAX_BYTES`."""
    best = new_table(board.num_cells, min(table_bytes(table), MAX_BYTES))
    copy_best(table, best, share=1)
    nodes, edges = best.used
    parts = {"sets": best.sets[:nodes], "nodes": best.nodes[:nodes], "edges": best.edges[:edges]}
    np.savez(file := io.BytesIO(), allow_pickle=False, format=FORMAT, board=board.digest, **parts)
    write_atomic(path, file.getvalue())


def load_table(path: Path, board: Board) -> Table:
    """Return a saved table. It has no hash index, so it can be copied from but not searched."""
    try:
        with np.load(path, allow_pickle=False) as file:
            if file["format"] > FORMAT:
                raise YtrainError(f"{path} was made by a newer ytrain; upgrade to resume it")
            if file["board"] != board.digest:
                raise YtrainError(f"{path} holds proofs for another board than {board.name}")
            stored, nodes, edges = file["sets"], file["nodes"], file["edges"]
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError):
        raise YtrainError(f"{path} is not a solver's checkpoint, or is damaged") from None
    sets = empty_sets(board.num_cells, *stored.shape)
    sets[:] = stored
    return Table(sets, nodes, edges, np.zeros(0, np.int32), np.array([len(nodes), len(edges)]))
