import torch
from torch import Tensor


def is_eigenpair(W: Tensor, lam: float, v: Tensor, tol: float = 0.0001) -> bool:
    miss = (W - lam * torch.eye(len(v))) @ v
    return (v != 0).any() & (miss @ miss <= tol**2 * (v @ v))


def spectral_radius(W: Tensor) -> float:
    import numpy as np

    return max(abs(np.linalg.eigvals(W.double().numpy())))


def with_spectral_radius(W: Tensor, radius: float) -> Tensor:
    W = W.clone()
    W /= torch.linalg.eigvals(W).abs().max()
    W *= radius
    return W


def gradient_after(W: Tensor, steps: int) -> float:
    return torch.linalg.matrix_power(W, steps).sum(0).norm()
