"""The attributes that opinions are sorted under."""

from collections.abc import Sequence
from typing import NamedTuple

from dataset_prep.errors import InputError

AUTO = "auto"


class Attribute(NamedTuple):
    name: str
    description: str = ""

    @property
    def text(self) -> str:
        """The attribute as a user writes it."""
        return f"{self.name}: {self.description}" if self.description else self.name


def parse_attributes(written: Sequence[str]) -> list[Attribute]:
    """Read each "Name" or "Name: description". No entries, or "auto", gives an empty list.

    >>> parse_attributes(["Size: fit and length"])
    [Attribute(name='Size', description='fit and length')]
    """
    if [entry.strip().lower() for entry in written] == [AUTO]:
        return []
    attributes: dict[str, Attribute] = {}
    for entry in written:
        name, _, description = (" ".join(part.split()) for part in entry.partition(":"))
        if not name:
            raise InputError(f'The attribute "{entry}" has no name. Write "Name" or "Name: description".')
        if name.lower() == AUTO:
            raise InputError('"auto" cannot stand beside other attributes. Give it alone, or leave it out.')
        if name.lower() in attributes:
            raise InputError(f'The attribute "{name}" is given twice. Name each attribute once.')
        attributes[name.lower()] = Attribute(name, description)
    return list(attributes.values())
