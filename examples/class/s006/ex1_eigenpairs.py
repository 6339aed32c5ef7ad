"""Exercise 1."""
import torch


def characteristic_polynomial():
    """(2 - l)(2 - l) - 1"""
    return [1, -4, 3]


def eigenpairs():
    """Normalised."""
    r = 2**-0.5
    return [(3, [r, r]), (1, [r, -r])]


def tenth_power(v):
    """Just multiply."""
    return torch.matrix_power(torch.tensor([[2.0, 1.0], [1.0, 2.0]]), 10) @ v
