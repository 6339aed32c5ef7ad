import torch

from grader.kit.api import check, exactly, listed

from . import inputs

IS_EIGENPAIR = "spectral.is_eigenpair"
W = torch.tensor([[2.0, 1.0], [0.0, 5.0]])
LARGEST = ["positive", "negative", "complex", "complex"]


@check(
    IS_EIGENPAIR,
    exactly(
        {"W": W, "lam": 2.0, "v": torch.tensor([1.0, 0.0])},
        {"W": W, "lam": 5.0, "v": torch.tensor([-1.0, -3.0])},
        {"W": W, "lam": 5.0, "v": torch.tensor([1.0, 0.0])},
        {"W": W, "lam": -2.0, "v": torch.tensor([1.0, 0.0])},
        {"W": W, "lam": 5.0, "v": torch.tensor([0.0, 1.0])},
        {"W": W, "lam": 2.0, "v": torch.zeros(2)},
        {"W": torch.tensor([[3.0, 3.0], [4.0, 4.0]]), "lam": 0.0, "v": torch.tensor([1.0, -1.0])},
        {"W": W, "lam": 2.0, "v": torch.tensor([4.0, 0.0]), "tol": 0.0},
    ),
)
def test_is_eigenpair_tells_eigenpairs_from_others(student, case):
    student.agrees(case)


@check(
    IS_EIGENPAIR,
    listed(
        inputs.near_eigenpair,
        n=[2, 2, 2, 2, 2, 2, 5, 5],
        miss=[0.5, 1000, 0.5, 0.5, 0.5, 2, 0.8, 1.25],
        length=[1000, 1e-6, 1e-10, 1, 1, 1, 1, 1],
        tol=[None, None, None, None, 0.1, 0.1, None, None],
    ),
)
def test_is_eigenpair_measures_the_miss_against_the_length_of_v(student, case):
    student.agrees(case)


@check(
    "spectral.spectral_radius",
    listed(inputs.spectrum, n=[2, 2, 2, 4, 1, 3], largest=LARGEST, size=[1] * 5 + [1e-4]),
)
def test_spectral_radius_is_the_largest_modulus(student, case):
    student.agrees(case, atol=0)


@check(
    "spectral.with_spectral_radius",
    listed(inputs.rescaling, n=[2, 2, 2, 3], largest=LARGEST, radius=[0.5, 3.0, 0.9]),
)
def test_with_spectral_radius_rescales_the_matrix(student, case):
    student.agrees(case)


@check("spectral.gradient_after", listed(inputs.backward_steps, n=[2, 2, 3, 3, 1], steps=[1, 2, 0, 5, 3]))
def test_gradient_after_steps_backward(student, case):
    student.agrees(case)


@check("spectral.gradient_after", listed(inputs.many_backward_steps, steps=[30], size=[0.5, 2]))
def test_gradient_after_vanishes_or_explodes_over_many_steps(student, case):
    student.agrees(case, atol=0)
