import pytest
from harness import notebooks

pytestmark = [pytest.mark.oldest, pytest.mark.newest]


# Other environments repeat two seeds, one for each oracle.
SEEDS = [
    *(pytest.param(seed, marks=pytest.mark.unfrozen) for seed in (0, 1)),
    *(pytest.param(seed, marks=pytest.mark.long) for seed in (2, 3)),
    *(pytest.param(seed, marks=[pytest.mark.long, pytest.mark.repeat]) for seed in range(4, 10)),
]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_holder_and_promise_is_what_really_dies(seed):
    notebooks.check(seed, ["jax", "numpy"])
