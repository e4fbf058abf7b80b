"""A model's options, checked before it is built."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from recbole_fine.errors import UsageError


class ModelOptions(BaseModel):
    """A subclass has its model's name as its title. A run first checks each `options_class`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def of(cls, config: Any) -> Self:
        """Reads the options from RecBole's `Config`."""
        try:
            return cls(**{name: config[name] for name in cls.model_fields})
        except ValidationError as error:
            faults = (f"--{fault['loc'][0]}={fault['input']}: {fault['msg']}." for fault in error.errors())
            raise UsageError(f"{error.title} cannot use {' '.join(faults)}") from None
