"""A review file in, a folder of RecBole's atomic files out."""

import logging
import shutil
import tempfile
from pathlib import Path

from dataset_prep.contents import write_contents
from dataset_prep.errors import InputError
from dataset_prep.extraction import estimate_extraction
from dataset_prep.files import WorkFolder, only_writer, whole_file
from dataset_prep.interactions import Interactions
from dataset_prep.manifest import FILE_NAME, Manifest, Source, read_manifest, recorded_options, sha256
from dataset_prep.opinions.attributes import parse_attributes
from dataset_prep.opinions.llm.estimate import Estimate
from dataset_prep.options import PrepareOptions
from dataset_prep.sources.demo import is_synthetic
from dataset_prep.sources.items import find_item_file
from dataset_prep.sources.table import check_file
from dataset_prep.spread import Spread

logger = logging.getLogger(__name__)


def prepare(
    source: Path | str,
    folder: Path | str,
    options: PrepareOptions | None = None,
    preset: str | None = None,
    spread: Spread = map,
) -> Manifest:
    """Make `folder` a dataset of that name, unless it already is the one for these files and options.

    The folder appears whole or not at all. `preset` names the preset that fetched `source`, if one did.
    """
    source, folder, options = Path(source), Path(folder), options or PrepareOptions()
    if options.dry_run:
        raise InputError("A dry run prepares nothing. Call estimate_prepare for its figures.")
    parse_attributes(options.attributes)  # a mistake in them shows before the file is read
    item_file = options.items or find_item_file(source)
    if options.cold_items and not item_file:
        raise InputError("--cold_items takes its items from an item file. Name one with --items.")
    origin = _identify(source, item_file, options, preset)
    if manifest := _reusable(folder, origin, options):
        return manifest
    place = folder.resolve()  # a link stays a link
    with only_writer(place), WorkFolder(place) as work:
        if manifest := _reusable(folder, origin, options):  # another run has just made it
            return manifest
        if old := read_manifest(folder):
            logger.info("%s is not up to date with these files and options, and is made again", folder)
        new = work.scratch / "new"
        new.mkdir()
        manifest = write_contents(source, origin, options, item_file, new / folder.name, work, spread)
        with whole_file(new / FILE_NAME) as file:
            file.write(manifest.model_dump_json(indent=2).encode() + b"\n")
        if old:
            _carry_over(place, {FILE_NAME, *old.files(folder.name), *manifest.files(folder.name)}, new)
        elif place.exists():
            place.rmdir()
        work.publish(new)
    return manifest


def estimate_prepare(source: Path | str, options: PrepareOptions) -> Estimate:
    """What `prepare` would ask of an LLM. Nothing is sent, and no file stays."""
    if options.opinions:
        raise InputError("With --opinions nothing is extracted, so there is no cost. Leave --dry_run out.")
    with tempfile.TemporaryDirectory() as scratch:
        interactions = Interactions(Path(source), options, Path(scratch))
        return estimate_extraction(interactions.texts.of(interactions.kept), options)


def _identify(source: Path, item_file: Path | None, options: PrepareOptions, preset: str | None) -> Source:
    files = {"reviews": source, "items": item_file, "opinions": options.opinions, "learned": options.learned}
    hashes = {role: sha256(check_file(path)) for role, path in files.items() if path}
    return Source(
        path=str(source.resolve()),
        sha256=hashes.pop("reviews"),
        preset=preset,
        synthetic=is_synthetic(source),
        others=hashes,
    )


def _reusable(folder: Path, origin: Source, options: PrepareOptions) -> Manifest | None:
    manifest = read_manifest(folder)
    if manifest is None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())) and not read_manifest(folder):
            raise InputError(
                f"{folder} exists, and prepare did not write it, so it is left alone. "
                "Choose another --dataset name or --data_path."
            )
        return None
    same_files = (manifest.source.sha256, manifest.source.others) == (origin.sha256, origin.others)
    moved = {role: manifest.options.get(role) for role in origin.others if getattr(options, role)}
    same_options = manifest.options == recorded_options(options) | moved
    to_retry = manifest.counts.get("failed", 0) > options.llm_max_failed
    if same_files and same_options and not manifest.missing(folder) and not to_retry:
        logger.info("%s is up to date", folder)
        return manifest
    return None


def _carry_over(old: Path, ours: set[str], new: Path) -> None:
    """Files that the user added to a prepared folder outlive its replacement."""
    shutil.copytree(
        old, new, symlinks=True, dirs_exist_ok=True, ignore=lambda at, _: ours if at == str(old) else ()
    )
