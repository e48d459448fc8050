"""Optax keeps an optimizer's state in named tuples."""

from .._heap import static
from .._model.parts import Role
from .container import Container


class OptaxState(Container):
    """This marks the arrays in an Optax state as an optimizer's."""

    def role(self, cls: type) -> Role | None:
        return "optimizer" if static.qualified_name(cls).endswith("State") else None


CONTAINERS = {"optax": OptaxState()}
