from collections.abc import Sequence
import torch
from torch import Tensor, nn
from .forecasting import Forecaster, chronological_split, sliding_windows, train_forecaster

WINDOW_EXPLANATION = ""


def window_errors(
    series: Tensor, windows: Sequence[int] = (5, 30, 100), seed: int = 0, epochs: int = 30
) -> dict[int, float]:
    import copy

    torch.manual_seed(seed)
    errors, start = ({}, Forecaster())
    for window in windows:
        torch.manual_seed(seed)
        model = copy.deepcopy(start)
        X_train, y_train, X_test, y_test = chronological_split(*sliding_windows(series, window))
        train_forecaster(model, X_train, y_train, epochs=epochs)
        with torch.no_grad():
            errors[window] = nn.functional.mse_loss(model(X_test), y_test).item()
    return errors


def window_findings() -> dict[str, str | list[str]]:
    return {
        "best": "window_30",
        "gain": ["comparable"],
        "short_window": "rough_estimate",
        "long_window": ("little_news", "fresh_noise"),
    }
