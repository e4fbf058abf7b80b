"""Settings of reading a file, extracting its opinions and preparing a dataset."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from dataset_prep.opinions.options import OpinionOptions


class ReadOptions(BaseModel):
    """What a file cannot always say for itself."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: dict[str, str] = Field(
        {},
        description="Columns with unusual names, as user=Buyer,item=Article. The roles are user, item, "
        "rating, time, position, text, headline, title, categories and review_id; text= ignores the text.",
    )
    encoding: str | None = Field(
        None, description="The files' encoding, if it is not UTF-8, UTF-16 or Windows-1252."
    )

    @field_validator("columns", mode="before")
    @classmethod
    def _split_columns(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        pairs = [pair.partition("=") for pair in re.split(r",(?=[^,]*=)", value) if pair.strip()]
        if not all(equals for _, equals, _ in pairs):
            raise ValueError("write role=column, as in user=Buyer,item=Article")
        return {role.strip(): column.strip() for role, _, column in pairs}

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise ValueError("name an encoding that Python knows, such as cp1251 or shift_jis") from None
        return name


class ExtractOptions(OpinionOptions, ReadOptions):
    """The options of the `opinions` command."""

    @field_validator("attributes", mode="before")
    @classmethod
    def _split_attributes(cls, value: Any) -> Any:
        """Read `Food,Price`, `Size: fit, length; Price` or the name of a text file with one a line."""
        if not isinstance(value, str):
            return value
        if value.endswith(".txt"):
            entries = Path(value).read_text(encoding="utf-8-sig").splitlines()
        elif ";" in value:
            entries = value.split(";")
        else:  # a description runs on over commas that lower-case words follow
            entries = re.findall(r"[^,:]*:[^,]*(?:, [a-z][^,:]*(?=,|$))*|[^,]+", value.strip("[]"))
        return [entry.strip(" '\"") for entry in entries if entry.strip()]


class PrepareOptions(ExtractOptions):
    """The options of `prepare`. The defaults keep every user and item."""

    items: Path | None = Field(
        None, description="A table of item ids, titles and categories. Amazon's and Yelp's are found unasked."
    )
    opinions: Path | None = Field(
        None, description="A table of opinions made elsewhere, used in place of extraction."
    )
    k_core: int = Field(0, ge=0, description="Keep only users and items with at least this many reviews.")
    drop_unmentioned: bool = Field(False, description="Drop reviews that mention none of the attributes.")
    years: tuple[int, ...] = Field((), description="Keep only these years: 2019, 2017,2019 or 2015-2019.")
    keep_repeats: bool = Field(
        False, description="Keep all of a user's reviews of an item, not the first only."
    )
    cold_items: bool = Field(False, description="Make items known only from --items candidates too.")
    ignore_id_case: bool = Field(False, description="Treat ids that differ only in letter case as one.")
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="Whether 01/02/2024 gives the day or the month first, if no other date settles it."
    )

    @field_validator("years", mode="before")
    @classmethod
    def _split_years(cls, value: Any) -> Any:
        if not isinstance(value, str | int):
            return value
        years: list[int] = []
        for part in filter(str.strip, str(value).strip("[]").split(",")):
            span = re.fullmatch(r"\s*(\d{4})(?:-(\d{4}))?\s*", part)
            if not span or (span[2] or span[1]) < span[1]:
                raise ValueError("write years as 2019, 2017,2019 or 2015-2019")
            years += range(int(span[1]), int(span[2] or span[1]) + 1)
        return years
