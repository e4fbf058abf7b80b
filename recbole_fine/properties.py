"""The YAML files of `properties/`: defaults, models and dataset presets."""

from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).parent
# A wheel carries the folder inside the package; a checkout has it at the top.
FOLDER = _PACKAGE / "_properties" if (_PACKAGE / "_properties").is_dir() else _PACKAGE.parent / "properties"


def names(kind: str) -> list[str]:
    """The names of the files of one kind: `models` or `datasets`."""
    return sorted(path.stem for path in (FOLDER / kind).glob("*.yaml"))


def read(name: str) -> dict[str, Any]:
    """The settings of `defaults`, `models/FineRec` or `datasets/sports`; none if there is no such file."""
    path = FOLDER / f"{name}.yaml"
    return yaml.safe_load(path.read_bytes()) if path.is_file() else {}
