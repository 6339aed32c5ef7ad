"""Code written for the CPU runs unchanged with its recurrent layers on a device."""

import pytest
import torch
from torch import nn

from solutions import ex3_memory, ex4_clipping, ex5_windows, lab
from solutions.lab.experiments import clipping_runs
from solutions.lab.layers import gpu, layers_on
from solutions.lab.runs import collect
from solutions.lab.work import tuned_torch

TINY = {"length": 4, "n": 32, "steps": 3}
# "cpu:0" takes the whole way of a device, without a GPU.
DEVICES = ["cpu:0", pytest.param(gpu(), marks=pytest.mark.skipif(not gpu(), reason="needs a GPU"), id="gpu")]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tuned_torch():
        yield


def gradients(layer, x, start):
    x = x.clone().requires_grad_()
    layer.zero_grad()
    states, finals = layer(x, start)
    finals = finals if isinstance(finals, tuple) else (finals,)
    sum((part - 0.3).square().mean() for part in (states, *finals)).backward()
    return [states, *finals, x.grad, *(weight.grad for weight in layer.parameters())]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("cell", [nn.RNN, nn.LSTM, nn.GRU])
@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("training", [True, False])
def test_results_and_gradients_are_those_of_the_cpu(device, cell, batch_first, training):
    torch.manual_seed(0)
    layer = cell(2, 16, num_layers=2, dropout=0 if training else 0.5, batch_first=batch_first).train(training)
    x, start = torch.randn(40, 40, 2), torch.randn(2, 40, 16)
    start = (start, -start) if cell is nn.LSTM else start
    with layers_on(device):
        got = gradients(layer, x, start)
    torch.testing.assert_close(got, gradients(layer, x, start), atol=2e-5, rtol=1e-4)


def test_the_layer_really_computes_on_the_device():
    with pytest.raises(NotImplementedError, match="meta"), layers_on("meta"):
        nn.GRU(1, 2)(torch.ones(3, 4, 1))  # a meta tensor holds no numbers to bring back


@pytest.mark.parametrize("device", DEVICES)
def test_habits_that_need_the_cpu_still_work(device):
    def habits():
        x = torch.randn(5, 3, 1, generator=torch.Generator().manual_seed(0))
        torch.manual_seed(1)
        layer = nn.LSTM(1, 4)
        states, (h, _) = layer(x, (torch.zeros(1, 3, 4), torch.zeros(1, 3, 4)))
        packed = layer(nn.utils.rnn.pack_padded_sequence(x, [5, 4, 2]))[1][0]
        mixed = torch.from_numpy(states.detach().numpy()).view(-1) + torch.rand(60)
        return mixed, h.view(3, 4), packed, layer(x[:, 0])[0]

    with layers_on(device):
        got = habits()
    torch.testing.assert_close(got, habits())


@pytest.mark.parametrize("device", DEVICES)
def test_each_long_experiment_takes_a_device(device, capsys):
    lab.memory_experiment(vars(ex3_memory), seeds=1, device=device, **TINY)
    lab.clipping_experiment(vars(ex4_clipping), seeds=1, device=device, **TINY)
    lab.window_experiment(vars(ex5_windows), seeds=1, epochs=1, device=device)
    shown = capsys.readouterr().out
    (expected,) = ex3_memory.memory_accuracies("gru", [0], **TINY)
    assert f"seed 0: gru {expected:.1%}" in shown and "seed 0: window_100 0." in shown


def test_a_run_is_kept_for_its_own_device_only(tmp_path):
    runs = clipping_runs(vars(ex4_clipping), [0], **TINY)
    assert collect(runs, tmp_path, device="cpu:0") == collect(runs, tmp_path)
    assert len(list(tmp_path.glob("*.json"))) == 2


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "meta", "", None])
def test_a_device_that_is_not_there_is_named_before_any_run(device):
    with pytest.raises(lab.LabError, match=f"^device must be one that torch can use, not {device!r}.* cpu"):
        lab.memory_experiment(vars(ex3_memory), device=device)
