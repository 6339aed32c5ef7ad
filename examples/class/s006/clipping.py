import math
from collections.abc import Iterable
import torch
from torch import Tensor


def clip_gradients(parameters: Iterable[Tensor], max_norm: float) -> float:
    parameters = [p for p in parameters if p.grad is not None]
    if not parameters:
        return 0
    norm = torch.stack([p.grad.norm() for p in parameters]).norm()
    for p in parameters:
        p.grad.data *= torch.clamp(max_norm / (norm + 1e-06), max=1)
    return norm
