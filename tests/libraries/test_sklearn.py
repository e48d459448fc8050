"""scikit-learn's compiled objects. Each promise is held to what dies."""

import gc

import pytest

from jupyter_arraymem._process.memory import Guarded

NODE = 64
IN_USE = """
import ctypes
class Info(ctypes.Structure): _fields_ = [(name, ctypes.c_size_t) for name in 'abcdefghij']
def in_use():
    mallinfo2 = ctypes.CDLL(None).mallinfo2; mallinfo2.restype = Info
    return mallinfo2().e + mallinfo2().h  # In mapped blocks, and in the heap.
"""


@pytest.fixture
def shell(shell):
    shell.run("""
        from sklearn import ensemble, metrics, neighbors, svm, tree
        data = lambda n: np.random.default_rng(0).random((n, 3))
        fit = lambda n: tree.ExtraTreeRegressor().fit(data(n), np.arange(n))
    """)
    return shell


def test_the_contract(shell):
    shell.run("a = fit(64); view = a.tree_.value[5:]")
    gc.collect()  # The libraries may leave small arrays as garbage.
    keys, buffers = ("shape", "dtype", "nbytes", "roots"), shell.json()["buffers"]
    assert [[buffer[key] for key in keys] for buffer in buffers] == [
        [[127], "node", 127 * NODE, ["a", "view"]],
        [[127, 1, 1], "float64", 127 * 8, ["a", "view"]],
    ]
    assert {buffer["library"] for buffer in buffers} == {"sklearn"}
    assert shell.root("a")["frees"] == 0
    shell.cells("watch('model', a)", "del a, view")
    report = shell.json()
    assert [(b["id"], b["holder"]) for b in report["buffers"]] == [
        (buffer["id"], "output") for buffer in buffers
    ]
    assert report["warnings"] == []
    assert shell.json("free")["nbytes"] == 127 * (NODE + 8)
    assert not shell.alive()
    assert shell.json()["buffers"] == []


def test_a_forest_gives_back_what_was_promised(shell):
    shell.cells(IN_USE, "forest = ensemble.ExtraTreesRegressor(8).fit(data(30_000), range(30_000))")
    promised, before = shell.root("forest")["frees"], shell.value("in_use()")
    assert promised == pytest.approx(8 * 60_000 * (NODE + 8), rel=0.03)
    assert shell.json("free forest")["nbytes"] == promised
    assert before - shell.value("in_use()") == pytest.approx(promised, rel=0.1)


def test_unfitted_unpickled_and_subclassed_trees(shell):
    shell.run("""
        import pickle
        class Hostile(tree._tree.Tree):
            capacity = __getstate__ = property(lambda self: 1 / 0)
        unfitted, empty = tree.ExtraTreeRegressor(), tree._tree.Tree(3, np.ones(1, np.intp), 1)
        loaded = pickle.loads(pickle.dumps(fit(64)))
        own = Hostile(3, np.ones(1, np.intp), 1); own.__setstate__(loaded.tree_.__getstate__())
    """)
    assert {root["name"]: root["nbytes"] for root in shell.json()["roots"]} == {
        "loaded": 127 * (NODE + 8),
        "own": 127 * (NODE + 8),
    }
    assert shell.json()["warnings"] == []


def test_spare_capacity_counts(shell):
    shell.run("a = fit(64); a.tree_.node_count = 3; view = a.tree_.value")
    assert shell.root("a")["nbytes"] == 127 * (NODE + 8)


def test_a_tree_that_is_growing_on_another_thread(shell):
    shell.run("""
        import threading
        growing, done = tree.DecisionTreeRegressor(), threading.Event()
        def grow():
            while not done.is_set(): growing.fit(data(50_000), np.arange(50_000))
        thread = threading.Thread(target=grow); thread.start()
    """)
    try:
        warnings = [warning for _ in range(3) for warning in shell.json()["warnings"]]
    finally:
        shell.run("done.set(); thread.join()")
    assert not any("sklearn" in warning for warning in warnings)
    assert shell.root("growing")["nbytes"] == shell.value("growing.tree_.capacity") * (NODE + 8)


@pytest.mark.parametrize(
    "model",
    [
        "neighbors.KDTree(X)",
        "neighbors.BallTree(X)",
        "neighbors.NearestNeighbors(algorithm='kd_tree').fit(X)",
        "neighbors.KDTree(X).data",
        "neighbors.KDTree(X).get_arrays()[0]",
        "metrics.DistanceMetric.get_metric('seuclidean', V=X.ravel())",
        "__import__('scipy.spatial').spatial.cKDTree(X)",
    ],
)
def test_an_array_behind_a_compiled_object(shell, model):
    shell.run(f"X = watch('X', data(20_000).copy()); model = {model}")
    assert shell.buffer(20_000, 3)["roots"] == ["X", "model"]
    gc.collect()
    assert {buffer["holder"] for buffer in shell.json()["buffers"]} == {"user"}
    assert (shell.json("free X")["nbytes"], shell.alive()) == (0, {"X"})
    promised = shell.root("model")["frees"]
    assert shell.json("free model")["nbytes"] == promised >= 480_000
    assert not shell.alive()


def test_each_holder_of_one_memoryview_counts(shell):
    shell.run("index = neighbors.KDTree(watch('X', data(20_000))); view = index.data")
    assert shell.buffer(20_000, 3)["roots"] == ["index", "view"]
    shell.run("import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(view)); at = id(view)")
    shell.run("del view")
    try:
        assert shell.buffer(20_000, 3)["roots"] == ["index", "<native>"]
    finally:
        shell.run("ctypes.pythonapi.Py_DecRef(ctypes.c_void_p(at));")
    assert shell.buffer(20_000, 3)["roots"] == ["index"]


LEFTOVER = """
import ctypes
words = lambda value, count: (ctypes.c_ssize_t * count).from_address(id(value))
index = neighbors.KDTree(watch('X', data(20_000)))
other = neighbors.KDTree(watch('Y', data(30_000)))
def slice_of(owner):
    fields = words(owner, type(owner).__basicsize__ // 8)
    return fields, list(fields).index(np.asarray(owner.data).ctypes.data) - 1
fields, at = slice_of(other); view, start = fields[at : at + 2]
freed = (ctypes.c_ssize_t * 60)(7, *(ctypes.c_ssize_t * 10).from_address(view + 8))
freed[2] = freed[3] = freed[4] = 0xDEAD0
fields, at = slice_of(index)
def leave(address): fields[at + 5], fields[at + 6], fields[at + 23] = address, start, -1
"""


def test_a_leftover_in_a_slice_is_no_holder(shell):
    shell.cells(LEFTOVER, "leave(view)")
    assert shell.buffer(30_000, 3)["roots"] == ["other"]
    assert shell.json("free other")["nbytes"] >= 30_000 * 3 * 8
    assert shell.alive() == {"X"}


def test_a_leftover_that_points_at_freed_memory_is_not_followed(kernel):
    """A slice is cleared for a moment whenever it is assigned, also without the GIL."""
    kernel.run("from sklearn import neighbors; data = lambda n: np.ones((n, 3)).cumsum(0)")
    kernel.run(LEFTOVER)
    kernel.run("leave(ctypes.addressof(freed)); fields[at] = fields[at + 1] = 0; was = freed[:]")
    assert kernel.buffer(30_000, 3)["roots"] == ["other"]
    assert kernel.value("freed[:] == was")


@pytest.mark.parametrize(
    ("model", "part"),
    [
        ("ensemble.HistGradientBoostingClassifier(max_iter=3)", "_predictors[0][0].nodes"),
        ("ensemble.GradientBoostingClassifier(n_estimators=3, random_state=0)", "train_score_"),
        ("svm.SVC()", "support_vectors_"),
    ],
)
def test_other_models_are_their_variables_alone(shell, model, part):
    shell.run(f"model = {model}.fit(data(500), np.arange(500) % 2); watch('part', model.{part});")
    root = shell.root("model")
    assert shell.json("free model")["nbytes"] == root["frees"] == root["nbytes"] > 0
    assert not shell.alive()


def test_a_bad_address_reads_as_zeros():
    text = bytes(range(1, 256)) * 40
    start = id(text) + bytes.__basicsize__ - 1
    with Guarded() as memory:
        assert [memory.words(address, 2) for address in (0, 8, -8, 2**63)] == [(0, 0)] * 4
        assert memory.read(start, len(text)) == text
