"""Vectors of opinions and attributes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from dataset_prep.opinions.encoder import Encoder

_TEXTS_A_STEP = 16384


def encode(texts: Sequence[str], encoder: str) -> NDArray[np.float16]:
    """A unit vector for each text, [texts, width], from an encoder's Hugging Face name or local folder."""
    model = Encoder(encoder)
    vectors = np.empty((len(texts), model.width), np.float16)
    for first in tqdm(range(0, len(texts), _TEXTS_A_STEP), "Opinion vectors", disable=None, leave=False):
        step = slice(first, first + _TEXTS_A_STEP)
        vectors[step] = model.embed(texts[step]).numpy()
    return vectors
