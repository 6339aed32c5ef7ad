"""Forecasting the next value of a series with an LSTM."""

import torch
from torch import Tensor, nn


def sliding_windows(series: Tensor, window: int) -> tuple[Tensor, Tensor]:
    """Return (X, y): every run of `window` values that has a next value, in order, and that next value.

    Shapes: series is 1-D and longer than `window`; X is (N, window, 1) and y is (N, 1).
    Leave the series unchanged.

    Range: window is at least 1, the series has at least one value more, and its values are any numbers.

    >>> X, y = sliding_windows(torch.tensor([1., 2., 3., 4.]), 2)
    >>> X.tolist(), y.tolist()
    ([[[1.0], [2.0]], [[2.0], [3.0]]], [[3.0], [4.0]])
    """
    raise NotImplementedError("forecasting.sliding_windows")


def chronological_split(
    X: Tensor, y: Tensor, train_fraction: float = 0.8
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return (X_train, y_train, X_test, y_test), with the rows kept in order.

    Of the N rows, the first int(train_fraction * N) train and the rest test.
    Leave the arguments unchanged.

    Range: N is at least 2, and train_fraction lies between 0 and 1 and leaves a row in each part. Keep
    the defaults.

    >>> X, y = torch.zeros(7, 3, 1), torch.zeros(7, 1)
    >>> [len(part) for part in chronological_split(X, y)]
    [5, 5, 2, 2]
    """
    raise NotImplementedError("forecasting.chronological_split")


def naive_mse(X: Tensor, y: Tensor) -> float:
    """Return the mean squared error of the forecast that repeats each window's last value.

    Shapes: X (N, window, 1), y (N, 1). Leave the arguments unchanged.

    Range: N and window are at least 1, and the values are of a scale from 1e-6 to 1e6.

    >>> naive_mse(torch.tensor([[[1.], [2.]], [[2.], [3.]]]), torch.tensor([[3.], [6.]]))  # misses by 1 and 3
    5.0
    """
    raise NotImplementedError("forecasting.naive_mse")


class Forecaster(nn.Module):
    """Map windows (N, T, 1) to forecasts (N, 1), from the LSTM's last hidden state.

    It has two layers, under these names: `lstm`, a one-layer nn.LSTM with input size 1 and `hidden`
    units (either `batch_first` setting), and `head`, one nn.Linear with a bias. Gradients must reach
    both, and the input. Keep no state between calls, and leave the input unchanged.

    Range: N and hidden are at least 1, T is from 1 to 100, and a forecast may be of any size. Keep the
    defaults.

    >>> Forecaster(hidden=4)(torch.zeros(1, 30, 1)).shape
    torch.Size([1, 1])
    """

    def __init__(self, hidden: int = 32) -> None:
        super().__init__()
        raise NotImplementedError("forecasting.Forecaster")

    def forward(self, X: Tensor) -> Tensor:
        raise NotImplementedError("forecasting.Forecaster")


def train_forecaster(
    model: nn.Module, X: Tensor, y: Tensor, epochs: int = 30, batch_size: int = 32, lr: float = 0.01
) -> None:
    """Train `model` in place, on the mean squared error of mini-batches.

    `model` is any module that maps X (N, T, 1) to the shape of y, (N, 1). Use one torch.optim.Adam
    throughout, with its defaults apart from `lr`, and make one update for each batch. Each epoch is a
    fresh shuffle that visits every row once, so its last batch may be short. Run all the epochs, and
    keep the weights of the last update. Leave X and y unchanged.

    Range: N and T are at least 1, epochs is from 1 to 30, batch_size from 1 to more than N, and lr is
    positive. The loss may be tiny, or large. Keep the defaults.

    >>> model = nn.Sequential(nn.Flatten(), nn.Linear(2, 1))
    >>> X, y = torch.ones(5, 2, 1), torch.full((5, 1), 3.)
    >>> _ = train_forecaster(model, X, y, epochs=60, batch_size=2, lr=0.1)  # 3 updates an epoch
    >>> round(model(X)[0].item(), 1)
    3.0
    """
    raise NotImplementedError("forecasting.train_forecaster")


if __name__ == "__main__":
    from . import lab

    lab.main(lab.forecast_experiment, globals())
