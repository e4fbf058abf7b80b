"""A pretrained transformer from the Hugging Face Hub or a folder, and the vectors that it gives."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from dataset_prep.errors import InputError
from dataset_prep.opinions.words import Indexes

# Enough rows for fast matrix products, and few enough to stay in the processor's cache.
_TOKENS_A_PASS = {"cpu": 1536, "cuda": 65536}


def hardware() -> tuple[torch.device, torch.dtype]:
    """Where to compute. A CPU with bfloat16 instructions is about four times as fast in that type."""
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32


class Encoder:
    def __init__(self, name: str, revision: str | None = None) -> None:
        self.device, self.dtype = hardware()
        self.tokenizer, model = _load(name, revision)
        self.model = model.to(self.device, self.dtype).eval().requires_grad_(False)
        self.width: int = model.config.hidden_size

    def embed(self, texts: Sequence[str], max_tokens: int = 128) -> Tensor:
        """The mean of each text's token vectors, scaled to length one: [texts, width], on the CPU."""
        vectors = torch.zeros(len(texts), self.width)
        if texts:
            tokens = self.tokenizer(list(texts), truncation=True, max_length=max_tokens)["input_ids"]
            for rows in self.passes(np.array([len(ids) for ids in tokens])):
                ids = torch.tensor([tokens[row] for row in rows], device=self.device)
                vectors[rows] = self.model(ids).last_hidden_state.float().mean(1).cpu()
        return torch.nn.functional.normalize(vectors)

    def passes(self, lengths: Indexes) -> Iterator[Indexes]:
        """Batches of equally long texts. With no padding, no work is wasted and no text affects another."""
        for length in np.unique(lengths[lengths > 0]):
            rows = np.flatnonzero(lengths == length)
            yield from np.array_split(rows, -(-len(rows) * length // _TOKENS_A_PASS[self.device.type]))


def _load(name: str, revision: str | None) -> tuple[Any, Any]:
    def load(offline: bool) -> tuple[Any, Any]:
        settings = {"revision": revision, "local_files_only": offline}
        return (
            transformers.AutoTokenizer.from_pretrained(name, **settings),
            transformers.AutoModel.from_pretrained(name, **settings),
        )

    transformers.logging.disable_progress_bar()
    try:
        return load(offline=True)
    except OSError:
        pass
    try:
        return load(offline=False)
    except OSError as error:
        raise InputError(f"Cannot load the encoder {name}: {error}") from error
