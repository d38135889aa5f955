import numpy as np
import pytest

from treecompile.data.typed import count_codes


@pytest.mark.parametrize("size", [1, 14, 256])
@pytest.mark.parametrize("step", [1, 2])
def test_many_codes_are_counted_as_few_are(size, step):
    codes = np.random.RandomState(0).randint(size, size=200_001).astype(np.uint8)[::step]
    assert count_codes(codes, size).tolist() == np.bincount(codes, minlength=size).tolist()
