"""The reference models, loops and experiments, against the same things built another way."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from solutions import ex3_memory, ex4_clipping, ex5_windows, forecasting, memory, sentiment

CELLS = {nn.RNN: nn.RNNCell, nn.LSTM: nn.LSTMCell, nn.GRU: nn.GRUCell}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def last_state(layer, x, suffix=""):
    """Step through x with a single cell that has one direction of the layer's weights."""
    cell, state = CELLS[type(layer)](layer.input_size, layer.hidden_size), None
    cell.load_state_dict({name: getattr(layer, f"{name}_l0{suffix}") for name in cell.state_dict()})
    for step in x.unbind(1):
        state = cell(step, state)
    return state[0] if isinstance(state, tuple) else state


def adam(model, losses, lr, max_norm=float("inf")):
    """Adam as its paper gives it, with no optimiser object. Each of `losses` makes one update."""
    weights = nn.utils.parameters_to_vector(model.parameters()).detach()
    mean = square = torch.zeros_like(weights)
    for step, loss in enumerate(losses, 1):
        gradient = torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(model.parameters()))])
        gradient = gradient * min(1, max_norm / float(gradient.norm()))
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights = weights - lr * mean / (1 - 0.9**step) / ((square / (1 - 0.999**step)).sqrt() + 1e-8)
        nn.utils.vector_to_parameters(weights, model.parameters())


def cross_entropies(model, x, target, steps):
    for _ in range(steps):
        yield -torch.distributions.Bernoulli(logits=model(x)).log_prob(target).mean()


def squared_errors(model, X, y, epochs, batch_size):
    for _ in range(epochs):
        order = torch.randperm(len(X))
        for start in range(0, len(X), batch_size):
            rows = order[start : start + batch_size]
            yield (model(X[rows]) - y[rows]).square().mean()


def test_windows_split_and_baseline_agree_with_numpy():
    series = torch.randn(17)
    runs = torch.tensor(np.lib.stride_tricks.sliding_window_view(series.numpy(), 6))
    X, y = forecasting.sliding_windows(series, 5)
    assert_close((X, y), (runs[:, :5, None], runs[:, 5:]))
    assert_close(forecasting.chronological_split(X, y), (X[:9], y[:9], X[9:], y[9:]))
    assert forecasting.naive_mse(X, y) == pytest.approx(np.mean(np.diff(series[4:].numpy()) ** 2), rel=1e-5)


def test_forecaster_agrees_with_a_stepped_cell():
    model, x = forecasting.Forecaster(4), torch.randn(3, 5, 1)
    assert_close(model(x), model.head(last_state(model.lstm, x)))


@pytest.mark.parametrize("cell", CELLS)
def test_reader_agrees_with_a_stepped_cell(cell):
    model, x = memory.Reader(cell, 4), torch.randn(3, 5, 1)
    assert_close(model(x), model.head(last_state(model.rnn, x))[:, 0])


def test_sentiment_model_agrees_with_a_cell_for_each_direction():
    model, tokens = sentiment.SentimentRNN(7, 2, 4), torch.randint(7, (3, 5))
    x = model.embed.weight[tokens]
    states = [last_state(model.lstm, x), last_state(model.lstm, x.flip(1), "_reverse")]
    assert_close(model(tokens), model.head(torch.hstack(states))[:, 0])


def test_memory_task_has_signs_then_normal_noise():
    before = torch.get_rng_state()
    x, target = memory.memory_task(3, n=4000)
    assert torch.equal(before, torch.get_rng_state())
    assert_close(x[:, 0, 0], torch.where(target == 1, 1.0, -1.0))
    assert target.mean() == pytest.approx(0.5, abs=0.03)
    shares = torch.linspace(0.05, 0.95, 19)
    assert_close(x[:, 1:].quantile(shares), torch.special.ndtri(shares), rtol=0, atol=0.08)


def test_train_forecaster_agrees_with_adam_written_out():
    model, X, y = forecasting.Forecaster(3), torch.randn(7, 2, 1), torch.randn(7, 1)
    twin = copy.deepcopy(model)
    with torch.random.fork_rng(devices=[]):
        forecasting.train_forecaster(model, X, y, epochs=2, batch_size=3, lr=0.05)
    adam(twin, squared_errors(twin, X, y, 2, 3), 0.05)
    assert_close(model.state_dict(), twin.state_dict())


@pytest.mark.parametrize(
    ("train", "options"), [(memory.train_reader, {}), (ex4_clipping.train_clipped, {"max_norm": 0.01})]
)
def test_full_batch_loops_agree_with_adam_written_out(train, options):
    model, data = memory.Reader(nn.RNN, 3), memory.memory_task(3, n=9)
    twin = copy.deepcopy(model)
    train(model, *data, steps=5, lr=0.1, **options)
    adam(twin, cross_entropies(twin, *data, 5), 0.1, **options)
    assert_close(model.state_dict(), twin.state_dict())


def test_the_forget_bias_is_what_torch_uses_to_keep_the_cell_state():
    lstm = nn.LSTM(1, 4)
    ex3_memory.set_forget_bias(lstm, 3)
    c = torch.zeros(1, 4, requires_grad=True)
    _, (_, c_new) = lstm(torch.zeros(1, 1), (torch.zeros(1, 4), c))
    assert_close(torch.autograd.grad(c_new.sum(), c)[0], torch.full((1, 4), 3.0).sigmoid())


def accuracy_of_a_run(cell, seed, is_open=False, **options):
    torch.manual_seed(seed)
    model = memory.Reader(cell)
    if is_open:
        model.rnn.bias_ih_l0.data[16:32] = model.rnn.bias_hh_l0.data[16:32] = 1.5
    adam(model, cross_entropies(model, *memory.memory_task(2, 101, seed=0), 8), 0.005, **options)
    x, target = memory.memory_task(2, 101, seed=1)
    return pytest.approx(1 - (model(x).sigmoid().round() - target).abs().mean().item(), abs=1e-6)


@pytest.mark.parametrize(("kind", "cell"), [("lstm", nn.LSTM), ("lstm_open", nn.LSTM), ("gru", nn.GRU)])
def test_memory_accuracies_agree_with_runs_written_out(kind, cell):
    expected = [accuracy_of_a_run(cell, seed, kind == "lstm_open") for seed in (4, 1)]
    assert ex3_memory.memory_accuracies(kind, [4, 1], length=2, n=101, steps=8) == expected


def test_compare_clipping_agrees_with_runs_written_out():
    results = ex4_clipping.compare_clipping([4], length=2, n=101, steps=8, max_norm=1e-10)
    assert results["plain"] == [accuracy_of_a_run(nn.RNN, 4)] != results["clipped"]
    assert results["clipped"] == [accuracy_of_a_run(nn.RNN, 4, max_norm=1e-10)]


def test_window_errors_agree_with_runs_written_out():
    series = torch.randn(53)
    errors = ex5_windows.window_errors(series, windows=(3, 2), seed=5, epochs=2)
    for window in (3, 2):
        X, y = series.unfold(0, window, 1)[:-1, :, None], series[window:, None]
        torch.manual_seed(5)
        model = forecasting.Forecaster()
        adam(model, squared_errors(model, X[:40], y[:40], 2, 32), 0.01)
        assert errors[window] == pytest.approx((model(X[40:]) - y[40:]).square().mean().item(), rel=1e-4)
