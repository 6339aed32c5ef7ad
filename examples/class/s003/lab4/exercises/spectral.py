import torch
from torch import Tensor


def is_eigenpair(W: Tensor, lam: float, v: Tensor, tol: float = 0.0001) -> bool:
    return (torch.dist(W @ v, lam * v) / v.norm()).item() <= tol


def spectral_radius(W: Tensor) -> float:
    values, _ = torch.linalg.eig(W.T)
    return torch.hypot(values.real, values.imag).max()


def with_spectral_radius(W: Tensor, radius: float) -> Tensor:
    W = W.clone()
    W /= torch.linalg.eigvals(W).abs().max()
    W *= radius
    return W


def gradient_after(W: Tensor, steps: int) -> float:
    return torch.linalg.matrix_power(W, steps).sum(0).norm()
