"""Running a puzzle's weights, and telling the shortest sequence on which they go wrong."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from grader.kit.api import Failure, Steps, Student, expect, require

from .puzzle_jobs import RANDOM_SEQUENCES, Inputs, Job

Weights = dict[str, np.ndarray]
GATES = {"f": "forget gate", "i": "input gate", "o": "output gate", "z": "update gate", "r": "reset gate"}
# Enough to take a gate that leans one way to 0 or 1.
FIRM = 20


@dataclass
class Batch:
    """Sequences side by side, as (step, sequence, input). After the end of one, `wanted` is NaN."""

    xs: np.ndarray
    wanted: np.ndarray


def batch_of(job: Job, sequences: list[Inputs]) -> Batch:
    shape = max(map(len, sequences)), len(sequences)
    batch = Batch(np.zeros((*shape, len(job.inputs))), np.full(shape, np.nan))
    for n, xs in enumerate(sequences):
        batch.xs[: len(xs), n], batch.wanted[: len(xs), n] = xs, list(job.wanted(xs))
    return batch


@functools.cache
def short(job: Job) -> Batch:
    return batch_of(job, job.short())


@functools.cache
def long(job: Job, *seed: int) -> Batch:
    random = np.random.RandomState(seed)
    return batch_of(job, [*job.hard(), *(job.draw(random) for _ in range(RANDOM_SEQUENCES))])


def shapes(job: Job) -> dict[str, tuple[int, ...]]:
    n_h, n_x = job.units, len(job.inputs)
    if job.cell == "rnn":
        return {"W_xh": (n_h, n_x), "W_hh": (n_h, n_h), "b": (n_h,)}
    if job.cell == "gru":
        return {f"W_{k}": (n_h, n_h + n_x) for k in "zrh"}
    return {name: size for k in "fico" for name, size in ((f"W_{k}", (n_h, n_h + n_x)), (f"b_{k}", (n_h,)))}


def weights_of(student: Student, wanted: dict[str, tuple[int, ...]]) -> Weights:
    given = student.run()
    keys = ", ".join(f'"{name}"' for name in wanted)
    require(given is None or isinstance(given, dict), f"The result must be a dict, with an entry for {keys}.")
    given = expect(given).mapping(*wanted)
    return {name: _array(given[name], name, shape) for name, shape in wanted.items()}


def _array(value: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    def numbers(item: Any) -> Any:
        if isinstance(item, list | Tensor):
            return [numbers(part) for part in expect(item).items()]
        return expect(item, f"an entry of {name}").number()

    try:
        array = np.array(numbers(value), dtype=float)
    except ValueError:
        raise Failure(f"The rows of {name} differ in length. Its shape must be {shape}.") from None
    # One row or one column can be read in one way only, however it is bracketed.
    fits = array.squeeze().shape == tuple(size for size in shape if size > 1)
    advice = " It needs an entry for h, and then one for each input." * (
        len(shape) == 2 and shape[0] < shape[1]
    )
    require(fits, f"{name} has shape {array.shape}, not {shape}.{advice}")
    require(np.isfinite(array).all(), f"{name} holds an inf or a NaN.")
    return array.reshape(shape)


def run(job: Job, w: Weights, xs: np.ndarray) -> dict[str, np.ndarray]:
    """Return each gate and state as (step, sequence). A gated cell has one unit."""
    h, c, steps = np.zeros((xs.shape[1], job.units)), 0.0, []

    def into(k: str, state: np.ndarray) -> np.ndarray:
        return state * w[f"W_{k}"][0, 0] + x @ w[f"W_{k}"][:, 1:].T + w.get(f"b_{k}", 0)

    with np.errstate(all="ignore"):
        for x in xs:
            now = {k: 1 / (1 + np.exp(-into(k, h))) for k in GATES if f"W_{k}" in w}
            if job.cell == "lstm":
                now["candidate"] = np.tanh(into("c", h))
                now["c"] = c = now["f"] * c + now["i"] * now["candidate"]
                now["h"] = h = now["o"] * np.tanh(c)
            elif job.cell == "gru":
                now["candidate"] = np.tanh(into("h", now["r"] * h))
                now["h"] = h = h + now["z"] * (now["candidate"] - h)
            else:
                h = np.tanh(x @ w["W_xh"].T + h @ w["W_hh"].T + w["b"])
                now = {"h" + f"[{k}]" * (job.units > 1): h[:, [k]] for k in reversed(range(job.units))}
            steps.append(now)
    return {name: np.array([step[name][:, 0] for step in steps]) for name in steps[0]}


def first_miss(job: Job, w: Weights, batch: Batch) -> tuple[int, int] | None:
    """Return the earliest step that goes wrong, and its sequence. Numbers are judged as they are shown."""
    off = np.abs(run(job, w, batch.xs)[job.answer].round(3) - batch.wanted.round(3))
    misses = np.argwhere(~(off.round(3) <= job.within) & ~np.isnan(batch.wanted))
    return (int(misses[0, 0]), int(misses[0, 1])) if len(misses) else None


def does(job: Job, w: Weights, *batches: Batch) -> bool:
    is_allowed = max(np.abs(array).max() for array in w.values()) <= job.largest_weight
    return is_allowed and not any(first_miss(job, w, batch) for batch in batches)


def judge(student: Student, job: Job, *batches: Batch) -> None:
    """One call's weights face all the batches, so that no job can be shared out between several sets."""
    w = weights_of(student, shapes(job))
    for name, array in w.items():
        limit = job.largest_weight
        require(np.abs(array).max() <= limit, f"{name} is larger than {limit:g} in size, which is the limit.")
    misses = [(miss, batch) for batch in batches if (miss := first_miss(job, w, batch))]
    if not misses:
        return
    (t, n), batch = min(misses, key=lambda pair: pair[0][0])
    xs, wanted = batch.xs[: t + 1, [n]], batch.wanted[: t + 1, n]
    values = {name: column[:, 0].round(3).tolist() for name, column in run(job, w, xs).items()}
    if job.answer == "c":
        del values["o"], values["h"]
    inputs = {name: xs[:, 0, k].tolist() for k, name in enumerate(job.inputs) if name != "one"}
    bands = (wanted.round(3)[:, None] + [-job.within, job.within]).round(3).tolist()
    steps = Steps(inputs | values, bands)
    # Where one plain change mends the weights, that change is the mistake, whatever their numbers are.
    mending = (words for words, other in near_misses(job, w) if does(job, other, short(job), long(job, 0)))
    if change := next(mending, None):
        seen = f"{_told(job.answer, steps)} You are close: the job would be done {change}."
        raise Failure(seen, steps=steps, fingerprint=change)
    raise Failure(_told(job.answer, steps), steps=steps, fingerprint=list(steps.columns.values()))


def _told(answer: str, steps: Steps) -> str:
    got, least, most = (f"{value + 0:g}" for value in (steps.columns[answer][-1], *steps.wanted[-1]))
    return f"At step {len(steps.wanted)}, {answer} is {got}, but must lie from {least} to {most}."


def near_misses(job: Job, w: Weights) -> Iterator[tuple[str, Weights]]:
    """Yield the weights with each common slip undone, and the words for it."""

    def scaled(factor: float, *gates: str) -> Weights:
        return {name: array * (factor if name[-1] in gates else 1) for name, array in w.items()}

    if job.cell == "rnn":
        yield "with W_hh transposed", w | {"W_hh": w["W_hh"].T}
        yield "with all your numbers many times larger", {name: FIRM * array for name, array in w.items()}
        for unit in range(1, job.units):
            order = np.roll(np.arange(job.units), -unit)
            moved = {name: array[order] for name, array in w.items()}
            yield "if another of your units were h[0]", moved | {"W_hh": moved["W_hh"][:, order]}
        return
    gates = [k for k in GATES if f"W_{k}" in w]
    rolled = {name: np.roll(array, 1, axis=-1) for name, array in w.items()}
    yield "with the last entry of each W moved to the front", rolled
    for k in gates:
        yield f"if the {GATES[k]} were open where it is shut, and shut where it is open", scaled(-1, k)
    for k in gates:
        yield f"if the {GATES[k]} were firmer, nearer to 0 or 1", scaled(FIRM, k)
    yield "if the gates were firmer, nearer to 0 or 1", scaled(FIRM, *gates)
    yield "if the candidate were firmer, nearer to -1 or 1", scaled(FIRM, "c", "h")
    yield "with all your numbers many times larger", scaled(FIRM, *gates, "c", "h")
    for k in gates if job.cell == "lstm" else []:
        always = {f"W_{k}": 0 * w[f"W_{k}"], f"b_{k}": np.array([FIRM])}
        yield f"if the {GATES[k]} were wide open at every step", w | always
    for k in gates:
        for gate in _plain_gates(job, k):
            yield f"with other weights for the {GATES[k]} alone", w | gate


def _plain_gates(job: Job, k: str) -> Iterator[Weights]:
    """Yield each gate that is open, or shut, just when one of some inputs is 1."""
    switches = [n for n, name in enumerate(job.inputs, 1) if name not in ("value", "one")]
    for chosen in (*itertools.combinations(switches, 1), *itertools.combinations(switches, 2)):
        for sign in (1, -1):
            row, bias = np.zeros((1, 1 + len(job.inputs))), np.array([-sign * FIRM])
            row[0, chosen] = 2 * sign * FIRM
            if job.cell == "gru":
                row[:, -1] = bias
            yield {f"W_{k}": row} | ({f"b_{k}": bias} if job.cell == "lstm" else {})


def check_surge(W: np.ndarray) -> None:
    bands = [[0, 3]] + [[]] * 8 + [[5, 25]] * 11 + [[]] * 129 + [[0, 0.1]] * 51
    powers, stretches = [np.eye(2)], []
    for band in bands:
        # The first step's limit keeps every later power within float64.
        powers.append(W @ powers[-1])
        stretches.append(round(float(np.linalg.norm(powers[-1], 2)), 3))
        if band and not band[0] <= stretches[-1] <= band[1]:
            entries = np.array(powers[1:]).round(3)
            columns = {f"power[{i}, {j}]": entries[:, i, j].tolist() for i in (0, 1) for j in (0, 1)}
            steps = Steps(columns | {"stretch": stretches}, bands[: len(stretches)])
            raise Failure(_told("stretch", steps), steps=steps, fingerprint=_symptom(W, len(stretches)))


def _symptom(W: np.ndarray, step: int) -> Any:
    """What is true of a matrix that fails at this step, in terms that a known mistake can share."""
    if step == 1:
        return "one step stretches too much"
    if np.allclose(W @ W.T, W.T @ W):
        return "its eigenvectors are at right angles"
    return "its radius is 1 or more" if np.abs(np.linalg.eigvals(W)).max() > 1 - 1e-6 else W.tolist()
