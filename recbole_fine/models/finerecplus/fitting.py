"""Fit the signals twice: on all reviews, and without the latest, which the ranker then learns to find."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from recbole_fine.models.finerecplus import content
from recbole_fine.models.finerecplus.links import fit_links
from recbole_fine.models.finerecplus.options import PlusOptions
from recbole_fine.models.finerecplus.ranker import Ranker, fit_ranker
from recbole_fine.models.finerecplus.scorer import Scorer
from recbole_fine.models.finerecplus.signals import Batch, Signals, rough_weights, stacked
from recbole_fine.models.finerecplus.taste import first_recency, fit_taste
from recbole_fine.models.finerecplus.trends import DAY, fit_trends
from recbole_fine.reviews import Reviews
from recbole_fine.splits import TRAIN, VALID, Holdout, Split

HELD_BACK = 0.125  # the latest share of the reviews, where one date cuts all users
MOST_REQUESTS, MOST_CANDIDATES = 100_000, 1_000_000  # bound the ranker's time and memory
PRIOR = 0.5  # the ranker starts from this multiple of the rough score


def fit(reviews: Reviews, options: PlusOptions, history_length: int, device: torch.device) -> Scorer:
    # A stock trainer's first use of the model may be an evaluation, with gradients off.
    with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
        torch.manual_seed(options.seed)
        repeats = bool(reviews.matrix().max() > 1)
        scorer, held_back = _rough_scorer(reviews, options, repeats, device), _held_back(reviews)
        if "ranker" in options.without or not held_back.any():
            return scorer
        earlier = _rough_scorer(reviews.select(~held_back), options, repeats, device)
        if earlier.signals.vectors.keys() != scorer.signals.vectors.keys():
            return scorer  # so few opinions that a ranker would never have seen one
        holdout = Split(reviews, np.where(held_back, VALID, TRAIN)).valid
        return replace(scorer, ranker=_ranker(earlier, holdout, history_length))


def _held_back(reviews: Reviews) -> NDArray[np.bool_]:
    """The reviews that stand in for the requests to come: none, if no user has a history before them."""
    follows = np.diff(reviews.user, prepend=-1) == 0
    if np.isfinite(reviews.until) and follows.any():
        late = reviews.time > np.quantile(reviews.time, 1 - HELD_BACK)
        if (late & follows & ~np.roll(late, 1)).any():
            return late
    return follows & ~np.roll(follows, -1)


def _rough_scorer(reviews: Reviews, options: PlusOptions, repeats: bool, device: torch.device) -> Scorer:
    user, item, n_items, without = reviews.user, reviews.item, reviews.n_items, options.without
    mentions = {"reviews": content.review_mentions, "titles": content.title_mentions}
    vectors, words = {}, {}
    for name, of in mentions.items():
        if name not in without and (fitted := content.fit_words(of(reviews), n_items)):
            vectors[name], words[name] = fitted
    recency = first_recency()
    if "taste" not in without:
        described = torch.cat([torch.zeros(n_items, 0), *vectors.values()], dim=1)
        vectors["taste"], recency = fit_taste(user, item, described.to(device), options)
    days = reviews.time / DAY if reviews.dated and len(reviews) and "dates" not in without else None
    signals = Signals(
        vectors,
        recency,
        popularity=torch.tensor(np.bincount(item, minlength=n_items)).log1p(),
        links=None if "links" in without else fit_links(user, item, days, n_items, "two_hops" not in without),
        trends=None if days is None else fit_trends(item, days, n_items, bool(np.isfinite(reviews.until))),
    )
    return Scorer(signals, None, words.get("reviews"), options.shortlist, repeats)


def _ranker(rough: Scorer, holdout: Holdout, history_length: int) -> Ranker | None:
    """Trained on the shortlists that hold a held-back item; None if there is no such list."""
    lists: list[Tensor] = []
    wanted: list[Tensor] = []
    groups = torch.randperm(len(holdout.users))[:MOST_REQUESTS].split(4096)
    for group in tqdm(groups, "FineRecPlus, ranker", leave=False, disable=None):
        requests = group.numpy()[holdout.histories.lengths[group.numpy()].argsort(kind="stable")]
        histories = holdout.histories[requests].padded(history_length)
        for rows, batch in rough.batches(histories["item"], histories["timestamp"]):
            _, items, listed = rough.shortlist(batch)
            found = listed & torch.from_numpy(holdout.relevant[requests[rows]].toarray()).gather(1, items)
            if (useful := found.any(1)).any():
                features = rough.signals.features(
                    Batch._make(x[useful.numpy()] for x in batch), items[useful]
                )
                lists.append(stacked(features))
                wanted.append(found[useful])
        if sum(found.numel() for found in wanted) >= MOST_CANDIDATES:
            break
    if not lists:
        return None
    examples = torch.cat(lists)
    lists.clear()
    return fit_ranker(examples, torch.cat(wanted).float(), PRIOR * rough_weights(features))
