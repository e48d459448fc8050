"""Each command is one class, which the magic, the Python API and clusters share."""

from typing import Any

from .base import Command
from .changes import Compare, Mark, ShowHistory
from .free import Free, Keep
from .report import Report, Save, Show
from .scope import Scope
from .tree import ShowTree
from .watch import WatchCell
from .why import Why

COMMANDS: dict[str, type[Command[Any, Any]]] = {
    command.name: command
    for command in (
        *(Report, Why, ShowTree, Keep, Free, Mark, Compare, ShowHistory, Save, Show),
        *(Scope, WatchCell),
    )
}
"""In the order of the help."""
