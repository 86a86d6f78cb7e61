import numpy as np
import pytest

from ytrain.network.cpu.products import add_product, add_transposed_product, dense


# With AVX-512 these take tiles of one, two, three and four vectors, and then several tiles.
@pytest.mark.parametrize("columns", [16, 32, 48, 64, 80, 96, 128])
@pytest.mark.parametrize("rows", [1, 6, 71])
def test_the_products_agree_with_numpy_and_leave_later_rows_alone(rows, columns):
    rng = np.random.default_rng(0)
    a, b, start = (
        rng.standard_normal(shape, np.float32) for shape in ((80, 9), (9, columns), (80, columns))
    )
    biased, added, transposed = start.copy(), start.copy(), b.copy()

    dense(a, b, start[0], biased, rows)
    add_product(a, b, added, rows)
    add_transposed_product(a, start, transposed, rows)

    np.testing.assert_allclose(biased[:rows], a[:rows] @ b + start[0], atol=1e-4)
    np.testing.assert_allclose(added[:rows], a[:rows] @ b + start[:rows], atol=1e-4)
    np.testing.assert_allclose(transposed, b + a[:rows].T @ start[:rows], atol=1e-4)
    assert (biased[rows:] == start[rows:]).all() and (added[rows:] == start[rows:]).all()
