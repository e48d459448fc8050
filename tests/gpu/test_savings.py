"""`savings` compares arrays where they are."""

import pytest

pytestmark = pytest.mark.cuda

N = 2**24
MAKERS = {
    "jax": f"""
        a = jnp.arange({N}.0); b, c = a.copy(), a.at[{N - 3}].set(0)
        d = jnp.arange({N}) % 9; host = np.arange({N}, dtype='f4')
        jax.block_until_ready((a, b, c, d));
    """,
    "torch": f"""
        a = torch.arange({N}.0, device=KIND); b, c = a.clone(), a.clone(); c[{N - 3}] = 0
        d = (torch.arange({N}, device=KIND) % 9).int(); host = np.arange({N}, dtype='f4')
    """,
}


@pytest.mark.parametrize("library", MAKERS)
def test_duplicates_and_dtypes(start, kind, library):
    shell = start(kind, library)
    if not shell.computes:
        pytest.skip("every value on a pretend GPU reads as zero")
    shell.run(MAKERS[library].replace("KIND", repr(kind)))
    before, answer = shell.json()["totals"], shell.json("savings")
    assert (answer["notes"], shell.json()["totals"]) == ([], before)
    assert [(each["kind"], each["roots"][-1], each["frees"]) for each in answer["savings"]] == [
        *(("duplicate", "host", 4 * N), ("duplicate", "b", 4 * N), ("dtype", "d", 2 * N))
    ]
    shell.cells(*(each["code"] for each in answer["savings"]))
    assert before["user"] - shell.json()["totals"]["user"] == 10 * N
