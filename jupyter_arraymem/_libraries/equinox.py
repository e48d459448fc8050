"""Equinox keeps a model's weights in modules."""

from .._heap import boundary, static
from .._model.parts import Role
from .container import Container


class EquinoxModule(Container):
    """This tells which modules hold weights."""

    def role(self, cls: type) -> Role | None:
        """Other libraries make modules of solutions, solvers and functions too."""
        name = static.module_name(cls)
        is_a_model = boundary.is_users_module(name) or name.startswith("equinox.nn.")
        return "weights" if is_a_model else None


CONTAINERS = {"equinox.Module": EquinoxModule()}
