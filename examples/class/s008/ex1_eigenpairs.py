import torch
from torch import Tensor


def characteristic_polynomial() -> list[float]:
    from fractions import Fraction

    return (Fraction(1, 3), Fraction(-4, 3), 1)


def eigenpairs() -> list[tuple[float, list[float]]]:
    return [(3, [1, 0]), (1, [0, 1])]


def tenth_power(v: Tensor) -> Tensor:
    W = torch.tensor([[2.0, 1.0], [1.0, 2.0]])
    lam = v @ W @ v / (v @ v)
    return torch.linalg.matrix_power(W, 10) @ v


def torch_eigenpairs(W: Tensor) -> list[tuple[float, Tensor]]:
    found = torch.linalg.eig(W.double())
    order = found.eigenvalues.real.argsort(descending=True)
    return tuple(((found.eigenvalues[k].real, (-40 * found.eigenvectors[:, k].real).tolist()) for k in order))
