"""The process's account, held to what the system says of a process of its own."""

import mmap
import re
import struct
import sys
from types import SimpleNamespace

import psutil
import pytest
from harness import run_script

from jupyter_arraymem._process import gauges, glibc, limits, pages
from jupyter_arraymem._views import account

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.cold_start]

MIB = 2**20
RESIDENT = "__import__('psutil').Process().memory_info().rss"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells every part")


def parts(kernel):
    process = kernel.json()["process"]
    assert sum(process["parts"].values()) == process["resident"] <= process["limit"]
    assert min(process["parts"].values()) >= 0
    return process["parts"]


@on_linux
def test_each_kind_of_memory_moves_its_own_part(kernel, tmp_path):
    file = tmp_path / "data"
    file.write_bytes(bytes(100 * MIB))
    kernel.run("import ctypes; libc = ctypes.CDLL(None); libc.malloc.restype = ctypes.c_void_p")
    experiments = {
        "a = np.ones(100 * 2**17)": "buffers",
        "untouched, read = np.zeros(100 * 2**17), np.zeros(100 * 2**17); read.sum();": "",
        "rows = [f'{n:1000}' for n in range(100_000)]": "python",
        f"mapped = np.memmap({str(file)!r}, mode='r'); mapped.sum();": "mapped",
        "ctypes.memset(libc.malloc(100 * 2**20), 1, 100 * 2**20);": "other",
    }
    before = parts(kernel)
    for code, part in experiments.items():
        kernel.run(code)
        after = parts(kernel)
        for name in ("buffers", "python", "mapped", "code", "other"):
            grew = (after[name] - before[name]) / MIB
            assert grew == pytest.approx(100 * (name == part), abs=15), (code, name)
        before = after
    assert kernel.json()["process"]["resident"] == pytest.approx(kernel.value(RESIDENT), rel=0.08)
    assert "Likely causes" not in kernel.run("%live_arrays --text")
    kernel.run("ctypes.memset(libc.malloc(2**28), 1, 2**28); handle = ctypes.c_void_p(1)")
    assert "Likely causes: compiled objects in handle" in kernel.run("%live_arrays --text")


@on_linux
def test_spare_is_what_free_hands_back(kernel):
    kernel.run("""
        import threading
        def fragment(): kept.append([np.ones(2**13) for _ in range(2000)][::50])
        kept = []; fragment()
        thread = threading.Thread(target=fragment); thread.start(); thread.join()
    """)
    spare = parts(kernel)["spare"]
    assert spare > 200 * MIB
    report = kernel.run("%live_arrays --text")
    assert re.search(r"Allocators keep 2\d\d MiB spare. Get it back: %live_arrays free", report)
    assert "nothing" not in kernel.run("%live_arrays free --dry-run")
    report = kernel.cells("np.ones(2**7)", "%live_arrays --text")
    assert re.search(
        r"1.0 KiB is held by old outputs and errors alone, and allocators keep 2\d\d MiB sp", report
    )
    before, done = kernel.value(RESIDENT), kernel.json("free")
    assert before - kernel.value(RESIDENT) == pytest.approx(spare, rel=0.15)
    assert done["resident_before"] - done["resident_after"] == pytest.approx(spare, rel=0.15)
    assert parts(kernel)["spare"] < 10 * MIB
    kernel.run("np.ones(2**24)")
    assert re.search(r"The process got 1[2-6]\d MiB back", kernel.run("%live_arrays free"))


def test_an_object_that_points_to_itself_is_not_taken_for_an_arena(monkeypatch):
    monkeypatch.setattr(glibc, "_first_lists", {})
    start, page, heads = 2**40, bytearray(4096), range(144, 144 + 16 * 127, 16)
    for offset in (*heads, 3712):
        struct.pack_into("QQ", page, offset + 16, start + offset, start + offset)
    assert list(glibc._first_list(start, 4096, lambda *_: bytes(page))) == [start + 144]


@pytest.mark.parametrize(
    ("size", "after_it", "counts"),
    [
        pytest.param(MIB + 1, (MIB, 64), True, id="still free"),
        pytest.param(MIB + 1, (MIB, 65), False, id="handed out whole"),
        pytest.param(0x7F9080830010, (MIB, 64), False, id="a pointer over its size"),
        pytest.param(2 * MIB + 1, (MIB, 64), False, id="a number over its size"),
    ],
)
def test_a_block_that_another_thread_has_just_taken_is_not_spare(size, after_it, counts):
    head, first, second = 2**40, 2**41, 2**42
    words = {
        first: (0, size, second, head),
        first + MIB: after_it,
        second: (0, MIB + 1, head, first),
        second + MIB: (MIB, 64),
    }

    def read(address, length):
        found = words.get(address, ())
        return struct.pack(f"{len(found)}Q", *found).ljust(length, b"\0")[:length]

    blocks = list(glibc._follow(head, first, read, is_sorted=False))
    assert blocks == [(first, first + MIB)] * counts + [(second, second + MIB)]


@on_linux
def test_a_report_on_a_large_heap_leaves_the_process_as_large_as_it_was(kernel):
    kernel.run("rows = [[n] for n in range(1_500_000)]\n%config ArrayMem.time_limit = 600")
    kernel.run("%live_arrays free")
    before = kernel.value(RESIDENT)
    kernel.cells("%live_arrays --text", "%live_arrays --text")
    assert kernel.value(RESIDENT) - before < 70 * MIB


@pytest.mark.skipif(sys.platform == "win32", reason="it has neither way to ask")
@pytest.mark.parametrize("pagemap", [pages._PAGEMAP, "/missing"])
def test_only_written_pages_are_resident(pagemap, monkeypatch):
    monkeypatch.setattr(pages, "_PAGEMAP", pagemap)
    memory = mmap.mmap(-1, 64 * MIB, access=mmap.ACCESS_COPY)
    memory[16 * MIB : 40 * MIB] = bytes(24 * MIB)
    start = __import__("numpy").frombuffer(memory, "u1").ctypes.data
    spans = [(start + 5, start + 30 * MIB), (start + 30 * MIB, start + 64 * MIB)]
    assert pages.resident_bytes(spans) == pytest.approx(24 * MIB, abs=4 * MIB)
    overlapping = [(start + 20 * MIB, start + 28 * MIB), *spans, (start, start + 36 * MIB)]
    assert pages.resident_bytes(overlapping) == pytest.approx(24 * MIB, abs=4 * MIB)


@on_linux
def test_buffers_too_wide_to_go_through_are_not_measured(kernel):
    quarter = psutil.virtual_memory().total // 4
    kernel.run(f"untouched = [np.zeros({quarter}, 'u1') for _ in range(80)]")
    assert "buffers" not in parts(kernel)
    kernel.run("del untouched[4:]")
    assert "buffers" in parts(kernel)


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Writes the system's files. `own` names this process's control groups."""
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    monkeypatch.setattr(limits, "_GROUPS_OF_THIS_PROCESS", tmp_path / "own")
    monkeypatch.setattr(limits, "_PROC", tmp_path)
    monkeypatch.delenv("MEM_LIMIT", raising=False)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": 5000, "memory.max": 7000}, 5000),
        ("0::/a", {"a/memory.max": 5000, "a/memory.high": 3000}, 3000),
        ("0::/outside/the/container", {"memory.max": 6000}, 6000),
        ("5:cpu:/x\n4:memory:/a\n0::/", {"memory/a/memory.limit_in_bytes": 4000}, 4000),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, None),
        (None, {}, None),
    ],
)
def test_the_limit_is_the_lowest_that_holds(groups, files, limit, system):
    system(files | ({"own": groups} if groups else {}))
    assert gauges.limit() == (limit or psutil.virtual_memory().total)


@on_linux
@pytest.mark.parametrize(
    ("files", "under"),
    [
        (
            {
                **{"own": "0::/a/b", "a/b/memory.max": 5000, "a/b/memory.current": 1000},
                **{"a/memory.high": 9000, "a/memory.current": 8952},
                "a/memory.stat": "anon 6952\nfile 2000\nactive_file 1500\ninactive_file 500",
            },
            "memory.high",
        ),
        (
            {
                **{"own": "4:memory:/", "memory/memory.limit_in_bytes": 5000},
                "memory/memory.usage_in_bytes": 3952,
                "memory/memory.stat": "inactive_file 7\ntotal_inactive_file 1000",
            },
            "memory.limit_in_bytes",
        ),
        (
            {"sys/vm/overcommit_memory": 2, "meminfo": "CommitLimit: 9 kB\nCommitted_AS: 7 kB"},
            "vm.overcommit_memory",
        ),
    ],
)
def test_room_is_the_least_that_any_limit_leaves(files, under, system):
    system(files)
    assert (gauges.room(), gauges.room_and_cause().under) == (2048, under)


def test_other_processes_take_from_the_machines_room(system, monkeypatch):
    machine = SimpleNamespace(total=2**40, available=MIB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: machine)
    room = gauges.room_and_cause()
    assert (gauges.limit(), gauges.room(), room.under) == (2**40, MIB, None)
    assert room.others == pytest.approx(2**40, rel=0.01)


@pytest.mark.parametrize("text", ["", "0", "-5", "lots"])
def test_jupyterhubs_limit(text, system, monkeypatch):
    limit = psutil.Process().memory_info().rss + 100 * MIB
    monkeypatch.setenv("MEM_LIMIT", str(limit))
    assert (gauges.limit(), gauges.room()) == (limit, pytest.approx(100 * MIB, rel=0.1))
    monkeypatch.setenv("MEM_LIMIT", text)
    assert gauges.limit() == psutil.virtual_memory().total


@on_linux
@pytest.mark.parametrize(("limit", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_room_under_ulimit_is_what_can_be_had(limit, used):
    run_script(f"""
        import psutil, pytest, resource
        from jupyter_arraymem._process import gauges
        used = psutil.Process().memory_info().{used}
        resource.setrlimit(resource.{limit}, (used + 100 * 2**20, -1))
        room = gauges.room()
        bytes(room - 2**22)
        pytest.raises(MemoryError, bytes, room + 2**22)
    """)


def test_a_figure_that_the_platform_lacks_is_left_out(shell, monkeypatch):
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=2**34))
    monkeypatch.setattr(glibc, "is_loaded", lambda _: False)
    monkeypatch.setattr(account, "HUGE", 2**32)
    assert list(shell.json()["process"]["parts"]) == ["buffers", "python", "other"]
    assert "what was not measured here (code, spare)" in shell.run("%live_arrays")

    def refuse(_):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil.Process, "memory_info", refuse)
    assert "process" not in shell.json()
    assert shell.json("free")["resident_after"] is None


def test_the_account_takes_no_part_in_equality(shell):
    shell.run(
        "a = [np.ones(3)]; first = am.snapshot(); a += map(str, range(999)); jax.jit(abs)(1);"
    )
    assert shell.value("first.roots[0].python < am.snapshot().roots[0].python")
    assert shell.value("first == am.snapshot()")


def test_the_room_under_an_address_limit_can_really_be_had(kernel):
    kernel.run("""
        import mmap, psutil, resource
        vms = psutil.Process().memory_info().vms
        resource.setrlimit(resource.RLIMIT_AS, (vms + 400 * 2**20, -1))
    """)
    room = kernel.json()["process"]["room"]
    assert room["under"] == "ulimit -v"
    kernel.run(f"mmap.mmap(-1, {room['nbytes'] - 16 * 2**20}).close()")
