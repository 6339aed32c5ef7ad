"""Experiments that take seconds: the forecast, fading gradients, and a rotation."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import nn

from .command import check
from .display import GREY, positive, present, say
from .experiments import naive_error
from .work import LabError, Namespace, find, trying

HIDDEN = 16
RADII = (0.5, 0.9, 1.0, 1.1, 1.5)
FORGET_BIASES = (0, 1, 3, 5)


def forecast_experiment(namespace: Namespace, *, window: int = 30, epochs: int = 30, seed: int = 0) -> None:
    """Train your Forecaster on the lesson's series, and show its forecasts of the test part."""
    check(window=window, epochs=epochs, seed=seed)
    say(heading := f"Forecasting from {window} values, after epoch {epochs}.")
    with trying("the tasks of forecasting"):
        series = find(namespace, "given.lesson_series")()
        naive = naive_error(namespace, series.clone(), window)
        examples = find(namespace, "forecasting.sliding_windows")(series, window)
        parts = find(namespace, "forecasting.chronological_split")(*examples)
        torch.manual_seed(seed)
        model = find(namespace, "forecasting.Forecaster")()
        find(namespace, "forecasting.train_forecaster")(model, *parts[:2], epochs=epochs)
        forecast, actual = model.eval()(parts[2]).detach(), parts[3]
        if forecast.shape != actual.shape:
            raise LabError(
                f"Forecaster gave the shape {tuple(forecast.shape)} for targets {tuple(actual.shape)}."
            )
        error = torch.dist(forecast, actual).item() ** 2 / len(actual)
    rows = [
        ["forecast", "test MSE"],
        ["your LSTM", f"{error:.4f}"],
        ["repeat the last value", f"{naive:.4f}"],
    ]

    def draw(axes: Any) -> None:
        places = range(len(series) - len(actual), len(series))
        axes.plot(places, actual.flatten().tolist(), ".", color=GREY, label="the series")
        axes.plot(places, forecast.flatten().tolist(), label="your forecast, one step ahead")
        axes.set(
            title="The test part, which training never saw", xlabel="position in the series", ylabel="value"
        )
        axes.figure.legend(loc="outside lower center", ncols=2)

    present("forecast", heading, rows, draw)


def spectral_experiment(namespace: Namespace, *, length: int = 50, seed: int = 0) -> None:
    """Send a gradient back through one random matrix, scaled to several spectral radii."""
    check(length=length, seed=seed)
    steps = _spread(0, length)
    with trying("with_spectral_radius or gradient_after"):
        rescale = find(namespace, "spectral.with_spectral_radius")
        gradient_after = find(namespace, "spectral.gradient_after")
        torch.manual_seed(seed)
        W = torch.randn(HIDDEN, HIDDEN)
        matrices = {f"radius {radius}": rescale(W.clone(), radius) for radius in RADII}
        curves = {name: [float(gradient_after(M, count)) for count in steps] for name, M in matrices.items()}
    _show_curves("spectral", "The gradient's length, by spectral radius", steps, curves)


def forget_bias_experiment(namespace: Namespace, *, length: int = 100, seed: int = 0) -> None:
    """Measure how much of the gradient crosses an untrained LSTM cell, for several forget biases."""
    check(length=length, seed=seed)
    steps, curves = _spread(1, length), {}
    with trying("cell_gradient"):
        cell_gradient = find(namespace, "cells.cell_gradient")
        torch.manual_seed(seed)
        cell, xs = nn.LSTMCell(1, HIDDEN), torch.randn(length, 1, 1)
        for bias in FORGET_BIASES:
            # The other gates get no bias at all, so that the curves differ in one thing only.
            biases = torch.tensor([0.0, bias, 0.0, 0.0]).repeat_interleave(HIDDEN)
            cell.load_state_dict({"bias_ih": biases, "bias_hh": 0 * biases}, strict=False)
            curves[f"forget bias {bias}"] = [float(cell_gradient(cell, xs[:count])) for count in steps]
    _show_curves(
        "forget_bias", "The gradient that reaches the first cell state, by forget bias", steps, curves
    )


def rotation_experiment(namespace: Namespace, *, degrees: int = 30, turns: int = 12) -> None:
    """Exercise 2: apply your rotation to x = [2, 1] again and again."""
    check(degrees=degrees, turns=turns)
    with trying("rotation or length_after"):
        R = find(namespace, "ex2_rotation.rotation")(degrees).float()
        length_after = find(namespace, "ex2_rotation.length_after")
        path = [torch.tensor([2.0, 1.0])]
        for _ in range(turns):
            path.append(R @ path[-1])
        points = [(float(across), float(up)) for across, up in path]
        lengths = [float(length_after(path[0].clone(), degrees, n)) for n in range(turns + 1)]
    rows = [
        [str(n), "[{:6.3f}, {:6.3f}]".format(*points[n]), f"{lengths[n]:.4f}"] for n in _spread(0, turns, 12)
    ]
    say(heading := f"Exercise 2: x = [2, 1], turned by {degrees} degrees again and again.")

    def draw(plane: Any, sizes: Any) -> None:
        labels: dict[tuple[float, float], list[str]] = {}
        for n, (across, up) in enumerate(points):
            plane.plot(
                [0, across], [0, up], "o-", color="C0" if n else "C1", markevery=[1], zorder=2 if n else 3
            )
            if n <= 12:
                labels.setdefault((round(across, 2), round(up, 2)), []).append(str(n))
        for (across, up), names in labels.items():
            plane.text(1.2 * across, 1.2 * up, ", ".join(names[:2]), ha="center", va="center")
        plane.margins(0.2)
        plane.set(title=f"$R^n x$ for a turn of {degrees}°, labelled with n", aspect="equal")
        sizes.plot(lengths, "o-")
        top = max((size for size in lengths if math.isfinite(size)), default=0)
        sizes.set(title="Its length", xlabel="n", ylim=(0, 1.3 * top or 1))

    present("rotation", heading, [["n", "R^n x", "length_after"], *rows], draw, panels="ab")


def _spread(first: int, last: int, gaps: int = 50) -> list[int]:
    """Evenly spaced whole numbers, both ends included."""
    return sorted({max(first, round(last * index / gaps)) for index in range(gaps + 1)})


def _show_curves(name: str, title: str, steps: Sequence[int], curves: Mapping[str, Sequence[float]]) -> None:
    say(f"{title}.")
    shown = _spread(0, len(steps) - 1, 5)
    rows = [[str(steps[i]), *(f"{values[i]:.1e}" for values in curves.values())] for i in shown]
    if not all(0 < value < math.inf for values in curves.values() for value in values):
        print("A 0, inf or nan lies beyond what float32 can hold, and is left out of the plot.")

    def draw(axes: Any) -> None:
        for label, values in curves.items():
            axes.plot(steps, positive(values), label=label)
        axes.set(title=title, xlabel="steps back", ylabel="size of the gradient", yscale="log")
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)

    present(name, f"{title}.", [["steps back", *curves], *rows], draw)
