"""This starts Python as a fork of a process that has already imported some libraries.

Importing JAX or PyTorch takes longer than most tests. `python("jax")` is a command that stands for
`sys.executable`, before `-c` or `-m`. It is a small process that hands its arguments, variables,
folder and streams to a template, passes signals on to the fork, and ends as the fork does.

A template only imports, so each fork starts its own backends and runs `%load_ext` itself. There
is one for each Python, set of libraries and set of variables. It ends with the run, or after four
minutes with no request. This file is also their script, and so imports only the standard library.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
import time
import zlib
from contextlib import contextmanager, suppress

FOLDER, OWNER = "WARM_FOLDER", "WARM_OWNER"
"""The variables through which the processes of one run share their templates."""
UNFROZEN = "WARM_UNFROZEN"
"""With this variable, a fork's collector sees the template's objects too."""
NO_SPINNING = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}
"""Otherwise the libraries' idle threads take the cores from the tests beside them."""
_READ_AFTER_IMPORTS = ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JPY_", "PYTEST_", "XLA_", UNFROZEN)
_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGABRT)
_IDLE_SECONDS = 240


def python(*imports):
    """The command. With nothing to import, or where forking is unsafe, it is a plain Python."""
    return command(sys.executable, imports)


def command(executable, imports):
    """The same for any Python. Call it before copying `os.environ`, to which it adds."""
    if not imports or sys.platform != "linux":
        return [str(executable)]
    share()
    return [str(executable), "-I", "-S", __file__, str(executable), ",".join(imports)]


def share():
    """The processes that this one starts from now on use the same templates, until it ends."""
    if FOLDER not in os.environ:
        import atexit
        import shutil
        import tempfile

        os.environ.update({FOLDER: tempfile.mkdtemp(prefix="warm-"), OWNER: str(os.getpid())})
        atexit.register(shutil.rmtree, os.environ[FOLDER], ignore_errors=True)


def _stand_in(executable, imports, *arguments):
    connection = _connect(executable, imports)
    socket.send_fds(connection, [b"."], [0, 1, 2])
    connection.sendall(json.dumps([arguments, dict(os.environ), os.getcwd()]).encode() + b"\n")
    for number in _PASSED_ON:
        signal.signal(number, lambda number, _: connection.send(bytes([number])))
    status = int(connection.recv(16))
    if status < 0:
        with suppress(OSError):  # SIGKILL has no handler.
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


@contextmanager
def _locked(path):
    import fcntl

    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _connect(executable, imports):
    variables = {k: v for k, v in os.environ.items() if not k.startswith(_READ_AFTER_IMPORTS)}
    key = zlib.crc32(json.dumps([executable, imports, variables], sort_keys=True).encode())
    path = os.path.join(os.environ[FOLDER], f"{key:x}")
    connection = socket.socket(socket.AF_UNIX)
    with _locked(path):
        if not os.path.exists(path):
            _start_a_template(path, [executable, __file__, "--template", imports], variables)
        connection.connect(path)
    return connection


def _start_a_template(path, arguments, variables):
    """Its standard input is the socket, where requests queue while it imports."""
    import subprocess

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()
        nowhere = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        subprocess.Popen(arguments, stdin=listener, env=variables, process_group=0, **nowhere)


def _serve(imports):
    """Only a fork returns, with its arguments."""
    del sys.path[0]  # This file's folder. With `-P`, IPython would not add the notebook's.
    for name in imports.split(","):
        with suppress(Exception):  # The fork will fail in the same way, where a test sees it.
            __import__(name)
    # A fork's collections would copy every page of these, and take as long as a short test.
    gc.collect()
    gc.freeze()
    listener, last_asked = socket.socket(fileno=os.dup(0)), time.monotonic()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while os.path.isdir(os.environ[FOLDER]) and os.path.isdir(f"/proc/{os.environ[OWNER]}"):
        if select.select([listener], [], [], 0.5)[0]:
            last_asked = time.monotonic()
            with listener.accept()[0] as connection:
                if os.fork() == 0:
                    listener.close()
                    return _take_over(connection)
        elif time.monotonic() - last_asked > _IDLE_SECONDS:
            with _locked(path := listener.getsockname()):
                if not select.select([listener], [], [], 0)[0]:
                    os.unlink(path)
                    break
    os._exit(0)


def _take_over(connection):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    request = b""
    while not request.endswith(b"\n"):
        request += connection.recv(2**16) or os._exit(1)
    arguments, variables, folder = json.loads(request)
    if fork := os.fork():
        _look_after(fork, connection)
    os.setsid()
    os.environ.update(variables)
    os.chdir(folder)
    if UNFROZEN in variables:
        gc.unfreeze()
    # The old ones take their files for the template's, where they could seek.
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        new = open(number, old.mode, 1, old.encoding, old.errors, closefd=False)  # noqa: SIM115
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)
    return arguments


def _look_after(fork, connection):
    """Passes signals one way and the status the other. Without its stand-in, a fork is killed."""
    import threading

    def pass_on():
        with suppress(OSError):
            while number := connection.recv(1):
                os.kill(fork, number[0])
        with suppress(OSError):
            os.kill(fork, signal.SIGKILL)
            os.killpg(fork, signal.SIGKILL)

    try:
        threading.Thread(target=pass_on).start()
        connection.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]))
    finally:
        os._exit(0)


def _run(*arguments):
    """Does what Python does with these arguments, in a `__main__` of their own."""
    import faulthandler
    import runpy

    if arguments[:2] == ("-X", "faulthandler"):
        faulthandler.enable()
        arguments = arguments[2:]
    option, what, *rest = arguments
    main = sys.modules["__main__"] = type(sys)("__main__")
    main.__builtins__ = sys.modules["builtins"]
    sys.argv[:] = option, *rest
    sys.path.insert(0, {"-c": "", "-m": os.getcwd()}[option])
    if option == "-c":
        exec(compile(what, "<string>", "exec"), vars(main))
    else:
        runpy._run_module_as_main(what)


if __name__ == "__main__":
    if sys.argv[1] == "--template":
        _run(*_serve(sys.argv[2]))
    else:
        _stand_in(*sys.argv[1:])
