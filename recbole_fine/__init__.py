"""Review-driven recommenders for RecBole."""


def register() -> None:
    """Make stock RecBole run on today's libraries, and find this package's models by name.

    Afterwards `Config(model="FineRec", ...)`, `create_dataset`, `get_model` and `get_trainer` work.
    """
    from recbole_fine.bridge import registration

    registration.register()
