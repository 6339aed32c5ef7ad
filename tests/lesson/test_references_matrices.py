"""The reference eigenvalue tasks and clipping, against torch and matrices with a known spectrum."""

import cmath
import math

import pytest
import torch
from hypothesis import given, strategies
from torch import nn

from solutions.clipping import clip_gradients
from solutions.ex1_eigenpairs import characteristic_polynomial, eigenpairs, tenth_power, torch_eigenpairs
from solutions.ex2_rotation import has_real_eigenvectors, length_after, rotation
from solutions.spectral import gradient_after, is_eigenpair, spectral_radius, with_spectral_radius

from .references import close, quick, seeds, sizes, uniform

W = torch.tensor([[2.0, 1.0], [1.0, 2.0]])
angles = strategies.floats(-720, 720)


def disguised(core, draw):
    """Return a matrix with the eigenvalues of `core`, and the well-conditioned basis that made it."""
    basis = torch.eye(len(core)) + draw(*core.shape) / (2 * len(core))
    return basis @ core @ basis.inverse(), basis


@quick
@given(seeds, sizes, angles, strategies.floats(0.1, 5))
def test_the_spectral_radius_is_the_one_built_in(seed, n, degrees, radius):
    draw = uniform(seed)
    M, _ = disguised(torch.block_diag(1.5 * rotation(degrees), draw(n).diag()), draw)
    close(spectral_radius(M), 1.5)
    close(with_spectral_radius(M, radius), M * radius / 1.5)


@quick
@given(seeds, sizes)
def test_the_eigenpairs_are_those_built_in(seed, n):
    values = torch.arange(n) - 1.0
    M, basis = disguised(values.diag(), uniform(seed))
    found = sorted(torch_eigenpairs(M), key=lambda pair: pair[0])
    for (lam, v), value, column in zip(found, values.tolist(), basis.T, strict=True):
        close(lam, value)
        close(torch.cosine_similarity(v, column, dim=0).abs().item(), 1.0)
        assert is_eigenpair(M, value, -50 * column)
        assert not is_eigenpair(M, value + 1e-3, column / 50)
        assert not is_eigenpair(M, value, 0 * column)


@quick
@given(seeds, sizes, strategies.integers(0, 6))
def test_gradient_after_is_autograds_through_a_linear_recurrence(seed, n, steps):
    M = uniform(seed)(n, n)
    first = torch.zeros(n, requires_grad=True)
    (torch.linalg.matrix_power(M, steps) @ first).sum().backward()
    close(gradient_after(M, steps), first.grad.norm().item())


@quick
@given(seeds, strategies.lists(strategies.lists(sizes, max_size=3), max_size=4), strategies.floats(0.1, 10))
def test_clip_gradients_is_torchs(seed, shapes, max_norm):
    def clipped(clip):
        draw = uniform(seed)
        parameters = [nn.Parameter(draw(*shape)) for shape in [[2], *shapes]]
        for parameter in parameters[1:]:
            parameter.grad = draw(*parameter.shape)
        return float(clip(iter(parameters), max_norm)), [parameter.grad for parameter in parameters]

    close(clipped(clip_gradients), clipped(nn.utils.clip_grad_norm_))


@pytest.mark.parametrize("lam", [-1.0, 0.0, 2.5])
def test_the_polynomial_is_the_determinant(lam):
    a, b, c = characteristic_polynomial()
    close(a * lam**2 + b * lam + c, torch.det(W - lam * torch.eye(2)).item())


def test_the_pairs_by_hand_are_torchs():
    close(sorted(float(lam) for lam, _ in eigenpairs()), torch.linalg.eigvalsh(W).tolist())
    for lam, entries in eigenpairs():
        v = -0.5 * torch.tensor(entries)
        close(W @ v, lam * v)
        close(tenth_power(v), torch.linalg.matrix_power(W, 10) @ v)


@quick
@given(seeds, angles, strategies.integers(0, 50))
def test_a_rotation_multiplies_by_a_complex_number_of_modulus_one(seed, degrees, n):
    x = uniform(seed)(2)
    turned = complex(*x.tolist()) * cmath.rect(1, math.radians(degrees))
    close((rotation(degrees) @ x).tolist(), [turned.real, turned.imag])
    close(length_after(x, degrees, n), abs(turned))


def test_has_real_eigenvectors_agrees_with_torchs_eigenvalues():
    matrices = uniform(0)(200, 2, 2)
    real = (torch.linalg.eigvals(matrices.double()).imag == 0).all(1).tolist()
    assert [has_real_eigenvectors(M) for M in matrices] == real
    assert set(real) == {True, False}
