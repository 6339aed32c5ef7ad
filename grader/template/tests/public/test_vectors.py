"""Ordinary pytest. Students get this file, and each test counts for the task that it reaches."""

import pytest
import torch
from vectors import row_lengths, unit_rows


def test_row_lengths_measures_each_row():
    assert row_lengths(torch.tensor([[3.0, 4.0], [0.0, -2.0]])).tolist() == pytest.approx([5, 2])


def test_unit_rows_keeps_the_direction():
    torch.testing.assert_close(unit_rows(torch.tensor([[3.0, -4.0]])), torch.tensor([[0.6, -0.8]]))


def test_unit_rows_refuses_a_row_of_zeros():
    with pytest.raises(ValueError):
        unit_rows(torch.tensor([[1.0, 2.0], [0.0, 0.0]]))
