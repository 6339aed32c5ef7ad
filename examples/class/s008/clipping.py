import math
from collections.abc import Iterable
import torch
from torch import Tensor


def clip_gradients(parameters: Iterable[Tensor], max_norm: float) -> float:
    gradients = [p.grad for p in parameters if p.grad is not None]
    norm = math.sqrt(sum((torch.sum(g**2).item() for g in gradients)))
    if norm > 0:
        for g in gradients:
            g.mul_(max_norm / norm)
    return norm
