from grader.drawing import drawn
from grader.kit.api import check

from ..public import deeper_inputs
from ..public.deeper_properties import agrees_at_its_own_scale

COORDINATES, POWER = "eigenbasis.eigen_coordinates", "eigenbasis.power_from_eigenpairs"


@check(COORDINATES, drawn(deeper_inputs.basis, d=range(1, 6)), weight=2)
def test_eigen_coordinates_rebuild_x_from_slanted_columns(student, case):
    agrees_at_its_own_scale(student, case)


@check(
    COORDINATES,
    drawn(deeper_inputs.basis, d=[3, 2], size=[1e-6, 1, 1000], zero_corner=[False, True], examples=0),
)
def test_eigen_coordinates_take_any_independent_columns(student, case):
    agrees_at_its_own_scale(student, case)


@check(POWER, drawn(deeper_inputs.any_powers, d=range(1, 5), n=range(1, 7)), weight=2)
def test_power_from_eigenpairs_applies_the_matrix_n_times(student, case):
    agrees_at_its_own_scale(student, case)


@check(
    POWER,
    drawn(
        deeper_inputs.powers,
        lams=[(2, -0.5), (0, 1.5, -1), (1.5, 0, -1), (-2, 1, -2), (0.5, -1.5, 1)],
        n=[0, 0, 2, 3, 1],
        size=[1, 1, 1, 1, 1e-3],
        examples=0,
    ),
)
def test_power_from_eigenpairs_takes_negative_zero_and_repeated_eigenvalues_and_n_of_0(student, case):
    agrees_at_its_own_scale(student, case)


@check(
    POWER,
    drawn(
        deeper_inputs.powers,
        lams=[(0.2, -0.5, 0.48), (1.45, -1.5), (1, -0.99), (2, -1.99)],
        n=[31, 40, 121, 61],
        examples=0,
    ),
)
def test_power_from_eigenpairs_keeps_every_term_of_a_high_power(student, case):
    agrees_at_its_own_scale(student, case)
