"""Train RecBole's sequence encoders without computing on padding."""

from typing import Any

import torch
from torch import Tensor

from recbole_fine.models.loss import softmax_loss

_GROUP_GROWTH = 2.0  # more groups waste less on padding, and more on calls


def trimmed_loss(model: Any, batch: Any) -> Tensor:
    """The model's own cross-entropy on the same batch, with each history encoded among others of its length.

    It holds for a model whose output ignores the padded width, and whose loss is a softmax over that output
    times its item table. Those have `trim_padding` in their YAML.
    """
    lengths, order = batch[model.ITEM_SEQ_LEN].sort(stable=True)
    group = (lengths.log() / torch.tensor(_GROUP_GROWTH).log()).ceil()
    sizes = group.unique_consecutive(return_counts=True)[1].tolist()
    groups = zip(batch[model.ITEM_SEQ][order].split(sizes), lengths.split(sizes), strict=True)
    queries = torch.cat([model(items[:, : length[-1]], length) for items, length in groups])
    targets = batch[model.POS_ITEM_ID][order]
    return softmax_loss(queries, model.item_embedding.weight, targets, mixed_precision=False)
