"""The README and the manual, taken apart into prose, examples and commands."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    """The language and the text of each fenced block."""
    return _FENCED.findall(page.read_text(encoding="utf-8"))


def prose(page):
    return _FENCED.sub("", page.read_text(encoding="utf-8"))


def spans(page):
    """What the prose sets in backticks."""
    return re.findall(r"`([^`]+)`", prose(page))


def commands(script):
    """The words of each command of a shell script, with `python run_recbole_fine.py` as what it equals."""
    script = script.replace("\\\n", " ").replace("python run_recbole_fine.py", "recbole-fine run")
    lines = (shlex.split(line.removesuffix("&"), comments=True) for line in script.splitlines())
    return [words for words in lines if words]
