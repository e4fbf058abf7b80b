"""The versions of what decides a run's figures."""

import platform
from importlib.metadata import version

from recbole_fine import __version__

_LIBRARIES = ("recbole", "torch", "numpy", "scipy", "pandas", "polars", "transformers")


def versions() -> dict[str, str]:
    ours = {"python": platform.python_version(), "recbole-fine": __version__}  # a clone may not be installed
    return ours | {name: version(name) for name in _LIBRARIES}
