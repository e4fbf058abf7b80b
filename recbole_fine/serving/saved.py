"""Open a run folder that anyone may have written, and choose one of its models."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from polars.exceptions import PanicException

from recbole_fine.errors import UsageError, unknown
from recbole_fine.run_folder import FORMAT_VERSION, ModelCard, RunFolder, dataset_digest


@dataclass(frozen=True)
class SavedRun:
    folder: RunFolder
    options: dict[str, Any]  # that the run was made with
    seeds: dict[str, int]  # the first of each finished model, by label; the best on validation comes first

    @classmethod
    def open(cls, path: Path) -> Self:
        if not (path / "config.json").is_file():
            raise UsageError(f"{path} is not a run folder. Give the --output of `recbole-fine run`.")
        config = _read(path / "config.json")
        finished = any(path.glob("models/*/*/runs.json"))
        results = _read(path / "results.json") if finished else {"runs": []}
        with reading(path):
            if not results["runs"]:
                raise UsageError(f"No model has finished in {path}. Repeat its command with --resume.")
            folder = RunFolder(path, Path(config["dataset"]).name)
            if dataset_digest(folder.data) != config["data_sha256"]:
                raise ValueError(f"the files in {folder.data} are not the ones that it was trained on")
            return cls(folder, dict(config["options"]), _first_seeds(results))

    def model(self, name: str | None) -> tuple[ModelCard, Path]:
        """The card and the folder of the model with this label or class; by default of the best."""
        labels = [label for label in self.seeds if name in (None, _class_in(label))]
        if name in self.seeds:
            labels = [name]
        if not labels:
            raise UsageError(
                f"{unknown('model', str(name), self.seeds)} This run has {', '.join(self.seeds)}."
            )
        place = self.folder.model(labels[0], self.seeds[labels[0]])
        with reading(self.folder.path):
            card = ModelCard.model_validate(_read(place / "model.json"))
        if ":" in card.name and card.name != _class_in(name or ""):
            raise UsageError(
                f"The model in {place} is the outside class {card.name}, and loading it runs that code. "
                f"If you trust it, name it: --model={card.name}"
            )
        return card, place


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """A damaged file can fail in any way, in any of the libraries that read it."""
    try:
        yield
    except (UsageError, MemoryError):
        raise
    except (Exception, PanicException) as error:
        cause = " ".join(str(error).split())[:300]
        raise UsageError(
            f"{path} is incomplete or damaged ({type(error).__name__}: {cause}). Restore it, or run again."
        ) from error


def _read(path: Path) -> dict[str, Any]:
    with reading(path):
        content: dict[str, Any] = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise UsageError(
                f"{path} has format {content['format_version']}, which is newer than this release. "
                "Upgrade recbole-fine."
            )
    return content


def _first_seeds(results: dict[str, Any]) -> dict[str, int]:
    """Models are compared as they are served: with the age filter, if the run has one."""
    metric, filtered = results["protocol"]["valid_metric"], any(run["age_filter"] for run in results["runs"])
    runs: dict[str, list[dict[str, Any]]] = {}
    for run in results["runs"]:
        if run["age_filter"] == filtered:
            runs.setdefault(str(run["model"]), []).append(run)
    labels = sorted(
        runs,
        key=lambda label: fmean(run["valid"][metric] for run in runs[label]),
        reverse=results["protocol"]["valid_metric_bigger"],
    )
    return {label: int(runs[label][0]["seed"]) for label in labels}


def _class_in(label: str) -> str:
    """SASRec, of `SASRec(n_layers=1)`."""
    return label.partition("(")[0].strip()
