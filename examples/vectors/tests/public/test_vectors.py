from grader.kit.api import check, listed, rule

from . import inputs


@check("vectors.row_lengths", listed(inputs.rows, n=[1, 2, 3], d=[2, 2, 4]))
def test_row_lengths_measures_each_row(student, case):
    student.agrees(case)


@rule("vectors.row_lengths", listed(inputs.rows, n=[2], d=[3]), cost=1)
def test_row_lengths_is_written_out(student, case):
    student.avoids(case, inputs.NORMS)


@check("vectors.unit_rows", listed(inputs.nonzero_rows, n=[1, 2, 3], d=[2, 2, 4]))
def test_unit_rows_scales_each_row_by_its_own_length(student, case):
    student.agrees(case)
