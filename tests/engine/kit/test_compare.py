"""What a failure says can be seen."""

import pytest
import torch

from grader.kit.checks.compare import expect, measuring
from grader.kit.checks.failure import Failure

M = torch.tensor([[1.0, 2.0], [3.0, 5.0]])


@pytest.mark.parametrize(
    ("got", "expected", "words"),
    [
        (None, M, "Is a `return` missing?"),
        (M[0], M, "has shape (2,), not (2, 2)"),
        (torch.ones(3, 2), torch.ones(2, 3), "Are two axes swapped?"),
        (M.T, M, "transpose"),
        (M / 4, M, "times 0.25"),
        (M * torch.nan, M, "NaN"),
        (M * torch.inf, M, "infinite at [0, 0]"),
        (M.long(), M, "not real floats"),
        (M + torch.tensor([[0, 0], [1, 0]]), M, "differs in 1 of its 4 entries, first at [1, 0]"),
        ({"the gradient for W": M * 0}, {"the gradient for W": M}, "The gradient for W is missing"),
        (
            {"step 1": M, "step 2": M + 1, "step 3": -M},
            dict.fromkeys(["step 1", "step 2", "step 3"], M),
            "step 2",
        ),
        (torch.ones(1), 1.0, "not one real number"),
        (True, 1, "is a bool, not an int"),
        (1, True, "is an int, not a bool"),
        (3.0, 3, "is a float, not an int"),
        (1 + 0j, 1.0, "complex"),
        ([1.0], [1.0, 2.0], "has length 1, not 2"),
    ],
)
def test_observations(got, expected, words):
    with pytest.raises(Failure) as failure:
        expect(got).close_to(expected)
    assert words in failure.value.seen


@pytest.mark.parametrize(
    ("got", "expected"), [(M.double(), M), ([1, 2], M[0]), (M[0], [1.0, 2.0]), (0, 0.0), (M * (1 + 5e-5), M)]
)
def test_forms_that_count_as_equal(got, expected):
    errors = []
    with measuring(errors):
        expect(got).close_to(expected)
    assert 0 <= max(errors) < 1


def test_zero_is_not_close_to_a_tiny_value_without_an_absolute_tolerance():
    with pytest.raises(Failure, match="is zero"):
        expect(0.0).close_to(1e-12, atol=0)
