"""A command's flags and help, made from the fields of its option models."""

import shutil
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from recbole_fine.errors import UsageError, unknown

_TRUTH_VALUES = {"true", "false", "yes", "no", "1", "0"}
_INDENT = 28


@dataclass(frozen=True)
class Command:
    """`action` gets each argument that was given, by name and as typed, and may return an exit status."""

    action: Callable[..., int | None]
    models: Sequence[type[BaseModel]]  # their fields are the flags, and those without a default are required
    positional: Sequence[str] = ()  # fields that may be given without their flag
    others: str = ""  # if set, unknown flags are passed on too; says what they are

    @property
    def fields(self) -> dict[str, FieldInfo]:
        return {name: info for model in reversed(self.models) for name, info in model.model_fields.items()}

    def main(self, name: str, summary: str, arguments: Sequence[str]) -> int:
        if {"-h", "--help"} & set(arguments):
            print(self.help(name, summary))
            return 0
        return self.action(**self.parse(arguments)) or 0

    def parse(self, arguments: Sequence[str]) -> dict[str, str]:
        """Read `--name=value`, `--name value` and a bare `--name`, which means True."""
        fields, rest = self.fields, list(arguments)
        given: dict[str, str] = {}
        while rest:
            argument = rest.pop(0)
            unfilled = [name for name in self.positional if name not in given]
            if not argument.startswith("--"):
                if not unfilled:
                    raise UsageError(f"Unexpected argument {argument!r}. Options are written --name=value.")
                given[unfilled[0]] = argument
                continue
            name, equals, value = argument[2:].partition("=")
            name = name.replace("-", "_")
            if name not in fields and not self.others:
                raise unknown("option", f"--{name}", (f"--{known}" for known in fields))
            if not equals:
                value = _take_value(name, fields.get(name), rest, several=not unfilled)
            given[name] = f"{given[name]},{value}" if name in given and _is_list(fields.get(name)) else value
        for name, info in fields.items():
            if info.is_required() and name not in given:
                raise UsageError(f"{self._spelling(name)} is missing. {info.description}")
        return given

    def help(self, name: str, summary: str) -> str:
        required = [
            self._spelling(flag) + ("" if flag in self.positional else f"={flag.upper()}")
            for flag, info in self.fields.items()
            if info.is_required() or flag in self.positional
        ]
        sections = [f"usage: recbole-fine {name} {' '.join(required)} [options]", summary]
        seen: set[str] = set()
        for model in (base for each in self.models for base in each.__mro__):
            own = [
                flag for flag in vars(model).get("__annotations__", ()) if flag in self.fields.keys() - seen
            ]
            seen.update(own)
            sections.append("\n".join(self._row(flag, self.fields[flag]) for flag in own))
        return "\n\n".join(filter(None, [*sections, textwrap.fill(self.others, _width())]))

    def _spelling(self, name: str) -> str:
        return name.upper() if name in self.positional else f"--{name}"

    def _row(self, name: str, info: FieldInfo) -> str:
        choices = [
            str(choice)
            for kind in (info.annotation, *get_args(info.annotation))
            if get_origin(kind) is Literal
            for choice in get_args(kind)
        ]
        flag = f"  {self._spelling(name)}{'=' * bool(choices)}{'|'.join(choices)}"
        shown = ",".join(map(str, info.default)) if isinstance(info.default, tuple) else info.default
        default = f" Default: {shown}." if shown and not info.is_required() else ""
        text = textwrap.indent(
            textwrap.fill(f"{info.description}{default}", _width() - _INDENT), " " * _INDENT
        )
        return flag + text[len(flag) :] if len(flag) < _INDENT - 1 else f"{flag}\n{text}"


def _take_value(name: str, info: FieldInfo | None, rest: list[str], several: bool) -> str:
    """Take a flag's value from the arguments that follow it."""
    count = next((index for index, argument in enumerate(rest) if argument.startswith("--")), len(rest))
    if info and info.annotation in (bool, bool | None):
        return rest.pop(0) if count and rest[0].lower() in _TRUTH_VALUES else "True"
    if info and not count:
        raise UsageError(f"--{name} needs a value. {info.description}")
    count = count if several and _is_list(info) else min(count, 1)
    return ",".join(rest.pop(0) for _ in range(count)) if count else "True"


def _is_list(info: FieldInfo | None) -> bool:
    return info is not None and get_origin(info.annotation) in (tuple, list, dict)


def _width() -> int:
    return min(max(shutil.get_terminal_size().columns, 70), 110)
