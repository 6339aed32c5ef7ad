"""Training over several seeds: the plain RNN at three lengths, and exercises 3 to 5.

A run's cost is roughly the seconds that it takes.
"""

import math
from collections.abc import Callable, Iterable
from statistics import mean, median
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.optimizer import register_optimizer_step_post_hook

from .command import check
from .display import GREY, RUNS, doubt_unless, draw_accuracies, draw_seeds, present, say
from .layers import gpu
from .runs import Run, collect, rehearse
from .work import LabError, Namespace, find, trying

TINY: dict[str, Any] = {"length": 3, "n": 8, "steps": 1}
LENGTHS = (20, 100, 200)
# How often a learning curve is measured after the start.
POINTS = 20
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
            cost=5e-7 * length * n * steps,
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


def _learning_curve(yours: dict[str, Callable[..., Any]], length: int, seed: int, n: int, steps: int) -> list:
    """Return the test accuracy before training and after each of POINTS equal stretches of it."""
    training, test = (yours["memory_task"](length, n, seed=2 * seed + k) for k in (0, 1))
    torch.manual_seed(seed)
    model = yours["Reader"](nn.RNN)
    marks, updates = [math.ceil(steps * k / POINTS) for k in range(POINTS + 1)], 0
    found = {0: yours["accuracy"](model, *test)}

    def measure(*_: object) -> None:
        nonlocal updates
        if (updates := updates + 1) in marks:
            found[updates] = yours["accuracy"](model, *test)

    with register_optimizer_step_post_hook(measure):
        yours["train_reader"](model, *training, steps=steps)
    if updates != steps:
        raise LabError(f"train_reader made {updates} updates when asked for {steps}. Do its tests pass?")
    return [found[mark] for mark in marks]


def length_runs(namespace: Namespace, seeds: Iterable[int], n: int = 500, steps: int = 160) -> list[Run]:
    """The arms are "20 steps" and so on, and "_20/0" to "_20/19" for the points before the last."""
    names = ("memory_task", "Reader", "accuracy", "train_reader")
    yours = {name: find(namespace, f"memory.{name}") for name in names}
    return [
        Run(
            "accuracy",
            _learning_curve,
            {"yours": yours, "length": length, "seed": seed, "n": n, "steps": steps},
            seed,
            arms={f"{length} steps": (POINTS,)} | {f"_{length}/{k}": (k,) for k in range(POINTS)},
            updates=steps,
            cost=3e-7 * length * n * steps,
            shown_as=".1%",
        )
        for seed in seeds
        for length in LENGTHS
    ]


def length_experiment(
    namespace: Namespace, *, seeds: int = 3, steps: int = 160, n: int = 500, jobs: int | None = None
) -> None:
    """Train a plain RNN on the memory task at 20, 100 and 200 steps."""
    check(seeds=seeds, steps=steps, n=n, jobs=jobs)
    rehearse(length_runs(namespace, [0], n=8, steps=2)[:1])
    say(heading := f"A plain RNN on the memory task, after {steps} updates on {n} sequences.")
    results = collect(length_runs(namespace, range(seeds), n, steps), RUNS / "lengths", jobs)
    arms = {f"{length} steps": list(results[f"{length} steps"].values()) for length in LENGTHS}

    def draw(*panels: Any) -> None:
        updates = [steps * k / POINTS for k in range(POINTS + 1)]
        for axes, length in zip(panels, LENGTHS, strict=True):
            points = [*(results[f"_{length}/{k}"] for k in range(POINTS)), results[f"{length} steps"]]
            for seed in range(seeds):
                axes.plot(updates, [100 * point[seed] for point in points], label=f"seed {seed}", alpha=0.85)
            axes.axhline(50, color=GREY, linestyle=":", linewidth=1, label="guessing")
            axes.set(title=f"{length} steps", xlabel="update", ylim=(35, 103))
        panels[0].set(ylabel="test accuracy (%)")
        if seeds <= 5:
            panels[0].legend(loc="center right")

    look_for = (
        "At 20 steps most seeds learn quickly, and at 200 they stay at guessing. At 100 the RNN is on the "
        "edge, where the seed decides. The model is the same each time: only the gradient's way is longer."
    )
    present("lengths", heading, _accuracy_rows(arms), draw, panels="abc", look_for=look_for)
    is_shown = median(arms["20 steps"]) >= 0.9 and median(arms["200 steps"]) < 0.6
    doubt_unless(is_shown, "the tasks of memory")


def memory_experiment(
    namespace: Namespace,
    *,
    seeds: int = 5,
    steps: int = 400,
    length: int = 200,
    n: int = 2000,
    jobs: int | None = None,
    torch_layers: bool = False,
    device: str = "cpu",
) -> None:
    """Exercise 3: train a default LSTM, an LSTM with forget bias 3 and a GRU on the memory task."""
    check(seeds=seeds, steps=steps, length=length, n=n, jobs=jobs, device=device)
    rehearse(memory_runs(namespace, [0], **TINY))
    reliability = find(namespace, "ex3_memory.reliability")
    with trying("reliability"):
        float(reliability([1.0, 0.5]))
    say(heading := f"Exercise 3: remembering across {length} steps, after {steps} updates on {n} sequences.")
    if device == "cpu" and (found := gpu()):
        print(f'There is a GPU here. To use it, add --device {found}, or device="{found}" in a notebook.')
    runs = memory_runs(namespace, range(seeds), length, n, steps, wide=not torch_layers)
    results = collect(runs, RUNS / "memory", jobs, device)
    arms = {label: list(results[kind].values()) for kind, label in KINDS.items()}
    with trying("reliability"):
        shares = [f"{float(reliability(list(values))):.0%}" for values in arms.values()]
    present(
        "memory",
        heading,
        [*_accuracy_rows(arms), ["reliability", *shares]],
        lambda axes: draw_accuracies(axes, arms, f"Remembering across {length} steps"),
        is_full=seeds >= 5 and (steps, length, n) == (400, 200, 2000),
    )


def clipping_experiment(
    namespace: Namespace,
    *,
    seeds: int = 5,
    steps: int = 400,
    length: int = 50,
    n: int = 2000,
    jobs: int | None = None,
    device: str = "cpu",
) -> None:
    """Exercise 4: train a plain RNN on the memory task, with and without clipping at 1.0."""
    check(seeds=seeds, steps=steps, length=length, n=n, jobs=jobs, device=device)
    rehearse(clipping_runs(namespace, [0], **TINY))
    say(heading := f"Exercise 4: a plain RNN across {length} steps, after {steps} updates on {n} sequences.")
    results = collect(
        clipping_runs(namespace, range(seeds), length, n, steps), RUNS / "clipping", jobs, device
    )
    arms = {arm: list(by_seed.values()) for arm, by_seed in results.items()}
    # Counted here, so that this exercise does not wait for the last one's reliability().
    counts = [f"{len([value for value in values if value >= 0.9])} of {seeds}" for values in arms.values()]
    present(
        "clipping",
        heading,
        [*_accuracy_rows(arms), ["learned", *counts]],
        lambda axes: draw_accuracies(axes, arms, f"A plain RNN across {length} steps"),
        is_full=seeds >= 5 and (steps, length, n) == (400, 50, 2000),
    )


def window_experiment(
    namespace: Namespace, *, seeds: int = 5, epochs: int = 30, jobs: int | None = None, device: str = "cpu"
) -> None:
    """Exercise 5: train the forecaster with windows of 5, 30 and 100."""
    check(seeds=seeds, epochs=epochs, jobs=jobs, device=device)
    with trying("lesson_series"):
        series = find(namespace, "given.lesson_series")()
    rehearse(window_runs(namespace, [0], series[:120].clone(), epochs=1))
    with trying("sliding_windows, chronological_split or naive_mse"):
        naive = [naive_error(namespace, series.clone(), window) for window in WINDOWS]
    say(heading := f"Exercise 5: forecasting the lesson's series, after epoch {epochs}.")
    results = collect(window_runs(namespace, range(seeds), series, epochs), RUNS / "windows", jobs, device)
    arms = {f"window {window}": list(results[f"window_{window}"].values()) for window in WINDOWS}
    rows = [
        ["test MSE", *arms],
        *([f"seed {seed}", *(f"{values[seed]:.4f}" for values in arms.values())] for seed in range(seeds)),
        ["mean", *(f"{mean(values):.4f}" for values in arms.values())],
        ["repeat the last value", *(f"{error:.4f}" for error in naive)],
    ]

    def draw(axes: Any) -> None:
        draw_seeds(axes, arms)
        places = range(len(WINDOWS))
        starts, ends = [place - 0.4 for place in places], [place + 0.4 for place in places]
        axes.hlines(naive, starts, ends, color=GREY, linestyle="--", label="repeat the last value")
        axes.set(title="Forecasting with three windows", ylabel="test MSE, one dot a seed", ylim=(0, None))
        axes.legend(loc="lower center")

    present("windows", heading, rows, draw, is_full=seeds >= 5 and epochs == 30)


def _accuracy_rows(arms: dict[str, list[float]]) -> list[list[str]]:
    by_seed = enumerate(zip(*arms.values(), strict=True))
    return [
        ["test accuracy", *arms],
        *([f"seed {seed}", *(f"{value:.1%}" for value in values)] for seed, values in by_seed),
        ["median", *(f"{median(values):.1%}" for values in arms.values())],
    ]
