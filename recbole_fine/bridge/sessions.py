"""The two protocols: each gives one configured model its training data, and measures it."""

import math
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, Literal
from unittest import mock

import recbole.data.dataset as stock_datasets
import torch
from recbole.data import data_preparation, get_dataloader
from recbole.sampler import RepeatableSampler, Sampler
from recbole.utils import ModelType, get_trainer, init_seed

from recbole_fine.bridge import cpu, lookup
from recbole_fine.bridge.batches import Scorer
from recbole_fine.bridge.datasets import ReviewDataset, load_dataset, training_dataset
from recbole_fine.bridge.evaluation import Evaluation, evaluate, measure
from recbole_fine.bridge.padding import trimmed_loss
from recbole_fine.errors import UsageError
from recbole_fine.reviews import Reviews
from recbole_fine.splits import Holdout, Split

Phase = Literal["valid", "test"]


class Session:
    config: Any
    dataset: Any
    loader: Any

    def trainer(self, model: Any) -> Any:
        """The model's RecBole trainer, less the folders that it would leave in the working directory."""
        config = self.config
        kind = lookup.companion(type(model), "Trainer") or get_trainer(config["MODEL_TYPE"], config["model"])
        with (
            mock.patch("recbole.trainer.trainer.get_tensorboard"),
            mock.patch.dict(config.final_config_dict, checkpoint_dir=tempfile.gettempdir()),
        ):
            return kind(config, model)

    def train_epoch(self, trainer: Any, batches: Iterable[Any], epoch: int) -> Any:
        """The sum of the batches' losses, or of each of their terms."""
        return trainer._train_epoch(batches, epoch)

    def evaluate(self, model: Any, phase: Phase) -> Evaluation:
        raise NotImplementedError


@dataclass(frozen=True)
class Benchmark:
    """The data of a table, loaded and split once."""

    loaded: ReviewDataset
    split: Split
    exclude_seen: bool


class FairSession(Session):
    """The same split, candidates and masking, whatever the kind of model."""

    def __init__(self, benchmark: Benchmark, config: Any, training: Reviews) -> None:
        self.benchmark, self.config = benchmark, config
        self.dataset = dataset_for(config, benchmark.loaded, training)

    @cached_property
    def loader(self) -> Any:
        config, negatives, sampler = self.config, self.config["train_neg_sample_args"], None
        if not len(self.dataset):
            raise UsageError(
                f"{config['model']} learns from sequences, and no user has two training reviews."
            )
        if most := config["most_batches"]:
            config["train_batch_size"] = max(config["train_batch_size"], math.ceil(len(self.dataset) / most))
        if negatives["distribution"] != "none":
            kind = RepeatableSampler if config["repeatable"] else Sampler
            rows = getattr(self.dataset, "plain", self.dataset)
            sampler = kind("train", rows, negatives["distribution"], negatives["alpha"]).set_phase("train")
        return get_dataloader(config, "train")(config, self.dataset, sampler, shuffle=config["shuffle"])

    def trainer(self, model: Any) -> Any:
        cpu.use_fast_dropout(model)
        trainer = super().trainer(model)
        if isinstance(trainer.optimizer, torch.optim.Adam):
            for group in trainer.optimizer.param_groups:
                group.update(fused=not any(weight.is_complex() for weight in group["params"]))
        return trainer

    def train_epoch(self, trainer: Any, batches: Iterable[Any], epoch: int) -> Any:
        model, config = trainer.model, self.config
        trimmed = config["trim_padding"] and config["loss_type"] == "CE" and not lookup.is_ours(type(model))
        with cpu.fast_products():
            return trainer._train_epoch(batches, epoch, partial(trimmed_loss, model) if trimmed else None)

    def evaluate(self, model: Any, phase: Phase) -> Evaluation:
        return self.measure(Scorer(model, self.dataset), getattr(self.benchmark.split, phase))

    def measure(self, score: Callable[..., torch.Tensor], holdout: Holdout) -> Evaluation:
        with cpu.fast_products():
            return evaluate(score, holdout, self.dataset.reviews, self.config, self.benchmark.exclude_seen)


def dataset_for(config: Any, loaded: ReviewDataset, training: Reviews) -> ReviewDataset:
    """The dataset to build the configured model on."""
    dataset = training_dataset(loaded, config, training, config["MODEL_TYPE"] == ModelType.SEQUENTIAL)
    if own_kind := lookup.companion(config.model_class, "Dataset"):
        # An outside model may load more beside the interactions, as UniSRec does its text vectors.
        own = load_dataset(config, own_kind)
        dataset.__dict__.update(
            {name: value for name, value in vars(own).items() if not hasattr(dataset, name)}
        )
    return dataset


class StockSession(Session):
    """RecBole's own split, loaders and evaluator, in the order of its `run_recbole`."""

    def __init__(self, config: Any) -> None:
        self.config = config
        init_seed(config["seed"], config["reproducibility"])
        self.loaded = load_dataset(config, stock_dataset_class(config))
        self.loader, *held_out = data_preparation(config, self.loaded)
        self.held_out = dict(zip(("valid", "test"), held_out, strict=True))
        self.dataset = self.loader._dataset

    def evaluate(self, model: Any, phase: Phase) -> Evaluation:
        loader, trainer = self.held_out[phase], self.trainer(model)
        if not loader:
            raise UsageError(f"These eval_args leave no {phase} data, and a run needs both valid and test.")
        users = getattr(loader, "uid_list", None)
        users = loader._dataset.inter_feat[self.dataset.uid_field] if users is None else users
        measured = partial(measure, users=torch.as_tensor(users).numpy(), config=self.config)
        trainer.evaluator = SimpleNamespace(evaluate=measured)
        trainer.wandblogger.log_wandb = False
        trainer.eval_collector.data_collect(self.loader)
        evaluation: Evaluation = trainer.evaluate(loader, load_best_model=False)
        return evaluation


def stock_dataset_class(config: Any) -> Any:
    by_type = {ModelType.SEQUENTIAL: "SequentialDataset", ModelType.KNOWLEDGE: "KnowledgeBasedDataset"}
    usual = getattr(stock_datasets, by_type.get(config["MODEL_TYPE"], "Dataset"))
    named = getattr(stock_datasets, f"{config['model']}Dataset", usual)
    return lookup.companion(config.model_class, "Dataset") or named
