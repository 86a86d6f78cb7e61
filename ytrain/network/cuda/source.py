"""This module assembles the CUDA source, and defines the structures and constants in it.

Each structure is a NumPy dtype, from which its C++ declaration is generated, so the host and the
kernels agree on its layout.
"""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

import numpy as np

from ytrain.features.connections import FAR
from ytrain.features.sets import BUILT_IN_SETS, num_features
from ytrain.network.ginny_shape import CELL_OUTPUTS, NORM_EPSILON
from ytrain.rules import EMPTY

WIDTH = 64
# The kernels are compiled for these numbers of cells. A board uses the smallest size that holds it.
SIZES = (64, 96, 128, 160, 192, 256, 384)
COLUMNS = num_features(tuple(BUILT_IN_SETS))
# The learner records each layer's activations and gradients in these matrices; see tape.cu.
PLANES = (
    "NORMAL",
    "HEARD",
    "GRADIENT",
    "RECEIVED",
    "SENT",
    "MEAN",
    "MOST",
    "CONTEXT",
)
ALIGNMENT = 16  # the alignment of every field in bytes, so that it can be read in whole vectors

# This tuple declares fields that share a type and a shape. It holds a string of their names,
# separated by spaces, then their type, and then the length of each axis if they are arrays.
Fields = tuple[Any, ...]

_CONSTANTS = {
    "COLUMNS": COLUMNS,
    "FAR": FAR,
    "EMPTY": EMPTY,
    "NORM_EPSILON": NORM_EPSILON,
    "CELL_OUTPUTS": len(CELL_OUTPUTS),
    "POLICY": CELL_OUTPUTS.index("policy"),
    "OWNER": CELL_OUTPUTS.index("owner"),
    "PLANES": len(PLANES),
} | {name: number for number, name in enumerate(PLANES)}
_C_TYPES = {
    "bool": "bool",
    "uint8": "unsigned char",
    "int16": "short",
    "int32": "int",
    "uint64": "unsigned long long",
    "float16": "unsigned short",
    "float32": "float",
}


def sizes_up_to(cells: int) -> tuple[int, ...]:
    """Return the sizes of kernel that boards of up to this many cells need."""
    return SIZES[: np.searchsorted(SIZES, cells) + 1]


def board_fields(cells: int, slots: int) -> list[Fields]:
    return [("cells", "i4"), ("neighbours", "i2", cells, slots), ("sides", "u1", 2, cells)]


def leaf_fields(cells: int, slots: int) -> list[Fields]:
    """Return the fields of `Leaf`, which holds a position and what the kernels compute for it."""
    return [
        *board_fields(cells, slots),
        ("stones", "u1", cells),
        ("mover proof", "i4"),
        ("over", "?"),
        ("groups", "i2", cells),
        ("features", "f4", COLUMNS, cells),
        ("logits", "f4", cells),
        ("value", "f4"),
    ]


def structure(*groups: Fields) -> np.dtype:
    """Return the dtype of a structure with these fields, each of which is aligned."""
    fields = {
        name: np.dtype((kind, tuple(shape)))
        for names, kind, *shape in groups
        for name in names.split()
    }
    *offsets, size = np.cumsum([0, *(aligned_size(kind.itemsize) for kind in fields.values())])
    layout = {"names": [*fields], "formats": [*fields.values()], "offsets": offsets}
    return np.dtype({**layout, "itemsize": size})  # type: ignore[call-overload]


def aligned_size(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def read_source(package: str, *names: str) -> str:
    return "".join((files(package) / name).read_text(encoding="utf-8") for name in names)


def program_source(
    size: int, constants: Mapping[str, float], structures: Mapping[str, np.dtype], own: str
) -> str:
    """Return the network's source for boards of up to `size` cells, followed by the source `own`.

    The constants and structures are declared first. A structure that is named `Child : Parent` must
    begin with its parent's fields.
    """
    constants = {"WORDS": size // 32, **_CONSTANTS, **constants}
    lines = [f"constexpr {type(x).__name__} {name} = {x};" for name, x in constants.items()]
    for heading, kind in structures.items():
        name, _, parent = heading.partition(" : ")
        inherited = len(structures[parent].names or ()) if parent else 0
        lines += [f"struct {heading} {{", *_members(kind, (kind.names or ())[inherited:]), "};"]
        lines.append(f"static_assert(sizeof({name}) == {kind.itemsize});\n")
    common = read_source(__package__, "warp.cuh", "features.cu", "channels.cuh", "network.cu")
    return "\n".join(lines) + common + own


def _members(kind: np.dtype, names: Iterable[str]) -> Iterable[str]:
    for name in names:
        axes = "".join(f"[{length}]" for length in kind[name].shape)
        yield f"  alignas({ALIGNMENT}) {_C_TYPES[kind[name].base.name]} {name}{axes};"
