"""Each command is one class, which the magic, the Python API and clusters share."""

from typing import Any

from .base import Command
from .changes import Compare, Mark, ShowHistory
from .fit import FitCall
from .free import Free, Keep
from .kernels import ListKernels
from .peak import PeakOfCell
from .report import Report, Save, Show
from .savings import ListSavings
from .scope import Scope
from .tree import ShowTree
from .watch import WatchCell
from .why import Why

COMMANDS: dict[str, type[Command[Any, Any]]] = {
    command.name: command
    for command in (
        *(Report, Why, ShowTree, ListSavings, Keep, Free, Mark, Compare, ShowHistory, Save),
        *(Show, ListKernels, FitCall, PeakOfCell, Scope, WatchCell),
    )
}
"""In the order of the help."""
