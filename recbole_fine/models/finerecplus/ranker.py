"""The ranker: a linear term and one hidden layer over the features of a shortlist."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, silu

HIDDEN, PASSES, BATCH = 32, 6, 128
RATE, WEIGHT_DECAY = 0.01, 0.5


@dataclass(frozen=True, eq=False)
class Ranker:
    """score(x) = (x - mean) @ linear + silu((x - mean) @ hidden + bias) @ output, for features x [..., F]."""

    mean: Tensor  # [F]
    linear: Tensor  # [F]
    hidden: Tensor  # [F, HIDDEN]
    bias: Tensor  # [HIDDEN]
    output: Tensor  # [HIDDEN]

    def __call__(self, features: Tensor) -> Tensor:
        centred = features - self.mean
        return centred @ self.linear + silu(centred @ self.hidden + self.bias) @ self.output

    def slopes(self, features: Tensor, reference: Tensor) -> Tensor:
        """[..., F]: with these, slopes * (features - reference) adds up to the difference of the two scores.

        Each hidden unit is replaced by its secant between the two points (DeepLIFT's rescale rule).
        """
        here, there = (((x - self.mean) @ self.hidden + self.bias).double() for x in (features, reference))
        here = torch.where(here == there, here + 1e-6, here)
        secants = ((silu(here) - silu(there)) / (here - there)).float()
        return self.linear + (secants * self.output) @ self.hidden.T


def fit_ranker(features: Tensor, places: Tensor, prior: Tensor) -> Ranker:
    """Learn from shortlists' features [N, K, F] to put first the candidates at `places` [N].

    It starts from the linear weights `prior` [F] and decays towards them, so few lists change little.
    `features` is overwritten.
    """
    mean = features.mean((0, 1))
    features -= mean
    spread = torch.linalg.vector_norm(features, dim=(0, 1)) / features.shape[:2].numel() ** 0.5 + 0.01
    features /= spread

    width = len(mean)
    hidden, bias = (torch.empty(shape).uniform_(-1, 1) / width**0.5 for shape in [(width, HIDDEN), (HIDDEN,)])
    linear, output = torch.zeros(width), torch.zeros(HIDDEN)
    learned = [weights.requires_grad_() for weights in (linear, hidden, bias, output)]
    optimizer = torch.optim.AdamW(learned, weight_decay=WEIGHT_DECAY, fused=True)
    batches = [batch for _ in range(PASSES) for batch in torch.randperm(len(features)).split(BATCH)]
    for step, batch in enumerate(batches):
        lists = features[batch]
        scores = lists @ (linear + prior * spread) + silu(lists @ hidden + bias) @ output
        optimizer.zero_grad()
        cross_entropy(scores, places[batch]).backward()
        optimizer.param_groups[0]["lr"] = RATE * (1 - step / len(batches))
        optimizer.step()
    linear, hidden, bias, output = (weights.detach() for weights in learned)
    return Ranker(mean, linear / spread + prior, hidden / spread[:, None], bias, output)
