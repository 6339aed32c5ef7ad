"""One run: a call of one of your functions, for one seed."""

import io
import math
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout, suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from .device import layers_on
from .tuning import tuned_torch
from .wide import WideLayers
from .work import LabError, reporting


@dataclass(frozen=True)
class Run:
    name: str
    function: Callable[..., Any]
    arguments: dict[str, Any]
    seed: int
    # For each arm of the experiment, the keys and indexes that lead to its number in the result.
    arms: dict[str, tuple[str | int, ...]]
    # These two only steer the progress bar.
    updates: int
    cost: float
    # Whether nn.LSTM and nn.GRU may take the faster way of wide.py.
    wide: bool = False
    shown_as: str = ".4g"
    device: str = "cpu"

    def read(self, result: Any) -> dict[str, float]:
        numbers = {}
        for arm, path in self.arms.items():
            try:
                found = result
                for key in path:
                    found = found[key]
                numbers[arm] = float(found)
            except (LookupError, TypeError, ValueError, RuntimeError):
                numbers[arm] = math.nan
            if not math.isfinite(numbers[arm]):
                place, shown = "".join(f"[{key!r}]" for key in path), " ".join(repr(result).split())[:80]
                raise LabError(f"{self.name} returned {shown}, but result{place} must be a finite number.")
        return numbers


@dataclass(frozen=True)
class Outcome:
    numbers: dict[str, float]
    printed: str


def perform(run: Run, report: Callable[[float], None]) -> Outcome:
    """Do the run in this process, and report the share that is done after each update."""
    updates = 0

    def count(*_: object) -> None:
        nonlocal updates
        updates += 1
        report(min(1.0, updates / max(1, run.updates)))

    printed = io.StringIO()
    with (
        reporting(run.name),
        tuned_torch(),
        torch.random.fork_rng(devices=[]),
        register_optimizer_step_post_hook(count),
        redirect_stdout(printed),
        redirect_stderr(printed),
    ):
        numbers = run.read(_call(run))
    return Outcome(numbers, printed.getvalue())


def rehearse(runs: Iterable[Run]) -> None:
    """Meet a missing or broken task now, on tiny runs, and not after minutes of training."""
    for run in runs:
        perform(run, lambda share: None)


def _call(run: Run) -> Any:
    if run.device != "cpu":
        with layers_on(run.device):
            return run.function(**deepcopy(run.arguments))
    if run.wide:
        # Right code may rely on how torch lays its results out, so torch's own layers have the last word.
        with suppress(RuntimeError), WideLayers():
            return run.function(**deepcopy(run.arguments))
    # A copy, because the runs share their series.
    return run.function(**deepcopy(run.arguments))
