"""Fit the signals twice: on all reviews, and without the latest, which the ranker then learns to find."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from recbole_fine.histories import Histories
from recbole_fine.models.finerecplus.content import Texts, fit_words, opinion_texts, title_texts
from recbole_fine.models.finerecplus.keywords import fit_keywords
from recbole_fine.models.finerecplus.links import fit_links
from recbole_fine.models.finerecplus.options import Part, PlusOptions
from recbole_fine.models.finerecplus.ranker import Ranker, fit_ranker
from recbole_fine.models.finerecplus.scorer import Scorer
from recbole_fine.models.finerecplus.signals import Batch, Signals, rough_weights, stacked
from recbole_fine.models.finerecplus.taste import first_recency, fit_taste
from recbole_fine.models.finerecplus.trends import DAY, fit_trends
from recbole_fine.reviews import Reviews

HELD_BACK = 0.125  # the share of the reviews that the ranker learns from
MOST_REQUESTS, MOST_CANDIDATES = 100_000, 1_000_000  # bound the ranker's time and memory
PRIOR = 0.5  # the ranker starts from this multiple of the rough score
_GROUP = 4096
_READERS: dict[Part, Callable[[Reviews], Texts]] = {"opinions": opinion_texts, "titles": title_texts}


def fit(reviews: Reviews, options: PlusOptions, history_length: int, device: torch.device) -> Scorer:
    # A stock RecBole script has turned the slow anomaly detection on, and may have turned gradients off.
    with (
        torch.random.fork_rng([device] if device.type == "cuda" else []),
        torch.enable_grad(),
        torch.autograd.set_detect_anomaly(False),
    ):
        torch.manual_seed(options.seed)
        texts: dict[str, Texts] = {
            name: read(reviews) for name, read in _READERS.items() if options.has(name)
        }
        scorer, held_back = _rough_scorer(reviews, texts, options, device), _held_back(reviews)
        if not options.has("ranker") or not held_back.any():
            return scorer
        if "opinions" in texts:
            texts["opinions"] = texts["opinions"].select(~held_back)
        earlier = _rough_scorer(reviews.select(~held_back), texts, options, device)
        if earlier.signals.vectors.keys() != scorer.signals.vectors.keys():
            return scorer  # so few words that a ranker would never have seen one
        ranker = _ranker(replace(earlier, repeats=scorer.repeats), reviews, held_back, history_length)
        return replace(scorer, ranker=ranker)


def _held_back(reviews: Reviews) -> NDArray[np.bool_]:
    """The reviews that stand in for the requests to come: each user's last few, or all after a date."""
    if np.isfinite(reviews.until) and len(reviews):
        return np.asarray(reviews.time > np.quantile(reviews.time, 1 - HELD_BACK))
    count = np.diff(reviews.starts)[reviews.user]
    still_to_come = reviews.starts[reviews.user + 1] - 1 - np.arange(len(reviews))
    return np.asarray((count > 1) & (still_to_come <= HELD_BACK * count))


def _rough_scorer(
    reviews: Reviews, texts: dict[str, Texts], options: PlusOptions, device: torch.device
) -> Scorer:
    user, item, n_items = reviews.user, reviews.item, reviews.n_items
    vectors, words = {}, {}
    for name in texts:
        if fitted := fit_words(texts[name], n_items):
            vectors[name], words[name] = fitted
    recency = first_recency()
    if options.has("taste"):
        described = torch.cat([torch.zeros(n_items, 0), *vectors.values()], dim=1)
        vectors["taste"], recency = fit_taste(user, item, described.to(device), options)
    if options.has("keywords") and (found := fit_keywords(reviews, vectors.get("taste"))) is not None:
        vectors["keywords"] = found
    days = reviews.time / DAY if reviews.dated and len(reviews) and options.has("dates") else None
    signals = Signals(
        vectors,
        recency,
        popularity=torch.tensor(np.bincount(item, minlength=n_items)).log1p(),
        links=fit_links(user, item, days, n_items) if options.has("links") else None,
        trends=None if days is None else fit_trends(item, days, n_items, bool(np.isfinite(reviews.until))),
    )
    return Scorer(signals, None, words.get("opinions"), options.shortlist, bool(reviews.matrix().max() > 1))


def _ranker(
    rough: Scorer, reviews: Reviews, held_back: NDArray[np.bool_], history_length: int
) -> Ranker | None:
    """Each held-back review is a request. Those whose item made the shortlist, if any, train the ranker."""
    targets = np.flatnonzero(held_back)
    users, ends = reviews.user[targets], targets
    if np.isfinite(reviews.until):
        # As in the test to come, a history stops at the date.
        ends = reviews.starts[users] + np.bincount(reviews.user[~held_back], minlength=reviews.n_users)[users]
    requests = Histories.of(reviews, users, ends)
    answerable = np.flatnonzero(requests.lengths)
    chosen = answerable[torch.randperm(len(answerable))[:MOST_REQUESTS].numpy()]

    lists: list[Tensor] = []
    places: list[Tensor] = []
    for start in tqdm(range(0, len(chosen), _GROUP), "FineRecPlus, ranker", leave=False, disable=None):
        group = chosen[start : start + _GROUP]
        group = group[requests.lengths[group].argsort(kind="stable")]  # for less padding
        histories, wanted = (
            requests[group].padded(history_length),
            torch.from_numpy(reviews.item[targets[group]]),
        )
        for rows, batch in rough.batches(histories["item"], histories["timestamp"]):
            _, items, listed = rough.shortlist(batch)
            useful, place = (listed & (items == wanted[rows, None])).nonzero(as_tuple=True)
            if len(useful):
                features = rough.signals.features(
                    Batch._make(x[useful.numpy()] for x in batch), items[useful]
                )
                lists.append(stacked(features))
                places.append(place)
        if sum(map(len, places)) * rough.shortlist_size >= MOST_CANDIDATES:
            break
    if not lists:
        return None
    examples = torch.cat(lists)
    lists.clear()
    return fit_ranker(examples, torch.cat(places), PRIOR * rough_weights(features))
