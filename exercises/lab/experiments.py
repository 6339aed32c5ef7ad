"""Exercises 3 to 5: training over several seeds."""

from statistics import mean, median
from typing import Any

from .device import gpu
from .display import RUNS, draw_accuracies, draw_seeds, show_plot, show_table
from .protocols import KINDS, WINDOWS, clipping_runs, memory_runs, naive_error, window_runs
from .run import rehearse
from .runner import collect
from .settings import check
from .work import Namespace, find, trying

TINY: dict[str, Any] = {"length": 3, "n": 8, "steps": 1}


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
    print(f"Exercise 3: remembering across {length} steps, after {steps} updates on {n} sequences.")
    if device == "cpu" and (found := gpu()):
        print(f'There is a GPU here. To use it, add --device {found}, or device="{found}" in a notebook.')
    runs = memory_runs(namespace, range(seeds), length, n, steps, wide=not torch_layers)
    results = collect(runs, RUNS / "memory", jobs, device)
    arms = {label: list(results[kind].values()) for kind, label in KINDS.items()}
    with trying("reliability"):
        shares = [f"{float(reliability(list(values))):.0%}" for values in arms.values()]
    _show_accuracies("memory", arms, ["reliability", *shares], f"Remembering across {length} steps")
    _warn_if_quick(seeds >= 5 and (steps, length, n) == (400, 200, 2000))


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
    print(f"Exercise 4: a plain RNN across {length} steps, after {steps} updates on {n} sequences.")
    results = collect(
        clipping_runs(namespace, range(seeds), length, n, steps), RUNS / "clipping", jobs, device
    )
    arms = {arm: list(by_seed.values()) for arm, by_seed in results.items()}
    # Counted here, so that this exercise does not wait for the last one's reliability().
    counts = [f"{len([value for value in values if value >= 0.9])} of {seeds}" for values in arms.values()]
    _show_accuracies("clipping", arms, ["learned", *counts], f"A plain RNN across {length} steps")
    _warn_if_quick(seeds >= 5 and (steps, length, n) == (400, 50, 2000))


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
    print(f"Exercise 5: forecasting the lesson's series, after epoch {epochs}.")
    results = collect(window_runs(namespace, range(seeds), series, epochs), RUNS / "windows", jobs, device)
    arms = {f"window {window}": list(results[f"window_{window}"].values()) for window in WINDOWS}
    show_table(
        [
            ["test MSE", *arms],
            *(
                [f"seed {seed}", *(f"{values[seed]:.4f}" for values in arms.values())]
                for seed in range(seeds)
            ),
            ["mean", *(f"{mean(values):.4f}" for values in arms.values())],
            ["repeat the last value", *(f"{error:.4f}" for error in naive)],
        ]
    )

    def draw(axes: Any) -> None:
        draw_seeds(axes, arms)
        places = range(len(WINDOWS))
        starts, ends = [place - 0.4 for place in places], [place + 0.4 for place in places]
        axes.hlines(naive, starts, ends, color="grey", linestyle="--", label="repeat the last value")
        axes.set(title="Forecasting with three windows", ylabel="test MSE, one dot a seed", ylim=(0, None))
        axes.legend(loc="lower center", frameon=False)

    show_plot("windows", draw)
    _warn_if_quick(seeds >= 5 and epochs == 30)


def _show_accuracies(name: str, arms: dict[str, list[float]], last_row: list[str], title: str) -> None:
    by_seed = enumerate(zip(*arms.values(), strict=True))
    show_table(
        [
            ["test accuracy", *arms],
            *([f"seed {seed}", *(f"{value:.1%}" for value in values)] for seed, values in by_seed),
            ["median", *(f"{median(values):.1%}" for values in arms.values())],
            last_row,
        ]
    )
    show_plot(name, lambda axes: draw_accuracies(axes, arms, title))


def _warn_if_quick(is_full: bool) -> None:
    if not is_full:
        print("These are not the exercise's settings. Base your findings on a run with the defaults.")
