from collections.abc import Sequence
import torch
from torch import Tensor, nn
from .forecasting import Forecaster, chronological_split, sliding_windows, train_forecaster

WINDOW_EXPLANATION = ""


def window_errors(
    series: Tensor, windows: Sequence[int] = (5, 30, 100), seed: int = 0, epochs: int = 30
) -> dict[int, float]:
    errors = {}
    for window in windows:
        torch.manual_seed(seed)
        model = Forecaster()
        X_train, y_train, X_test, y_test = chronological_split(*sliding_windows(series, window))
        train_forecaster(model, X_train, y_train)
        with torch.no_grad():
            errors[window] = nn.functional.mse_loss(model(X_test), y_test).item()
    return errors


def window_findings() -> dict[str, str | list[str]]:
    return {
        "best": "window_100",
        "gain": "comparable",
        "short_window": "rough_estimate",
        "long_window": ["fresh_noise", "little_news"],
    }
