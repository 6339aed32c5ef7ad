import torch

from . import forecasting as fc

WINDOW_EXPLANATION = "30 and 100 are level, and 5 is worse. The noise alone costs 0.01, and 30 values already fix the phase."


def window_errors(series, windows=(5, 30, 100), seed=0, epochs=30):
    mse = {}
    for w in windows:
        X, y, X_new, y_new = fc.chronological_split(*fc.sliding_windows(series, w))
        torch.manual_seed(seed)
        net = fc.Forecaster()
        fc.train_forecaster(net, X, y, epochs)
        mse[w] = (net.eval()(X_new) - y_new).pow(2).mean().item()
        print(f"window {w}: {mse[w]:.4f}")
    return mse


def window_findings():
    return dict(best="window_100", gain="comparable", short_window="rough_estimate", long_window=["little_news", "fresh_noise"])
