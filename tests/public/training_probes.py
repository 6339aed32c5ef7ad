"""Probes that watch a training function update a model."""

import contextlib

import numpy as np
import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from grader.kit.api import Refused

from .probes import fill, flat


def grads(parameters):
    return flat(torch.zeros_like(p) if p.grad is None else p.grad for p in parameters)


class Small(nn.Module):
    """A small feed-forward model over a whole sequence: quick to train, and nobody's answer."""

    def __init__(self, T, weights, logits, gain=1, width=3):
        super().__init__()
        self.inner, self.outer = nn.Linear(T, width), nn.Linear(width, 1)
        self.logits, self.gain, self.watch = logits, gain, None
        fill(self, weights)

    def forward(self, x):
        output = self.gain * self.outer(torch.tanh(self.inner(x.squeeze(2))))
        if self.watch:
            self.watch(x, [output])
        return output.squeeze(1) if self.logits else output


def settings(optimiser):
    """Describe an optimiser by how it departs from Adam's defaults."""
    if not isinstance(optimiser, torch.optim.Adam):
        return type(optimiser).__name__
    usual = {"betas": (0.9, 0.999), "eps": 1e-8, "weight_decay": 0, "amsgrad": False, "maximize": False}
    found = {
        f"lr={float(group['lr']):.5g}"
        + "".join(f", {key}={group[key]}" for key in usual if np.any(np.not_equal(group[key], usual[key])))
        for group in optimiser.param_groups
    }
    return f"Adam({'; '.join(sorted(found))})"


@contextlib.contextmanager
def watching(before_update, after_update):
    """Call back around every optimiser step. Yield a function for a model to report its calls to.

    `after_update` also gets the inputs that were learned from since the last step. Those are the ones
    whose outputs received a gradient, so an extra forward pass does not count.
    """
    learned = {}

    def report(x, outputs):
        x = x.detach().clone()

        def note(gradient):
            learned[id(x)] = x

        for output in outputs:
            if output.requires_grad:
                output.register_hook(note)

    def stepped(optimiser, args, kwargs):
        after_update(optimiser, list(learned.values()))
        learned.clear()

    with (
        register_optimizer_step_pre_hook(lambda optimiser, *_: before_update(optimiser)),
        register_optimizer_step_post_hook(stepped),
    ):
        yield report


def rows_of(inputs, X):
    """Return which rows of X the inputs are, with -1 for any other. First values tell rows apart."""
    place = {value: index for index, value in enumerate(X[:, 0, 0].tolist())}
    return [place.get(value, -1) for x in inputs for value in x[:, 0, 0].tolist()]


def watch_training(task, weights, gain=1, width=3, **arguments):
    """TASK(model, ...), for a small model with random weights"""
    X = arguments.get("X", arguments.get("x"))
    known = X.clone()
    model = Small(X.shape[1], weights, "target" in arguments, gain, width)
    parameters = list(model.parameters())
    seen = {"weights": [flat(parameters)], "gradients": [], "rows": []}
    optimisers, described = [], {}

    def updated(optimiser, inputs):
        if len(seen["rows"]) >= 2000:
            raise Refused("The model was updated far more often than was asked for.")
        if optimiser not in optimisers:
            optimisers.append(optimiser)
        described[tuple(float(group["lr"]) for group in optimiser.param_groups)] = None
        seen["weights"].append(flat(parameters))
        seen["gradients"].append(grads(parameters))
        seen["rows"].append(rows_of(inputs, known))

    with watching(lambda optimiser: None, updated) as report:
        model.watch = report
        task(model=model, **arguments)
    kinds = " then ".join(dict.fromkeys(map(settings, optimisers))) or "none"
    kinds += ", with a rate that changes" if len(described) > 1 else ""
    return seen | {"final": flat(model.parameters()), "optimisers": len(optimisers), "settings": kinds}


def trained(task, **case):
    """TASK(model, ...), for a small model with random weights, watched at every update"""
    seen = watch_training(task, **case)
    facts = {
        "the number of updates": len(seen["rows"]),
        "the number of optimisers": seen["optimisers"],
        "the optimiser": seen["settings"],
    }
    # The same keys whatever happened, so that the first difference is the one reported.
    for step in range(1, case.get("steps", case.get("epochs")) + 1):
        made = step <= len(seen["rows"])
        facts[f"the gradient at update {step}"] = seen["gradients"][step - 1] if made else None
        facts[f"the weight vector after update {step}"] = seen["weights"][step] if made else None
    return facts | {"the model's final weight vector": seen["final"]}


def outcome(task, **case):
    """TASK(model, ...), for a small model with random weights"""
    torch.manual_seed(case["weights"])
    seen = watch_training(task, **case)
    return {"updates": len(seen["rows"]), "final": seen["final"]}
