import torch
from torch import Tensor


def is_eigenpair(W: Tensor, lam: float, v: Tensor, tol: float = 1e-4) -> bool:
    size = torch.dist(v, torch.zeros_like(v)).item()
    return size != 0 and torch.dist(W @ v, lam * v).item() <= tol * size


def spectral_radius(W: Tensor) -> float:
    return max(abs(value) for value in torch.linalg.eigvals(W).tolist())


def with_spectral_radius(W: Tensor, radius: float) -> Tensor:
    factor = radius / spectral_radius(W)
    return factor * W


def gradient_after(W: Tensor, steps: int) -> float:
    raise NotImplementedError
