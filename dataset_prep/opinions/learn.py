"""Adapt a shipped tagger to labelled reviews, and teach it their attributes."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from dataset_prep.errors import InputError
from dataset_prep.opinions.encoder import Encoder
from dataset_prep.opinions.labelled import read_labelled
from dataset_prep.opinions.labels import UNKNOWN, Review, Targets, place
from dataset_prep.opinions.options import LearnOptions
from dataset_prep.opinions.pieces import Pieces
from dataset_prep.opinions.spans import SURE, Spans, read
from dataset_prep.opinions.tagger import OUTSIDE, Tagger
from dataset_prep.opinions.training import fit
from dataset_prep.opinions.weights import About, load_tagger, read_about, save_tagger, shipped
from dataset_prep.opinions.words import Words, split_words

logger = logging.getLogger(__name__)

FEWEST_OPINIONS = 100
# A small set is read more often, and a large one less, so that the time stays near a few minutes.
_WORDS_TO_READ = {"fast": 1_600_000, "best": 550_000}
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 20
_VERY_SURE = 0.7


def learn(labels: Path, out: Path, options: LearnOptions) -> None:
    """Write to `out` a tagger for OpinionOptions.learned."""
    if out.is_dir() or any(out.resolve() == given.resolve() for given in (labels, options.source) if given):
        raise InputError(f"--out={out} is a folder or an input. Name a new file, such as shop.safetensors.")
    reviews = read_labelled(labels, options.source)
    attributes = _attributes(reviews)
    words = split_words([review.text for review in reviews])
    targets = place(reviews, words, attributes)
    placed = np.sum((targets.link != UNKNOWN) & (targets.attribute < len(attributes)))
    if placed < FEWEST_OPINIONS:
        raise InputError(
            f"{labels} has {placed} opinions that have an attribute and quote their review's words. "
            f"Learning needs {FEWEST_OPINIONS}, and a few thousand are best."
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    logger.info("Learning %s from %s opinions", ", ".join(attributes), f"{placed:,}")
    about = read_about(shipped(options.quality)).model_copy(update={"attributes": attributes})
    save_tagger(_adapt(about, words, targets, options.seed), about, out)
    logger.info("Wrote %s. Use it as --learned=%s", out, out)


def _adapt(about: About, words: Words, targets: Targets, seed: int) -> Tagger:
    start = shipped(about.quality)
    encoder = Encoder(about.encoder, about.revision)
    pieces = Pieces(encoder, words.vocabulary)
    before = load_tagger(start, encoder)
    for chunk in words.chunks(before.words_a_step):
        _fill_gaps(
            targets, words, read([before], chunk, pieces), np.searchsorted(words.passage, chunk.passage[0])
        )

    torch.manual_seed(seed)
    tagger = Tagger(encoder, about.quality, len(about.attributes))
    tagger.load_state_dict(load_file(start), strict=False)  # the attributes' layer is new
    epochs = int(np.clip(round(_WORDS_TO_READ[about.quality] / len(words)), _FEWEST_EPOCHS, _MOST_EPOCHS))
    fit(tagger.to(encoder.device), words, pieces, targets, epochs, aspect_noise=0.05)
    return tagger


def _fill_gaps(targets: Targets, words: Words, spans: Spans, shift: int) -> None:
    """Where labels are silent, keep what the shipped tagger finds: aspects, and opinions of no attribute."""
    none = targets.mention.shape[1]
    for i in np.flatnonzero(spans.confidence > SURE / 2):
        opinion = range(spans.first[i] + shift, spans.last[i] + shift)
        aspect = range(spans.aspect_first[i] + shift, spans.aspect_last[i] + shift)
        if (targets.opinion[opinion] != OUTSIDE).any():
            ends = [word for word in opinion if targets.link[word] != UNKNOWN]
            if ends and aspect:
                targets.link_aspect(ends[-1], aspect)
        elif spans.confidence[i] > _VERY_SURE:
            implied = targets.implied[words.row[opinion[0]]]
            targets.mark(opinion, aspect, spans.polarity[i], none if implied < 0 else implied)


def _attributes(reviews: Sequence[Review]) -> list[str]:
    """Commonest first, each in its commonest spelling."""
    spellings = Counter(pair.attribute for review in reviews for pair in review.pairs if pair.attribute)
    names: dict[str, str] = {}
    for spelling, _ in spellings.most_common():
        names.setdefault(spelling.lower(), spelling)
    return list(names.values())
