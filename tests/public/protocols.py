"""Whether an experiment followed its protocol, judged from what a probe saw it train."""

import torch

from grader.kit.api import expect, require

from .experiment_probes import memory_experiment, window_experiment
from .properties import visits_every_row

_PLAIN = "num_layers=1, bias=True, bidirectional=False"
_CELLS = {"lstm": "LSTM", "lstm_open": "LSTM", "gru": "GRU"}


def _check_models(runs, cell, hidden, lr):
    require(runs, "No model was trained: the numbers must come from real runs with torch.optim.Adam.")
    for run in runs:
        wanted = f"{cell}(1, {hidden}, {_PLAIN})"
        require(run["layer"] == wanted, f"A model's layer was {run['layer']}, not {wanted}.")
        require(
            run["start"].shape == run["fresh"][min(run["fresh"])].shape, "The optimiser left the head out."
        )
        require(
            run["settings"] == f"Adam(lr={lr})", f"The optimiser was {run['settings']}, not Adam(lr={lr})."
        )


def _check_memory_training(runs, case):
    for run in runs:
        require(
            run["updates"] == case["steps"], f"A model got {run['updates']} updates, not {case['steps']}."
        )
        shape = [case["n"], case["length"], 1]
        require(
            run["shapes"] == [shape], f"A model trained on inputs of shape {run['shapes'][0]}, not {shape}."
        )
    on_test_data = all(run["trained on"][1] for run in runs)
    require(
        all(run["trained on"][0] for run in runs),
        "A model did not train on the data of seed 0.",
        on_test_data,
    )


def _started_from(run, seed, is_open=False):
    """Tell whether a run began with the weights that the seed gives, an opened forget gate aside."""
    moved = run["start"] != run["fresh"][seed]
    return int(moved.sum()) <= 2 * 64 if is_open else not moved.any()


def _runs_of(runs, seeds, count=1, is_open=False):
    found = [[run for run in runs if _started_from(run, seed, is_open)] for seed in seeds]
    sizes = [min(len(group), count) for group in found]
    require(
        sizes == [count] * len(seeds),
        "Not every model started from the weights that a new one has just after torch.manual_seed(seed).",
        [sizes, len(runs)],
    )
    return found


def _check_reported(reported, runs, n):
    """Each number must be the test accuracy of its run. A logit all but at 0 may fall either way."""

    def matches(numbers, part):
        return all(
            abs(number - expect(run["accuracies"][part]).number()) <= 1e-4 + run["close calls"] / n
            for number, run in zip(numbers, runs, strict=True)
        )

    if not matches(reported, 1):
        require(not matches(reported, 0), "The numbers are the accuracies on the training data.")
        shuffled = sorted(round(number, 4) for number in reported) == sorted(
            round(run["accuracies"][1], 4) for run in runs
        )
        require(not shuffled, "The numbers are the right accuracies, in the wrong places.")
        require(max(reported) <= 1, "An accuracy is a share, from 0 to 1.")
        require(False, "The numbers are not the trained models' accuracies on the data of seed 1.")


def _check_forget_bias(run, seed, is_open):
    # In an LSTM with 16 units, the two bias vectors come just before the head's 17 numbers.
    start, fresh = (weights[-145:-17].reshape(2, 4, 16) for weights in (run["start"], run["fresh"][seed]))
    gates = (start != fresh).any(2).any(0).nonzero().flatten().tolist()
    if not is_open:
        require(not gates, 'The biases of "lstm" were changed before training; it is the default LSTM.')
        return
    require(gates, 'The forget bias of "lstm_open" was not set before training.')
    total = start.sum(0)[gates]
    is_three = gates == [1] and torch.allclose(total, torch.tensor(3.0), atol=1e-4)
    is_even = bool(total.std() < 1e-4)
    require(
        is_three, "The forget gate's biases did not add up to 3.", [gates, is_even and float(total.mean())]
    )


def follows_memory_protocol(student, case):
    """Return each seed's run, and all that the probe saw."""
    seen, seeds, cell = student.run(case, memory_experiment), case["seeds"], _CELLS[case["kind"]]
    reported = expect(seen["result"]).vector(len(seeds)).tolist()
    _check_models(seen["runs"], cell, 16, 0.005)
    runs = [group[0] for group in _runs_of(seen["runs"], seeds, is_open=cell == "LSTM")]
    for run, seed in zip(runs, seeds, strict=True) if cell == "LSTM" else []:
        _check_forget_bias(run, seed, case["kind"] == "lstm_open")
    _check_memory_training(runs, case)
    _check_reported(reported, runs, case["n"])
    return runs, seen


def follows_clipping_protocol(student, case):
    """Return the plain runs, the clipped runs, and all that the probe saw. The limit must bite."""
    seen, seeds, limit = student.run(case, memory_experiment), case["seeds"], case.get("max_norm", 1)
    result = expect(seen["result"]).mapping("plain", "clipped")
    reported = [
        expect(result[arm], f"the list {arm!r}").vector(len(seeds)).tolist() for arm in ("plain", "clipped")
    ]
    _check_models(seen["runs"], "RNN", 16, 0.005)

    def norm(run):
        return float(run["gradient"].double().norm())

    pairs = [sorted(group, key=norm) for group in _runs_of(seen["runs"], seeds, count=2)]
    clipped, plain = [pair[0] for pair in pairs], [pair[-1] for pair in pairs]
    _check_memory_training(plain + clipped, case)
    require(
        all(norm(run) > 1.01 * max(limit, 1) for run in plain), "The gradients of the plain arm were clipped."
    )
    require(
        all(abs(norm(run) / limit - 1) < 0.01 for run in clipped),
        "The gradients of the clipped arm were not clipped to max_norm.",
        ["clipped at 1", all(abs(norm(run) - 1) < 0.01 for run in clipped)],
    )
    _check_reported(reported[0] + reported[1], plain + clipped, case["n"])
    return plain, clipped, seen


def follows_window_protocol(student, case):
    """Return each window's run and its reported error."""
    seen, found = student.run(case, window_experiment), {}
    result = expect(seen["result"]).mapping(*case["windows"])
    _check_models(seen["runs"], "LSTM", 32, 0.01)
    for window in case["windows"]:
        reported = expect(result[window], f"the error for window {window}").number()
        runs = [run for run in seen["runs"] if run["window"] == window]
        require(runs, f"No model was trained on windows of {window}.")
        carried = any(torch.equal(runs[0]["start"], other["end"]) for other in seen["runs"])
        require(not carried, "A window went on training the model of the window before.")
        is_fresh = _started_from(runs[0], case.get("seed", 0))
        require(is_fresh, f"The model for window {window} was not a new one, made just after seeding.")
        misses, cut = runs[0]["misses"].double(), len(runs[0]["misses"]) * 4 // 5
        visited = {row for batch in runs[0]["rows"] for row in batch}
        require(min(visited, default=0) >= 0, "The model trained on values that are not the series' own.")
        is_all = len(visited) == len(misses)
        require(
            max(visited, default=0) < cut,
            "The model trained on rows of the test part.",
            ["test rows", is_all],
        )
        visits_every_row(runs[0]["rows"], cut, case["epochs"], 32)
        errors = {
            "the mean squared error on the test part": misses[cut:].square().mean(),
            "the error on the training part": misses[:cut].square().mean(),
            "the error on all the rows": misses.square().mean(),
            "the root of the mean squared error": misses[cut:].square().mean().sqrt(),
            "the sum of the squared errors": misses[cut:].square().sum(),
            "the mean absolute error": misses[cut:].abs().mean(),
        }
        right, *_ = [name for name, error in errors.items() if abs(reported - error) <= 2e-4 * error] or [""]
        wanted = next(iter(errors))
        require(
            right == wanted, f"The number for window {window} is {right + ', ' if right else ''}not {wanted}."
        )
        found[window] = (runs[0], reported)
    return found
