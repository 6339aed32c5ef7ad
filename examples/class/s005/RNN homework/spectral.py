import torch

def spectral_radius(W):
    return float(torch.linalg.eig(W)[0].abs().max())

def with_spectral_radius(W, radius)
    return W.mul(radius / spectral_radius(W))

def gradient_after(W, steps):
    g = torch.ones(W.size(0))
    for _ in range(steps):
        g = g @ W
    return float(g.norm())
