import math
import torch
from torch import Tensor

ROTATION_EXPLANATION = ""


def rotation(degrees: float) -> Tensor:
    return torch.linalg.matrix_exp(torch.tensor([[0.0, -1.0], [1.0, 0.0]]) * degrees * torch.pi / 180)


def has_real_eigenvectors(W: Tensor) -> bool:
    (a, b), (c, d) = W.tolist()
    return (a - d) ** 2 + b * c >= 0


def length_after(x: Tensor, degrees: float, n: int) -> float:
    return math.hypot(*x)


def rotation_findings() -> dict[str, str | list[str]]:
    return {
        "no_real_eigenvector": "turns_every_line",
        "length": "constant",
        "radius_one": {"some_may_fade", "no_exponential_growth"},
    }
