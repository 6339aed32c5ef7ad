import numpy as np
import torch


def is_eigenpair(W, lam, v, tol=1e-4):
    if not v.any():
        return False
    return bool((W.mv(v) - lam * v).norm() <= tol * v.norm())


def spectral_radius(W):
    return float(max(abs(np.linalg.eigvals(W.double().numpy()))))


def with_spectral_radius(W, radius):
    return radius * W / spectral_radius(W)


def gradient_after(W, steps):
    return float(torch.linalg.matrix_power(W.double(), steps).sum(0).norm())
