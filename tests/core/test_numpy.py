import pytest

pytestmark = [pytest.mark.oldest, pytest.mark.newest]


@pytest.mark.parametrize(
    "view",
    [
        "big[:1, :2]",
        "np.broadcast_to(big, (10**6, 30, 1000))",
        "np.lib.stride_tricks.as_strided(big, (2, 2), (8, 8))",
        "np.ma.masked_array(big)[3]",
        "np.frombuffer(memoryview(big))[::-2]",
        "big.view('f8, f8')[0, 0]",
        "big.view('f8, f8').view(np.recarray)[0, 0]",
        "big.flat",
        "big.flags",
    ],
)
def test_a_view_holds_its_base_and_adds_nothing(shell, view):
    shell.cells("big = watch('big', np.ones((30, 1000)))", f"v = {view}; v", "del big, v")
    large = [b for b in shell.json()["buffers"] if b["nbytes"] > 1000]
    assert [(b["shape"], b["nbytes"], b["holder"]) for b in large] == [
        ([30, 1000], 240_000, "output")
    ]
    shell.run("%live_arrays free")
    assert not shell.alive()


@pytest.mark.parametrize(
    "holder", ["a[1:]", "a[0]", "a.flat", "a.flags", "np.array([a, None], 'O')"]
)
def test_a_reference_counts_once_whether_or_not_numpy_shows_it(shell, holder):
    """Counted twice, it would cancel the native holder, and the buffer would be promised."""
    shell.cells("import ctypes; a = watch('a', np.ones(9001, 'f4, f4'))", f"[{holder}]", "del a")
    assert shell.buffer(9001)["holder"] == "output"
    shell.run("ctypes.pythonapi.Py_IncRef(ctypes.py_object(watched['a']()));")
    try:
        assert shell.buffer(9001)["holder"] == "native"
        assert shell.json("free --dry-run")["nbytes"] < 9001
    finally:
        shell.run("ctypes.pythonapi.Py_DecRef(ctypes.py_object(watched['a']()));")
    shell.run("%live_arrays free")
    assert not shell.alive()


@pytest.mark.parametrize(
    ("empty", "place"),
    [
        ("np.empty((), 'O')", "[()]"),
        ("np.empty((2, 3), 'O', order='F')", "[0, 2]"),
        ("np.empty(3, [('flag', 'u1'), ('item', 'O')])", "['item'][2]"),
        ("np.empty(3, [('when', 'M8[s]'), ('pair', 'O', 2)])", "['pair'][2, 1]"),
    ],
)
def test_an_object_arrays_item_is_found_in_any_layout(shell, empty, place):
    shell.run(f"table = {empty}; table{place} = [np.ones(9001)]")
    assert shell.buffer(9001)["paths"] == [f"table{place}[0]"]


def test_pandas_objects(shell):
    shell.run("import pandas as pd; frame = pd.DataFrame(np.ones((1000, 4))); head = frame[:2]")
    [buffer] = [b for b in shell.json()["buffers"] if b["nbytes"] == 32_000]
    assert buffer["roots"] == ["frame", "head"]
    assert shell.value(f"{buffer['paths'][0]}.values.nbytes") == 32_000


def test_a_mapped_file_is_not_memory(shell, tmp_path):
    shell.run(f"m = np.memmap({str(tmp_path / 'm')!r}, 'f8', 'w+', shape=10**5); part = m[5:]")
    assert shell.json()["buffers"] == []


def test_bytes_that_a_variable_holds_are_not_promised(shell):
    shell.cells("raw = bytes(bytearray(80_000))", "np.frombuffer(raw, count=10)")
    buffer = shell.buffer(10)
    assert (buffer["holder"], buffer["nbytes"], buffer["paths"][0]) == ("user", 80_000, "raw")
    shell.run("del raw")
    assert shell.buffer(10)["holder"] == "output"


def test_an_array_can_still_be_resized(shell):
    shell.cells("growing = np.ones(1000)", "%live_arrays", "growing.resize(2000, refcheck=False)")
    assert shell.buffer(2000)["nbytes"] == 16_000


def test_a_librarys_small_arrays_are_left_out_by_their_holders_total(shell):
    shell.run("somelib.few = [np.ones(9)]; somelib.many = [np.ones(100) for _ in range(90)]")
    assert [(root["name"], root["nbytes"]) for root in shell.json()["roots"]] == [
        ("somelib.many", 72_000)
    ]
    assert "held by somelib.few[0]" in shell.run("%live_arrays why somelib.few")


def test_small_garbage_is_reported(shell):
    shell.cells("gc.disable(); loop = [watch('a', np.ones(9))]; loop.append(loop)")
    shell.cells("%live_arrays", "del loop")
    assert shell.buffer(9)["holder"] == shell.buffer(9)["holder"] == "garbage"


def test_memory_that_jax_borrows_is_one_buffer(shell):
    shell.run("""
        def aligned():
            base = np.ones(100_016, 'f4'); start = -base.ctypes.data % 64 // 4
            return watch('base', base)[start : start + 100_000]
        somelib.host = aligned(); x = jax.device_put(somelib.host).block_until_ready()
    """)
    if not shell.value("np.shares_memory(np.asarray(x), somelib.host)"):
        pytest.skip("this JAX copies")
    shell.cells("x", "del x")
    assert [(b["library"], b["holder"]) for b in shell.json()["buffers"]] == [("numpy", "library")]
    shell.run("del somelib.host")
    assert shell.buffer(100_016)["holder"] == "output"
    shell.run("%live_arrays free")
    assert not shell.alive()


def test_a_library_that_drops_one_array_and_later_makes_another(shell):
    shell.cells("somelib.small = np.ones(3)", "%live_arrays", "del somelib.small")
    shell.run("somelib.large = np.ones(20_000)")
    assert shell.buffer(20_000)["paths"] == ["somelib.large"]


def test_an_owner_that_was_out_of_sight_when_its_borrower_came_counts_once(shell):
    shell.cells("somelib.owner = np.ones(20_000)", "%live_arrays")
    shell.run("borrower = np.from_dlpack(somelib.owner)")
    assert [buffer["nbytes"] for buffer in shell.buffers(20_000)] == [160_000]


def test_an_array_that_only_goes_out_of_sight_is_not_counted_as_freed(shell):
    shell.run("a = watch('a', np.ones(20_000)); steps = np.nditer(a)")
    assert shell.root("a")["frees"] == 0
    answer = shell.run("%live_arrays free a")
    assert shell.alive() == {"a"}
    assert "Freed 0 B" in answer
    assert "156 KiB is not counted as freed" in answer


def test_a_plain_free_says_what_went_out_of_sight_with_an_output(shell):
    shell.cells("a = np.ones(20_000)", "[a, np.nditer(a), np.ones(3)]", "del a")
    assert "156 KiB is not counted as freed" in shell.run("%live_arrays free")


@pytest.mark.parametrize("held", ["np.ones(20_000).flat", "np.from_dlpack(jnp.ones(20_000) * 2)"])
def test_a_library_that_holds_only_a_view_is_named(shell, held):
    shell.cells("%live_arrays", f"somelib.view = {held}")
    assert shell.buffer(20_000)["paths"][0].startswith("somelib.view")


@pytest.mark.parametrize("holder", ["nditer", "broadcast"])
def test_an_iterator_that_hides_its_array_is_said_to(shell, holder):
    report = shell.cells(f"it = np.{holder}(np.ones(2**20))", "%live_arrays")
    assert "No arrays are alive" not in report
    assert shell.json()["unmeasured"] == [
        {"root": "it", "holder": "user", "kind": f"numpy.{holder}"}
    ]
