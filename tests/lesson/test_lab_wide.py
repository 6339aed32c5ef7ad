"""The lab's faster layers compute what torch's own do."""

import copy

import pytest
import torch
from torch import nn

from solutions.lab import layers
from solutions.lab.runs import Run, perform
from solutions.lab.work import tuned_torch

N = layers.FEWEST_SEQUENCES


@pytest.fixture(autouse=True)
def as_in_a_worker():
    with tuned_torch():
        yield


def flatten(result):
    states, finals = result
    return [states, *finals] if isinstance(finals, tuple) else [states, finals]


def took_over(tensor):
    return "Wide" in tensor.grad_fn.next_functions[0][0].name()


@pytest.mark.parametrize("cell", [nn.LSTM, nn.GRU])
@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("loss_reads", ["everything", "last state", "finals"])
def test_results_and_gradients_are_those_of_torch_in_float64(cell, batch_first, loss_reads):
    torch.manual_seed(0)
    layer = cell(2, 3, batch_first=batch_first)
    exact = copy.deepcopy(layer).double()
    x = 2 * torch.randn((N, 7, 2) if batch_first else (7, N, 2))
    with layers.WideLayers():
        got = flatten(layer(x))
    expected = flatten(exact(x.double()))
    assert took_over(got[0])
    for results in (got, expected):
        last = results[0][:, -1] if batch_first else results[0][-1]
        read = {"everything": results, "last state": [last], "finals": results[1:]}[loss_reads]
        sum((part - 0.3).square().mean() for part in read).backward()
    torch.testing.assert_close(got, [part.float() for part in expected], atol=2e-6, rtol=0)
    for ours, theirs in zip(layer.parameters(), exact.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad.float(), atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize("cell", [nn.LSTM, nn.GRU])
def test_a_gradient_that_has_nearly_vanished_keeps_its_digits(cell):
    torch.manual_seed(0)
    layer = cell(2, 3)
    exact = copy.deepcopy(layer).double()
    x = torch.randn(60, N, 2)
    x[1:, :, 1] = 0  # so the second column of input weights learns from the first step alone
    with layers.WideLayers():
        layer(x)[0][-1].sum().backward()
    exact(x.double())[0][-1].sum().backward()
    got, expected = layer.weight_ih_l0.grad[:, 1], exact.weight_ih_l0.grad[:, 1]
    assert 0 < expected.norm() < 1e-3
    assert (got - expected).norm() < 1e-3 * expected.norm()


@pytest.mark.parametrize(
    "options, inputs",
    [
        ({}, lambda x: (x[:, :8],)),
        ({}, lambda x: (x[:, 0],)),
        ({}, lambda x: (x, torch.ones(1, N, 3))),
        ({}, lambda x: (x.requires_grad_(),)),
        ({}, lambda x: (nn.utils.rnn.pack_padded_sequence(x, [4] * N),)),
        ({"dtype": torch.float64}, lambda x: (x.double(),)),
        ({"bidirectional": True}, lambda x: (x,)),
        ({"num_layers": 2}, lambda x: (x,)),
        ({"bias": False}, lambda x: (x,)),
    ],
)
def test_any_other_call_is_left_to_torch(options, inputs):
    layer, arguments = nn.GRU(2, 3, **options), inputs(torch.randn(4, N, 2))
    with layers.WideLayers():
        _, final = layer(*arguments)
    assert torch.equal(final, layer(*arguments)[1])


def test_code_that_relies_on_torchs_layout_still_runs():
    def count():
        return len(nn.GRU(1, 3)(torch.ones(2, N, 1))[0].view(-1))

    with pytest.raises(RuntimeError), layers.WideLayers():
        count()
    run = Run("count", count, {}, seed=0, arms={"count": ()}, updates=1, cost=1, wide=True)
    assert perform(run, print).numbers == {"count": 6 * N}
