"""Eigenvalues."""
import numpy as np


def spectral_radius(W):
    """Largest |lambda|."""
    return np.abs(np.linalg.eigvals(W.numpy())).max()


def with_spectral_radius(W, radius):
    """Rescale W."""
    W *= radius / float(spectral_radius(W))
    return W


def gradient_after(W, steps):
    """Push a vector of ones backwards."""
    A, g = W.numpy().T, np.ones(len(W))
    done = 0
    while done < steps:
        g = A.dot(g)
    return np.linalg.norm(g)
