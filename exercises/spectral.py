"""Eigenvalues, and what they do to a gradient.

W is any real square matrix: it need not be symmetric, and its eigenvalues may be complex.
"""

import torch
from torch import Tensor


def is_eigenpair(W: Tensor, lam: float, v: Tensor, tol: float = 1e-4) -> bool:
    """Return whether v is not zero and |Wv - lam v| <= tol |v|, where |.| is Euclidean length.

    Shapes: W (n, n), v (n,); lam is a real number. Leave the arguments unchanged.

    Range: n is at least 1, v is zero or from 1e-10 to 1000 long, lam may be 0 or negative, and tol is
    from 0 to 0.2. Keep the defaults.

    >>> W = torch.tensor([[2., 1.], [0., 5.]])
    >>> is_eigenpair(W, 2., torch.tensor([7., 0.])), is_eigenpair(W, 5., torch.tensor([0., 1.]))
    (True, False)
    """
    raise NotImplementedError("spectral.is_eigenpair")


def spectral_radius(W: Tensor) -> float:
    """Return the largest modulus of an eigenvalue of W, shape (n, n). Leave W unchanged.

    Range: n is at least 1, and W is zero or has entries of a scale from 1e-10 to 1e6.

    >>> round(spectral_radius(torch.tensor([[0., -4.], [1., 0.]])), 4)  # the eigenvalues are 2i and -2i
    2.0
    """
    raise NotImplementedError("spectral.spectral_radius")


def with_spectral_radius(W: Tensor, radius: float) -> Tensor:
    """Return W times the positive number that makes its spectral radius `radius`.

    `radius` is positive, and W's own spectral radius is not zero. Leave W unchanged.

    Range: n is at least 1, W's entries are of a scale from 1e-10 to 1e6, and radius is from 0.01 to 4.

    >>> with_spectral_radius(torch.tensor([[2., 6.], [0., -4.]]), 1.)
    tensor([[ 0.5000,  1.5000],
            [ 0.0000, -1.0000]])
    """
    raise NotImplementedError("spectral.with_spectral_radius")


def gradient_after(W: Tensor, steps: int) -> float:
    """Return the Euclidean length of a vector g of ones after `steps` backward steps.

    A backward step replaces g with (W transposed) times g. W is (n, n), and `steps` may be 0.
    Leave W unchanged.

    Range: n is at least 1, steps is from 0 to 110, and the length may shrink to 1e-12 or grow to 1e10.

    >>> gradient_after(torch.tensor([[3., 1.], [0., 3.]]), 1)  # g becomes [3, 4]
    5.0
    """
    raise NotImplementedError("spectral.gradient_after")


if __name__ == "__main__":
    from . import lab

    lab.main([lab.spectral_experiment, lab.eigenvalue_experiment], globals())
