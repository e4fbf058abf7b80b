"""Check a command of the docs without running it."""

import re
from importlib import import_module
from importlib.util import find_spec

from recbole_fine.cli import COMMANDS
from recbole_fine.experiment.options import RunOptions
from recbole_fine.experiment.plan import make_plan
from tests.docs.pages import ROOT

PARSERS = {name: import_module(f"recbole_fine.cli.{name}").COMMAND for name in COMMANDS}
OMITTED = ("FLAG", "...", "--help")  # words that stand for more flags


def check(words):
    match [word for word in words if word not in OMITTED]:
        case ["recbole-fine", name, *arguments]:
            assert name in PARSERS, f"No command {name}"
            if arguments:
                _check_ours(PARSERS[name], arguments)
        case ["make", target, *_]:
            assert re.search(rf"^{target}:", (ROOT / "Makefile").read_text(), re.MULTILINE), words
        case ["pip", "install", *arguments]:
            extras = re.findall(r"\w+", " ".join(re.findall(r"\[(.*?)\]", " ".join(arguments))))
            assert all(f'"{extra}": [' in (ROOT / "setup.py").read_text() for extra in extras), words
        case ["python", "-m", module, *_]:
            assert find_spec(module), words
        case ["python", script, *arguments] if script.endswith(".py"):
            # Flags and the names of tasks; paths and placeholders have capitals or slashes.
            named = [word.partition("=")[0] for word in arguments if re.match(r"--|[a-z_]+$", word)]
            source = (ROOT / script).read_text(encoding="utf-8")
            assert all(name in source for name in named), words


def _check_ours(parser, arguments):
    given = parser.parse(arguments)
    for model in parser.models:
        if not issubclass(model, RunOptions):
            model(**{name: value for name, value in given.items() if name in model.model_fields})
    if parser.others:
        ours = parser.fields.keys() - RunOptions.model_fields.keys()
        make_plan(given.get("model"), {name: given[name] for name in given.keys() - ours}, {})
