"""Probes that watch a training function update a model."""

import math
from collections import defaultdict

import numpy as np
import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook

from grader.kit.api import Refused
from grader.kit.state import seed_everything

from .probes import fill, flat


def grads(parameters):
    return flat(torch.zeros_like(p) if p.grad is None else p.grad for p in parameters).float()


class Small(nn.Module):
    """A small feed-forward model over a whole sequence: quick to train, and nobody's answer.

    `gain` multiplies its gradients and not its outputs, which would saturate a sigmoid. With
    `stuck_at`, it gives that output whatever its weights, so the loss never moves.
    """

    def __init__(self, T, weights, logits, gain=1, width=3, stuck_at=None):
        super().__init__()
        self.inner, self.outer = nn.Linear(T, width), nn.Linear(width, 1)
        self.logits, self.gain, self.stuck_at, self.watch = logits, gain, stuck_at, None
        fill(self, weights)

    def forward(self, x):
        output = self.outer(torch.tanh(self.inner(x.squeeze(2))))
        if self.gain != 1 or self.stuck_at is not None:
            value = output.detach() if self.stuck_at is None else self.stuck_at
            output = value + self.gain * (output - output.detach())
        if self.watch:
            self.watch(x, [output])
        return output.squeeze(1) if self.logits else output


class Still(nn.Module):
    """As a `Small` that is stuck, with one parameter: hundreds of its updates take no time."""

    def __init__(self, small):
        super().__init__()
        self.bias, self.logits, self.stuck_at = small.outer.bias, small.logits, small.stuck_at

    def forward(self, x):
        output = torch.zeros(x.shape[:1] if self.logits else (x.shape[0], 1)) + self.bias
        output.data.fill_(self.stuck_at)
        return output


def _departs(value, usual):
    is_same = type(value) is type(usual) and value == usual
    return not is_same and np.any(np.not_equal(value, usual))


def settings(optimiser):
    """Describe an optimiser by how it departs from Adam's defaults."""
    if not isinstance(optimiser, torch.optim.Adam):
        return type(optimiser).__name__
    usual = {"betas": (0.9, 0.999), "eps": 1e-8, "weight_decay": 0, "amsgrad": False, "maximize": False}
    found = {
        f"lr={float(group['lr']):.5g}"
        + "".join(f", {key}={group[key]}" for key in usual if _departs(group[key], usual[key]))
        for group in optimiser.param_groups
    }
    return f"Adam({'; '.join(sorted(found))})"


class Lessons:
    """The inputs that models learn from: those whose outputs get a gradient, unlike an extra pass's."""

    def __init__(self):
        self._inputs = defaultdict(dict)

    def report(self, x, outputs, learner=None):
        x = x.detach().float().clone()

        def note(gradient):
            self._inputs[learner][id(x)] = x

        for output in outputs:
            if output.requires_grad:
                output.register_hook(note)

    def take(self, learner=None):
        """Return what a model has learned from since this was last asked."""
        return list(self._inputs.pop(learner, {}).values())


def held_by(optimiser):
    return [parameter for group in optimiser.param_groups for parameter in group["params"]]


def rows_of(inputs, X):
    """Return which rows of X the inputs are, with -1 for any other. First values tell rows apart."""
    place = {value: index for index, value in enumerate(X[:, 0, 0].tolist())}
    return [place.get(value, -1) for x in inputs for value in x[:, 0, 0].tolist()]


def watch_training(task, weights, gain=1, width=3, stuck_at=None, closely=True, **arguments):
    """TASK(model, ...), for a small model with random weights"""
    X = arguments.get("X", arguments.get("x"))
    known, lessons = X.clone(), Lessons()
    model = Small(X.shape[1], weights, "target" in arguments, gain, width, stuck_at)
    if stuck_at is not None and not closely:
        model = Still(model)
    # A function, so that a deep copy of the model reports here too.
    model.watch = (lambda x, outputs: lessons.report(x, outputs)) if closely else None
    parameters = list(model.parameters())
    seen = {"weights": [flat(parameters)], "gradients": [], "rows": []}
    rates = defaultdict(set)

    def updated(optimiser, args, kwargs):
        if len(seen["weights"]) > 2000:
            raise Refused("The model was updated far more often than was asked for.")
        rates[optimiser].add(tuple(float(group["lr"]) for group in optimiser.param_groups))
        seen["weights"].append(flat(parameters).float())
        if closely:
            seen["gradients"].append(grads(parameters))
            seen["rows"].append(rows_of(lessons.take(), known))

    with register_optimizer_step_post_hook(updated):
        task(model=model, **arguments)
    kinds = " then ".join(dict.fromkeys(map(settings, rates))) or "none"
    if any(len(used) > 1 for used in rates.values()):
        kinds = "one whose learning rate changes"
    held = {id(parameter) for optimiser in rates for parameter in held_by(optimiser)}
    return seen | {
        "final": flat(model.parameters()).float(),
        "optimisers": len(rates),
        "settings": kinds,
        "left out": sum(id(parameter) not in held for parameter in parameters),
    }


def updates_asked_for(case):
    if "steps" in case:
        return case["steps"]
    return case["epochs"] * math.ceil(len(case["X"]) / case.get("batch_size", 32))


def trained(task, draws=0, **case):
    """TASK(model, ...), for a small model with random weights, watched at every update"""
    seed_everything(draws)
    seen = watch_training(task, **case)
    facts = {
        "the number of updates": len(seen["rows"]),
        "the number of optimisers": seen["optimisers"],
        "the optimiser": seen["settings"],
        "the number of the model's parameter tensors that the optimiser lacks": seen["left out"],
    }
    # The same keys whatever happened, so that the first difference is the one reported.
    for step in range(1, updates_asked_for(case) + 1):
        made = step <= len(seen["rows"])
        facts[f"the gradient at update {step}"] = seen["gradients"][step - 1] if made else None
        facts[f"the weight vector after update {step}"] = seen["weights"][step] if made else None
    return facts | {"the model's final weight vector": seen["final"]}


def outcome(task, **case):
    """TASK(model, ...), for a small model with random weights"""
    seed_everything(case["weights"])
    seen = watch_training(task, closely=False, **case)
    return {"updates": len(seen["weights"]) - 1, "last": seen["weights"][-1]} | {
        key: seen[key] for key in ("final", "settings")
    }


def stuck(task, **case):
    """TASK(model, ...), for a model whose loss is tiny from the start and never falls"""
    return outcome(task, **case)
