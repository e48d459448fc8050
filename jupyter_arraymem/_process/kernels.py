"""This module finds the user's kernels among the machine's processes. It connects to none."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil

from .._model.kernels import Record
from . import family, record_files

_LAUNCHERS = frozenset({"ipykernel", "ipykernel_launcher", "colab_kernel_launcher"})
_NOTEBOOK = "JPY_SESSION_NAME"
_SAME_START = 0.05
_LATEST = 10**10
"""Seconds since 1970. A record with a later time is damaged."""


class Running(NamedTuple):
    """This is a kernel's process, with its record if it keeps one."""

    process: psutil.Process
    record: Record | None


def start_of(process: psutil.Process) -> float:
    """Returns a process's start time. On Linux it counts from the boot, since clocks get reset."""
    boot = psutil.boot_time() if sys.platform == "linux" else 0
    return psutil.Process(process.pid).create_time() - boot


def notebook_of(process: psutil.Process) -> str | None:
    """Returns the name that Jupyter's server gave. A kernel that a kernel starts inherits it."""
    with suppress(psutil.Error, OSError):
        variables = os.environ if process.pid == os.getpid() else process.environ()
        name = variables.get(_NOTEBOOK)
        with suppress(psutil.Error, OSError, KeyError, ValueError, OverflowError):
            if psutil.Process(int(variables["JPY_PARENT_PID"])).environ().get(_NOTEBOOK) == name:
                return None
        return name or None
    return None


def records() -> tuple[dict[Path, Record], dict[Path, Record]]:
    """Returns those of this machine's kernels: the living, and the dead from the latest on."""
    living, dead, machine = dict[Path, Record](), dict[Path, Record](), socket.gethostname()
    for path, record in sorted(record_files.read_all(), key=lambda pair: -pair[1].written):
        has_valid_times = all(0 <= when <= _LATEST for when in (record.since, record.written))
        if record.machine == machine and has_valid_times:
            (living if _is_alive(record) else dead)[path] = record
    return living, dead


def running(living: list[Record]) -> list[Running]:
    """Returns each kernel once, also where a launcher or a fork has the same command line."""
    recorded = {record.pid: record for record in living}
    by_connection: dict[str, tuple[tuple[bool, int], Running]] = {}
    for process in _of_this_user():
        with suppress(psutil.Error, OSError):
            record = recorded.get(process.pid)
            connection = record.connection if record else _connection(process.cmdline())
            if connection is not None and (record or not family.is_a_fork(process.pid)):
                key = connection or str(process.pid)
                rank = bool(record), process.memory_info().rss
                if key not in by_connection or rank > by_connection[key][0]:
                    by_connection[key] = rank, Running(process, record)
    return [found for _, found in by_connection.values()]


def is_this_users(pid: int) -> bool:
    with suppress(psutil.Error, OSError):
        if sys.platform == "win32":
            return psutil.Process(pid).username() == psutil.Process().username()
        return psutil.Process(pid).uids().effective == os.geteuid()
    return False


def _of_this_user() -> Iterator[psutil.Process]:
    for pid in filter(is_this_users, psutil.pids()):
        with suppress(psutil.Error):
            yield psutil.Process(pid)


def _connection(arguments: list[str]) -> str | None:
    """Returns the name of a kernel's connection file, or None for any other program."""
    is_a_kernel = any(
        (flag == "-m" and word in _LAUNCHERS) or word.endswith("ipykernel_launcher.py")
        for flag, word in pairwise(arguments)
    )
    files = (word.rpartition("=")[2] for word in arguments if word.endswith(".json"))
    return os.path.basename(next(files, "")) if is_a_kernel and "install" not in arguments else None


def _is_alive(record: Record) -> bool:
    try:
        process = psutil.Process(record.pid)
        is_the_same = abs(start_of(process) - record.started) < _SAME_START
        return is_the_same and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, OverflowError):  # If it is denied, another user's process has the id.
        return False
