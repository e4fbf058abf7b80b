"""A dataset by name: made from a user's file, fetched by a preset, or already there."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from dataset_prep.errors import InputError
from dataset_prep.manifest import Manifest, read_manifest, recorded_options, sha256
from dataset_prep.options import PrepareOptions
from dataset_prep.spread import Spread

DOWNLOADS = ".downloads"  # beside the datasets


class Preset(BaseModel):
    """A file of properties/datasets. A name without one has a preset that says nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    download: dict[str, str] = {}  # the names of its review file and item file
    generate: dict[str, int] = {}  # or the size and seed of a synthetic shop
    bring: str = "Give a review file as --source."  # or what to tell the user
    prepare: dict[str, Any] = {}  # options that the user's own override
    run: dict[str, Any] = {}
    paper: dict[str, int] = {}  # published counts to compare with


def preset_source(preset: Preset, data_path: Path) -> Path:
    """The preset's review file, downloaded or generated."""
    if preset.download:
        from dataset_prep.sources.download import download_reviews

        return download_reviews(**preset.download, folder=data_path / DOWNLOADS)
    if preset.generate:
        from dataset_prep.sources.demo import write_demo

        return write_demo(data_path / DOWNLOADS, **preset.generate)
    raise InputError(f"{data_path / preset.name} holds no dataset. {preset.bring}")


def prepare_dataset(
    folder: Path, source: Path | None, preset: Preset, given: PrepareOptions, spread: Spread = map
) -> Manifest | None:
    """Bring `folder` up to date. Only the options set in `given` override the preset's.

    Returns None for a folder of plain RecBole files, which is used as it is.
    """
    from dataset_prep.prepare import prepare  # polars is slow to import, and help needs this module

    chosen = given.model_dump(exclude_unset=True)
    options = PrepareOptions(**preset.prepare | chosen)
    if source:
        return prepare(source, folder, options, spread=spread)
    manifest = read_manifest(folder)
    if manifest is None and (folder / f"{folder.name}.inter").is_file():
        if chosen:
            raise InputError(
                f"--{next(iter(chosen))} applies to review files, but {folder} holds RecBole's own files. "
                f"Leave it out, or give {folder.name}.inter as the --source of a new --dataset."
            )
        return None
    if manifest and not manifest.source.preset:
        options = PrepareOptions(**manifest.options | chosen)  # what the user chose then still holds
        earlier = _earlier_source(folder, manifest, options)
        return prepare(earlier, folder, options, spread=spread) if earlier else manifest
    # A finished download's dataset needs no network, unless files of the user's own may have changed.
    own_files = options.items or options.opinions or options.learned
    if manifest and preset.download and _fits(folder, manifest, options) and not own_files:
        return manifest
    return prepare(preset_source(preset, folder.parent), folder, options, preset.name, spread)


def _fits(folder: Path, manifest: Manifest, options: PrepareOptions) -> bool:
    earlier = PrepareOptions(**manifest.options)
    return not manifest.missing(folder) and recorded_options(earlier) == recorded_options(options)


def _earlier_source(folder: Path, manifest: Manifest, options: PrepareOptions) -> Path | None:
    """The file to prepare `folder` from again, or None if the folder serves as it is."""
    path = Path(manifest.source.path or "")
    hashes = {path: manifest.source.sha256}
    hashes |= {getattr(options, role): digest for role, digest in manifest.source.others.items()}
    # A file that is gone has not changed: the dataset may have moved to another machine.
    changed = [file for file, digest in hashes.items() if file and file.is_file() and sha256(file) != digest]
    if _fits(folder, manifest, options) and not changed:
        return None
    # Replacing the folder takes the user's word where they changed nothing, or where it would cost money.
    if missing := manifest.missing(folder):
        raise InputError(f"{folder} lacks {missing[0]}. Restore it, or give --source to prepare all anew.")
    cause = f"{changed[0]} has changed since" if changed else "These options are not those with which"
    if not path.is_file():
        raise InputError(f"{cause} {folder} was prepared, and its review file is gone. Give one as --source.")
    if options.extractor == "llm":
        raise InputError(
            f"{cause} {folder} was prepared. To ask the LLM again, give --source and its options."
        )
    return path
