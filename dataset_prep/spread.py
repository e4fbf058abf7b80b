"""Where the shards of a long step are worked on."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

# The built-in `map`, or a cluster's. That one pickles the function, and gives the results as they finish.
Spread: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
