"""Test code that runs beside yours: it builds the models that a task needs, and reports what it saw.

The first line of a probe's docstring is what a failure shows as the call.
"""

import zlib

import numpy as np
import torch
from torch import nn

from grader.kit.api import Refused, gradients_of, plain

CELLS = {"RNN": nn.RNN, "LSTM": nn.LSTM, "GRU": nn.GRU}
LAYERS = {
    "Forecaster": ["lstm", "head"],
    "Reader": ["rnn", "head"],
    "SentimentRNN": ["embed", "lstm", "head"],
}
# What is forbidden in a task that is there to be written out.
READY_MADE = [
    r"(\w*_)?(rnn_tanh|rnn_relu|lstm|gru)(_cell)?",
    r"\w*_rnn(_layer)?",
    r"torch\.(ao\.)?nn\.[\w.]*\.rnn\.forward",
    r"torch\.nn\.utils\.clip_grad\._?clip_grad\w*",
]


def warm_up():
    """Run once by the grader, so that torch's first-use costs are not charged to anybody."""
    for cell in CELLS.values():
        layer = cell(1, 2)
        output = layer(torch.ones(2, 2, 1))[0].flatten()
        nn.functional.binary_cross_entropy_with_logits(output, torch.ones(8)).backward()
        nn.utils.clip_grad_norm_(layer.parameters(), 1)
        torch.optim.Adam(layer.parameters()).step()


def fill(module, weights, spread=0.8, prefix=""):
    """Set each parameter from its name and the seed `weights`, so that order of creation plays no part."""
    with torch.no_grad():
        for name, parameter in module.named_parameters():
            random = np.random.default_rng([weights, zlib.crc32((prefix + name).encode())])
            parameter.copy_(torch.from_numpy(random.uniform(-spread, spread, parameter.shape)))
    return module


def flat(tensors):
    with torch.no_grad():
        return torch.cat([tensor if tensor.ndim == 1 else tensor.flatten() for tensor in tensors])


def without_defaults(task, arguments):
    """Leave out each argument that is at its default, so that the function has to know it."""
    defaults = task.outline.defaults
    return {
        name: value for name, value in arguments.items() if name not in defaults or value != defaults[name]
    }


def docstring(task):
    """TASK.__doc__"""
    return task.function.__doc__


def step_by_step(task, xs, **layer):
    """TASK(xs[:t], W_xh, W_hh, b) for t = 1, 2, ..."""
    return {f"the state after step {t}": plain(task(xs=xs[:t], **layer)) for t in range(1, len(xs) + 1)}


def both_states(task, **arguments):
    """h_new, c_new = TASK(ARGUMENTS)"""
    result = task(**arguments)
    if result is None:
        raise Refused("The result is None, not the pair (h_new, c_new). Is a `return` missing?")
    is_stack = isinstance(result, torch.Tensor) and result.ndim == 2
    if not (is_stack or isinstance(result, list | tuple)) or len(result) != 2:
        raise Refused("The result is not the pair (h_new, c_new).")
    return {"the new cell state": result[1], "the new hidden state": result[0]}


def run_cell(task, xs, n_h, weights, spread):
    """TASK(cell, xs), for an nn.LSTMCell with n_h units and random weights"""
    cell = fill(nn.LSTMCell(xs.shape[2], n_h), weights, spread)
    before = flat(cell.parameters())
    result = task(cell=cell, xs=xs)
    if not torch.equal(before, flat(cell.parameters())) or not all(
        p.requires_grad for p in cell.parameters()
    ):
        raise Refused("The call changed or froze the cell's weights.")
    return result


def clip(task, gradients, max_norm, container):
    """TASK(parameters, max_norm), for parameters with these gradients"""
    parameters = [nn.Parameter(torch.full((2,) if grad is None else grad.shape, 3.0)) for grad in gradients]
    for parameter, grad in zip(parameters, gradients, strict=True):
        parameter.grad = None if grad is None else grad.clone()
    passed = {"list": list(parameters), "tuple": tuple(parameters), "generator": (p for p in parameters)}
    passed["iterator"] = iter(parameters)
    norm = task(parameters=passed[container], max_norm=max_norm)
    if not all((parameter == 3).all() for parameter in parameters):
        raise Refused("The call changed the parameters' own values, and not only their gradients.")
    if container == "list" and list(map(id, passed["list"])) != list(map(id, parameters)):
        raise Refused("The call changed the list of parameters.")
    after = {f"the .grad of parameter {index}": p.grad for index, p in enumerate(parameters)}
    return {"the returned norm": norm} | after


def draws(task, global_seed, **arguments):
    """TASK(length, n, seed)"""
    torch.manual_seed(global_seed)
    # In mid-stream, or seeding again with the old seed would pass for leaving it alone.
    torch.rand(1)
    before = torch.get_rng_state()
    result = task(**arguments)
    return [result, torch.equal(before, torch.get_rng_state())]


def _build(task, weights, arguments):
    if "cell" in arguments:
        arguments["cell"] = CELLS[arguments["cell"]]
    model = task(**arguments)
    if not isinstance(model, nn.Module):
        raise Refused(f"{task.outline.name}(...) is not an nn.Module.")
    for name in LAYERS[task.outline.name]:
        if not isinstance(dict(model.named_children()).get(name), nn.Module):
            raise Refused(f"The model has no layer named `{name}`.")
        fill(getattr(model, name), weights, prefix=name)
    return model


def describe(layer):
    if isinstance(layer, nn.RNNBase):
        options = f"num_layers={layer.num_layers}, bias={layer.bias}, bidirectional={layer.bidirectional}"
        return f"{layer.mode.removesuffix('_TANH')}({layer.input_size}, {layer.hidden_size}, {options})"
    if isinstance(layer, nn.Linear):
        return f"Linear({layer.in_features}, {layer.out_features}, bias={layer.bias is not None})"
    if isinstance(layer, nn.Embedding):
        return f"Embedding({layer.num_embeddings}, {layer.embedding_dim})"
    return type(layer).__name__


def layers(task, x, weights, **arguments):
    """TASK(...), with these sizes"""
    model = _build(task, weights, arguments)
    return {f"the layer `{name}`": describe(getattr(model, name)) for name in LAYERS[task.outline.name]}


def forward(task, x, weights, **arguments):
    """TASK(...)(x), with random weights put into the layers"""
    return _build(task, weights, arguments)(x)


def forward_loudly(task, x, weights, **arguments):
    """TASK(...)(x), with random weights, and those of the head times 10,000"""
    model = _build(task, weights, arguments)
    with torch.no_grad():
        for parameter in model.head.parameters():
            parameter *= 10_000
    return model(x)


def forward_again(task, x, weights, **arguments):
    """TASK(...)(x) in eval mode, after calls on other inputs"""
    model = _build(task, weights, arguments)
    model(x.flip(1).clone())
    model.eval()(x.flip(0).clone())
    return model(x)


def backward(task, x, weights, **arguments):
    """TASK(...)(x), with random weights, then backward() on a weighted sum of the result"""
    model = _build(task, weights, arguments)
    leaves = {
        f"{name}.{part}": parameter
        for name in LAYERS[task.outline.name]
        for part, parameter in getattr(model, name).named_parameters()
    }
    if x.is_floating_point():
        leaves["the input"] = x = x.clone().requires_grad_()
    return gradients_of(model(x.clone()), leaves)


def connected_steps(task, x, weights, **arguments):
    """TASK(...)(x), then backward() to the input"""
    x = x.clone().requires_grad_()
    result = _build(task, weights, arguments)(x.clone())
    if isinstance(result, torch.Tensor) and result.requires_grad:
        # A real gradient vanishes over many steps. A NaN arrives wherever there is a path.
        (result.sum() * torch.nan).backward()
    return {"the number of steps that a gradient reaches": 0 if x.grad is None else int(x.grad.isnan().sum())}


class LastValue(nn.Module):
    """Its logit is the last value of the sequence."""

    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return x[:, -1, 0] * self.weight


def score(task, x, target):
    """TASK(model, x, target), for a model whose logit is a sequence's last value"""
    model = LastValue()
    result = task(model=model, x=x, target=target)
    if model.weight.item() != 1 or not model.weight.requires_grad:
        raise Refused("The call changed or froze the model's weights.")
    return result


def open_gate(task, n_x, n_h, value, weights):
    """TASK(lstm, value), for an nn.LSTM(n_x, n_h) with random weights"""
    lstm = fill(nn.LSTM(n_x, n_h), weights)
    before = {name: parameter.detach().clone() for name, parameter in lstm.named_parameters()}
    task(lstm=lstm, value=value)
    after = dict(lstm.named_parameters())
    if after.keys() != before.keys() or not all(p.requires_grad and p.is_leaf for p in after.values()):
        raise Refused("Afterwards not every parameter of the LSTM is trainable.")
    moved = {name: after[name] != before[name] for name in before}
    return {
        "the sum of the two bias vectors": after["bias_ih_l0"] + after["bias_hh_l0"],
        "the map of changed biases (1 for changed)": (moved["bias_ih_l0"] | moved["bias_hh_l0"]).float(),
        "the number of changed weights": int(moved["weight_ih_l0"].sum() + moved["weight_hh_l0"].sum()),
    }
