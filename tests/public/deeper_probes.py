"""Probes for the second homework: test code that runs beside yours, and reports what it saw."""

import contextlib
from unittest.mock import patch

import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from grader.kit.api import Refused, gradients_of, plain

from .probes import LAYERS, fill, flat, without_defaults
from .training_probes import held_by, settings

ALPHABET = "\n .acdeghiklnoprstw"
# What is forbidden in a backward pass. vmap differentiates nothing, so it is allowed.
AUTOGRAD = [
    r"torch\.autograd\.(backward|grad)",
    r"torch\.autograd\.forward_ad\.make_dual",
    r"torch\._functorch\.eager_transforms\.\w+",
    r"\w+_backward",
]
# The first homework's probes for a model class serve these two as well.
LAYERS.update(dict.fromkeys(["CharModel", "ReviewReader"], ["embed", "lstm", "head"]))


def walks_a_graph(task, **arguments):
    """TASK(ARGUMENTS)"""
    # However autograd is reached in this thread, it fetches the tensors that the forward pass saved.
    fetched = []
    hooks = torch.autograd.graph.saved_tensors_hooks(torch.detach, lambda saved: fetched.append(1) or saved)
    # From any thread, backward and grad go through this function.
    watch = patch.object(torch.autograd, "_engine_run_backward", wraps=torch.autograd._engine_run_backward)
    with watch as engine, contextlib.suppress(Exception), hooks:
        task(**arguments)
    return bool(fetched) or engine.called


@contextlib.contextmanager
def _left_alone(model, name):
    before = flat(model.parameters())
    yield model
    if not torch.equal(before, flat(model.parameters()).float()):
        raise Refused(f"The call changed the {name}'s weights.")
    if not all(parameter.requires_grad for parameter in model.parameters()):
        raise Refused(f"The call froze the {name}'s weights.")


def convert(task, **parameters):
    """TASK(cell), for an nn.LSTMCell with these parameters"""
    cell = nn.LSTMCell(parameters["weight_ih"].shape[1], parameters["weight_hh"].shape[1])
    cell.load_state_dict(parameters)
    with _left_alone(cell, "cell"):
        return task(cell=cell)


def padded_gradients(task, xs, lengths, weights):
    """TASK(xs, lengths, weights), then backward() on a weighted sum of the result"""
    leaves = {name: value.clone().requires_grad_() for name, value in {"xs": xs, **weights}.items()}
    copies = {name: leaf.clone() for name, leaf in leaves.items()}
    return gradients_of(task(xs=copies.pop("xs"), lengths=lengths, weights=copies), leaves)


class Wave(nn.Module):
    """A forecaster for windows of any length, in which every value and its place count."""

    def __init__(self):
        super().__init__()
        self.head = nn.Linear(2, 1)

    def forward(self, x):
        if not isinstance(x, torch.Tensor) or x.ndim != 3 or x.shape[2] != 1:
            raise Refused(f"The model takes shape (1, T, 1), but got {tuple(getattr(x, 'shape', ()))}.")
        ages = torch.arange(x.shape[1], 0, -1)[:, None]
        return 3 * self.head(torch.cat([(x * ages.cos()).mean(1), x[:, -1].sin() / 2], dim=1))


def forecast(task, weights, **arguments):
    """TASK(model, window, steps), for a small model with random weights"""
    with _left_alone(fill(Wave(), weights), "model") as model:
        return task(model=model, **arguments)


def row_for(ids, rows):
    """For each position, a row number that depends on all the ids so far and on their order."""
    return (ids + 1).cumsum(1).cumsum(1) % rows


class Lookup(nn.Module):
    """A language model that looks its logits up in a table."""

    def __init__(self, table):
        super().__init__()
        self.table = nn.Parameter(table.clone())
        self.rows = len(table)

    def forward(self, ids):
        if not isinstance(ids, torch.Tensor) or ids.ndim != 2 or ids.is_floating_point():
            raise Refused(
                "The model takes a tensor of whole numbers with shape (N, T), but got something else."
            )
        return self.table[row_for(ids, self.rows)]


def write(task, table, **arguments):
    """TASK(model, ...), for a model whose logits are a row of the table, picked by all the ids so far"""
    with _left_alone(Lookup(table), "model") as model:
        return task(model=model, **arguments)


def write_often(task, table, calls, start, **arguments):
    """TASK(model, ...) many times, for a model whose logits are a row of the table"""
    with _left_alone(Lookup(table), "model") as model:
        # The last call gets the list itself, so that a change to it is seen, and seen once.
        starts = [*(list(start) for _ in range(calls - 1)), start]
        return [plain(task(model=model, start=ids, **arguments)) for ids in starts]


def train(task, n_h, weights, **arguments):
    """TASK(...), for a layer of n_h units and a head, with random weights"""
    name, n_x = task.outline.parameters[0], arguments["xs"].shape[2]
    layer = nn.RNNCell(n_x, n_h) if name == "cell" else nn.RNN(n_x, n_h, batch_first="lengths" in arguments)
    head = nn.Linear(n_h, arguments["ys"].shape[-1] if "ys" in arguments else 4)
    losses = task(**{name: fill(layer, weights)}, head=fill(head, weights), **arguments)
    return {
        "the list of losses": losses,
        "the head's weight vector after training": flat(head.parameters()),
        "the recurrent layer's weight vector after training": flat(layer.parameters()),
    }


def steps_cut_off(task, n_h, weights, xs, **arguments):
    """TASK(...), for a cell of n_h units and a head, watching which steps the gradient passes through"""
    cell, head = fill(nn.RNNCell(xs.shape[2], n_h), weights), fill(nn.Linear(n_h, 1), weights)
    states, reached = [], set()

    def note(module, inputs, state):
        states.append(state)
        # A hook runs wherever there is a path, even if the gradient has vanished by then.
        if state.requires_grad:
            state.register_hook(lambda gradient: reached.add(id(state)))

    cell.register_forward_hook(note)
    task(cell=cell, head=head, xs=xs, **arguments)
    # Code that computes with the cell's weights itself shows no step here, and is judged by its numbers.
    missing = max(0, min(len(states), xs.shape[1]) - len(reached))
    return {"the number of steps that the gradient never reaches": missing}


def review_data(task, place, length, n, **others):
    """make_reviews(place, length, n, seed), for the seeds 0 and 1"""
    return [task["make_reviews"](place, length, n, seed) for seed in (0, 1)]


def watch_readers(task, **arguments):
    """TASK(ARGUMENTS), watched while it trains"""
    reader, seeds, calls, runs = task["ReviewReader"], list(arguments["seeds"]), [], {}
    original = reader.forward

    def forward(model, *args, **kwargs):
        logits = original(model, *args, **kwargs)
        tokens = [*args, *kwargs.values()][0].clone()
        # Only a pass that gets a gradient is one that the model learns from.
        if logits.requires_grad:
            logits.register_hook(lambda gradient: calls.append((model, tokens)))
        return logits

    def before_update(optimiser, args, kwargs):
        runs.setdefault(optimiser, {"start": flat(held_by(optimiser)).sort()[0], "batches": []})

    def after_update(optimiser, args, kwargs):
        if calls:
            runs[optimiser]["model"] = calls[-1][0]
            runs[optimiser]["batches"].append(torch.cat([tokens for _, tokens in calls]))
            calls.clear()
        if len(runs[optimiser]["batches"]) > arguments["steps"] + 30:
            raise Refused("A model was trained for far longer than was asked for.")

    # No test asks for this seed, so an experiment that forgets to seed cannot be right by luck.
    torch.manual_seed(999)
    with (
        patch.object(reader, "forward", forward),
        register_optimizer_step_pre_hook(before_update),
        register_optimizer_step_post_hook(after_update),
    ):
        result = task(**without_defaults(task, arguments))
    data = review_data(task, **arguments)
    trained = [
        _summary(task, run, optimiser, seeds, data) for optimiser, run in runs.items() if "model" in run
    ]
    return {"result": result, "runs": trained}


def _summary(task, run, optimiser, seeds, data):
    model, fresh = run["model"], []
    for seed in seeds:
        torch.manual_seed(seed)
        new = task["ReviewReader"](len(task["make_reviews"].__globals__["WORDS"]), model.lstm.bidirectional)
        fresh.append(flat(new.parameters()).sort()[0])
    with torch.no_grad():
        logits = [model(tokens.clone()) for tokens, _ in data]
    return {
        "bidirectional": bool(model.lstm.bidirectional),
        "seeds": [seed for seed, made in zip(seeds, fresh, strict=True) if torch.equal(made, run["start"])],
        "batches": run["batches"],
        "optimiser": settings(optimiser),
        "logits": logits,
    }
