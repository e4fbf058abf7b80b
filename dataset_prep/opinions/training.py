"""Fit a tagger to labelled words."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from dataset_prep.opinions.labels import UNKNOWN, Targets
from dataset_prep.opinions.pieces import Pieces
from dataset_prep.opinions.tagger import OUTSIDE, Tagger, Tags
from dataset_prep.opinions.words import Indexes, Words, opens, ranges

_WORDS_A_STEP = 1200
_FEWEST_STEPS = 10  # an epoch; a small set takes smaller steps
_WORD_NOISE = 0.04
# Reviews are mostly praise; unweighted, the tagger would call every doubtful opinion positive.
_POLARITY_WEIGHTS = torch.tensor([2.5, 1.0, 1.0])


def fit(
    tagger: Tagger, words: Words, pieces: Pieces, targets: Targets, epochs: int, aspect_noise: float
) -> None:
    """Train in place, drawing on torch's seed.

    A share `aspect_noise` of the aspects' words is swapped for random ones, which teaches the tagger to find
    things that the labels never name.
    """
    random = np.random.default_rng(torch.initial_seed())
    firsts = np.flatnonzero(opens(words.passage))
    lasts = np.append(firsts[1:], len(words))
    steps = min(max(len(words) // _WORDS_A_STEP, _FEWEST_STEPS), len(firsts))
    batches = [
        batch for _ in range(epochs) for batch in np.array_split(random.permutation(len(firsts)), steps)
    ]
    optimizer = torch.optim.AdamW(tagger.parameters(), 3e-3, weight_decay=0.1, fused=True)
    total = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda i: min(10 * (i + 1) / total, 1 - i / total)
    )
    tagger.train()
    for batch in tqdm(batches, "Training", disable=None, leave=False):
        at, _ = ranges(firsts[batch], lasts[batch])
        swap = random.random(len(at)) < np.where(targets.aspect[at] == OUTSIDE, _WORD_NOISE, aspect_noise)
        noisy = np.where(swap, random.integers(len(words.vocabulary), size=len(at)), words.word[at])
        with torch.autocast("cpu", torch.bfloat16, enabled=pieces.alone.dtype == torch.bfloat16):
            tags = tagger(replace(words[at], word=noisy), pieces)
        optimizer.zero_grad()
        (_loss(tags, targets, at, words[at]) / _WORDS_A_STEP).backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
    tagger.eval()


def _loss(tags: Tags, targets: Targets, at: Indexes, words: Words) -> Tensor:
    def entropy(logits: Tensor, target: Indexes, weights: Tensor | None = None) -> Tensor:
        return functional.cross_entropy(logits, torch.from_numpy(target), weights, reduction="sum")

    anchors = np.flatnonzero(targets.link[at] != UNKNOWN)
    loss = (
        entropy(tags.opinion, targets.opinion[at])
        + entropy(tags.aspect, targets.aspect[at])
        + 0.5 * entropy(tags.polarity, targets.polarity[at], _POLARITY_WEIGHTS)
        + entropy(tags.link(anchors, words.passage), targets.link[at][anchors])
    )
    if not tags.attribute.numel():
        return loss
    # Labels say that a text mentions an attribute, not where: its strongest word answers for it.
    opening = opens(words.passage)
    strongest = torch.segment_reduce(
        tags.mention, "max", offsets=torch.from_numpy(np.flatnonzero([*opening, True]))
    )
    mentioned = torch.from_numpy(targets.mention[words.row[opening]]).flatten(1)
    mentions = functional.binary_cross_entropy_with_logits(strongest, mentioned, reduction="sum")
    return loss + entropy(tags.attribute, targets.attribute[at]) + mentions
