"""Words for the names that a scope does not put back."""

from collections.abc import Collection, Mapping

from .words import names, short_path


def needed(needer: str, needs: Collection[str], *, has_escaped: bool) -> str:
    who = short_path(needer, 40)
    if has_escaped:
        who += " is still held from outside the scope, and"
    return f"Also kept, since {who} needs {_it_or_them(needs)}: {names(needs)}."


def bound_by_a_thread(bound: Collection[str]) -> str:
    return f"Not put back, since another thread binds {_it_or_them(bound)}: {names(bound)}."


def nothing_put_back(bound: Collection[str]) -> str:
    stays = f" Still bound: {names(bound)}." if bound else ""
    return f"So that nothing is lost, no name was put back.{stays}"


def set_aside(dictionaries: Mapping[str, str]) -> list[str]:
    """`dictionaries` names the one that has each variable's earlier value."""
    return [
        f"The earlier {names(dictionaries)} can be had from the dictionary {dictionary}."
        for dictionary in set(dictionaries.values())
    ]


def _it_or_them(items: Collection[str]) -> str:
    return "it" if len(items) == 1 else "them"
