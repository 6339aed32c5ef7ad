import torch

from grader.drawing import drawn
from grader.kit.api import check, exactly

from ..public import inputs
from ..public.test_ex6_bound import is_a_proof

CELL_PATH = "ex6_bound.cell_path_gradient"


def limits(numbers, max_gate, steps):
    return {"max_gate": max_gate, "steps": steps}


@check(CELL_PATH, drawn(inputs.gates, T=range(1, 6), n_h=range(1, 6)), weight=2)
def test_cell_path_gradient_multiplies_each_units_gates_over_time(student, case):
    student.agrees(case, atol=0)


@check(CELL_PATH, drawn(inputs.gates, T=[50, 120], n_h=[3], low=[0.5], examples=0))
def test_cell_path_gradient_keeps_a_tiny_product(student, case):
    student.agrees(case, atol=0)


@check(
    CELL_PATH,
    exactly(
        {"forget_gates": torch.tensor([[1.0, 0.5, 0.0, 0.25], [1.0, 0.0, 0.0, 1.0], [1.0, 0.5, 1.0, 0.5]])},
        {"forget_gates": torch.ones(2, 2)},
    ),
)
def test_cell_path_gradient_takes_gates_that_are_shut_or_wide_open(student, case):
    student.agrees(case, atol=0)


@check(
    "ex6_bound.bound",
    drawn(limits, max_gate=[0.5, 0.9, 0.99, 1.0, 0.01, 0.95], steps=[1, 50, 7, 200, 15, 20], examples=0),
)
def test_bound_has_one_factor_for_each_step(student, case):
    student.agrees(case, atol=0)


@check("ex6_bound.proof")
def test_proof_holds_link_by_link(student):
    is_a_proof(student)
