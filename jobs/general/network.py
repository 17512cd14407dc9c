"""One member of the general model's network in PyTorch, which only training needs.

`timearrow.kernels.network` computes the same, and says how the symmetries are kept.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from timearrow.analyses.model.general.features import GROUP_EDGES, WIDTH
from timearrow.kernels.model.features import SCALES
from timearrow.kernels.network.forward import ODD

_UNITS, _MIXERS = 64, 32
_DROPOUT = {"features": 0.15, "units": 0.2, "scales": 0.1}
_HADAMARD = torch.tensor([[1.0, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]])
_DRAWS = 2**21


class Member(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Parameter(torch.randn(WIDTH, _UNITS) * 0.7 / WIDTH**0.5)
        self.scale_bias = nn.Parameter(torch.zeros(SCALES, _UNITS))
        self.span_weight = nn.Parameter(torch.randn(_UNITS) * 0.05)
        self.scale_gain = nn.Parameter(torch.full((SCALES, _UNITS), 0.5))
        self.second = nn.Parameter(torch.randn(4, _UNITS, _MIXERS) * 0.7 / _UNITS**0.5)
        self.second_bias = nn.Parameter(torch.zeros(_MIXERS))
        self.last = nn.Parameter(torch.randn(_UNITS + _MIXERS) * 0.05)
        self._kept = {name: (torch.rand(_DRAWS) >= p) / (1 - p) for name, p in _DROPOUT.items()}

    def forward(self, inputs: Tensor, log_spans: Tensor, scales: Tensor) -> Tensor:
        """A score for each example, from a row for each of its scales, the finest first."""
        inputs = inputs * self._dropout("features", *inputs.shape)
        sizes = np.diff(GROUP_EDGES).tolist()
        # Half precision makes this product, which is most of the work, three times as fast.
        pairs = inputs.bfloat16().split(sizes, dim=1), self.first.bfloat16().split(sizes)
        groups = [product.float() for product in map(torch.mm, *pairs)]
        at_scale = functional.one_hot(scales, SCALES).float()
        groups[0] = groups[0] + at_scale @ self.scale_bias + log_spans[:, None] * self.span_weight
        gains = at_scale @ self.scale_gain * self._dropout("units", len(inputs), _UNITS)
        gains = gains * self._dropout("scales", len(inputs), 1)
        copies, owners = _mixed(torch.stack(groups)).relu() * gains, (scales == 0).cumsum(0) - 1
        pooled = _mixed(torch.zeros(4, owners[-1] + 1, _UNITS).index_add(1, owners, copies)) / 4
        mixers = _mixed((_mixed(pooled @ self.second) + self.second_bias).relu()) / 4
        return torch.cat([pooled[ODD], mixers[ODD]], dim=1) @ self.last

    def optimisers(self, decay: float) -> list[torch.optim.Optimizer]:
        """Muon suits the first layer, whose inputs are much alike. Biases do not decay."""
        others = [self.scale_bias, self.span_weight, self.scale_gain, self.second_bias]
        groups = [{"params": [self.second, self.last]}, {"params": others, "weight_decay": 0}]
        return [
            torch.optim.Muon([self.first], weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(groups, weight_decay=decay, fused=True),
        ]

    def weights(self) -> dict[str, np.ndarray]:
        """Its share of the fields of the package's `Network`."""
        by_scale = [self.scale_bias, self.span_weight.expand(SCALES, -1), self.scale_gain]
        tensors = {name: getattr(self, name) for name in ("first", "second", "second_bias", "last")}
        tensors["by_scale"] = torch.stack(by_scale, dim=1)
        return {name: tensor.detach().numpy() for name, tensor in tensors.items()}

    def _dropout(self, name: str, rows: int, columns: int) -> Tensor | float:
        """Cut from one long draw, since drawing afresh would cost more than the network."""
        if not self.training:
            return 1.0
        start = int(torch.randint(_DRAWS - rows * columns, ()))
        return self._kept[name][start : start + rows * columns].view(rows, columns)


def _mixed(four: Tensor) -> Tensor:
    return (_HADAMARD @ four.reshape(4, -1)).view(four.shape)
