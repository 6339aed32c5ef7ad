"""Probes that any lesson can use.

A probe is `probe(task, **case)`: test code that runs beside the student's. It returns data, holds no
answer and passes no verdict. The first line of its docstring is what a student reads as the call.
"""

import ast
import builtins
import contextlib
import functools
import inspect
import itertools
import linecache
import math
import re
import sys
import textwrap
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .checks.values import Opaque, plain, with_arrays
from .loader.methods import function_of
from .loader.outline import PACKAGE, TaskOutline
from .loader.statements import Statement, parse

# The key of a script's code in its case, and that of what a task returns beside what it updates.
SCRIPT = "script"
RESULT = "the result"
# The name among the probes of what runs an ordinary test.
TESTS = "ordinary tests"
# Among the forbidden patterns, this one stands for finite differences and the complex step.
DIFFERENCES = "numerical differentiation"
# A difference quotient divides by a constant this small, or multiplies by one this large. No derivation does.
_STEP, _FACTOR = 0.02, 1000


class Refused(Exception):
    """Raised by a probe that cannot go on, with a sentence for the student."""


class Task:
    """The student's function or class, as a probe gets it. `task["name"]` is another of their tasks."""

    def __init__(self, outline: TaskOutline, work: Any, probes: dict[str, Any]) -> None:
        self.outline = outline
        self.function = work.find(outline.name)
        self.probes = probes
        self.work = work
        # What an ordinary test has to say of its failure.
        self.report: dict[str, Any] = {}
        self.looked_up: list[str] = []

    def __getitem__(self, name: str) -> Any:
        self.looked_up.append(name)
        return self.work.find(name)

    def __call__(self, /, *given: Any, **arguments: Any) -> Any:
        """Call it as people do: required arguments by position, optional ones by name."""
        if self.outline.is_variable:
            return self.function
        rest = itertools.takewhile(arguments.__contains__, self.outline.required[len(given) :])
        return self.function(*given, *[arguments.pop(name) for name in rest], **arguments)


def name_of(probe: Callable[..., Any]) -> str:
    return f"{probe.__module__.rpartition('.')[2]}.{probe.__name__}"


def arguments_for(task: TaskOutline, case: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of a case, as the task's code gets it."""
    return with_arrays(plain(case)) if task.numpy else plain(case)


def call(task: Task, **arguments: Any) -> Any:
    """TASK(ARGUMENTS)"""
    result = task(**arguments)
    if updated := {after(name): arguments[name] for name in task.outline.updates if name in arguments}:
        return {**updated, RESULT: result}
    return result


def ordinary_test(task: Task, test: int) -> Any:
    """the test"""
    return task.probes[TESTS](task, test)


def after(name: str) -> str:
    return f"{name} after the call"


def script_case(code: str, values: dict[str, Any]) -> dict[str, Any]:
    code = textwrap.dedent(code).strip()
    if not isinstance(ast.parse(code, "the script").body[-1], ast.Expr):
        raise ValueError("a script must end in an expression, which is its result")
    return {SCRIPT: code, **values}


def script(task: Task, /, **values: Any) -> Any:
    """Run a few lines that use the student's work, and return the value of the last."""
    tree = ast.parse(values.pop(SCRIPT))
    names = {"np": np, "torch": torch, "math": math, **values}
    wanted = Statement("", "", ast.If(ast.Constant(True), tree.body, []))
    for name in sorted(wanted.reads - wanted.binds - names.keys()):
        if name == task.outline.owner or not hasattr(builtins, name):
            names[name] = task[name]
    *steps, last = tree.body
    assert isinstance(last, ast.Expr)
    exec(compile(ast.Module(steps, []), "<script>", "exec"), names)
    return eval(compile(ast.Expression(last.value), "<script>", "eval"), names)


def gradients(task: Task, **arguments: Any) -> dict[str, Tensor]:
    """TASK(ARGUMENTS), then backward() on a weighted sum of the result"""
    leaves = {
        name: value.clone().requires_grad_()
        for name, value in arguments.items()
        if isinstance(value, Tensor) and value.is_floating_point()
    }
    # Copies, not the leaves: writing into an argument breaks another rule, and is judged there.
    return gradients_of(
        task(**{**arguments, **{name: leaf.clone() for name, leaf in leaves.items()}}), leaves
    )


def gradients_of(result: Any, leaves: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the gradient of a weighted sum of `result` for each leaf, zero where none arrives."""
    parts = result if isinstance(result, list | tuple) else [result]
    if not parts or not all(isinstance(part, Tensor) for part in parts):
        raise Refused("The result is not made of tensors, so it carries no gradient.")
    flat = torch.cat([part.flatten() for part in parts])
    # Unequal weights, so that errors in different entries cannot cancel.
    # An infinite entry, as in a mask, has no gradient that right answers must agree on.
    total = (flat * torch.cos(torch.arange(len(flat)) * 2.0))[~flat.isinf()].sum()
    if total.requires_grad:
        total.backward()
    return {
        f"the gradient for {name}": torch.zeros_like(leaf) if leaf.grad is None else leaf.grad
        for name, leaf in leaves.items()
    }


def signature(task: Task) -> dict[str, Any]:
    """TASK, with its optional arguments left out"""
    try:
        parameters = inspect.signature(function_of(task.function)).parameters.values()
    except (TypeError, ValueError):
        parameters = inspect.Signature().parameters.values()
    return {
        "order": [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)],
        "defaults": {
            p.name: Opaque("none") if p.default is p.empty else plain(p.default) for p in parameters
        },
    }


def ready_made(task: Task, probe: str, case: dict[str, Any], forbidden: list[str]) -> str:
    """Run another probe, and return the first function of torch that ran and is `forbidden`.

    A pattern must match a whole name: an operator's, such as `relu`, or `module.function` for torch's
    Python code. Watching what runs sees through every alias, and ignores comments.
    """
    pattern, used = re.compile("|".join(forbidden)), []

    class Operators(TorchFunctionMode):
        def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if pattern.fullmatch(name := getattr(func, "__name__", "").partition(".")[0]):
                used.append(name)
            return func(*args, **(kwargs or {}))

    def python_calls(frame: FrameType, event: str, argument: Any) -> Any:
        name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"
        if name.startswith("torch.") and pattern.fullmatch(name):
            used.append(_shown_name(frame))
        return returns if DIFFERENCES in forbidden and name.startswith(f"{PACKAGE}.") else None

    def returns(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "return" and _differentiates(frame):
            used.append(DIFFERENCES)
        return returns

    with Operators():
        _traced(python_calls, task, probe, case)
    return used[0] if used else ""


def received(task: Task, probe: str, case: dict[str, Any]) -> list[Any]:
    """Run another probe, and return the arguments of each call of the task, with an object's attributes."""
    code, calls = getattr(inspect.unwrap(function_of(task.function)), "__code__", None), []

    def note(frame: FrameType, event: str, argument: Any) -> None:
        if frame.f_code is code:
            calls.append(plain([getattr(item, "__dict__", None) or item for item in frame.f_locals.values()]))

    _traced(note, task, probe, case)
    if not calls:
        raise Refused("The task was never called.")
    return calls


def _differentiates(frame: FrameType) -> bool:
    """Tell whether a function that is about to return has taken a complex step or a difference quotient."""
    for divisor in _divisors(frame.f_code):
        with contextlib.suppress(Exception):
            step = eval(divisor, frame.f_globals, frame.f_locals)
            if isinstance(step, float) and abs(step) <= _STEP:
                return True
    return "imag" in frame.f_code.co_names


@functools.cache
def _divisors(code: CodeType) -> list[str]:
    """Return each divisor in a function that is a product of names and numbers, as `2 * eps` is."""
    lines, found = {line for _, _, line in code.co_lines()}, []
    statements, _ = parse("", "", "".join(linecache.getlines(code.co_filename)))
    for node in (node for statement in statements for node in ast.walk(statement.node)):
        match node if getattr(node, "lineno", 0) in lines else None:
            case ast.BinOp(_, ast.Div(), divisor) | ast.AugAssign(_, ast.Div(), divisor):
                found.append(ast.unparse(divisor))
            case ast.BinOp(ast.Constant(n), ast.Mult()) | ast.BinOp(_, ast.Mult(), ast.Constant(n)):
                found += [repr(1 / n)] if isinstance(n, int | float) and n >= _FACTOR else []
    return [text for text in found if re.fullmatch(r"(?:e[-+]|[\w.* ])+", text)]


def _traced(
    on_call: Callable[[FrameType, str, Any], Any], task: Task, probe: str, case: dict[str, Any]
) -> None:
    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        task.probes[probe](task, **case)
    except Exception:
        # The task's other checks report an error; this asks only what ran.
        pass
    finally:
        sys.settrace(previous)


def _shown_name(frame: FrameType) -> str:
    """Name a function, or for a layer's `forward` the layer. Python 3.10 has no `co_qualname`."""
    code, name = frame.f_code, frame.f_code.co_name
    for kind in type(frame.f_locals.get("self")).__mro__:
        if getattr(vars(kind).get(name), "__code__", None) is code:
            return f"{kind.__name__}.{name}".removesuffix(".forward")
    return name
