"""A known right answer. It uses what students' answers use, so a sandbox that breaks them breaks it."""

from pathlib import Path

import numpy as np
import torch

# Adam's first update moves a weight by the learning rate, against its gradient.
EXPECTED = {"the gradient": 6.0, "the updated weight": 2.5, "the radius": 3.0, "the NumPy product": 64.0}


def known_answer(task: object = None) -> dict[str, float]:
    """autograd, an optimiser, a recurrent layer, linear algebra, NumPy and a saved file"""
    weight = torch.tensor(3.0, requires_grad=True)
    weight.square().backward()
    torch.optim.Adam([weight], lr=0.5).step()
    # Large enough that torch enters OpenMP, which some builds start only then.
    torch.nn.LSTM(1, 16)(torch.ones(3, 4096, 1))[0].sum().backward()
    if task:
        # More than the free room that a process may have inherited. It is never touched, so it is quick.
        torch.empty(2**23)
        torch.save(weight.grad, "gradient.pt")
        weight.grad = torch.load("gradient.pt")
        Path("gradient.pt").unlink()
    radius = torch.linalg.eigvals(torch.tensor([[2.0, 1.0], [1.0, 2.0]])).abs().max()
    product = (np.ones((64, 64)) @ np.ones((64, 64)))[0, 0]
    values = weight.grad, weight.detach(), radius, product
    return dict(zip(EXPECTED, map(float, values), strict=True))  # type: ignore[arg-type]
