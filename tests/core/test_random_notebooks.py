import pytest
from harness import notebooks


@pytest.mark.parametrize("seed", range(10))
def test_every_holder_and_promise_is_what_really_dies(seed):
    notebooks.check(seed, ["jax", "numpy"])
