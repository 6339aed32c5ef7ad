"""Exercise 2: why a rotation by 30 degrees has no real eigenvector, and the length of R^n x."""

import math

import torch
from torch import Tensor

# In your own words: why has the rotation no real eigenvector, and what does it do to a gradient?
ROTATION_EXPLANATION = ""


def rotation(degrees: float) -> Tensor:
    """Return the (2, 2) matrix that turns column vectors anticlockwise by `degrees`.

    Range: degrees is from -60 to 405, and need not be whole.

    >>> (rotation(90) @ torch.tensor([2., 1.])).round()
    tensor([-1.,  2.])
    """
    raise NotImplementedError("ex2_rotation.rotation")


def has_real_eigenvectors(W: Tensor) -> bool:
    """Return whether the real (2, 2) matrix W has a real eigenvector. Leave W unchanged.

    No test comes near the boundary between yes and no, except with exact multiples of the identity.

    Range: W is zero, or has entries of a scale from 0.01 to 200.

    >>> has_real_eigenvectors(torch.tensor([[1., 5.], [0., 2.]]))
    True
    >>> has_real_eigenvectors(torch.tensor([[1., -2.], [3., 1.]]))
    False
    """
    raise NotImplementedError("ex2_rotation.has_real_eigenvectors")


def length_after(x: Tensor, degrees: float, n: int) -> float:
    """Return the Euclidean length of R^n x, where R turns by `degrees`.

    x has shape (2,), and n may be 0. Leave x unchanged.

    Range: x's entries are up to 4 in size, degrees is from -100 to 212.5, and n from 0 to 50.

    >>> round(length_after(torch.tensor([3., 4.]), 30, 0), 4)
    5.0
    """
    raise NotImplementedError("ex2_rotation.length_after")


def rotation_findings() -> dict[str, str | list[str]]:
    """Return your answers about R, the rotation by 30 degrees, as {question: option}.

    Where a question says "all that hold", give a list. A question earns its share only when exactly
    the right options are chosen.

    no_real_eigenvector: Why has R no real eigenvector? Choose one.
        not_symmetric: Only symmetric matrices have real eigenvectors.
        turns_every_line: R moves every non-zero vector off the line that it lies on.
        determinant_one: A matrix with determinant 1 stretches nothing, and an eigenvector must stretch.
        no_eigenvalues: Its characteristic polynomial has no roots of any kind.

    length: What happens to the length of R^n x as n grows? Choose one.
        shrinks: It shrinks by cos(30 degrees) = 0.866 a step, the real part of the eigenvalues.
        oscillates: It rises and falls, and is back where it began every 12 steps.
        constant: It stays the length of x.
        depends_on_x: It grows for some x and shrinks for others.

    radius_one: What follows when some matrix W has spectral radius 1? Choose all that hold.
        keeps_every_length: W keeps the length of every vector.
        no_exponential_growth: In the long run W^n x cannot grow exponentially.
        stays_bounded: The length of W^n x stays below some bound, whatever n is.
        some_may_fade: W^n x may still fade to zero for some non-zero x.
        has_fixed_vector: Some real non-zero x has Wx = x.

    >>> sorted(rotation_findings())
    ['length', 'no_real_eigenvector', 'radius_one']
    """
    raise NotImplementedError("ex2_rotation.rotation_findings")


if __name__ == "__main__":
    from . import lab

    lab.main(lab.rotation_experiment, globals())
