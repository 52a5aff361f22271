"""The linear algebra of the start."""

import numpy as np
from scipy import sparse

from ldaspark.gibbs.kernels.algebra import times


def test_a_dense_product_has_the_bits_of_the_sparse_one():
    random = np.random.default_rng(0)
    left, right = (random.normal(size=size).astype(np.float32) for size in ((70, 135), (135, 600)))
    assert np.array_equal(times(left, right), times(sparse.csr_array(left), right))
    assert np.allclose(times(left, right), left @ right, atol=1e-4)
