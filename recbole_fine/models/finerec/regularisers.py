"""What keeps FineRec from overfitting within a few epochs. The paper has neither."""

from typing import Any

import torch
from torch import Tensor, nn


class WeightAverage(nn.Module):
    """A moving average of a module's weights over about `span` training examples; with 0, the weights."""

    def __init__(self, module: nn.Module, span: float) -> None:
        super().__init__()
        self.span = span
        self.seen = nn.Buffer(torch.zeros((), dtype=torch.int64))
        for number, weight in enumerate(module.parameters() if span else ()):
            self.register_buffer(f"weight{number}", weight.detach().clone())

    @torch.no_grad()
    def update(self, module: nn.Module, examples: int) -> None:
        self.seen += examples
        # Early on the span is shorter, so that the random start is soon forgotten.
        rate = examples / max(examples, min(self.span, int(self.seen) / 4))
        for name, average in self.weights(module).items():
            average.lerp_(module.get_parameter(name), rate)

    def weights(self, module: nn.Module) -> dict[str, Tensor]:
        """The averages, under the module's names for its weights."""
        named = enumerate(module.named_parameters() if self.span else ())
        return {name: self.get_buffer(f"weight{number}") for number, (name, _) in named}


def half_squared_norm(module: nn.Module) -> Tensor:
    norms: list[Tensor] = [_HalfSquaredNorm.apply(weight) for weight in module.parameters()]
    return torch.stack(norms).sum()


class _HalfSquaredNorm(torch.autograd.Function):
    """One pass over a table each way, where autograd takes five."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor) -> Tensor:
        ctx.save_for_backward(weight)
        return weight.flatten().dot(weight.flatten()) / 2

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        weight: Tensor = ctx.saved_tensors[0]
        return grad * weight
