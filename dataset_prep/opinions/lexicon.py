"""How strongly a single word suggests each attribute."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from dataset_prep.opinions.attributes import Attribute
from dataset_prep.opinions.glossary import glossary, word_list
from dataset_prep.opinions.meanings import Meanings

_SAME_NAME = 0.7
_SAME_WORD = 0.85


class Senses(NamedTuple):
    """A row for each word."""

    logits: Tensor  # [words, attributes]; zero stands for "none of them"
    elsewhere: Tensor  # [words, 1]: the chance that it names an attribute that was not chosen
    topic: Tensor  # [words, width]: its meaning, faded if the word is a general one


class Lexicon:
    def __init__(self, meanings: Meanings, attributes: Sequence[Attribute]) -> None:
        self._meanings = meanings
        self._seeds = [meanings(seed_words(attribute, meanings)) for attribute in attributes]
        self._centres = functional.normalize(torch.stack([seeds.mean(0) for seeds in self._seeds]))
        # The more seeds there are, the closer the nearest is by chance.
        self._trust = 3.5 - 0.4 * torch.tensor([len(seeds) for seeds in self._seeds]).log().clamp(max=4)
        self._general = meanings(word_list("general"))
        chosen = torch.cat(self._seeds)
        others = [meanings(entry.names) for entry in glossary()]
        others = [names for names in others if nearest(names, chosen).max() < _SAME_WORD]
        self._others = torch.cat([torch.zeros_like(chosen[:1]), *others])

    def __call__(self, words: Sequence[str]) -> Senses:
        vectors = self._meanings(words)
        closest = torch.cat([nearest(vectors, seeds) for seeds in self._seeds], 1)
        general = nearest(vectors, self._general)
        logits = self._trust * closest + 1.8 * vectors @ self._centres.T - 9.1 * general + 2.4
        elsewhere = torch.sigmoid(10 * (nearest(vectors, self._others) - 0.75))
        return Senses(logits, elsewhere, vectors * (1 - general.clamp(0, 1)))


def seed_words(attribute: Attribute, meanings: Meanings) -> list[str]:
    """The attribute's name, the words of its description, and those of the glossary's entry for it."""
    names = [
        " ".join(part.split())
        for part in re.split(r"[/&,]|\band\b", re.sub("[_#]", " ", attribute.name.lower()))
    ]
    names = [name for name in names if name] or [attribute.name]
    described = re.findall(r"\w+", attribute.description.lower())
    seeds = names + [
        word for word in described if word not in word_list("function") and word not in word_list("general")
    ]
    entries = glossary()
    vectors = meanings(names)
    likeness = torch.cat([nearest(vectors, meanings(entry.names)) for entry in entries], 1)
    # A name with two senses, such as "support", is as close to both of its entries.
    matched = (likeness > _SAME_NAME) & (likeness > likeness.amax(1, keepdim=True) - 1e-3)
    seeds += [
        word for entry, match in zip(entries, matched.any(0), strict=True) if match for word in entry.words
    ]
    return list(dict.fromkeys(seeds))


def nearest(vectors: Tensor, others: Tensor) -> Tensor:
    """Each vector's highest cosine with one of `others`: [vectors, 1]."""
    return (vectors @ others.T).amax(1, keepdim=True)
