import math
from collections.abc import Iterable
import torch
from torch import Tensor


def clip_gradients(parameters: Iterable[Tensor], max_norm: float) -> float:
    import numpy as np

    held = {p: p.grad.numpy().astype(float) for p in parameters if p.grad is not None}
    norm = np.sqrt(sum(((g**2).sum() for g in held.values())))
    for p, g in held.items():
        p.grad = torch.tensor(g * max_norm / max(norm, max_norm), dtype=p.dtype)
    return norm
