"""Writes the tables of docs/options.md from the option classes: python -m tests.docs.options"""

import re
from typing import Literal, get_args, get_origin

from tests.docs.checks import PARSERS
from tests.docs.pages import ROOT

PAGE = ROOT / "docs" / "options.md"
MARK = "<!-- The rest is written by `python -m tests.docs.options`. -->\n"


def page():
    users = {}  # of each row, the commands that take it
    for command, parser in PARSERS.items():
        for model in (base for each in parser.models for base in each.__mro__):
            for name in vars(model).get("__annotations__", {}):
                if name in parser.fields:
                    users.setdefault(_row(name, parser.fields[name]), {})[f"`{command}`"] = None
    sections = {}
    for row, commands in users.items():
        sections.setdefault(", ".join(commands), []).append(row)
    tables = (
        f"\n## {title}\n\n| Option | Default | Meaning |\n|---|---|---|\n{''.join(rows)}"
        for title, rows in sections.items()
    )
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "".join(tables)


def _row(name, info):
    kinds = (kind for kind in (info.annotation, *get_args(info.annotation)) if get_origin(kind) is Literal)
    choices = ", ".join(f"`{choice}`" for kind in kinds for choice in get_args(kind))
    meaning = re.sub(r"(--\w+|\w+://[\w:/.]*\w)", r"`\1`", info.description).replace("|", r"\|")
    return f"| `--{name}` | {_default(info)} | {meaning}{f' One of {choices}.' * bool(choices)} |\n"


def _default(info):
    if info.is_required():
        return "required"
    value = ",".join(map(str, info.default)) if isinstance(info.default, tuple | dict) else info.default
    return "" if value in (None, "") else f"`{value}`"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
