"""Probes that watch an experiment: which models it trains, from which weights, on which data."""

import contextlib
import functools
import math
from unittest.mock import patch

import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from grader.kit.api import Refused

from .probes import CELLS, describe, flat, without_defaults
from .training_probes import Lessons, grads, held_by, rows_of, settings

# Adam is blind to the scale of a gradient, so scaling it up changes nothing but makes any clipping show.
AMPLIFIED = 1024
# No test asks for this seed, so an experiment that forgets to seed cannot be right by luck.
_UNUSED_SEED = 999


class _Watcher:
    """Keeps a record of each recurrent model that an optimiser trains."""

    def __init__(self, amplify, updates, setback):
        """With a `setback`, the last of a model's `updates` turns its head upside down."""
        self._updates, self._setback = updates, setback
        self.runs = {}
        self._amplify = amplify
        self._layers = []
        self._lessons = Lessons()
        self._before = {}
        self._is_in_model = False

    def watch(self, task, model_class, arguments):
        torch.manual_seed(_UNUSED_SEED)
        with contextlib.ExitStack() as stack:
            for cell in CELLS.values():
                stack.enter_context(patch.object(cell, "forward", self._layer_forward(cell.forward)))
            if isinstance(model_class, type):
                forward = self._model_forward(model_class.forward)
                stack.enter_context(patch.object(model_class, "forward", forward))
            stack.enter_context(register_optimizer_step_pre_hook(self._before_update))
            stack.enter_context(register_optimizer_step_post_hook(self._after_update))
            return task(**without_defaults(task, arguments))

    def _meet(self, layer):
        if layer not in self._layers:
            self._layers.append(layer)
            for parameter in layer.parameters() if self._amplify != 1 else []:
                if parameter.requires_grad:
                    parameter.register_hook(lambda gradient: gradient * self._amplify)

    def _model_forward(self, original):
        """Your model is watched as a whole, so that it may feed its layer in any way it likes."""

        def forward(model, *args, **kwargs):
            self._is_in_model = True
            try:
                output = original(model, *args, **kwargs)
            finally:
                self._is_in_model = False
            for layer in model.children():
                if isinstance(layer, nn.RNNBase) and isinstance(output, torch.Tensor):
                    self._meet(layer)
                    self._lessons.report([*args, *kwargs.values()][0], [output], layer)
            return output

        return forward

    def _layer_forward(self, original):
        def forward(layer, input, *args, **kwargs):
            states, last = original(layer, input, *args, **kwargs)
            if not self._is_in_model and isinstance(input, torch.Tensor):
                self._meet(layer)
                x = input[None] if input.ndim == 2 else input if layer.batch_first else input.transpose(0, 1)
                self._lessons.report(x, [states, *(last if isinstance(last, tuple) else [last])], layer)
            return states, last

        return forward

    def _before_update(self, optimiser, args, kwargs):
        # Which model this is may not be known yet: a closure makes its forward pass inside the step.
        self._before = {id(parameter): parameter.detach().clone() for parameter in held_by(optimiser)}

    def _after_update(self, optimiser, args, kwargs):
        layer = next((item for item in self._layers if id(item.weight_hh_l0) in self._before), None)
        if layer is None:
            return
        own = {id(parameter): parameter for parameter in layer.parameters()}
        held = {id(parameter): parameter for parameter in held_by(optimiser)}
        head = [p for key, p in held.items() if key not in own and p.grad is not None]
        parameters = [p for key, p in own.items() if key in self._before]
        parameters += sorted(head, key=lambda p: -p.ndim)
        before = flat(self._before[id(p)] for p in parameters).float()
        run = self.runs.setdefault(optimiser, {"layer": layer, "start": before, "inputs": []})
        run["inputs"].append(self._lessons.take(layer))
        if self._setback and len(run["inputs"]) == self._updates:
            for parameter in head:
                parameter.detach().mul_(-20)
        run |= {"before": before, "gradient": grads(parameters), "end": flat(parameters).float()}
        run["settings"] = settings(optimiser)
        if len(run["inputs"]) > self._updates + 60:
            raise Refused("A model was trained for far longer than was asked for.")


def _parameters(model, layer):
    return [*getattr(model, layer).parameters(), model.head.weight, model.head.bias]


def _fresh(make, layer, seeds):
    """Return a new model of your class, and the weights that each seed gives one."""
    weights = {}
    for seed in seeds:
        torch.manual_seed(seed)
        model = make()
        weights[seed] = flat(_parameters(model, layer)).float()
    return model.eval(), weights


def _summary(run, model, fresh):
    """Return what tests may know of a run, and the model if the run's weights fit into it."""
    summary = {key: run[key] for key in ("start", "before", "gradient", "end", "settings")}
    summary |= {"layer": describe(run["layer"]), "updates": len(run["inputs"]), "fresh": fresh}
    summary["fits"] = [*fresh.values()][-1].shape == run["start"].shape == run["end"].shape
    return summary, model if summary["fits"] else None


def _load(model, layer, weights):
    parameters = _parameters(model, layer)
    with torch.no_grad():
        for parameter, part in zip(parameters, weights.split([p.numel() for p in parameters]), strict=True):
            parameter.copy_(part.view_as(parameter))


def _tensors(values):
    return [torch.as_tensor(value).float() for value in values]


def memory_experiment(task, setback=False, **arguments):
    """TASK(ARGUMENTS), watched while it trains"""
    seeds, watcher = list(arguments["seeds"]), _Watcher(AMPLIFIED, arguments["steps"], setback)
    result = watcher.watch(task, task["Reader"], arguments)
    data = [_tensors(task["memory_task"](arguments["length"], arguments["n"], seed=seed)) for seed in (0, 1)]

    def score(model, part):
        return task["accuracy"](model, *(tensor.clone() for tensor in data[part]))

    @functools.cache
    def fresh(cell):
        return _fresh(lambda: task["Reader"](CELLS[cell]), "rnn", seeds)

    summaries = []
    for run in watcher.runs.values():
        summary, model = _summary(run, *fresh(run["layer"].mode.partition("_")[0]))
        seen = [_joined(inputs) for inputs in run["inputs"]]
        summary["shapes"] = sorted({tuple(x.shape) for x in seen})
        summary["trained on"] = [all(_same_rows(x, part[0]) for x in seen) for part in data]
        if model is not None:
            _load(model, "rnn", run["start"])
            summary["accuracies"] = {"untrained": score(model, 1)}
            _load(model, "rnn", run["end"])
            summary["accuracies"] |= {"training": score(model, 0), "test": score(model, 1)}
            with torch.no_grad():
                summary["close calls"] = int((model(data[1][0].clone()).abs() < 1e-5).sum())
        summaries.append(summary)
    return {"result": result, "runs": summaries, "data": data}


def _joined(inputs):
    if len(inputs) == 1:
        return inputs[0]
    return torch.cat(inputs) if len({x.shape[1:] for x in inputs}) == 1 else torch.zeros(0)


def _same_rows(x, known):
    return x.shape == known.shape and (torch.equal(x, known) or torch.equal(x.sort(0)[0], known.sort(0)[0]))


def window_experiment(task, setback=False, **arguments):
    """TASK(ARGUMENTS), watched while it trains"""
    series = arguments["series"].clone()
    batches = math.ceil((len(series) - min(arguments["windows"])) * 4 // 5 / 32)
    watcher = _Watcher(1, arguments["epochs"] * batches, setback)
    result = watcher.watch(task, task["Forecaster"], arguments)
    summaries = []
    for run in watcher.runs.values():
        summary, model = _summary(run, *_fresh(task["Forecaster"], "lstm", [arguments.get("seed", 0)]))
        summary["window"] = window = next((inputs[0].shape[1] for inputs in run["inputs"] if inputs), 0)
        if model is not None and 0 < window < len(series):
            X, y = _tensors(task["sliding_windows"](series.clone(), window))
            summary["rows"] = [rows_of(inputs, X) for inputs in run["inputs"]]
            _load(model, "lstm", run["end"])
            with torch.no_grad():
                summary["forecasts"], summary["targets"] = model(X.clone()).flatten(), y.flatten()
        summaries.append(summary)
    return {"result": result, "runs": summaries}


def memory_setback(task, **arguments):
    """TASK(ARGUMENTS), where the test makes each model's last update a bad one"""
    return memory_experiment(task, True, **arguments)


def window_setback(task, **arguments):
    """TASK(ARGUMENTS), where the test makes each model's last update a bad one"""
    return window_experiment(task, True, **arguments)


def at_full_speed(task, **arguments):
    """TASK(ARGUMENTS), on the lesson's full protocol"""
    torch.set_flush_denormal(True)
    with torch.backends.mkldnn.flags(enabled=True, allow_tf32=None):
        return task(**arguments)
