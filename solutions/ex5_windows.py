"""Exercise 5: does the forecaster do better with a window of 5, 30 or 100?"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .forecasting import Forecaster, chronological_split, sliding_windows, train_forecaster

# In your own words: which window was best, and why need a longer one not help?
WINDOW_EXPLANATION = ""


def window_errors(
    series: Tensor, windows: Sequence[int] = (5, 30, 100), seed: int = 0, epochs: int = 30
) -> dict[int, float]:
    """Return {window: mean squared error on the test part} for a 1-D series.

    For each window: call torch.manual_seed(seed), make a new Forecaster(), split the series' sliding
    windows 80/20 in time order as chronological_split does, train on the first part for `epochs` epochs
    as train_forecaster does, and test on the second. Use the default `hidden`, `lr` and `batch_size`,
    and train in this process. Leave the series unchanged.

    >>> sorted(window_errors(torch.linspace(0, 1, 20), windows=(2, 4), epochs=1))
    [2, 4]
    """
    # BEGIN SOLUTION
    errors = {}
    for window in windows:
        torch.manual_seed(seed)
        model = Forecaster()
        X_train, y_train, X_test, y_test = chronological_split(*sliding_windows(series, window))
        train_forecaster(model, X_train, y_train, epochs=epochs)
        with torch.no_grad():
            errors[window] = nn.functional.mse_loss(model(X_test), y_test).item()
    return errors
    # END SOLUTION
