import pytest
from harness import notebooks

GARBAGE_BEHIND_AN_OBJECT_ARRAY = [10214, 10493]


@pytest.mark.parametrize("seed", [*range(14), *GARBAGE_BEHIND_AN_OBJECT_ARRAY])
def test_every_holder_and_promise_is_what_really_dies(seed):
    notebooks.check(seed, ["jax", "numpy"])
