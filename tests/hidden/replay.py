"""Recomputing, on the trusted side, what a training run should have seen."""

import torch
from torch import nn

from grader.kit.api import Failure, expect

from ..public.experiment_probes import AMPLIFIED
from ..public.training_probes import Small

_NOT_ITS_BATCH = "did not use the gradient of its own batch's mean squared error, and that alone."


def loaded(model, weights):
    size = sum(parameter.numel() for parameter in model.parameters())
    nn.utils.vector_to_parameters(
        expect(weights, "the weights").tensor(size).float().clone(), model.parameters()
    )
    return model


def gradient(model, loss):
    return torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(model.parameters()))])


def same_gradient(got, expected, seen):
    try:
        expect(got).close_to(expected, rtol=1e-3, atol=1e-4 * float(expected.abs().max()))
    except Failure:
        # The numbers would say little: they depend on the student's own data and shuffles.
        raise Failure(seen, fingerprint="another gradient") from None


def each_update_descends_its_batch(seen, case):
    model = Small(case["X"].shape[1], 0, logits=False)
    for step, rows in enumerate(seen["rows"]):
        loaded(model, seen["weights"][step])
        loss = nn.functional.mse_loss(model(case["X"][rows]), case["y"][rows])
        same_gradient(seen["gradients"][step], gradient(model, loss), f"Update {step + 1} {_NOT_ITS_BATCH}")


class Recurrent(nn.Module):
    """What Reader and Forecaster both are, with its parameters in the order that the probes report."""

    def __init__(self, cell, hidden, weights):
        super().__init__()
        self.rnn, self.head = cell(1, hidden, batch_first=True), nn.Linear(hidden, 1)
        loaded(self, weights)

    def forward(self, x):
        return self.head(self.rnn(x)[0][:, -1]).squeeze(1)


def memory_run_is_real(run, seen, cell, max_norm=None):
    """The last update descended the right loss, and the accuracy is what the final weights earn."""
    (x, target), (x_test, target_test) = seen["data"]
    model = Recurrent(cell, 16, run["before"])
    expected = gradient(model, nn.functional.binary_cross_entropy_with_logits(model(x), target))
    expected[:-17] *= AMPLIFIED
    if max_norm:
        expected *= min(1, max_norm / (float(expected.norm()) or 1))
    same_gradient(
        run["gradient"],
        expected,
        f"The last update did not use the {'clipped ' if max_norm else ''}gradient of the mean "
        "cross-entropy on the training data, at the weights that the model had then.",
    )
    with torch.no_grad():
        logits = loaded(model, run["end"])(x_test)
    earned = float(((logits > 0) == target_test.bool()).float().mean())
    slack = 1e-4 + int((logits.abs() < 1e-5).sum()) / len(logits)
    expect(run["accuracies"]["test"], "the test accuracy").close_to(earned, rtol=0, atol=slack)


def window_run_is_real(run, reported, series, window):
    X, y = series.unfold(0, window, 1)[:-1, :, None], series[window:]
    model, rows, cut = Recurrent(nn.LSTM, 32, run["before"]), run["rows"][-1], int(0.8 * len(X))
    expected = gradient(model, nn.functional.mse_loss(model(X[rows]), y[rows]))
    same_gradient(run["gradient"], expected, f"The last update {_NOT_ITS_BATCH}")
    with torch.no_grad():
        earned = nn.functional.mse_loss(loaded(model, run["end"])(X[cut:]), y[cut:]).item()
    expect(reported, f"the error for window {window}").close_to(earned, rtol=3e-4)
