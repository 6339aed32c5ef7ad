import inspect

import torch

from grader.kit.api import NeedsReview, check, exactly, expect, listed, require

from . import inputs
from .proofs import check_proof

CELL_PATH = "ex6_bound.cell_path_gradient"


@check(
    CELL_PATH, listed(inputs.gates, T=[3, 2, 1, 2, 50], n_h=[2, 2, 3, 1, 2], low=[0.1, 0.1, 0.1, 0.1, 0.5])
)
def test_cell_path_gradient_runs_over_time(student, case):
    student.agrees(case, atol=0)


@check(CELL_PATH, exactly({"forget_gates": torch.tensor([[1.0, 0.0, 0.5], [1.0, 0.5, 1.0]])}))
def test_cell_path_gradient_takes_gates_that_are_shut_or_wide_open(student, case):
    student.agrees(case)


@check(
    "ex6_bound.bound",
    exactly(
        *({"max_gate": gate, "steps": steps} for gate, steps in [(0.5, 2), (0.8, 1), (0.7, 60), (1.0, 5)])
    ),
)
def test_bound_is_the_tightest(student, case):
    student.agrees(case, atol=0)


def is_a_proof(student):
    text = expect(student.run()).text()
    verdict = check_proof(text)
    if verdict.outcome == "prose":
        raise NeedsReview(verdict.message, inspect.cleandoc(text))
    require(verdict.outcome == "accepted", verdict.message, verdict.fault)


@check("ex6_bound.proof")
def test_proof_holds_link_by_link(student):
    is_a_proof(student)
