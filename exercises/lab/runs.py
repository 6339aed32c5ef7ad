"""Runs: calls of one of your functions, each for one seed. A finished run is kept on disk."""

import io
import json
import math
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from .display import Progress
from .fingerprint import fingerprint
from .layers import WideLayers, layers_on
from .work import LabError, reporting, tuned_torch
from .workers import default_jobs, perform_all

# {arm: {seed: number}}
Results = dict[str, dict[int, float]]


class Stopped(LabError):
    """The user interrupted the runs."""


@dataclass(frozen=True)
class Run:
    name: str
    function: Callable[..., Any]
    arguments: dict[str, Any]
    seed: int
    # For each arm of the experiment, the keys and indexes that lead to its number in the result.
    # An arm whose name starts with _ is not announced when the run ends.
    arms: dict[str, tuple[str | int, ...]]
    # These two only steer the progress bar.
    updates: int
    cost: float
    # Whether nn.LSTM and nn.GRU may take the wide loops of layers.py.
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

    def announcement(self, numbers: dict[str, float]) -> str:
        shown = (f"{arm} {number:{self.shown_as}}" for arm, number in numbers.items() if arm[0] != "_")
        return f"seed {self.seed}: {', '.join(shown)}"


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


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.failure: OSError | None = None

    def place(self, run: Run) -> Path:
        """Other code, other arguments, another device or another torch give another file."""
        versions = str(torch.__version__), np.__version__
        key = fingerprint(run.function, run.arguments, run.arms, run.wide, run.device, versions)
        return self.folder / f"{next(iter(run.arms))}-seed{run.seed}-{key}.json"

    def load(self, place: Path, run: Run) -> dict[str, float] | None:
        with suppress(OSError, ValueError, LookupError, TypeError):  # missing or damaged: run it again
            numbers = json.loads(place.read_text(encoding="utf-8"))
            return {arm: float(numbers[arm]) for arm in run.arms}
        return None

    def save(self, place: Path, outcome: Outcome) -> None:
        """A folder that cannot be written costs the keeping, never the experiment."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if outcome.printed:
                place.with_suffix(".txt").write_text(outcome.printed, encoding="utf-8", errors="replace")
            partial = place.with_suffix(f".{os.getpid()}.partial")
            partial.write_text(json.dumps(outcome.numbers), encoding="utf-8")
            partial.replace(place)
        except OSError as error:
            self.failure = error


def collect(runs: Sequence[Run], folder: Path, jobs: int | None = None, device: str = "cpu") -> Results:
    """Return the numbers of all the runs, keeping each in `folder` as soon as it is finished."""
    store, runs = Store(folder), [replace(run, device=str(device)) for run in runs]
    places = [store.place(run) for run in runs]
    numbers = [store.load(place, run) for place, run in zip(places, runs, strict=True)]
    todo = [i for i, found in enumerate(numbers) if found is None]
    kept = len(runs) - len(todo)
    if kept:
        print(f"{kept} of {len(runs)} runs are kept from before, in {folder}.")
    if todo:
        progress = Progress([runs[i].cost for i in todo], kept)
        printed = False

        def listen(index: int, news: float | Outcome) -> None:
            nonlocal printed
            if isinstance(news, Outcome):
                store.save(places[todo[index]], news)
                numbers[todo[index]] = news.numbers
                printed = printed or bool(news.printed)
                progress.update(index, 1.0, runs[todo[index]].announcement(news.numbers))
            else:
                progress.update(index, news)

        try:
            waiting = [partial(perform, runs[i]) for i in todo]
            perform_all(waiting, jobs or default_jobs(), listen, here=str(device) != "cpu")
        except BrokenExecutor:
            advice = "If memory ran out, use fewer jobs."
            raise LabError(f"A process that ran {runs[0].name} died. {advice}") from None
        except KeyboardInterrupt:
            safe = sum(place.is_file() for place in places)
            raise Stopped(f"Stopped. {safe} of {len(runs)} runs are kept; start again to go on.") from None
        finally:
            progress.close()
        if store.failure:
            print(f"The runs could not be kept in {folder}: {store.failure.strerror}.")
        elif printed:
            print(f"What your code printed is in the .txt files in {folder}.")
    results: Results = {}
    for run, found in zip(runs, numbers, strict=True):
        for arm, number in (found or {}).items():
            results.setdefault(arm, {})[run.seed] = number
    return results
