import numpy as np
import pytest

from ytrain.compiled import compiled
from ytrain.network.cpu.block_products import add_block_gradient, block_product, rounded
from ytrain.network.cpu.products import add_transposed_product, dense


# With AVX-512 these take tiles of one, two, three and four vectors, and then several tiles.
@pytest.mark.parametrize("columns", [16, 32, 48, 64, 80, 96, 128])
@pytest.mark.parametrize("rows", [1, 6, 71])
def test_the_products_agree_with_numpy_and_leave_later_rows_alone(rows, columns):
    rng = np.random.default_rng(0)
    a, b, start = (
        rng.standard_normal(shape, np.float32) for shape in ((80, 9), (9, columns), (80, columns))
    )
    biased, transposed = start.copy(), b.copy()

    dense(a, b, start[0], biased, rows)
    add_transposed_product(a, start, transposed, rows)

    np.testing.assert_allclose(biased[:rows], a[:rows] @ b + start[0], atol=1e-4)
    np.testing.assert_allclose(transposed, b + a[:rows].T @ start[:rows], atol=1e-4)
    assert (biased[rows:] == start[rows:]).all()


@compiled
def multiply(a, b, start, added, gradient, rows):
    block_product(a, b, 1, added, added, rows)
    add_block_gradient(a, start, b, gradient, rows)


@pytest.mark.parametrize("convert", [np.asarray, rounded])
@pytest.mark.parametrize("size", [1e-9, 1e6])
@pytest.mark.parametrize("rows", [1, 96, 201])
@pytest.mark.parametrize("shape", [(16, 32), (96, 48), (64, 128)])
@pytest.mark.parametrize("level", [False, True], ids=["random", "as large as a sum can be"])
def test_the_products_of_a_block_agree_with_numpy_at_any_size(level, shape, rows, size, convert):
    rng = np.random.default_rng(0)
    draw = np.ones if level else rng.standard_normal
    a, start = (np.float32(draw((210, columns)) * size) for columns in shape)
    b = np.float32(draw((2, *shape)))
    added, gradient = start.copy(), np.zeros(shape, np.float32)

    multiply(a, convert(b), start, added, gradient, rows)

    sums = a[:rows] @ b[1] + start[:rows], a[:rows].T @ start[:rows]
    for ours, wanted in zip((added[:rows], gradient), sums, strict=True):
        np.testing.assert_allclose(ours, wanted, atol=1e-3 * np.abs(wanted).max())
    assert (added[rows:] == start[rows:]).all()
