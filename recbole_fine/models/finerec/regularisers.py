"""What keeps FineRec from overfitting within a few epochs. The paper has neither."""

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
        self.seen.add_(examples)
        # Early on the span is shorter, so that the random start is soon forgotten.
        rate = examples / max(examples, min(self.span, int(self.seen) / 4))
        for name, average in self.weights(module).items():
            average.lerp_(module.get_parameter(name), rate)

    def weights(self, module: nn.Module) -> dict[str, Tensor]:
        """The averages, under the module's names for its weights."""
        named = enumerate(module.named_parameters() if self.span else ())
        return {name: self.get_buffer(f"weight{number}") for number, (name, _) in named}


def decay_weights(module: nn.Module, rate: float) -> None:
    """An optimiser's `weight_decay`, for a rate that is only known once the data is."""

    def add_penalty(weight: Tensor) -> None:
        assert weight.grad is not None
        weight.grad.add_(weight.detach(), alpha=rate)

    for weight in module.parameters():
        weight.register_post_accumulate_grad_hook(add_penalty)
