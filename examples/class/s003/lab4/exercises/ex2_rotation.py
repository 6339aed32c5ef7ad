import math
import torch
from torch import Tensor

ROTATION_EXPLANATION = ""


def rotation(degrees: float) -> Tensor:
    return torch.linalg.matrix_exp(torch.tensor([[0.0, -1.0], [1.0, 0.0]]) * degrees * torch.pi / 180)


def has_real_eigenvectors(W: Tensor) -> bool:
    import numpy as np

    M = np.array(W.tolist())
    return np.trace(M) ** 2 >= 4 * np.linalg.det(M)


def length_after(x: Tensor, degrees: float, n: int) -> float:
    for _ in range(n):
        x = rotation(degrees).to(x) @ x
    return x.square().sum().sqrt()


def rotation_findings() -> dict[str, str | list[str]]:
    return {
        "no_real_eigenvector": "turns_every_line",
        "length": ["constant"],
        "radius_one": ["no_exponential_growth", "some_may_fade"],
    }
