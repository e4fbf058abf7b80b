"""manifest.json: how a prepared dataset was made, and what it holds."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dataset_prep.errors import InputError
from dataset_prep.opinions.llm.options import LlmOptions
from dataset_prep.options import PrepareOptions

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"
# How fast and at what price an LLM is asked does not change its answers.
_NO_EFFECT = set(LlmOptions.model_fields) - {
    "llm_model",
    "llm_base_url",
    "llm_protocol",
    "llm_reasoning_effort",
}


class Source(BaseModel):
    path: str | None = None
    sha256: str | None = None
    preset: str | None = None  # the preset that downloaded or generated it; None for a user's file
    synthetic: bool = False
    others: dict[str, str] = {}  # the hashes of the item file, the opinion file and learned weights


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    source: Source
    options: dict[str, Any]
    extractor: str | None  # builtin, llm or given; None without opinions
    attributes: list[str]
    dated: bool
    synthetic: bool
    keep_repeats: bool
    counts: dict[str, int]
    dropped: dict[str, int]

    def files(self, name: str) -> list[str]:
        """The other files that the dataset needs."""
        keywords = ["keyword"] if self.counts.get("with_keywords") else []
        vectors = ["vectors.safetensors"] if self.attributes else []
        return [f"{name}.{ending}" for ending in ("inter", "item", "opinion", "age", *keywords, *vectors)]

    def missing(self, folder: Path) -> list[str]:
        return [file for file in self.files(folder.name) if not (folder / file).is_file()]

    def summary(self) -> str:
        counts = (f"{self.counts.get(name, 0):,} {name}" for name in _HEADLINE_COUNTS)
        lines = [("Synthetic data: " if self.synthetic else "") + ", ".join(counts)]
        if self.attributes:
            lines.append(f"Attributes: {', '.join(self.attributes)}")
        if dropped := [f"{count:,} {reason}" for reason, count in self.dropped.items() if count]:
            lines.append(f"Dropped: {', '.join(dropped)}")
        return "\n".join(lines)


_HEADLINE_COUNTS = ("users", "items", "interactions", "opinions", "ages")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def recorded_options(options: PrepareOptions) -> dict[str, Any]:
    """The options that shape a dataset, as its manifest holds them."""
    recorded = options.model_dump(mode="json", exclude=_NO_EFFECT)
    return recorded | {
        name: str(value.resolve()) for name, value in options if name in recorded and isinstance(value, Path)
    }


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest; None if `prepare` did not write the folder."""
    path = folder / FILE_NAME
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format {fields['format_version']}, and this version reads {FORMAT_VERSION}. "
                "Upgrade recbole-fine, or prepare the data under another --dataset name."
            )
        return Manifest.model_validate(fields) if "source" in fields else None
    except (FileNotFoundError, NotADirectoryError, KeyError, TypeError):
        return None
    except ValueError:
        raise InputError(f"{path} is damaged. Remove the folder, and prepare the dataset again.") from None
