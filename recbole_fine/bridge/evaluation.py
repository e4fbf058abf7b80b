"""Full ranking, measured by RecBole's own metric classes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from recbole.evaluator import Collector, Evaluator
from recbole.evaluator.collector import DataStruct
from torch import Tensor

from recbole_fine import ranking
from recbole_fine.corpus import Indexes
from recbole_fine.histories import Histories
from recbole_fine.reviews import Reviews
from recbole_fine.splits import Holdout


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    users: Indexes
    by_user: dict[str, NDArray[np.float32]]  # for the metrics that are means over users
    lists: Indexes | None  # users by places; 0 where the candidates ran out


def evaluate(
    score: Callable[[Histories], Tensor], holdout: Holdout, training: Reviews, config: Any, exclude_seen: bool
) -> Evaluation:
    k, n_items = max(config["topk"]), training.n_items
    ties = ranking.tie_order(n_items, config["seed"])
    collector = Collector(config)
    needs_ranks = collector.register.need("rec.meanrank")
    lists = np.zeros((len(holdout.users), k), np.int64)
    for batch in ranking.batches(holdout.histories, config["eval_batch_size"]):
        histories = holdout.histories[batch]
        scores = ranking.candidates(score(histories), histories if exclude_seen else None)
        lists[batch] = ranking.top_items(scores, k, ties).cpu().numpy()
        if needs_ranks:
            relevant = (torch.from_numpy(index).long() for index in holdout.relevant[batch].nonzero())
            collector.eval_batch_collect(scores.to(config["device"]), None, *relevant)

    hits = holdout.relevant[np.arange(len(lists))[:, None], lists].toarray()
    collected = collector.get_data_struct()
    collected.set("rec.topk", torch.from_numpy(np.column_stack([hits, np.diff(holdout.relevant.indptr)])))
    collected.set("rec.items", torch.from_numpy(lists))
    collected.set("data.num_items", n_items)
    collected.set("data.count_items", Counter(training.item.tolist()))
    return measure(collected, holdout.users, config)


def measure(collected: DataStruct, users: Indexes, config: Any) -> Evaluation:
    evaluator = Evaluator(config)
    by_user: dict[str, NDArray[np.float32]] = {}
    for metric in evaluator.metric_class.values():
        if hasattr(metric, "topk_result"):
            metric.topk_result = _keeping_users(metric.topk_result, config["topk"], by_user)
    metrics = {name: float(value) for name, value in evaluator.evaluate(collected).items()}
    lists = collected.get("rec.items").numpy() if "rec.items" in collected else None
    return Evaluation(metrics, users, by_user, lists)


def _keeping_users(average: Callable[..., Any], topk: list[int], kept: dict[str, Any]) -> Callable[..., Any]:
    """RecBole's metrics return only the mean over users; a paired test needs the values that went into it."""

    def keep_and_average(name: str, values: NDArray[Any]) -> Any:
        kept.update({f"{name}@{k}": values[:, k - 1].astype(np.float32) for k in topk})
        return average(name, values)

    return keep_and_average
