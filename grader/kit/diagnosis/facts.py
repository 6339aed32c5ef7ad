"""What a run did that is wrong on the face of it, whatever the task."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.graph import saved_tensors_hooks

from ..checks.run_probe import same
from ..checks.values import plain
from .own_code import LiveDefinition
from .tracing import LOOPS, Step, name_of, reads, writes

# The first kind of fact that applies is told. In its sentence, {0} is the first of its lines.
SENTENCES = {
    "overwritten": "{0} writes into a tensor that backward() still needs as it was.",
    "changed": "{0} writes into an argument.",
    "kept": "{0} keeps a value from one call to the next, so this result depends on the calls before it.",
    "ready-made": "{0} runs torch's ready-made version.",
    "nan": "The first NaN is made on {0}.",
    "cut": "The gradient is cut on {0}: what goes in carries one, and what comes out does not.",
    "used up": "{0} reads an iterator for the second time. The first reading has left it empty.",
    "shared list": "{0} puts one and the same list in several places, so that they all grow together.",
    "wiped": "{0} clears the gradients after backward(), and before the update that needs them.",
    "stale": "When backward() runs, the gradients of the update before are still there, and it adds to them.",
    "clipped idly": "The clipping on {0} does not come between backward() and the update.",
    "new optimiser": "{0} makes another optimiser for the same weights, so the first one's state is lost.",
    "no backward": "The update on {0} has no backward() before it, and so no gradient to follow.",
    "no update": "The gradients are computed, but no update is ever made from them.",
}
OF_A_SECOND_LINE = {
    "changed": " It does so by way of a name from {1}.",
    "used up": " The iterator comes from {1}.",
}
_MOST_SAVED = 500
_FORM_ONLY = ("_like", "size", "shape", "dtype", "device", "dim", "numel", "len", "_zeros", "_ones", "_empty")


@dataclass
class Facts:
    """A watcher of a trace. `found` holds the lines of each kind of fact, where it was first seen."""

    trace: Any = None
    found: dict[str, list[Any]] = field(default_factory=dict)
    _arguments: dict[str, Any] = field(default_factory=dict)
    # A copy of each argument that is plain data, with the argument itself.
    _guarded: list[tuple[Any, Any]] = field(default_factory=list)
    _optimisers: list[torch.optim.Optimizer] = field(default_factory=list)
    # The latest line of each of zero_grad, backward and step, the most recent last.
    _training: dict[str, list[Any]] = field(default_factory=dict)
    # The tensors that autograd has saved, each with its count of writes at that time.
    _saved: list[tuple[Tensor, int]] = field(default_factory=list)

    def __call__(self, step: Step, node: ast.AST, value: Any) -> None:
        if self._arguments is not self.trace.arguments:
            self._begin(self.trace.arguments)
        if isinstance(node, ast.stmt | ast.Call) and any(not same(*pair) for pair in self._guarded):
            aliases = [step.sources[name].line() for name in writes(step.node) if name in step.sources]
            self.found.setdefault("changed", [step.line(), *aliases])
        if isinstance(node, ast.stmt | ast.Call) and any(item._version != at for item, at in self._saved):
            self.found.setdefault("overwritten", [step.line()])
        if name := name_of(node):
            if inspect.isgenerator(value) and inspect.getgeneratorstate(value) == inspect.GEN_CLOSED:
                readers = (other for other in self.trace.steps if name in reads(other.node))
                self.found.setdefault("used up", [step.line(), step.sources.get(name, next(readers)).line()])
        elif isinstance(node, ast.expr):
            self._watch_numbers(step, node, value)
        if isinstance(node, ast.Call | ast.BinOp) and _repeats_an_empty_list(value):
            self.found.setdefault("shared list", [step.line(node)])
        if isinstance(step.node, ast.Return) and node is step.node.value and "cut" in self.found:
            for part in filter(_carries_gradient, value if isinstance(value, list | tuple) else [value]):
                part.register_hook(self._note_gradient)
        if isinstance(node, ast.Attribute) and node.attr == "backward" and self._has_stale_gradients():
            # Clearing that is left out belongs here, or at the top of the loop.
            loops = (outer.node for outer in step.within if isinstance(outer.node, LOOPS))
            top = [[step.file, loop.body[0].lineno] for loop in loops]
            cleared = [self._training["zero_grad"]] if "zero_grad" in self._training else top[-1:]
            self.found.setdefault("stale", [*cleared, step.line()])
        if isinstance(node, ast.Attribute) and node.attr == "step":
            self._training.setdefault("named", step.line())
        if isinstance(node, ast.Call):
            self._watch_training(step, ast.unparse(node.func).rpartition(".")[2], value)

    def watching_saved_tensors(self) -> saved_tensors_hooks:
        def note(tensor: Tensor) -> Tensor:
            # An optimiser writes into the weights as a matter of course.
            if not (tensor.is_leaf and tensor.requires_grad) and len(self._saved) < _MOST_SAVED:
                self._saved.append((tensor.detach(), tensor._version))
            return tensor.detach()

        return saved_tensors_hooks(note, lambda tensor: tensor)

    def finish(self, code: list[LiveDefinition], is_whole: bool) -> None:
        """After the run, which `is_whole` if it ended without an error."""
        lasting = {name for item in code for name in _lasting(item)}
        self.found["kept"] = [step.line() for step in self.trace.steps if lasting & {*writes(step.node)}][:1]
        if "backward" in self._training:
            # Code that trains takes plain numbers from its losses as a matter of course.
            self.found.pop("cut", None)
        if is_whole and self._optimisers and "backward" in self._training and "step" not in self._training:
            self.found["no update"] = [self._training.get("named", self._training["backward"])]

    def _begin(self, arguments: dict[str, Any]) -> None:
        self._arguments, self._optimisers, self._training = arguments, [], {}
        data = (item for item in arguments.values() if isinstance(item, Tensor | np.ndarray | list | dict))
        self._guarded = [pair for item in data if same(*(pair := (plain(item), item)))]

    def _note_gradient(self, gradient: Tensor) -> None:
        """The test asks for gradients, so one that is cut matters."""
        self.found["differentiated"] = []

    def _watch_numbers(self, step: Step, node: ast.expr, value: Any) -> None:
        if not _is_real(value):
            return
        if "nan" not in self.found and has_nan(value):
            self.found["nan"] = [step.line(node)]
        if "cut" not in self.found and isinstance(node, ast.Call | ast.BinOp | ast.Attribute):
            inputs = map(self.trace.values.get, _inputs(node))
            if not _carries_gradient(value) and any(map(_carries_gradient, inputs)):
                self.found["cut"] = [step.line(node)]

    def _watch_training(self, step: Step, called: str, value: Any) -> None:
        done = [name for name in self._training if name != "named"]
        if isinstance(value, torch.optim.Optimizer) and value not in self._optimisers:
            if any(_weights(value)[0] is _weights(other)[0] for other in self._optimisers):
                self.found.setdefault("new optimiser", [step.line()])
            self._optimisers.append(value)
        elif "clip_grad" in called and done[-1:] != ["backward"]:
            self.found.setdefault("clipped idly", [step.line()])
        elif called == "step" and self._optimisers and not step.called:
            if done[-2:] == ["backward", "zero_grad"]:
                self.found.setdefault("wiped", [self._training["zero_grad"]])
            elif "backward" not in done:
                self.found.setdefault("no backward", [step.line()])
        if called in ("zero_grad", "backward", "step"):
            self._training.pop(called, None)
            self._training[called] = step.line()

    def _has_stale_gradients(self) -> bool:
        done = [name for name in self._training if name in ("backward", "step")]
        weights = _weights(self._optimisers[-1]) if self._optimisers and done[-1:] == ["step"] else []
        return any(weight.grad is not None and weight.grad.any() for weight in weights)


def _lasting(item: LiveDefinition) -> Iterator[str]:
    """Yield the names of the data that outlives a call: global variables, and defaults."""
    for name in item.statement.reads:
        if not (callable(value := item.namespace.get(name)) or inspect.ismodule(value)):
            yield name
    for function in item.functions:
        parameters = inspect.signature(function).parameters.values()
        yield from (p.name for p in parameters if isinstance(p.default, list | dict | set | Tensor))


def _inputs(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the expressions whose numbers go into this one, and not those that only lend their form."""
    if not ast.unparse(getattr(node, "func", node)).endswith(_FORM_ONLY):
        for child in ast.iter_child_nodes(node):
            if not ast.unparse(child).endswith(_FORM_ONLY):
                yield from [child, *_inputs(child)]


def has_nan(value: Any) -> bool:
    return _is_real(value) and bool(torch.as_tensor(value != value).any())


def _repeats_an_empty_list(value: Any) -> bool:
    items = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    return len(items) > 1 and items[0] is items[1] and isinstance(items[0], list) and not items[0]


def _is_real(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind == "f"
    return isinstance(value, float) or (isinstance(value, Tensor) and value.is_floating_point())


def _carries_gradient(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _weights(optimiser: torch.optim.Optimizer) -> list[Tensor]:
    return [weight for group in optimiser.param_groups for weight in group["params"]]
