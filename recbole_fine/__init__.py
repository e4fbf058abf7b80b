"""Review-driven recommenders for RecBole."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recbole_fine.serving.recommender import Recommender as Recommender

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """`Recommender` imports torch, so it is only imported on use."""
    if name != "Recommender":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from recbole_fine.serving.recommender import Recommender

    return Recommender


def register() -> None:
    """Make stock RecBole run on today's libraries, and find this package's models by name.

    Afterwards `Config(model="FineRec", ...)`, `create_dataset`, `get_model` and `get_trainer` work.
    """
    from recbole_fine.bridge import registration

    registration.register()
