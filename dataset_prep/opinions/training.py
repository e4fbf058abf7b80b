"""Fit a tagger to labelled words."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from dataset_prep.opinions.labels import UNKNOWN, Targets
from dataset_prep.opinions.tagger import OUTSIDE, Tagger, Tags, dropout
from dataset_prep.opinions.words import Indexes, Words, opens, ranges

_WORDS_A_STEP = 1500
# Reviews are mostly praise; unweighted, the tagger would call every doubtful opinion positive.
_POLARITY_WEIGHTS = (2.5, 1.0, 1.0)


def fit(
    tagger: Tagger,
    words: Words,
    alone: Tensor,
    context: Tensor | None,
    targets: Targets,
    epochs: int,
    random: np.random.Generator,
) -> None:
    firsts = np.flatnonzero(opens(words.passage))
    lasts = np.append(firsts[1:], len(words))
    steps = min(-(-len(words) // _WORDS_A_STEP), len(firsts))
    batches = [b for _ in range(epochs) for b in np.array_split(random.permutation(len(firsts)), steps)]
    optimizer = torch.optim.AdamW(tagger.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 3e-3, len(batches), pct_start=0.1, anneal_strategy="linear"
    )
    tagger.train()
    for batch in tqdm(batches, "Training", disable=None, leave=False):
        at, _ = ranges(firsts[batch], lasts[batch])
        word = words.word[at]
        # Random words in place of aspects teach it to find things that the labels never name.
        swap = random.random(len(at)) < np.where(targets.aspect[at] == OUTSIDE, 0.04, 0.25)
        word[swap] = random.integers(len(alone), size=swap.sum())
        with torch.autocast(alone.device.type, torch.bfloat16, enabled=alone.dtype == torch.bfloat16):
            in_context = None if context is None else dropout(context[at], 0.3)
            tags = tagger(dropout(alone[word], 0.3), in_context, words.passage[at])
        optimizer.zero_grad()
        _loss(tags, targets, at, words.passage[at]).backward()
        optimizer.step()
        schedule.step()
    tagger.eval()


def _loss(tags: Tags, targets: Targets, at: Indexes, passage: Indexes) -> Tensor:
    def entropy(logits: Tensor, target: Indexes, weights: tuple[float, ...] | None = None) -> Tensor:
        weight = None if weights is None else logits.new_tensor(weights)
        return functional.cross_entropy(
            logits, torch.from_numpy(target).to(logits.device), weight, reduction="sum"
        )

    anchors = np.flatnonzero(targets.link[at] != UNKNOWN)
    total = (
        entropy(tags.opinion, targets.opinion[at])
        + entropy(tags.aspect, targets.aspect[at])
        + 0.5 * entropy(tags.polarity, targets.polarity[at], _POLARITY_WEIGHTS)
        + entropy(tags.link(anchors, passage), targets.link[at][anchors])
    )
    return total / _WORDS_A_STEP
