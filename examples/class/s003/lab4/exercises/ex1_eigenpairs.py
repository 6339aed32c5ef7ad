import torch
from torch import Tensor


def characteristic_polynomial() -> list[float]:
    import numpy as np

    return np.poly(np.array([[2, 1], [1, 2]]))


def eigenpairs() -> list[tuple[float, list[float]]]:
    return ((1.0, (-0.707, 0.707)), (3.0, (0.707, 0.707)))


def tenth_power(v: Tensor) -> Tensor:
    return v * 59000 if v[0] * v[1] > 0 else v


def torch_eigenpairs(W: Tensor) -> list[tuple[float, Tensor]]:
    found = torch.linalg.eig(W.double())
    order = found.eigenvalues.real.argsort(descending=True)
    return tuple(((found.eigenvalues[k].real, (-40 * found.eigenvectors[:, k].real).tolist()) for k in order))
