"""Probes that watch an experiment: which models it trains, from which weights, on which data."""

import torch
from torch import nn

from grader.kit.api import Refused

from .probes import CELLS, describe, flat
from .training_probes import grads, rows_of, settings, watching

# Adam is blind to the scale of a gradient, so scaling it up changes nothing but makes any clipping show.
AMPLIFIED = 1024


def _watch_experiment(task, arguments, amplify):
    """Run an experiment, and return its result and a record of each model that an optimiser trained."""
    runs, recurrent, forwards = {}, [], {cell: cell.forward for cell in CELLS.values()}

    def watched(original):
        def forward(layer, input, *args, **kwargs):
            if layer not in recurrent:
                recurrent.append(layer)
                for parameter in layer.parameters():
                    if parameter.requires_grad:
                        parameter.register_hook(lambda gradient: gradient * amplify)
            states, last = original(layer, input, *args, **kwargs)
            x = input if layer.batch_first else input.transpose(0, 1)
            report(x, [states, *(last if isinstance(last, tuple) else [last])])
            return states, last

        return forward

    def before_update(optimiser):
        if optimiser not in runs:
            own = [p for group in optimiser.param_groups for p in group["params"]]
            layer = next((item for item in recurrent if any(p is item.weight_hh_l0 for p in own)), None)
            if layer is None:
                return
            head = [p for p in own if all(p is not q for q in layer.parameters())]
            parameters = [*layer.parameters(), *sorted(head, key=lambda p: -p.ndim)]
            runs[optimiser] = {
                "layer": layer,
                "parameters": parameters,
                "start": flat(parameters),
                "inputs": [],
            }
        runs[optimiser]["before"] = flat(runs[optimiser]["parameters"])

    def after_update(optimiser, inputs):
        if run := runs.get(optimiser):
            run["inputs"].append(inputs)
            run["gradient"], run["settings"] = grads(run["parameters"]), settings(optimiser)
            run["end"] = flat(run["parameters"])
            if len(run["inputs"]) > 60:
                raise Refused("A model was trained for far longer than was asked for.")

    try:
        for cell, original in forwards.items():
            cell.forward = watched(original)
        with watching(before_update, after_update) as report:
            result = task(**arguments)
    finally:
        for cell, original in forwards.items():
            cell.forward = original
    return result, list(runs.values())


def _parameters(model, layer):
    return [*getattr(model, layer).parameters(), model.head.weight, model.head.bias]


def _summary(run, make, layer, seeds):
    """Return what tests may know of a run, and a model of your class with its final weights, if they fit."""
    summary = {key: run[key] for key in ("start", "before", "gradient", "end", "settings")}
    summary |= {"layer": describe(run["layer"]), "updates": len(run["inputs"]), "fresh": {}}
    for seed in seeds:
        torch.manual_seed(seed)
        model = make()
        summary["fresh"][seed] = flat(_parameters(model, layer))
    if summary["fresh"][seed].shape != run["end"].shape:
        return summary, None
    nn.utils.vector_to_parameters(run["end"].float().clone(), _parameters(model, layer))
    return summary, model


def _tensors(values):
    return [torch.as_tensor(value).float() for value in values]


def memory_experiment(task, **arguments):
    """TASK(ARGUMENTS), watched while it trains"""
    seeds = list(arguments["seeds"])
    result, runs = _watch_experiment(task, arguments, AMPLIFIED)
    data = [_tensors(task["memory_task"](arguments["length"], arguments["n"], seed=seed)) for seed in (0, 1)]
    summaries = []
    for run in runs:
        cell = CELLS[run["layer"].mode.partition("_")[0]]
        summary, model = _summary(run, lambda cell=cell: task["Reader"](cell), "rnn", seeds)
        seen = [torch.cat(inputs).float() if inputs else torch.zeros(0) for inputs in run["inputs"]]
        summary["shapes"] = sorted({tuple(x.shape) for x in seen})
        summary["trained on"] = [all(_same_rows(x, part[0]) for x in seen) for part in data]
        if model:
            summary["accuracies"] = [task["accuracy"](model, x.clone(), y.clone()) for x, y in data]
            with torch.no_grad():
                summary["close calls"] = int((model(data[1][0].clone()).abs() < 1e-5).sum())
        summaries.append(summary)
    return {"result": result, "runs": summaries, "data": data}


def _same_rows(x, known):
    return x.shape == known.shape and torch.equal(x.sum(1).sort(0).values, known.sum(1).sort(0).values)


def window_experiment(task, **arguments):
    """TASK(ARGUMENTS), watched while it trains"""
    series = arguments["series"].clone()
    result, runs = _watch_experiment(task, arguments, 1)
    summaries = []
    for run in runs:
        summary, model = _summary(run, task["Forecaster"], "lstm", [arguments.get("seed", 0)])
        summary["window"] = window = next((inputs[0].shape[1] for inputs in run["inputs"] if inputs), 0)
        if model and 0 < window < len(series):
            X, y = _tensors(task["sliding_windows"](series.clone(), window))
            summary["rows"] = [rows_of(inputs, X) for inputs in run["inputs"]]
            with torch.no_grad():
                summary["misses"] = (model(X.clone()) - y).flatten()
        summaries.append(summary)
    return {"result": result, "runs": summaries}


def at_full_speed(task, **arguments):
    """TASK(ARGUMENTS), on the lesson's full protocol"""
    torch.set_flush_denormal(True)
    with torch.backends.mkldnn.flags(enabled=True, allow_tf32=None):
        return task(**arguments)
