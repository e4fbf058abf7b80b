"""Histories as the batches that RecBole's models take, and those models' scores for them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from recbole.data.interaction import Interaction
from recbole.utils import ModelType
from torch import Tensor

from recbole_fine.histories import Histories


def sequence_batch(histories: Histories, config: Any) -> Interaction:
    """The user and the padded lists. Nothing of the target is in it."""
    width = config["MAX_ITEM_LIST_LENGTH"]
    lengths = np.minimum(histories.lengths, width)
    if config["trim_padding"]:
        width = int(lengths.max(initial=1))
    fields = {
        "item": config["ITEM_ID_FIELD"],
        "rating": config["RATING_FIELD"],
        "timestamp": config["TIME_FIELD"],
    }
    arrays = {
        fields.get(name, name) + config["LIST_SUFFIX"]: table
        for name, table in histories.padded(width).items()
    }
    arrays |= {config["USER_ID_FIELD"]: histories.users, config["ITEM_LIST_LENGTH_FIELD"]: lengths}
    batch = {field: torch.from_numpy(array) for field, array in arrays.items()}
    if config["model"] == "DIEN":  # its auxiliary loss sets a random item against each one of the history
        items = fields["item"] + config["LIST_SUFFIX"]
        batch[config["NEG_PREFIX"] + items] = torch.randint_like(batch[items], 1, histories.n_items)
    return Interaction(batch)


@dataclass(frozen=True)
class Scorer:
    """Scores every item for a batch of histories, by whichever method the model has."""

    model: Any
    dataset: Any  # the one that it was built on

    @torch.no_grad()
    def __call__(self, histories: Histories) -> Tensor:
        config = self.dataset.config
        if self.model.training:
            self.model.eval()
        if self.model.type == ModelType.SEQUENTIAL:
            batch = sequence_batch(histories, config)
            # Some models compute a loss on their way to the scores. They get padding for the target.
            batch[config["ITEM_ID_FIELD"]] = torch.zeros(len(batch), dtype=torch.long)
            if config["transform"] != "mask_itemseq":  # which is for training only
                batch = config.batch_transform(self.dataset, batch)
        elif hasattr(self.model, "score_histories"):
            return torch.as_tensor(self.model.score_histories(histories))
        else:
            batch = Interaction({config["USER_ID_FIELD"]: torch.from_numpy(histories.users)})
        batch = self.dataset.join(batch).to(config["device"])
        try:
            scores: Tensor = self.model.full_sort_predict(batch)
        except NotImplementedError:
            scores = self._pair_by_pair(batch, histories.n_items)
        return scores.reshape(len(histories), -1)[:, : histories.n_items]

    def _pair_by_pair(self, batch: Interaction, n_items: int) -> Tensor:
        config = self.dataset.config
        items = self.dataset.get_item_feature().to(config["device"])
        scores = []
        for pairs in torch.arange(len(batch) * n_items).split(config["eval_batch_size"]):
            fields = {field: batch[field][pairs // n_items] for field in batch}
            fields |= {field: items[field][pairs % n_items] for field in items}
            scores.append(self.model.predict(Interaction(fields)).reshape(-1))
        return torch.cat(scores)
