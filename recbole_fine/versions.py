"""The versions of what decides a run's figures."""

import platform
from importlib.metadata import version

_LIBRARIES = ("recbole-fine", "recbole", "torch", "numpy", "scipy", "pandas", "polars", "transformers")


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
