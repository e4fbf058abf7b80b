"""Train a model with its RecBole trainer's epochs: stop on validation, and carry on after an interruption."""

import logging
import random
import tempfile
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
from recbole.utils import early_stopping
from tqdm import tqdm

from recbole_fine.bridge.building import build_model
from recbole_fine.bridge.sessions import Session, StockSession
from recbole_fine.bridge.weights import restore, snapshot
from recbole_fine.storage import load_state, save_state

log = logging.getLogger(__name__)


@dataclass
class Progress:
    epochs: int = 0
    best_epochs: int = 0  # how many it took to reach the weights that are kept
    stale: int = 0  # validations since then
    stopped: bool = False
    seconds: float = 0.0
    valid: dict[str, float] | None = None
    curve: list[dict[str, Any]] = field(default_factory=list)


def train(session: Session, name: str, checkpoint: Path, epochs: int | None = None) -> tuple[Any, Progress]:
    """The trained model. Given `epochs`, it trains for just so many, and never looks at validation."""
    started = perf_counter()
    with warnings.catch_warnings():
        # RecBole's calls that torch has deprecated, which its user can do nothing about.
        warnings.filterwarnings("ignore", module="recbole")
        model = _pretrained_model(session, name)
        _call_hook(model, "before_training")
        progress = Progress(seconds=perf_counter() - started)
        if session.config["epochs"] and epochs != 0:
            progress = _Training(session, model, name, checkpoint, progress).run(epochs)
        started = perf_counter()
        changed = _call_hook(model, "after_training")
        progress.seconds += perf_counter() - started
        if epochs is None and (changed or progress.valid is None):
            progress.valid = session.evaluate(model, "valid").metrics
    return model, progress


def _call_hook(model: Any, name: str) -> bool:
    if hook := getattr(model, name, None):
        hook()
    return hook is not None


def _pretrained_model(session: Session, name: str) -> Any:
    """S3Rec and RaCT train in stages that stock RecBole leaves to the user, each reading the last's file."""
    config = session.config
    stages = [] if config["pre_model_path"] else config["pretrain_stages"]
    if not stages:
        return build_model(config, session.dataset)
    with tempfile.TemporaryDirectory() as folder:
        config["pre_model_path"] = Path(folder) / "stage.pth"
        for stage in stages:
            config["train_stage"] = stage
            model = build_model(config, session.dataset)
            trainer = session.trainer(model)
            for epoch in tqdm(
                range(config["pretrain_epochs"]), f"{name}, {stage}", leave=False, disable=None
            ):
                session.train_epoch(trainer, session.loader, epoch)
            torch.save({"state_dict": model.state_dict()}, config["pre_model_path"])
        config["train_stage"] = "finetune"
        model = build_model(config, session.dataset)
    config["pre_model_path"] = ""
    return model


class _Training:
    def __init__(self, session: Session, model: Any, name: str, checkpoint: Path, progress: Progress) -> None:
        self.session, self.config, self.model, self.name = session, session.config, model, name
        self.checkpoint, self.progress = checkpoint, progress
        self.trainer = session.trainer(model)
        self.optimizers = {
            name: value
            for name, value in vars(self.trainer).items()
            if isinstance(value, torch.optim.Optimizer)
        }
        if self.config["train_neg_sample_args"].get("dynamic"):
            session.loader.get_model(model)

    def run(self, fixed_epochs: int | None) -> Progress:
        if self.checkpoint.exists():
            self._resume()
        progress, last = self.progress, fixed_epochs or self.trainer.epochs
        every = 0 if fixed_epochs else min(self.config["eval_step"], last)
        while progress.epochs < last and not progress.stopped:
            started = perf_counter()
            point = {"loss": self._train_epoch(), "epoch": progress.epochs, "valid": None}
            if every <= 0:
                progress.best_epochs = progress.epochs
            elif progress.epochs % every == 0:
                point["valid"] = self._validate()
            seconds = perf_counter() - started
            progress.seconds += seconds
            progress.curve.append(point | {"seconds": progress.seconds})
            patience = (self.config["stopping_step"] + 1 - progress.stale) * every if every > 0 else last
            self._log(point, seconds, min(patience, last - progress.epochs))
            if last > 1:
                self._save()
        if 0 < progress.best_epochs < progress.epochs:
            restore(self.model, load_state(self._best), self.config["device"])
        return progress

    @property
    def _best(self) -> Path:
        """The best weights wait on disk, under their epoch, so a checkpoint never meets another's."""
        return self.checkpoint.with_suffix(f".best-{self.progress.best_epochs}.safetensors")

    def _train_epoch(self) -> float:
        epoch = self.progress.epochs
        if hasattr(self.trainer, "num_m_step") and epoch % self.trainer.num_m_step == 0:
            self.model.e_step()  # NCL's, which its trainer runs outside the epoch
        hidden = None if self.config["show_progress"] else True
        batches = tqdm(self.session.loader, f"{self.name}, epoch {epoch + 1}", leave=False, disable=hidden)
        loss = self.session.train_epoch(self.trainer, batches, epoch)
        self.model.zero_grad()  # frees them for the validation
        self.progress.epochs += 1
        return float(np.sum(loss)) / len(self.session.loader)

    def _validate(self) -> float:
        config, progress = self.config, self.progress
        metrics = self.session.evaluate(self.model, "valid").metrics
        metric, sign = config["valid_metric"].lower(), 1 if config["valid_metric_bigger"] else -1
        best = -np.inf if progress.valid is None else sign * progress.valid[metric]
        if not isinstance(self.session, StockSession):
            # RecBole takes an equal score for a gain, so a model that has stopped changing never stops.
            best = np.nextafter(best, np.inf)
        _, progress.stale, progress.stopped, improved = early_stopping(
            sign * metrics[metric], best, progress.stale, config["stopping_step"]
        )
        if improved:
            progress.valid, progress.best_epochs = metrics, progress.epochs
            save_state(self._best, snapshot(self.model))
        return metrics[metric]

    def _log(self, point: dict[str, Any], seconds: float, epochs_left: int) -> None:
        valid = (
            "" if point["valid"] is None else f", valid {self.config['valid_metric']} {point['valid']:.4f}"
        )
        left = f", at least {tqdm.format_interval(seconds * epochs_left)} left" if epochs_left > 0 else ""
        log.info(
            "%s, epoch %d: loss %.3f%s, %.1f s%s",
            self.name,
            point["epoch"],
            point["loss"],
            valid,
            seconds,
            left,
        )

    def _save(self) -> None:
        cuda = (
            torch.cuda.get_rng_state(self.config["device"]) if self.config["device"].type == "cuda" else None
        )
        numpy: Any = np.random.get_state(legacy=False)  # noqa: NPY002 (RecBole samples from the global one)
        numpy["state"]["key"] = numpy["state"]["key"].tolist()
        state = {
            "progress": asdict(self.progress),
            "model": snapshot(self.model),
            "optimizers": {name: optimizer.state_dict() for name, optimizer in self.optimizers.items()},
            "random": (random.getstate(), numpy, torch.get_rng_state(), cuda),
            "shuffling": self.session.loader.generator.get_state(),
        }
        save_state(self.checkpoint, state)
        for beaten in {*self.checkpoint.parent.glob(f"{self.checkpoint.stem}.best-*")} - {self._best}:
            beaten.unlink()

    def _resume(self) -> None:
        state = load_state(self.checkpoint)
        self.progress = Progress(**state["progress"])
        restore(self.model, state["model"], self.config["device"])
        for name, optimizer in self.optimizers.items():
            optimizer.load_state_dict(state["optimizers"][name])
        python, numpy, cpu, cuda = state["random"]
        np.random.set_state(numpy)  # noqa: NPY002
        random.setstate(python)
        torch.set_rng_state(cpu)
        if cuda is not None and self.config["device"].type == "cuda":
            torch.cuda.set_rng_state(cuda, self.config["device"])
        self.session.loader.generator.set_state(state["shuffling"])
        log.info("%s: resuming after epoch %d", self.name, self.progress.epochs)
