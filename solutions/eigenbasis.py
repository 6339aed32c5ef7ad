"""Powers of a matrix in its eigenbasis, and why the largest eigenvalue wins.

The columns of V are real, independent eigenvectors. They need not be orthogonal, or have length 1.
"""

import torch
from torch import Tensor


def eigen_coordinates(V: Tensor, x: Tensor) -> Tensor:
    """Return the vector c with V c = x: how much of each eigenvector there is in x.

    Shapes: V (d, d), with independent columns of any length and at any angles; x and the result (d,).
    Leave the arguments unchanged.

    Range: d is at least 1, and V's entries are of a scale from 1e-6 to 1000.

    >>> eigen_coordinates(torch.tensor([[1., 1.], [0., 2.]]), torch.tensor([3., 4.]))
    tensor([1., 2.])
    """
    # BEGIN SOLUTION
    return torch.linalg.solve(V, x)
    # END SOLUTION


def power_from_eigenpairs(lams: Tensor, V: Tensor, x: Tensor, n: int) -> Tensor:
    """Return W^n x, for the matrix W whose eigenvalue lams[k] has the eigenvector V[:, k].

    Shapes: lams, x and the result (d,); V (d, d), with independent columns of any length and at any
    angles. The eigenvalues are real, in any order, and may be negative, zero or repeated. n is 0 or
    more, and W^0 is the identity. Leave the arguments unchanged.

    Range: d is at least 1, lams is from -2 to 2, n from 0 to 121, V's scale from 0.001 to 2, and the
    result's from 1e-10 to 1e19.

    >>> V = torch.tensor([[1., 1.], [0., 2.]])
    >>> power_from_eigenpairs(torch.tensor([2., -1.]), V, torch.tensor([3., 4.]), n=3)
    tensor([ 6., -4.])
    """
    # BEGIN SOLUTION
    coordinates = eigen_coordinates(V, x)  # checkpoint: the coordinates of x in the eigenbasis
    stretched = lams**n * coordinates  # checkpoint: the coordinates after n steps
    return V @ stretched
    # END SOLUTION


if __name__ == "__main__":
    from . import deeper_lab

    deeper_lab.main(deeper_lab.eigenbasis_experiment, globals())
