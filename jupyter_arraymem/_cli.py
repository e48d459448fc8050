"""This is `jupyter arraymem`, which lists the user's kernels from a terminal."""

import argparse

from ._commands.base import Options
from ._commands.kernels import ListKernels
from ._model import __version__


def main() -> None:
    parser = argparse.ArgumentParser("jupyter arraymem", description=ListKernels.__doc__)
    parser.add_argument("command", nargs="?", choices=[ListKernels.name], help="the default")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--version", action="version", version=__version__)
    as_json, command = parser.parse_args().json, ListKernels()
    command.show(command.run(), Options(as_json, as_text=not as_json, engines=None, cell=""))
