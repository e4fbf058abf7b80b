"""Train RecBole's sequence encoders without computing on padding."""

from typing import Any

import torch
from torch import Tensor

from recbole_fine.models.loss import softmax_loss

# Of the batch, after the shortest histories. More groups waste less on padding, and more on calls.
_LONGER_GROUPS = (1 / 4, 1 / 8, 1 / 8, 1 / 16, 1 / 16)


def trimmed_loss(model: Any, batch: Any) -> Tensor:
    """The model's own cross-entropy on the same batch, with each history encoded among others of its length.

    It holds for a model whose output ignores the padded width, and whose loss is a softmax over that output
    times its item table. Those have `trim_padding` in their YAML.
    """
    lengths, order = batch[model.ITEM_SEQ_LEN].sort(stable=True)
    # Fixed shares rather than fixed lengths: oneDNN compiles a kernel for every new shape.
    sizes = [size for share in _LONGER_GROUPS if (size := int(share * len(lengths)))]
    sizes.insert(0, len(lengths) - sum(sizes))
    groups = zip(batch[model.ITEM_SEQ][order].split(sizes), lengths.split(sizes), strict=True)
    queries = torch.cat([model(items[:, : length[-1]], length) for items, length in groups])
    targets = batch[model.POS_ITEM_ID][order]
    return softmax_loss(queries, model.item_embedding.weight, targets, mixed_precision=False)
