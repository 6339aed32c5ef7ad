"""Runs your weights on a sequence of your choice, and prints every step. There is nothing to fill in here.

show(parity, [1, 0, 1, 1])                 # one input a step
show(store, [[0.3, 0], [-0.5, 1]])         # several inputs a step
show(surge, 20)                            # surge has no inputs, so give a number of steps
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Weights = dict[str, Any]
Step = dict[str, np.ndarray]


def show(puzzle: Callable[[], Weights], inputs: Any) -> None:
    """Print the inputs, the gates and the state after each step. The names of the weights tell the cell."""
    try:
        weights = puzzle()
    except NotImplementedError:
        print(f"{puzzle.__name__} is not started yet.")
        return
    try:
        rows = [_spread(step) for step in run(weights, inputs)]
    except (AttributeError, LookupError, TypeError, ValueError):
        print(f"These weights and inputs do not fit. The docstring of {puzzle.__name__} has their shapes.")
        return
    for number, row in enumerate(rows, 1):
        if number == 1:
            print("step", *(f"{name:>9}" for name in row))
        print(f"{number:4}", *(f"{round(value, 3) + 0:9g}" for value in row.values()))


def run(weights: Weights, inputs: Any) -> list[Step]:
    """Return the values of each step, by name. The state starts at zero."""
    w = {name: np.array(value, dtype=float) for name, value in weights.items()}
    if w.keys() == {"W_hh"}:
        powers = (np.linalg.matrix_power(w["W_hh"], t + 1) for t in range(inputs))
        return [{"stretch": np.array([np.linalg.norm(power, 2)])} for power in powers]
    cell, sized = (_rnn, "W_hh") if "W_hh" in w else (_lstm, "W_f") if "W_f" in w else (_gru, "W_z")
    zeros = np.zeros(len(np.atleast_2d(w[sized])))
    steps = [{"h": zeros, "c": zeros}]
    for x in np.array(inputs, dtype=float).reshape(len(inputs), -1):
        steps.append({"x": x, **cell(w, steps[-1], x)})
    return steps[1:]


def _rnn(w: Step, before: Step, x: np.ndarray) -> Step:
    from_input = w["W_xh"].reshape(len(before["h"]), -1) @ x
    return {"h": np.tanh(from_input + np.atleast_2d(w["W_hh"]) @ before["h"] + w["b"].ravel())}


def _lstm(w: Step, before: Step, x: np.ndarray) -> Step:
    sums = {k: np.atleast_2d(w[f"W_{k}"]) @ np.append(before["h"], x) + w[f"b_{k}"].ravel() for k in "fico"}
    now = {k: _sigmoid(sums[k]) for k in "fio"} | {"candidate": np.tanh(sums["c"])}
    now["c"] = now["f"] * before["c"] + now["i"] * now["candidate"]
    return now | {"h": now["o"] * np.tanh(now["c"])}


def _gru(w: Step, before: Step, x: np.ndarray) -> Step:
    now = {k: _sigmoid(np.atleast_2d(w[f"W_{k}"]) @ np.append(before["h"], x)) for k in "zr"}
    now["candidate"] = np.tanh(np.atleast_2d(w["W_h"]) @ np.append(now["r"] * before["h"], x))
    return now | {"h": before["h"] + now["z"] * (now["candidate"] - before["h"])}


def _sigmoid(a: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(a / 2)) / 2  # the same function, in a form that cannot overflow


def _spread(step: Step) -> dict[str, float]:
    """Give each entry of a vector a column of its own."""
    return {
        name + f"[{index}]" * (vector.size > 1): float(value)
        for name, vector in step.items()
        for index, value in enumerate(vector.flat)
    }
