"""The error that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class UsageError(Exception):
    """A user's mistake. The message gives the cause and the fix, and is shown without a traceback."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a misspelt name, with the nearest known one."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.5)
    hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    return UsageError(f"Unknown {kind} {name!r}.{hint}")
