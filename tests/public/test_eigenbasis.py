from grader.kit.api import check, listed

from . import deeper_inputs, deeper_properties


@check("eigenbasis.eigen_coordinates", listed(deeper_inputs.basis, d=[2, 3, 1, 4]))
def test_eigen_coordinates_rebuild_x_from_the_columns(student, case):
    deeper_properties.agrees_at_its_own_scale(student, case)


@check(
    "eigenbasis.power_from_eigenpairs",
    listed(
        deeper_inputs.powers,
        lams=[(2, 0.5), (0.5, -2), (1, -1.5, 2), (2, 0), (-1.5,), (0.5, -0.25)],
        n=[1, 3, 4, 0, 2, 30],
    ),
)
def test_power_from_eigenpairs_applies_the_matrix_n_times(student, case):
    deeper_properties.agrees_at_its_own_scale(student, case)
