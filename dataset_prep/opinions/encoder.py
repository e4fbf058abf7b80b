"""A pretrained transformer from the Hugging Face Hub or a folder, and the vectors that it gives."""

import logging
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor

from dataset_prep.errors import InputError
from dataset_prep.opinions.options import DEFAULT_ENCODER
from dataset_prep.opinions.words import Indexes

logger = logging.getLogger(__name__)

# The shipped taggers fit this revision. Opinion vectors use it too, so that one download serves both.
DEFAULT_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

# On a CPU: enough rows for fast matrix products, and few enough to stay in its cache.
_TOKENS_A_PASS = {"cpu": 1536, "cuda": 65536}


def hardware() -> tuple[torch.device, torch.dtype]:
    """Where to compute. A CPU with bfloat16 instructions is about four times as fast in that type."""
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32
    return torch.device("cpu"), torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class Encoder:
    def __init__(self, name: str, revision: str | None = None) -> None:
        self.device, self.dtype = hardware()
        self.tokenizer, model = _load(
            name, revision or (DEFAULT_REVISION if name == DEFAULT_ENCODER else None)
        )
        self.model = model.to(self.device, self.dtype).eval().requires_grad_(False)
        self.width: int = model.config.hidden_size

    def tokens(self, texts: Sequence[str], most: int) -> list[list[int]]:
        """Each text's token ids, between the encoder's marks of start and end."""
        backend = self.tokenizer.backend_tokenizer  # its wrapper takes three times as long
        backend.no_padding()
        backend.enable_truncation(most)
        return [encoding.ids for encoding in backend.encode_batch_fast(list(texts))]

    def embed(self, texts: Sequence[str], most_tokens: int = 128) -> Tensor:
        """The mean of each text's token vectors, scaled to length one: [texts, width], on the CPU."""
        vectors = torch.zeros(len(texts), self.width)
        tokens = self.tokens(texts, most_tokens)
        for rows in self.passes(np.array([len(ids) for ids in tokens], np.int64)):
            # Repeated up to a round number, as each new size of a matrix product takes memory.
            ids = self.tensor(np.array([tokens[row] for row in np.resize(rows, -(-len(rows) // 8) * 8)]))
            vectors[rows] = self.model(ids).last_hidden_state[: len(rows)].float().mean(1).cpu()
        return torch.nn.functional.normalize(vectors)

    def passes(self, lengths: Indexes) -> Iterator[Indexes]:
        """Batches of equally long texts. With no padding, no work is wasted and no text affects another."""
        for length in np.unique(lengths[lengths > 0]):
            rows = np.flatnonzero(lengths == length)
            size = max(_TOKENS_A_PASS[self.device.type] // length, 1)
            yield from np.split(rows, range(size, len(rows), size))

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def _load(name: str, revision: str | None) -> tuple[Any, Any]:
    def load(*, download: bool) -> tuple[Any, Any]:
        settings = {"revision": revision, "local_files_only": not download}
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **settings)
        # On texts as short as sentences, plain attention beats the fused kind, above all in training.
        return tokenizer, transformers.AutoModel.from_pretrained(
            name, attn_implementation="eager", **settings
        )

    transformers.logging.disable_progress_bar()
    try:
        return load(download=False)
    except (OSError, ValueError) as error:
        if Path(name).exists():
            raise InputError(f"{name} holds no encoder. Give a folder saved by transformers.") from error
    try:
        # One quick question first: transformers would try an unreachable host for minutes.
        address = huggingface_hub.hf_hub_url(name, "config.json", revision=revision)
        huggingface_hub.get_hf_file_metadata(address, timeout=5)
        logger.info("Downloading the encoder %s", name)
        return load(download=True)
    except Exception as error:  # of the hub, of its HTTP client or of transformers: they share no base
        pinned = f" --revision {revision}" if revision else ""
        raise InputError(
            f"The encoder {name} is not on this machine and could not be downloaded "
            f"({textwrap.shorten(str(error), 120)}). Check the name and the network, or run "
            f"`hf download {name}{pinned}` elsewhere and copy it to {huggingface_hub.constants.HF_HUB_CACHE}"
        ) from error
