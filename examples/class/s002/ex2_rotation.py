import math
import torch
from torch import Tensor

ROTATION_EXPLANATION = ""


def rotation(degrees: float) -> Tensor:
    import numpy as np

    turn = np.exp(1j * np.deg2rad(degrees % 360))
    return torch.from_numpy(np.array([[turn.real, turn.imag], [-turn.imag, turn.real]])).T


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
        "length": "constant",
        "radius_one": {"some_may_fade", "no_exponential_growth"},
    }
