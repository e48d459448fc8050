"""The magic's command line."""

import argparse
import re
from dataclasses import dataclass
from typing import NoReturn

from .._libraries import catalog
from .._model.errors import InputError, printable, quoted, shortened
from .._model.parts import GROUPINGS, Grouping, grouping
from .._model.path import normalised
from .._model.records import HOLDERS
from .._model.selection import Filter
from .._model.sizes import is_unit, parse_size

_FILTERS = ("holder", "library", "device", "min_size", "top")
_ANY = 1_000_000


@dataclass(frozen=True)
class _Command:
    usage: str
    help: str
    fewest: int = 0
    most: int = 0
    flags: tuple[str, ...] = ()


_COMMANDS = {
    "": _Command(
        "", "Which buffers are alive, and who holds each.", flags=(*_FILTERS, "engines", "version")
    ),
    "why": _Command("TARGET", "Who holds it, and how to free it.", 1, 1, ("engines",)),
    "tree": _Command(
        "[TARGET]", "Bytes by part, role, dtype or device.", 0, 1, ("by", "depth", "engines")
    ),
    "keep": _Command("PATH as NAME", "Bind what a path leads to, to a new variable.", 3, 3),
    "free": _Command(
        "[TARGET ...]",
        "Give back what only history holds, or the targets.",
        most=_ANY,
        flags=("dry_run", "force", "caches", "engines"),
    ),
    "mark": _Command("NAME", "Remember the buffers as they are now.", 1, 1),
    "diff": _Command("[NAME | FILE]", "What changed since then, or since the last report.", most=1),
    "history": _Command("", "Each cell's bytes and peak, and the roots that keep growing."),
    "save": _Command("FILE", "Write a snapshot as JSON.", 1, 1, ("force",)),
    "show": _Command("FILE", "Show a saved snapshot.", 1, 1, _FILTERS),
    "scope": _Command(
        "[--keep A,B]", "Run the cell, then put back the names that it bound.", flags=("keep",)
    ),
    "watch": _Command("", "Run the cell, and name what keeps growing inside it."),
}
_FOR_CELLS = ("scope", "watch")
_EPILOGUE = """\
A TARGET is a root (params, Out[3], traceback), a path (state.opt[0]['w']) or a buffer id.
`free` also takes `outputs` and `tracebacks`. Freeing a variable deletes it.

examples:
  %live_arrays --holder output --min-size 1MB
  %live_arrays why Out[3]
  %live_arrays tree model --by role
  %live_arrays keep traceback.<train: params> as params_so_far
  %live_arrays free --dry-run
"""
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Spaces within quotes, brackets or angle brackets belong to the word, as in d['a b'].
_WORD = re.compile(rf"""(?:{_STRING}|\[(?:{_STRING}|[^][\\'"])*\]|<[^<>]*>|\S)+""")
_LONGEST_LINE = 20_000


@dataclass(frozen=True)
class Arguments:
    command: str
    words: list[str]
    filter: Filter
    top: int | None
    text: bool
    json: bool
    dry_run: bool
    force: bool
    version: bool
    keep: list[str]
    caches: bool
    by: Grouping
    depth: int | None
    engines: str | None
    """The word after `--engines`, or "" if there is none."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{printable(shortened(message, 200))}. For help: %live_arrays?")


def _parser() -> _Parser:
    parser = _Parser(usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    vars(parser)["color"] = False  # From Python 3.14 on, its help would have colour codes.
    add = parser.add_argument
    add("words", nargs="*", help=argparse.SUPPRESS)
    add("--holder", action="append", metavar="H", help=f"only these: {', '.join(HOLDERS)}")
    add("--library", action="append", metavar="L", help="only this library, such as jax")
    add("--device", action="append", metavar="D", help="only this device, such as cuda:0")
    add("--min-size", metavar="SIZE", help="only buffers this large, such as 1MB or 1.5GiB")
    add("--top", metavar="N", help="only the N largest")
    add("--text", action="store_true", help="print text, also in a notebook")
    add("--json", action="store_true", help="print one JSON document")
    add("--dry-run", action="store_true", help="free: only say what would go")
    add(
        "--force",
        action="store_true",
        help="free: delete a held JAX buffer. save: replace any file",
    )
    add("--caches", action="store_true", help="free: also the caches of functions that are gone")
    add("--by", metavar="WHAT", help=f"tree: {', '.join(GROUPINGS)}")
    add("--depth", metavar="N", help="tree: open every part, as far as N steps")
    add("--keep", action="append", metavar="A,B", help="scope: the names to keep")
    add("--version", action="store_true", help="print the version, and which capture is in use")
    add("--engines", nargs="?", const="", metavar="VARIABLE", help="on an ipyparallel cluster")
    return parser


def _usage(name: str) -> str:
    magic = "%%live_arrays" if name in _FOR_CELLS else "%live_arrays"
    return " ".join(filter(None, [magic, name, _COMMANDS[name].usage]))


def help_text() -> str:
    lines = [f"  {_usage(name):<34}{command.help}" for name, command in _COMMANDS.items()]
    head = "Find out who holds each array buffer, and get the memory back."
    return "\n".join([head, "", *lines, "", _parser().format_help(), _EPILOGUE])


def wants_help(line: str) -> bool:
    return not {"-h", "--help"}.isdisjoint(line.split()) or line.strip() == "help"


def parse(line: str, *, is_cell: bool) -> Arguments:
    options = _options(_split(line))
    words = list(options.words)
    if options.engines in _COMMANDS and options.engines and not set(words[:1]) & _COMMANDS.keys():
        words, options.engines = [options.engines, *words], ""
    name = words.pop(0) if words else ""
    _check_command(name, options, is_cell=is_cell)
    command = _COMMANDS[name]
    if options.keep:  # `--keep a b`
        options.keep, words = [*options.keep, *words], []
    if options.engines and len(words) < command.fewest:  # `why --engines x`
        words, options.engines = [options.engines], ""
    if name == "keep" and (len(words) != 3 or words[1] != "as"):
        raise InputError(f"keep needs a path and a new name. Usage: {_usage(name)}")
    if not command.fewest <= len(words) <= command.most:
        problem = f"does not take {quoted(words[-1])}" if words else f"needs a {command.usage}"
        raise InputError(f"{name} {problem}. Usage: {_usage(name)}")
    keep = list(map(normalised, _items(options.keep)))
    return Arguments(
        name, words, _filter(options), _count("--top", options.top), options.text, options.json,
        options.dry_run, options.force, options.version, keep, options.caches,
        grouping(options.by or "part"), _count("--depth", options.depth), options.engines,
    )  # fmt: skip


def _split(line: str) -> list[str]:
    if len(line) > _LONGEST_LINE:
        raise InputError(f"The line is longer than {_LONGEST_LINE:,} characters.")
    words: list[str] = []
    previous = ""
    for word in _WORD.findall(line):
        if word.startswith("#"):
            break
        is_size = previous == "--min-size" or (words and words[-1].startswith("--min-size="))
        if words and is_size and is_unit(word):  # `--min-size 1 mb`
            words[-1] += word
        elif previous.startswith("--") and words[-1].endswith(",") and word[0] != "-":
            words[-1] += word  # `--keep a, b`
        else:
            previous = words[-1] if words else ""
            words.append(_unquoted(word))
    return words


def _unquoted(word: str) -> str:
    flag, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
    return flag + equals + (value[1:-1] if re.fullmatch(_STRING, value) else value)


def _options(words: list[str]) -> argparse.Namespace:
    parser = _parser()
    flags = [
        f"--{name.replace('_', '-')}" for name in vars(parser.parse_args([])) if name != "words"
    ]
    for word in words:
        if word.startswith("-") and word.partition("=")[0] not in flags:
            if re.match(r"-[0-9.]", word):
                raise InputError(f"{quoted(word)} is negative. Sizes and counts start at 0.")
            raise InputError(f"{quoted(word)} is not a flag. The flags are {', '.join(flags)}.")
    return parser.parse_intermixed_args(words)


def _check_command(name: str, options: argparse.Namespace, *, is_cell: bool) -> None:
    if name not in _COMMANDS:
        choices = ", ".join(filter(None, _COMMANDS))
        raise InputError(f"{quoted(name)} is not a command. The commands are {choices}.")
    if name in _FOR_CELLS and not is_cell:
        raise InputError(f"{name} is a cell magic: start the cell with %%live_arrays {name}.")
    if is_cell and name not in _FOR_CELLS:
        raise InputError("%%live_arrays takes scope or watch. Other commands have a single %.")
    if options.text and options.json:
        raise InputError("--text and --json exclude each other. Choose one.")
    for flag, value in vars(options).items():
        is_given = value is not None and value is not False
        if is_given and flag not in ("words", "text", "json", *_COMMANDS[name].flags):
            takers = [n or "the report" for n, c in _COMMANDS.items() if flag in c.flags]
            raise InputError(f"--{flag.replace('_', '-')} goes only with {' or '.join(takers)}.")


def _items(values: list[str] | None) -> list[str]:
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def _filter(options: argparse.Namespace) -> Filter:
    holders, libraries = _items(options.holder), _items(options.library)
    for kind, words, choices in (
        ("holder", holders, list(HOLDERS)),
        ("library", libraries, catalog.known_names() if libraries else []),
    ):
        for word in words:
            if word not in choices:
                raise InputError(
                    f"{quoted(word)} is not a {kind}. Choose from {', '.join(choices)}."
                )
    return Filter(
        tuple(holder for holder in HOLDERS if holder in holders),
        tuple(libraries),
        tuple(_items(options.device)),
        0 if options.min_size is None else parse_size(options.min_size),
    )


def _count(flag: str, word: str | None) -> int | None:
    if word is not None and not re.fullmatch(r"0*[1-9][0-9]{0,8}", word):
        raise InputError(f"{flag} takes a whole number from 1 up, not {quoted(word)}.")
    return None if word is None else int(word)
