"""Students never get this file."""

import pytest
import torch
from vectors import row_lengths, unit_rows

SHAPES = [(1, 1), (3, 3), (2, 5)]


@pytest.mark.points(3)
@pytest.mark.parametrize("shape", SHAPES)
def test_row_lengths_for_any_shape(shape):
    x = torch.randn(shape)
    torch.testing.assert_close(row_lengths(x.clone()), x.norm(dim=1))


@pytest.mark.points(3)
@pytest.mark.parametrize("shape", SHAPES)
def test_unit_rows_for_any_shape(shape):
    x = torch.randn(shape)
    torch.testing.assert_close(unit_rows(x.clone()), torch.nn.functional.normalize(x))
