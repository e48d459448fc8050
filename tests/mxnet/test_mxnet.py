"""Run in an environment of its own: see scripts/environments.py."""

import pytest
from harness import Shell
from harness.contract import check_contract

pytestmark = [pytest.mark.mxnet, pytest.mark.not_in_main]


def test_the_contract():
    check_contract("mxnet")


def test_a_plain_slice_shares_and_a_strided_one_copies_where_numpy_shares_both():
    with Shell() as shell:
        shell.run("import mxnet as mx, numpy as np; a = mx.nd.ones((10, 3)); n = np.ones((10, 4))")
        shell.run("head, strided, n_head, n_strided = a[:5], a[:5:2], n[:5], n[:5:2]")
        assert shell.buffer(10, 3)["roots"] == ["a", "head"]
        assert shell.buffer(3, 3)["roots"] == ["strided"]
        assert shell.buffer(10, 4)["roots"] == ["n", "n_head", "n_strided"]
        shell.run("a[:] = 7")
        assert shell.value("[float(head.sum().asscalar()), float(strided.sum().asscalar())]") == [
            105,
            9,
        ]
        shell.run("del a")
        assert shell.buffer(10, 3)["roots"] == ["head"]
