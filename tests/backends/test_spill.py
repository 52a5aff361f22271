"""What waits in a temporary file comes back whole."""

import numpy as np
import pyarrow as pa

from ldaspark.backends.local.spill import Spill


def test_items_come_back_in_any_order_and_stay_writable():
    numbers = np.arange(60_000)
    table = numbers.reshape(200, 300)
    arrays = [numbers[:0], numbers[:5], numbers, numbers[::2], table.T]
    spill = Spill()
    spans = [spill.put((array, pa.array(array.ravel()))) for array in arrays]
    for (found, column), given in zip(spill.items(spans[::-1]), arrays[::-1], strict=True):
        assert np.array_equal(found, given)
        assert found.flags.writeable
        assert column.to_pylist() == given.ravel().tolist()
