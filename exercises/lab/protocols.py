"""The runs that make up exercises 3 to 5. A cost is roughly the seconds that a run takes."""

import math
from collections.abc import Iterable

from torch import Tensor

from .run import Run
from .work import Namespace, find

KINDS = {"lstm": "LSTM", "lstm_open": "LSTM, forget bias 3", "gru": "GRU"}
WINDOWS = (5, 30, 100)


def memory_runs(
    namespace: Namespace,
    seeds: Iterable[int],
    length: int = 200,
    n: int = 2000,
    steps: int = 400,
    wide: bool = False,
) -> list[Run]:
    """The arms are "lstm", "lstm_open" and "gru"."""
    function = find(namespace, "ex3_memory.memory_accuracies")
    return [
        Run(
            "memory_accuracies",
            function,
            {"kind": kind, "seeds": [seed], "length": length, "n": n, "steps": steps},
            seed,
            arms={kind: (0,)},
            updates=steps,
            cost=(4.9e-7 if kind == "gru" else 5e-7) * length * n * steps,
            wide=wide,
            shown_as=".1%",
        )
        for seed in seeds
        for kind in KINDS
    ]


def clipping_runs(
    namespace: Namespace, seeds: Iterable[int], length: int = 50, n: int = 2000, steps: int = 400
) -> list[Run]:
    """The arms are "plain" and "clipped"."""
    function = find(namespace, "ex4_clipping.compare_clipping")
    return [
        Run(
            "compare_clipping",
            function,
            {"seeds": [seed], "length": length, "n": n, "steps": steps},
            seed,
            arms={"plain": ("plain", 0), "clipped": ("clipped", 0)},
            updates=2 * steps,
            cost=4e-7 * length * n * steps,
            shown_as=".1%",
        )
        for seed in seeds
    ]


def window_runs(namespace: Namespace, seeds: Iterable[int], series: Tensor, epochs: int = 30) -> list[Run]:
    """The arms are "window_5", "window_30" and "window_100"."""
    function = find(namespace, "ex5_windows.window_errors")
    return [
        Run(
            "window_errors",
            function,
            {"series": series, "windows": (window,), "seed": seed, "epochs": epochs},
            seed,
            arms={f"window_{window}": (window,)},
            updates=epochs * math.ceil(0.8 * (len(series) - window) / 32),
            cost=epochs * (30 + window) / 1500,
            shown_as=".4f",
        )
        for seed in seeds
        for window in WINDOWS
    ]


def naive_error(namespace: Namespace, series: Tensor, window: int) -> float:
    """The error of repeating the last value, on the test part of that window."""
    examples = find(namespace, "forecasting.sliding_windows")(series, window)
    test_part = find(namespace, "forecasting.chronological_split")(*examples)[2:]
    return float(find(namespace, "forecasting.naive_mse")(*test_part))
