"""Exercise 1: find the eigenpairs of W = [[2, 1], [1, 2]] by hand, and check them with torch."""

import torch
from torch import Tensor


def characteristic_polynomial() -> list[float]:
    """Return the coefficients of lam^2, lam and 1 in det(W - lam I), for W = [[2, 1], [1, 2]].

    Any non-zero multiple of the three is right. For [[5, 0], [0, 7]] an answer would be [1, -12, 35].

    >>> len(characteristic_polynomial())
    3
    """
    # BEGIN SOLUTION
    # (2 - lam)^2 - 1 = lam^2 - 4 lam + 3
    return [1, -4, 3]
    # END SOLUTION


def eigenpairs() -> list[tuple[float, list[float]]]:
    """Return both (eigenvalue, eigenvector) pairs of W = [[2, 1], [1, 2]].

    Any order, any sign and any non-zero scale; three significant digits are enough.
    For [[5, 0], [0, 7]] an answer would be [(5, [1, 0]), (7, [0, 1])].

    >>> [len(vector) for value, vector in eigenpairs()]
    [2, 2]
    """
    # BEGIN SOLUTION
    # The polynomial's roots are 3 and 1; each vector solves (W - lam I) v = 0.
    return [(3, [1, 1]), (1, [1, -1])]
    # END SOLUTION


def tenth_power(v: Tensor) -> Tensor:
    """Return W^10 v, shape (2,), for W = [[2, 1], [1, 2]] and either of its eigenvectors v.

    v may have any sign and scale. Within 1% of the result's length is enough. Leave v unchanged.
    For [[5, 0], [0, 7]] and v = [-2, 0] the answer would be [-19531250, 0].

    Range: v's entries are from 1e-6 to 200 in size.

    >>> tenth_power(torch.linalg.eigh(torch.tensor([[2., 1.], [1., 2.]])).eigenvectors[:, 0]).shape
    torch.Size([2])
    """
    # BEGIN SOLUTION
    W = torch.tensor([[2.0, 1.0], [1.0, 2.0]])
    # W only stretches an eigenvector, so ten steps are one multiplication by lam^10.
    lam = (v @ W @ v) / (v @ v)
    return lam**10 * v
    # END SOLUTION


def torch_eigenpairs(W: Tensor) -> list[tuple[float, Tensor]]:
    """Return all (eigenvalue, eigenvector) pairs of W, as torch.linalg.eig finds them.

    W is (n, n), real, not always symmetric, and has distinct real eigenvalues. Return real numbers
    and real vectors: a complex type fails. Any order, sign and scale. Leave W unchanged.

    Range: n is at least 1, and an eigenvalue may be 0 or negative.

    >>> pairs = torch_eigenpairs(torch.tensor([[5., 1.], [0., 7.]]))
    >>> sorted((round(float(value)), round(float(v[1] / v[0]))) for value, v in pairs)
    [(5, 0), (7, 2)]
    """
    # BEGIN SOLUTION
    values, vectors = torch.linalg.eig(W)  # checkpoint: the eigenvalues and eigenvectors
    # The eigenvectors are the columns. Taking real parts is safe only because these eigenvalues are real.
    return [(values[k].real.item(), vectors[:, k].real) for k in range(len(W))]
    # END SOLUTION
