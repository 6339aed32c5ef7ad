import numpy as np
import torch

ROTATION_EXPLANATION = """Every line through the origin is turned by 30 degrees, so none is mapped to itself.
The eigenvalues are exp(+-30i degrees), of modulus 1: a gradient changes direction but keeps its length."""


def rotation(degrees):
    z = np.exp(1j * np.deg2rad(degrees))
    return torch.tensor([[z.real, -z.imag], [z.imag, z.real]]).float()


def has_real_eigenvectors(W):
    return bool(torch.linalg.eigvals(W.double()).imag.eq(0).all())


def length_after(x, degrees, n):
    return float(x.norm())  # turning never stretches


def rotation_findings():
    return dict(
        no_real_eigenvector="turns_every_line",
        length="constant",
        radius_one=["some_may_fade", "no_exponential_growth"],
    )
