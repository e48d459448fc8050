"""Equinox keeps a model's weights in modules."""

import sys

from .._heap import boundary, static
from .._model.parts import Role
from .container import Container


class EquinoxModule(Container):
    """This tells which modules hold weights."""

    def role(self, cls: type) -> Role | None:
        """Other libraries make modules of solutions, solvers and functions too."""
        name = static.module_name(cls)
        is_users = boundary.is_users(name, boundary.module_dict(sys.modules.get(name)))
        return "weights" if is_users or name.startswith("equinox.nn.") else None


CONTAINERS = {"equinox.Module": EquinoxModule()}
