"""Maps of files are shown apart, and other maps are buffers."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its mappings")

MiB = 2**20


@pytest.fixture
def file(shell, tmp_path):
    shell.run(f"file = {str(tmp_path / 'table.npy')!r}; np.save(file, np.ones({2 * MiB}))")
    return str(tmp_path / "table.npy")


def test_a_mapped_file_stands_under_its_variable_and_is_no_buffer(shell, file):
    shell.run("data = {'table': np.load(file, mmap_mode='r'), 'w': np.ones(8)}")
    root = shell.root("data")
    assert (root["nbytes"], root["mapped"]) == (64, pytest.approx(16 * MiB, abs=4096))
    assert [each["path"] for each in shell.json("why data['table']")["mapped"]] == [file]
    shell.run("table = data.pop('table'); del data")
    assert "16.0 MiB mapped from disk" in shell.run("%live_arrays")
    assert "is mapped from table.npy. The system takes" in shell.run("%live_arrays why table")


def test_only_the_written_pages_of_a_private_map_are_a_buffer(shell, file):
    shell.run("mine = np.load(file, mmap_mode='c'); mine.sum();")
    assert shell.json()["buffers"] == []
    shell.run(f"mine[:{MiB // 2}] += 1")
    root = shell.root("mine")
    assert [root["frees"], root["mapped"]] == pytest.approx([4 * MiB, 12 * MiB], abs=8192)


def test_an_anonymous_map_counts_once_and_is_freed(shell):
    shell.cells("import mmap", f"np.frombuffer(watch('map', mmap.mmap(-1, {MiB})), 'f4')")
    [buffer] = shell.json()["buffers"]
    assert (buffer["nbytes"], buffer["dtype"], buffer["holder"]) == (MiB, "float32", "output")
    assert (shell.json("free")["nbytes"], shell.alive()) == (MiB, set())
    shell.run(f"closed = mmap.mmap(-1, {MiB})")
    assert shell.root("closed")["frees"] == MiB
    shell.run("closed.close()")
    assert shell.json()["buffers"] == []


def test_shared_memory_is_promised_only_once_its_name_is_gone(shell):
    shell.run(f"""
        from multiprocessing.shared_memory import SharedMemory
        shared = SharedMemory(create=True, size={MiB})
    """)
    try:
        why = shell.json("why shared")
        assert (why["buffers"][0]["paths"][0], why["command"]) == ("shared.buf", None)
        assert any(".unlink()" in note for note in why["notes"])
    finally:
        shell.run("shared.unlink()")
    assert shell.root("shared")["frees"] == MiB
