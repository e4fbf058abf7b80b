"""Reviews to results in one call. Each command of `recbole-fine` calls one of these functions.

Options are the commands' flags, as values or as the text typed. A source is a file, or a polars or pandas
table. `cluster` is the address of a Dask scheduler. Heavy libraries are imported on use, for quick help.
"""

import logging
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from dataset_prep.errors import InputError as InputError
from dataset_prep.manifest import Manifest
from dataset_prep.opinions.options import LearnOptions as LearnOptions
from dataset_prep.options import ExtractOptions as ExtractOptions
from dataset_prep.options import PrepareOptions as PrepareOptions
from dataset_prep.options import ReadOptions as ReadOptions
from dataset_prep.presets import Preset, prepare_dataset, preset_source
from recbole_fine import properties
from recbole_fine.cluster.workers import Workers, workers_at
from recbole_fine.errors import UsageError, unknown
from recbole_fine.frames import Source, as_file, as_table

if TYPE_CHECKING:
    import polars as pl

    from dataset_prep.opinions.llm.estimate import Estimate
    from recbole_fine.experiment.results import Results

logger = logging.getLogger(__name__)

Options = TypeVar("Options", bound=BaseModel)

DATA_PATH = "dataset"


def run(
    dataset: str,
    model: str | None = None,
    source: "Source | None" = None,
    data_path: str | Path | None = None,
    command: list[str] | None = None,
    cluster: str | None = None,
    **options: Any,
) -> "Results":
    """Prepare `dataset` if need be, then train and evaluate `model`, or several divided by commas."""
    from recbole_fine.experiment.plan import make_plan, with_config_files
    from recbole_fine.experiment.runner import run_experiment

    options = with_config_files(options)
    options.pop("dataset", None)  # as in RecBole, the arguments override a file
    filed_source, filed_path = options.pop("source", None), options.pop("data_path", DATA_PATH)
    source, data_path = filed_source if source is None else source, data_path or filed_path
    filed_cluster = options.pop("cluster", None)
    for_prepare = {name: options.pop(name) for name in PrepareOptions.model_fields if name in options}
    parse_options(PrepareOptions, for_prepare)
    preset = _preset(dataset).run
    names = ["dataset", "model", "source", "data_path", "cluster", *PrepareOptions.model_fields]
    plan = make_plan(model, options, preset, names)  # first, so that a misspelt model costs no extraction
    with workers_at(filed_cluster if cluster is None else cluster) as workers:
        if manifest := _prepare(source, dataset, data_path, for_prepare, workers):
            logger.info("%s", describe(dataset, manifest))
        return run_experiment(Path(data_path).expanduser() / dataset, plan, command, workers)


def prepare(
    source: "Source | None",
    dataset: str,
    data_path: str | Path = DATA_PATH,
    cluster: str | None = None,
    **options: Any,
) -> Manifest | None:
    """Make `data_path/dataset` from `source`, or else from the preset of that name, unless it is up to date.

    Returns its manifest, which a folder of plain RecBole files does not have.
    """
    with workers_at(cluster) as workers:
        return _prepare(source, dataset, data_path, options, workers)


def _prepare(
    source: "Source | None", dataset: str, data_path: str | Path, options: Mapping[str, Any], workers: Workers
) -> Manifest | None:
    if not dataset or Path(dataset).name != dataset or dataset.startswith("."):
        raise UsageError(
            f"--dataset={dataset} is not a plain name. Give a review file as --source and a folder of "
            "datasets as --data_path, as in --dataset=shop --source=reviews.csv."
        )
    folder, presets = Path(data_path).expanduser() / dataset, properties.names("datasets")
    if source is None and dataset not in presets and not folder.exists():
        nearest = unknown(
            "dataset", dataset, [*presets, *(path.parent.name for path in folder.parent.glob("*/*.inter"))]
        )
        raise UsageError(
            f"{nearest} It is no folder in {folder.parent} and no preset ({', '.join(presets)}). "
            "To make it, give a review file as --source."
        )
    with as_file(source) as path:
        return prepare_dataset(
            folder, path, _preset(dataset), parse_options(PrepareOptions, options), workers.map
        )


def describe(dataset: str, manifest: Manifest) -> str:
    """A prepared dataset's counts, beside the paper's if it has a preset from one."""
    lines = [f"{dataset}: {manifest.summary()}"]
    if paper := _preset(dataset).paper:
        lines.append(f"{'':14}{'here':>10}{'Table 1 of the FineRec paper':>32}")
        lines += [f"{name:14}{manifest.counts[name]:>10,}{count:>32,}" for name, count in paper.items()]
    return "\n".join(lines)


def estimate(
    source: "Source | None", dataset: str | None = None, data_path: str | Path = DATA_PATH, **options: Any
) -> "Estimate":
    """What an LLM would be asked by `prepare` or, without a dataset, by `opinions`. Nothing is sent."""
    from dataset_prep.export import estimate_export
    from dataset_prep.prepare import estimate_prepare

    with as_file(source) as path:
        if path and dataset is None:
            return estimate_export(path, parse_options(ExtractOptions, options))
        preset = _preset(dataset or "")
        settings = parse_options(PrepareOptions, preset.prepare | options)
        return estimate_prepare(path or preset_source(preset, Path(data_path)), settings)


def write_opinions(
    source: Source, out: str | Path, cluster: str | None = None, **options: Any
) -> Counter[str]:
    """Stream the opinions of `source` to the JSON Lines file `out`. Returns what was counted on the way."""
    settings = parse_options(ExtractOptions, options)
    from dataset_prep.export import export_opinions

    with as_file(source) as path, workers_at(cluster) as workers:
        return export_opinions(path, Path(out), settings, workers.map)


def write_ages(source: Source, out: str | Path, cluster: str | None = None, **options: Any) -> Counter[str]:
    """The same for mentions of children's ages."""
    settings = parse_options(ReadOptions, options)
    from dataset_prep.export import export_ages

    with as_file(source) as path, workers_at(cluster) as workers:
        return export_ages(path, Path(out), settings, workers.map)


def opinions(source: Source, **options: Any) -> "pl.DataFrame":
    """A row an opinion: review_id, attribute (or null), opinion, aspect, polarity."""
    from dataset_prep.export import OPINION_COLUMNS

    return as_table(lambda out: write_opinions(source, out, **options), OPINION_COLUMNS)


def ages(source: Source, **options: Any) -> "pl.DataFrame":
    """A row a mention of a child's age: review_id, years, kind, own, words."""
    from dataset_prep.export import AGE_COLUMNS

    return as_table(lambda out: write_ages(source, out, **options), AGE_COLUMNS)


def learn(labels: str | Path, out: str | Path, **options: Any) -> None:
    """Adapt the built-in extractor to labelled reviews. Use the result as `learned=out`."""
    settings = parse_options(LearnOptions, options)
    from dataset_prep.opinions import learn as learning

    learning.learn(Path(labels), Path(out), settings)


def parse_options(model: type[Options], options: Mapping[str, Any]) -> Options:
    """The options as `model`; a misspelt one is an error that names the nearest."""
    for name in options.keys() - model.model_fields.keys():
        raise unknown("option", name, model.model_fields)
    return model(**options)


def _preset(dataset: str) -> Preset:
    return Preset(name=dataset, **properties.read(f"datasets/{dataset}"))
