import torch

def is_eigenpair(W, lam, v, tol=1e-4):
    difference = torch.matmul(W, v) - lam*v
    return (torch.norm(difference) <= tol*torch.norm(v)).item()

def spectral_radius(W):
    eigenvalues = torch.linalg.eigvals(W)
    return torch.max(torch.abs(eigenvalues.real)).item()

def with_spectral_radius(W, radius):
    current = spectral_radius(W)
    return W/current*radius

def gradient_after(W, steps):
    grad = torch.ones(W.shape[0])
    for i in range(steps):
        grad = torch.matmul(W.t(), grad)
    return torch.norm(grad).item()
