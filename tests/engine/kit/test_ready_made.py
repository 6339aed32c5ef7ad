"""Noticing torch's own layers in a task that is there to be written out."""

from types import SimpleNamespace

import pytest
import torch

from grader.kit import probes
from grader.kit.loader.outline import TaskOutline


class Mine(torch.nn.RNNCell):
    pass


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda x: torch.nn.RNNCell(2, 2)(x), "RNNCell"),
        (lambda x: Mine(2, 2)(x), "RNNCell"),
        (lambda x: torch.nn.utils.clip_grad_value_([x], 1), "clip_grad_value_"),
        (lambda x: torch.tanh(x), ""),
    ],
)
def test_what_ran_is_named(function, named):
    work = SimpleNamespace(find=lambda name: function)
    task = probes.Task(TaskOutline("m.f", ["x"]), work, {"call": probes.call})
    forbidden = [r"torch\.nn\.modules\.rnn\.forward", r"torch\.nn\.utils\..*\.clip_grad_value_"]
    assert probes.ready_made(task, "call", {"x": torch.ones(2)}, forbidden) == named
