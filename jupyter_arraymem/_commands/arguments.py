"""This module reads the magic's command line, and writes its help, from the list of commands."""

import argparse
import re
from argparse import Namespace
from itertools import chain
from typing import Any, NoReturn

from .._model.basics import grouped
from .._model.errors import InputError
from .._model.text import is_unit, printable, quoted, shortened
from . import COMMANDS
from .base import ENGINES, Command, Flag, Options

_FOR_ALL = (
    Flag("--text", "print text, also in a notebook"),
    Flag("--json", "print one JSON document"),
)
_EPILOGUE = """\
A TARGET is a variable, an output (Out[3]), traceback, a path (state.opt[0]['w']) or a buffer id.
`free` also takes `outputs` and `tracebacks`. Freeing a variable deletes it.

examples:
  %live_arrays --holder output --min-size 1MB
  %live_arrays why Out[3]
  %live_arrays tree model --by role
  %live_arrays keep traceback.<train: params> as params_so_far
  %live_arrays free --dry-run
  %live_arrays fit train_step(state, batch) --vary batch
"""
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Spaces within quotes, brackets or angle brackets belong to the word, as in d['a b'].
_WORD = re.compile(rf"""(?:{_STRING}|\[(?:{_STRING}|[^][\\'"])*\]|<[^<>]*>|\S)+""")
_LONGEST_LINE = 20_000
_SIZES = "--min-size", "--limit"


class _Parser(argparse.ArgumentParser):
    """This parser raises an InputError, where argparse would exit."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{printable(shortened(message, 200))}. For help: %live_arrays?")


def help_text() -> str:
    summaries = ((c, (c.__doc__ or "").partition("\n")[0]) for c in COMMANDS.values())
    lines = [f"  {_usage(command):<34}{summary}" for command, summary in summaries]
    head = "Find out who holds each array buffer, and get the memory back."
    return "\n".join([head, "", *lines, "", _parser().format_help(), _EPILOGUE])


def parse(line: str, cell: str | None) -> tuple[Command[Any, Any], Options]:
    if len(line) > _LONGEST_LINE:
        raise InputError(f"The line is longer than {_LONGEST_LINE:,} characters.")
    line, code = _without_code(line)
    flags = _flags_in(_split(line))
    words = [*flags.words[:1], *code, *flags.words[1:]]
    if flags.engines and flags.engines in COMMANDS and COMMANDS.keys().isdisjoint(words[:1]):
        words, flags.engines = [flags.engines, *words], ""  # `--engines why x`
    command = _command(words.pop(0) if words else "", flags, is_cell=cell is not None)
    if flags.engines and len(words) < command.takes.start:  # `why --engines x`
        words, flags.engines = [flags.engines], ""
    if len(words) not in command.takes:
        is_short = len(words) < command.takes.start
        problem = f"needs a {command.usage}" if is_short else f"does not take {quoted(words[-1])}"
        raise InputError(f"{command.name} {problem}. Usage: {_usage(command)}")
    return command.parse(words, flags), Options(flags.json, flags.text, flags.engines, cell or "")


def _every_flag() -> dict[str, list[Flag]]:
    """Returns them by name, since two commands may mean different things by one."""
    every = dict.fromkeys(chain(*(command.flags for command in COMMANDS.values()), _FOR_ALL))
    return grouped((flag.name, flag) for flag in every)


def _parser() -> _Parser:
    parser = _Parser(usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    vars(parser)["color"] = False  # From Python 3.14 on, its help would have colour codes.
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    for name, (flag, *others) in _every_flag().items():
        how: dict[str, Any] = {"action": "store_true"}
        if flag.metavar:
            how = {"action": "append" if flag.repeats else "store", "metavar": flag.metavar}
        if flag is ENGINES:
            how |= {"nargs": "?", "const": ""}
        parser.add_argument(name, help=". ".join(each.help for each in (flag, *others)), **how)
    return parser


def _usage(command: type[Command[Any, Any]]) -> str:
    magic = "%%live_arrays" if command.is_for_cells else "%live_arrays"
    return " ".join(filter(None, [magic, command.name, command.usage]))


def _without_code(line: str) -> tuple[str, list[str]]:
    """Takes the Python out of the line of a command that has some. Flags may be on either side."""
    words = list(_WORD.finditer(line))
    flags = {name: flag for name, [flag, *_] in _every_flag().items()}
    own, is_a_value = list[re.Match[str]](), False
    for n, word in enumerate(words):
        if word[0].startswith("#") or (word[0].startswith("--") and len(own) > 1):
            words = words[:n]
            break
        is_a_unit = n > 1 and words[n - 2][0] in _SIZES and is_unit(word[0]) and len(word[0]) > 1
        if not (is_a_value or is_a_unit or word[0].startswith("--")):
            own.append(word)
        is_a_value = word[0] in flags and bool(flags[word[0]].metavar)
    if len(own) < 2 or own[0][0] not in COMMANDS or not COMMANDS[own[0][0]].takes_code:
        return line, []
    start, end = own[1].start(), words[-1].end()
    code = line[start:end]
    return line[:start] + line[end:], [_unquoted(code)]


def _split(line: str) -> list[str]:
    words: list[str] = []
    previous = ""
    for word in _WORD.findall(line):
        if word.startswith("#"):
            break
        is_size = previous in _SIZES or (
            words and words[-1].partition("=")[0] in _SIZES and "=" in words[-1]
        )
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


def _flags_in(words: list[str]) -> Namespace:
    known = _every_flag()
    for word in words:
        if re.match(r"-[0-9.]", word):
            raise InputError(f"{quoted(word)} is negative. Sizes and counts start at 0.")
        if word.startswith("-") and word.partition("=")[0] not in known:
            raise InputError(f"{quoted(word)} is not a flag. The flags are {', '.join(known)}.")
    return _parser().parse_intermixed_args(words)


def _command(name: str, flags: Namespace, *, is_cell: bool) -> type[Command[Any, Any]]:
    """Returns the command of that name, if it goes with the flags and this kind of magic."""
    if (command := COMMANDS.get(name)) is None:
        choices = ", ".join(filter(None, COMMANDS))
        raise InputError(f"{quoted(name)} is not a command. The commands are {choices}.")
    if command.is_for_cells and not is_cell:
        raise InputError(f"{name} is a cell magic: start the cell with %%live_arrays {name}.")
    if is_cell and not command.is_for_cells:
        choices = " or ".join(each.name for each in COMMANDS.values() if each.is_for_cells)
        raise InputError(f"%%live_arrays takes {choices}. Other commands have a single %.")
    if flags.text and flags.json:
        raise InputError("--text and --json exclude each other. Choose one.")
    for key, value in vars(flags).items():
        flag = f"--{key.replace('_', '-')}"
        takers = [n for n, each in COMMANDS.items() if any(f.name == flag for f in each.flags)]
        if takers and name not in takers and value not in (None, False):
            raise InputError(
                f"{flag} goes only with {' or '.join(n or 'the report' for n in takers)}."
            )
    return command
