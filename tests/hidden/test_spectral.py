import torch

from grader.drawing import drawn
from grader.kit.api import check, exactly

from ..public import inputs

IS_EIGENPAIR, RADIUS = "spectral.is_eigenpair", "spectral.spectral_radius"
GRADIENT_AFTER = "spectral.gradient_after"
SIZES = range(1, 6)
W = torch.tensor([[-3.0, 0.0, 1.0], [0.0, 2.0, 2.0], [0.0, 0.0, 0.0]])


@check(IS_EIGENPAIR, drawn(inputs.near_eigenpair, n=SIZES, miss=[0, 5000]))
def test_is_eigenpair_tells_eigenpairs_from_others(student, case):
    student.agrees(case)


@check(
    IS_EIGENPAIR,
    exactly(
        {"W": W, "lam": 2.0, "v": torch.zeros(3)},
        {"W": W, "lam": 0.0, "v": torch.zeros(3)},
        {"W": W, "lam": -3.0, "v": torch.tensor([-2.0, 0.0, 0.0])},
        {"W": W, "lam": 3.0, "v": torch.tensor([2.0, 0.0, 0.0])},
        {"W": W, "lam": -3.0, "v": torch.tensor([0.0, 1.0, 0.0])},
        {"W": W, "lam": 0.0, "v": torch.tensor([1.0, -3.0, 3.0])},
        {"W": W, "lam": 2.0, "v": torch.tensor([0.0, 8.0, 0.0]), "tol": 0.0},
        {"W": torch.eye(2), "lam": 1.0, "v": torch.tensor([1.0, -1.0])},
    ),
)
def test_is_eigenpair_refuses_the_zero_vector_and_no_other(student, case):
    student.agrees(case)


@check(
    IS_EIGENPAIR,
    drawn(
        inputs.near_eigenpair, n=[5], miss=[0.8, 1.25] * 4, length=[1, 1, 1e3, 1e3, 1e-5, 1e-5, 1e-10, 1e-10]
    ),
)
def test_is_eigenpair_measures_the_miss_against_the_length_of_v(student, case):
    student.agrees(case)


@check(IS_EIGENPAIR, drawn(inputs.near_eigenpair, n=[5], miss=[0.8, 1.25] * 2, tol=[0.2, 0.2, 2e-5, 2e-5]))
def test_is_eigenpair_uses_the_tolerance_it_is_given(student, case):
    student.agrees(case)


@check(RADIUS, drawn(inputs.spectrum, n=SIZES, largest=["positive", "negative"], size=[1, 1, 1e-10, 1e6]))
def test_spectral_radius_is_the_largest_real_eigenvalue_in_size(student, case):
    student.agrees(case, atol=0)


@check(RADIUS, drawn(inputs.spectrum, n=range(2, 7), largest=["complex"]))
def test_spectral_radius_counts_imaginary_parts(student, case):
    student.agrees(case)


@check(
    RADIUS,
    exactly(
        *(
            {"W": torch.tensor(M).float()}
            for M in ([[1, 1], [0, 1]], [[0, 4], [0, 0]], [[0, 0], [0, 0]], [[-0.5, 9], [0, 0.49]])
        )
    ),
)
def test_spectral_radius_is_not_the_largest_stretch(student, case):
    student.agrees(case)


# torch lists a triangular matrix's eigenvalues in the order of its diagonal.
@check(RADIUS, exactly({"W": torch.tensor([[1.0, 2.0, 0.0], [0.0, -3.0, 1.0], [0.0, 0.0, 2.0]])}))
def test_spectral_radius_looks_at_every_eigenvalue(student, case):
    student.agrees(case)


@check(
    "spectral.with_spectral_radius",
    drawn(
        inputs.rescaling,
        n=range(2, 6),
        largest=["positive", "negative", "complex"],
        radius=[0.5, 4.0, 1.0, 0.01],
    ),
)
def test_with_spectral_radius_scales_by_one_positive_number(student, case):
    student.agrees(case, atol=1e-7)


@check(
    "spectral.with_spectral_radius",
    drawn(inputs.rescaling, n=[1, 3], largest=["negative"], radius=[0.9], size=[1, 1e-10, 1e6]),
)
def test_with_spectral_radius_takes_any_matrix(student, case):
    student.agrees(case, atol=1e-6)


@check(GRADIENT_AFTER, drawn(inputs.backward_steps, n=range(1, 5), steps=[0, 1, 2, 3, 5]))
def test_gradient_after_multiplies_by_the_transpose_at_each_step(student, case):
    student.agrees(case)


@check(GRADIENT_AFTER, drawn(inputs.many_backward_steps, steps=[50, 110, 40], size=[0.6, 1, 1.7], examples=0))
def test_gradient_after_vanishes_or_explodes_over_many_steps(student, case):
    student.agrees(case, atol=0)
