"""What the lesson gives you. There is nothing to fill in here."""

import numpy as np
import torch
from torch import Tensor


def lesson_series() -> Tensor:
    """Return sin(t) + 0.1 * noise for t = 0, 0.1, ... 99.9.

    >>> lesson_series().shape
    torch.Size([1000])
    """
    t = np.arange(1000) / 10
    noise = np.random.default_rng(0).normal(size=len(t))
    return torch.tensor(np.sin(t) + 0.1 * noise, dtype=torch.float32)
