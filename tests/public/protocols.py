"""Whether data, a training loop or an experiment follows its protocol, judged from what a probe saw."""

import itertools

import torch

from grader.kit.api import Failure, expect, require
from grader.kit.probes import signature

from .experiment_probes import memory_experiment, window_experiment
from .probes import forward, forward_again, forward_loudly
from .properties import memory_data, visits_every_row
from .training_probes import rows_of, stuck, trained, updates_asked_for

_PLAIN = "num_layers=1, bias=True, bidirectional=False"
_CELLS = {"lstm": "LSTM", "lstm_open": "LSTM", "gru": "GRU"}
# In an LSTM with 16 units, the two bias vectors come just before the head's 17 numbers.
_BIASES = slice(-145, -17)


def keeps_no_state(student, case):
    """Against the model's own first answer, so that a fault in that answer is not counted twice."""
    first, later = student.run(case, forward), student.run(case, forward_again)
    try:
        expect(later).close_to(first)
    except Failure:
        seen = "The result is not the one that a new model with the same weights gives in train mode."
        raise Failure(seen, got=later, expected=first) from None


def has_no_cap(student, case):
    """Against the model's own answer too."""
    quiet, loud = student.run(case, forward), student.run(case, forward_loudly)
    if isinstance(quiet, torch.Tensor) and quiet.is_floating_point():
        expect(loud).close_to(quiet * 10_000, atol=0.1)


def is_as_asked(what, found, wanted):
    require(found == wanted, f"{what[0].upper()}{what[1:]} is {found}, not {wanted}.")


def has_the_same_parts(student, case, *names):
    """As `student.agrees`, for a tuple whose parts have names."""
    got = student.run(case)
    try:
        for name, part, wanted in zip(
            names, expect(got).items(len(names)), student.expected(case), strict=True
        ):
            expect(part, name).close_to(wanted)
    except Failure as failure:
        failure.fingerprint = [got]
        raise


def splits_in_order(student, case):
    try:
        has_the_same_parts(student, case, "X_train", "y_train", "X_test", "y_test")
    except Failure as failure:
        match failure.fingerprint:
            case [[torch.Tensor() as early, _, torch.Tensor() as late, _]] if early.ndim == late.ndim == 3:
                rows = [rows_of([part], case["X"]) for part in (early, late) if part.numel()]
                if any(b != a + 1 for part in rows for a, b in itertools.pairwise(part) if min(a, b) >= 0):
                    # Which order they are in depends on the student's random draws.
                    failure.seen, failure.fingerprint = "The rows are no longer in their order.", ["shuffled"]
        raise


def takes_the_same_steps(student, case):
    """For cases in which the order of the rows cannot matter: one batch, or rows that are all alike."""
    seen, wanted = student.run(case, trained), student.expected(case, trained)
    for what, value in wanted.items():
        if not isinstance(value, torch.Tensor):
            is_as_asked(what, seen[what], value)
    try:
        expect(seen).close_to(wanted, rtol=1e-3, atol=1e-4)
    except Failure as failure:
        student.annotate(failure)
        failure.fingerprint = [seen]
        first, again = (
            facts["the gradient at update 1"] for facts in (seen, student.run(case | {"draws": 1}, trained))
        )
        if first is not None and again is not None and not torch.allclose(first, again, 1e-2, 1e-3, True):
            failure.seen += " It changes with the random draws, although here no shuffle should matter."
            failure.fingerprint = ["depends on the draws"]
        raise


def _is_left_to_the_body(student, name):
    """Tell whether the signature hides an argument's default, as `steps=None` does."""
    return student.run(probe=signature)["defaults"].get(name) is None


def runs_to_the_end(student, case):
    defaults = student.task.defaults
    seen, wanted = student.run(case, stuck), updates_asked_for(defaults | case)
    few = "too few" if seen["updates"] < wanted else "too many"
    # A count that is given is held to by the other checks, and a fault costs once.
    is_given = case.keys() & {"steps", "epochs"}
    is_right = seen["updates"] >= wanted if is_given else seen["updates"] == wanted
    require(is_right, f"There were {seen['updates']} updates, not {wanted}.", few)
    require(torch.equal(seen["final"], seen["last"]), "The weights were changed after the last update.")
    if not is_given:
        is_as_asked("the optimiser", seen["settings"], f"Adam(lr={defaults['lr']})")


def hidden_defaults(student, case):
    """Yield the case once for each default that the signature hides, with that argument at its default."""
    found = expect(student.run(probe=signature)).mapping("order", "defaults")["defaults"]
    for name, default in student.task.defaults.items():
        if isinstance(found, dict) and found.get(name) is None:
            yield case | {name: default}


def has_default_data(student):
    """The signature cannot tell: `seed=None` may stand for 0, or for no seed at all."""
    if _is_left_to_the_body(student, "n") or _is_left_to_the_body(student, "seed"):
        first, _, _ = memory_data(student, 1, 2000, seed=0)
        x = expect(expect(student.run({"length": 1})).items(2)[0], "x").tensor(2000, 1, 1)
        require(torch.equal(x[:, 0].double(), first), "Without a seed, the data is not that of seed 0.")


def _check_models(runs, cell, hidden, lr):
    require(runs, "No model was trained: the numbers must come from real runs with torch.optim.Adam.")
    for run in runs:
        wanted = f"{cell}(1, {hidden}, {_PLAIN})"
        require(run["layer"] == wanted, f"A model's layer was {run['layer']}, not {wanted}.")
        require(run["gradient"].isfinite().all(), "In training, a gradient became NaN or infinite.")
        require(run["fits"], "What an optimiser trained was not the recurrent layer and the head, in full.")
        require(
            run["settings"] == f"Adam(lr={lr})", f"The optimiser was {run['settings']}, not Adam(lr={lr})."
        )
    moved = [run for run in runs if not torch.equal(run["start"], run["end"])]
    require(
        not any(torch.equal(run["start"], other["end"]) for run in runs for other in moved),
        "A run started from the weights with which another one ended.",
    )


def _check_memory_training(runs, case):
    for run in runs:
        require(
            run["updates"] == case["steps"], f"A model got {run['updates']} updates, not {case['steps']}."
        )
        shape = [case["n"], case["length"], 1]
        for found in run["shapes"]:
            require(found == shape, f"An update learned from inputs of shape {found}, not {shape}.")
    on_test_data = all(run["trained on"][1] for run in runs)
    require(
        all(run["trained on"][0] for run in runs),
        "A model did not train on the data of seed 0.",
        on_test_data,
    )


def _started_from(run, seed, is_open=False):
    """Tell whether a run began with the weights that the seed gives, an opened forget gate aside."""
    moved = run["start"] != run["fresh"][seed]
    if is_open:
        moved[_BIASES] = False
    return not moved.any()


def _runs_of(runs, seeds, count=1, is_open=False):
    found = [[run for run in runs if _started_from(run, seed, is_open)] for seed in seeds]
    sizes = [min(len(group), count) for group in found]
    require(
        len(seeds) == 1 or len(runs) == 1 or any(not torch.equal(r["start"], runs[0]["start"]) for r in runs),
        "Every model started from the same weights, whatever its seed.",
    )
    require(len(runs) >= count * len(seeds), f"{len(runs)} models were trained, not {count * len(seeds)}.")
    require(
        sizes == [count] * len(seeds),
        "Not every model started from the weights that a new one has just after torch.manual_seed(seed).",
        [sizes, len(runs)],
    )
    return found


def _check_reported(reported, runs, n):
    """Each number must be the test accuracy of its run. A logit all but at 0 may fall either way."""

    def scores(part):
        return [expect(run["accuracies"][part], "the result of accuracy").number() for run in runs]

    def matches(numbers, wanted):
        return all(
            abs(number - score) <= 1e-4 + run["close calls"] / n
            for number, score, run in zip(numbers, wanted, runs, strict=True)
        )

    earned = scores("test")
    if matches(reported, earned):
        return
    for seen, numbers, wanted in [
        ("the accuracies on the training data", reported, scores("training")),
        ("the accuracies before training", reported, scores("untrained")),
        ("the right accuracies, in the wrong places", sorted(reported), sorted(earned)),
        ("percentages, and not shares from 0 to 1", [number / 100 for number in reported], earned),
        *(("rounded too far", reported, [round(score, digits) for score in earned]) for digits in (2, 3)),
    ]:
        require(not matches(numbers, wanted), f"The numbers are {seen}.")
    raise Failure(
        "The numbers are not the trained models' accuracies on the data of seed 1.",
        got=reported,
        expected=earned,
    )


def _check_forget_bias(run, seed, is_open):
    start, fresh = (weights[_BIASES].reshape(2, 4, 16) for weights in (run["start"], run["fresh"][seed]))
    gates = (start != fresh).any(2).any(0).nonzero().flatten().tolist()
    if not is_open:
        opened = torch.allclose(start.sum(0)[1], torch.tensor(3.0), atol=1e-4)
        require(not gates, 'The biases of "lstm" were changed, but it is the default LSTM.', [gates, opened])
        return
    require(gates, 'The forget bias of "lstm_open" was not set before training.')
    total = start.sum(0)[gates]
    is_three = gates == [1] and torch.allclose(total, torch.tensor(3.0), atol=1e-4)
    is_even = bool(total.std() < 1e-4)
    require(
        is_three, "The forget gate's biases did not add up to 3.", [gates, is_even and float(total.mean())]
    )


def follows_memory_protocol(student, case, probe=memory_experiment):
    """Return each seed's run, and all that the probe saw."""
    seen, seeds, cell = student.run(case, probe), case["seeds"], _CELLS[case["kind"]]
    reported = expect(seen["result"]).vector(len(seeds)).tolist()
    _check_models(seen["runs"], cell, 16, 0.005)
    runs = [group[0] for group in _runs_of(seen["runs"], seeds, is_open=cell == "LSTM")]
    for run, seed in zip(runs, seeds, strict=True) if cell == "LSTM" else []:
        _check_forget_bias(run, seed, case["kind"] == "lstm_open")
    _check_memory_training(runs, case)
    _check_reported(reported, runs, case["n"])
    return runs, seen


def trains_for_memory(student, case):
    """Only the sizes and the count: after hundreds of updates, the gradients are too small to judge."""
    _check_memory_training(student.run(case, memory_experiment)["runs"], case)


def follows_clipping_protocol(student, case, probe=memory_experiment):
    """Return the plain runs, the clipped runs, and all that the probe saw. The limit must bite."""
    seen, seeds, limit = student.run(case, probe), case["seeds"], case.get("max_norm", 1)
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
        all(norm(run) > 1.01 * max(limit, 1) for run in plain), "The gradients of both arms were clipped."
    )
    require(
        any(not torch.equal(a["gradient"], b["gradient"]) for a, b in zip(plain, clipped, strict=True)),
        "The two arms got the same gradients: neither was clipped.",
    )
    require(
        all(abs(norm(run) / limit - 1) < 0.01 for run in clipped),
        f"The norm of the clipped arm's last gradient was {norm(clipped[0]):.3g}, not max_norm.",
        ["clipped at 1", all(abs(norm(run) - 1) < 0.01 for run in clipped)],
    )
    _check_reported(reported[0] + reported[1], plain + clipped, case["n"])
    return plain, clipped, seen


def _check_error(reported, run, cut, window):
    forecasts, targets = run["forecasts"].double(), run["targets"].double()
    misses = forecasts - targets
    errors = {
        "the mean squared error on the test part": misses[cut:].square().mean(),
        "the error on the training part": misses[:cut].square().mean(),
        "the error on all the rows": misses.square().mean(),
        "the root of the mean squared error": misses[cut:].square().mean().sqrt(),
        "the sum of the squared errors": misses[cut:].square().sum(),
        "the mean absolute error": misses[cut:].abs().mean(),
        "the error of every forecast against every target": (
            (forecasts[cut:, None] - targets[cut:]).square().mean()
        ),
    }
    # The nearest: a model that has hardly learned can put two of these close together.
    wanted, found = next(iter(errors)), min(errors, key=lambda name: abs(reported - errors[name]))
    if not abs(reported - errors[wanted]) <= 2e-4 * errors[wanted]:
        found = f"{found}, " if abs(reported - errors[found]) <= 2e-5 * errors[found] else ""
        seen = f"The number for window {window} is {found}not {wanted}."
        raise Failure(seen, got=reported, expected=float(errors[wanted]))


def follows_window_protocol(student, case, probe=window_experiment):
    """Return each window's run and its reported error."""
    seen, found = student.run(case, probe), {}
    result = expect(seen["result"]).mapping(*case["windows"])
    _check_models(seen["runs"], "LSTM", 32, 0.01)
    for window in case["windows"]:
        reported = expect(result[window], f"the error for window {window}").number()
        run = next((run for run in seen["runs"] if run["window"] == window), None)
        require(run, f"No model was trained on windows of {window}.")
        N = len(run["targets"])
        cut, visited = N * 4 // 5, {row for batch in run["rows"] for row in batch}
        require(min(visited, default=0) >= 0, "The model trained on values that are not the series' own.")
        require(
            max(visited, default=0) < cut,
            "The model trained on rows of the test part.",
            ["test rows", len(visited) == N],
        )
        require(
            _started_from(run, case.get("seed", 0)),
            f"The model for window {window} did not start from the weights that a new one has just after "
            "torch.manual_seed(seed).",
        )
        visits_every_row(run["rows"], cut, case["epochs"], 32)
        _check_error(reported, run, cut, window)
        found[window] = (run, reported)
    return found
