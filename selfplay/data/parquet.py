"""This module stores games and their search targets as Parquet files.

Each game is one row. docs/experiments.md describes the columns.
"""

import itertools
import json
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ytrain.boards.board import MAX_CELLS
from ytrain.errors import YtrainError, first_line
from ytrain.selfplay.games.trajectory import (
    MOVE,
    NO_POLICY,
    POSITION,
    VISITS,
    Trajectory,
    Visits,
    visit_rows,
    visit_values,
)
from ytrain.system.files import write_atomic

VERSION = 2
GAMES_PER_FILE = 2048
_GAMES_PER_GROUP = 64  # a row group is read at once, so its size bounds a reader's memory

_ARRAYS = {
    "neighbours": pa.list_(pa.list_(pa.int16())),
    "sides": pa.list_(pa.list_(pa.uint8())),
    "moves": pa.list_(pa.int16()),
    "policies": pa.list_(pa.list_(pa.uint8())),
    "values": pa.list_(pa.float32()),
    "weights": pa.list_(pa.float32()),
}
_SCHEMA = pa.schema({"board": pa.string(), **_ARRAYS, "winner": pa.int8(), "step": pa.int64()})
# These columns hold a list for each position. Version 1 lacks them, and they are null for a game
# that has no visits.
_SEARCH_SCHEMA = pa.schema(
    {
        "visited_moves": pa.list_(pa.list_(pa.int16())),
        "visits": pa.list_(pa.list_(pa.int16())),
        "move_values": pa.list_(pa.list_(pa.float32())),
    }
)
_WHOLE_SCHEMA = pa.unify_schemas([_SCHEMA, _SEARCH_SCHEMA])


class DatasetWriter:
    """A writer collects games, and adds them to a folder as whole new files.

    A reader therefore never meets half of a file, and no file is replaced. `about` says what made
    the games, and goes into each file's metadata. `add` writes a file once enough games have
    collected, or once `most_seconds` have passed since the last flush.
    """

    def __init__(
        self, folder: Path, about: Mapping[str, object], most_seconds: float = math.inf
    ) -> None:
        self._most_seconds, self._flushed_at = most_seconds, time.monotonic()
        metadata = {"ytrain": json.dumps({"version": VERSION, **about})}
        self._schema = _WHOLE_SCHEMA.with_metadata(metadata)
        # New files are numbered from one above the highest number in the folder. Gaps are not
        # filled, so the name of a removed file is seldom used again.
        taken = (path.stem.removeprefix("games-") for path in folder.glob("games-*.parquet"))
        first = 1 + max(map(int, filter(str.isdecimal, taken)), default=0)
        paths = (folder / f"games-{number:06}.parquet" for number in itertools.count(first))
        self._free_paths = (path for path in paths if not path.exists())
        self._games: list[Trajectory] = []

    def add(self, games: Sequence[Trajectory]) -> None:
        self._games += games
        is_due = time.monotonic() - self._flushed_at > self._most_seconds
        if len(self._games) >= GAMES_PER_FILE or is_due:
            self.flush()

    def flush(self) -> None:
        """Write any games that are waiting as one new file."""
        self._flushed_at = time.monotonic()
        if not self._games:
            return
        columns = {name: [getattr(game, name) for game in self._games] for name in _SCHEMA.names}
        nested = {
            name: list(map(list, columns[name])) for name in ("neighbours", "sides", "policies")
        }
        searches = zip(*map(_search_columns, self._games), strict=True)
        nested |= dict(zip(_SEARCH_SCHEMA.names, map(list, searches), strict=True))
        table, sink = pa.table(columns | nested, self._schema), pa.BufferOutputStream()
        pq.write_table(table, sink, _GAMES_PER_GROUP, compression="zstd", write_page_checksum=True)
        write_atomic(next(self._free_paths), sink.getvalue().to_pybytes())
        self._games = []


def _search_columns(game: Trajectory) -> list[list[np.ndarray] | None]:
    """Return a game's visited moves, visit counts and move values, each split by position."""
    if (rows := game.visits) is None:
        return [None] * len(_SEARCH_SCHEMA)
    bounds = list(itertools.pairwise(rows[:, POSITION].searchsorted(range(game.positions + 1))))
    columns = rows[:, MOVE].copy(), rows[:, VISITS].copy(), visit_values(rows)
    return [[column[start:end] for start, end in bounds] for column in columns]


def describe(path: Path) -> dict[str, Any]:
    """Return a file's metadata, with its numbers of `games` and of row `groups` added.

    A file that is unreadable, too new or not a data set of games raises `YtrainError`.
    """
    try:
        stored = pq.read_metadata(path)
        about = json.loads((stored.metadata or {}).get(b"ytrain", "{}"))
        version, schema = int(about.get("version", VERSION)), stored.schema.to_arrow_schema()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise YtrainError(f"cannot read the data set {path}: {first_line(error)}") from None
    if version > VERSION:
        raise YtrainError(f"the data set {path} was made by a newer ytrain; upgrade to use it")
    if missing := [name for name in _SCHEMA.names if name not in schema.names]:
        raise YtrainError(f"{path} is not a data set of games: it has no column {missing[0]}")
    # Version 1 does not name the search's method, which was always Gumbel search.
    if version == 1 and isinstance(about.get("search"), dict):
        about["search"] |= {"method": "gumbel", "options": {}}
    return about | {"games": stored.num_rows, "groups": stored.num_row_groups}


def read_group(path: Path, group: int) -> Iterator[Trajectory]:
    """Yield the games of one row group, and raise `YtrainError` if the group is damaged."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            has_searches = {*_SEARCH_SCHEMA.names} <= {*file.schema_arrow.names}
            schema = _WHOLE_SCHEMA if has_searches else _SCHEMA
            for batch in file.iter_batches(
                _GAMES_PER_GROUP, [group], schema.names, use_threads=False
            ):
                batch = batch.cast(schema)
                yield from (_game(batch, row) for row in range(len(batch)))
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        raise YtrainError(f"the data set {path} is damaged: {first_line(error)}") from None


def _game(batch: pa.RecordBatch, row: int) -> Trajectory:
    if empty := [name for name in _SCHEMA.names if not batch[name][row].is_valid]:
        raise ValueError(f"a game has a null in the column {empty[0]}")
    fields = {name: batch[name][row].as_py() for name in ("board", "winner", "step")}
    for name, kind in _ARRAYS.items():
        items = batch[name][row].values
        if pa.types.is_list(kind.value_type):
            if items.null_count or len(items.value_lengths().unique()) != 1:
                raise ValueError(f"a game's {name} must have rows, all of the same length")
            fields[name] = items.flatten().to_numpy().reshape(len(items), -1).copy()
        else:
            fields[name] = items.to_numpy().copy()
    if not _is_sound(game := Trajectory(**fields)):
        raise ValueError("a game's columns do not fit each other")
    _check_neighbours(game.neighbours.tobytes(), game.sides.any(axis=0).tobytes())
    _check_targets(game)
    if "visits" in batch.schema.names and batch["visits"][row].is_valid:
        columns = [batch[name][row].values for name in _SEARCH_SCHEMA.names]
        return replace(game, visits=_visits(game, columns))
    return game


@lru_cache(maxsize=256)
def _check_neighbours(neighbours: bytes, on_rim: bytes) -> None:
    """Refuse a game unless it lists each cell's neighbours in the circular order around the cell.

    The network relies on that order.
    """
    inner = ~np.frombuffer(on_rim, bool)
    rings = np.frombuffer(neighbours, np.int16).reshape(len(inner), -1)
    cells, used = np.arange(len(rings)), rings >= 0
    # `rings` is padded with -1. The extra row and column give that index a harmless place.
    touches = np.zeros((len(rings) + 1, len(rings) + 1), bool)
    touches[cells[:, None], rings] = used
    following = np.pad(rings[:, 1:], [(0, 0), (0, 1)], constant_values=-1)
    following[inner, used[inner].sum(axis=1) - 1] = rings[inner, 0]
    if (touches != touches.T).any() or not touches[rings, following][following >= 0].all():
        raise ValueError("a game's neighbours are not in order around each cell, as in Board.rings")


def _check_targets(game: Trajectory) -> None:
    """Refuse a game whose sampling weights are all 0, or that has an invalid policy target.

    A policy target must give probability to at least one cell, and only to empty cells.
    """
    if not game.weights.any():
        raise ValueError("a game's weights are all 0")
    filled_at = np.full(len(game.neighbours), len(game.moves))
    filled_at[game.moves] = np.arange(len(game.moves))
    is_empty = filled_at >= np.arange(len(game.moves))[-game.positions :, None]
    has_share = game.policies != NO_POLICY
    if not has_share.any(axis=1).all() or (has_share & ~is_empty).any():
        raise ValueError("a game has a policy that is empty, or that gives a share to a taken cell")


def _visits(game: Trajectory, columns: list[pa.ListArray]) -> Visits:
    if any(column is None or column.null_count for column in columns):
        raise ValueError("a game has visits, but lacks some of their moves or values")
    lengths, *others = (column.value_lengths().to_numpy() for column in columns)
    if len(lengths) != game.positions or not all(np.array_equal(lengths, o) for o in others):
        raise ValueError("a game's visits do not fit its positions")
    moves, visits, values = (column.flatten().to_numpy() for column in columns)
    if ((moves < 0) | (moves >= len(game.neighbours)) | (visits < 1) | (np.abs(values) > 1)).any():
        raise ValueError("a game has a visited move, a count of visits or a value out of range")
    return visit_rows(np.repeat(np.arange(len(lengths)), lengths), moves, visits, values)


def _is_sound(game: Trajectory) -> bool:
    """Return whether a game's arrays have matching shapes, and values that are in range.

    The compiled code that later reads these arrays does not check its indices, so a bad value in a
    file must be caught here.
    """
    cells, count = len(game.neighbours), game.positions
    shapes = game.sides.shape, game.policies.shape, game.weights.shape
    return bool(
        shapes == ((2, cells), (count, cells), (count,))
        and 0 < count <= len(game.moves) == len({*game.moves.tolist()})
        and max(game.neighbours.max(), game.moves.max()) < cells <= MAX_CELLS
        and min(game.neighbours.min() + 1, game.moves.min(), game.weights.min()) >= 0
        and game.sides.max() < 8
        and np.abs(game.values).max() <= 1
        and np.isfinite(game.weights).all()
        and game.winner in (0, 1)
    )
