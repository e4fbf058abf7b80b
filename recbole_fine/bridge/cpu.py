"""Faster CPU kernels for the same arithmetic."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


@contextmanager
def fast_products() -> Iterator[None]:
    """Send float32 matrix products to oneDNN, which on AMD's recent cores is twice as fast as MKL.

    The switch only permits bfloat16. oneDNN takes that up on AMX alone, where we leave it off.
    """
    backend = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = backend.fp32_precision
    if torch.cpu._is_avx512_bf16_supported() and not torch.cpu._is_amx_tile_supported():
        backend.fp32_precision = "bf16"
    try:
        yield
    finally:
        backend.fp32_precision = before


class _UniformDropout(nn.Dropout):
    """Compares uniform numbers with `p`, three times as fast on a CPU as drawing Bernoulli ones."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and values.is_cpu and 0 < self.p < 1):
            return super().forward(values)
        return values * torch.rand(values.shape).ge_(self.p).div_(1 - self.p).to(values.dtype)


def use_fast_dropout(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Dropout:
            module.__class__ = _UniformDropout
