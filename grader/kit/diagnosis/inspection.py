"""The probes that `explain` sends to where the student's code runs. They report, and pass no verdict.

`watch` and `edit` hold until `restore`. So a check runs as it always does, however it reaches the code.
"""

import ast
import bisect
import contextlib
import inspect
import io
import itertools
import math
import re
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .. import probes
from ..checks.cases import Case
from ..checks.ordinary.notebooks import cells_in
from ..checks.run_probe import answer, same
from ..checks.values import leaves, plain
from ..loader.methods import function_of
from ..probes import Task
from ..state import seed_everything
from .edits import Edit, applied, edits_of
from .facts import Facts
from .matching import Matcher, computes, digests_in, is_telling, same_as
from .own_code import LiveDefinition, own_code
from .tracing import LOOPS, Step, Trace, name_of, parts

# Code that waits for a person or touches files is not run again, least of all in edited forms.
_HANDS_OFF = re.compile(
    r"(os|shutil|subprocess)\..*|(.*\.)?(breakpoint|set_trace|input|sleep|show|open|unlink)|.*\.(save|write).*"
)
_MAX_NODES = 3000
_MOST_EDITS = 1500
# Work is counted in Python calls. These count for more, for the tensor operations in them.
_WORK_OF_A_LINE = 3
_WORK_OF_A_CALL = {"forward": 25, "backward": 50, "step": 50}
_WORK_OF_AN_EDIT = 120
# Of the variables with which an edited run ends, only the last so many are compared.
_VARIABLES = 25

# The probe's name and the case of one call.
Call = list[Any]


@dataclass
class _Found:
    """What the latest questions found, for the next ones."""

    code: list[LiveDefinition] = field(default_factory=list)
    uses_linalg: bool = False
    trace: Any = None
    facts: Facts = field(default_factory=Facts)
    matcher: Any = None
    # The other side knows them by their numbers.
    edits: list[Edit] = field(default_factory=list)
    work: int = 0
    # The variables with which each of the task's own functions ended.
    variables: dict[int, Any] = field(default_factory=dict)
    undo: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)


class _FiniteLinalg(TorchFunctionMode):
    """A NaN can crash the whole process inside LAPACK, and an edit easily makes one."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "").startswith(("linalg_", "svd")):
            _found.uses_linalg = True
            if not all(item.isfinite().all() for item in args if isinstance(item, Tensor)):
                raise ValueError("A NaN or an infinity is handed to torch.linalg.")
        return func(*args, **(kwargs or {}))


_found = _Found()


def extent(task: Task, others: list[str]) -> dict[str, Any]:
    """Say where the task's own code is, and how the task can be called. This is asked first."""
    code = _found.code = own_code(task.function, others)
    functions = [(item, node) for item in code for node in item.function_nodes()]
    nodes = [(item.statement.file, node) for item, top in functions for node in ast.walk(top)]
    _found.uses_linalg = any("linalg" in item.statement.mentions for item in code)
    called = (ast.unparse(node.func) for _, node in nodes if isinstance(node, ast.Call))
    spans = [[item.statement.file, item.name, node.lineno, node.end_lineno] for item, node in functions]
    # In an nbgrader notebook, all of the answer's cell is the task's.
    for cell in cells_in(task.outline.notebook, task.work.sources):
        if cell.id == task.outline.cell:
            spans.append([cell.file, task.outline.name, 1, cell.source.count("\n") + 1])
    return {
        "spans": spans,
        "open loops": [[file, node.lineno] for file, node in nodes if isinstance(node, ast.While)],
        "fits": _can_be_called(task),
        "order": probes.signature(task)["order"],
        "can_rerun": 0 < len(nodes) <= _MAX_NODES and not any(map(_HANDS_OFF.fullmatch, called)),
    }


def watch(task: Task, known: Tensor, saved: bool) -> None:
    """Start a trace, whose values are matched with those that are `known` to be right.

    With `saved`, it also watches the tensors that autograd keeps for the backward pass.
    """
    _found.matcher, _found.facts = Matcher(torch.as_tensor(known)), Facts()
    _found.trace = Trace(_found.code, [_found.facts, _found.matcher])
    _found.facts.trace = _found.trace
    _hold(quietly(), _FiniteLinalg(), _found.trace.running())
    if saved:
        _hold(_found.facts.watching_saved_tensors())


def edit(task: Task, edits: list[int], fuel: int) -> None:
    """Make these edits, and count the work from now on. Past `fuel`, the task's code raises."""
    files = {item.statement.file for item in _found.code}
    _found.work, _found.variables, given = 0, {}, {}

    def count(frame: FrameType, event: str, argument: Any) -> Any:
        _found.work += _WORK_OF_A_CALL.get(frame.f_code.co_name, 1) if event == "call" else _WORK_OF_A_LINE
        if frame.f_code.co_filename not in files:
            return None
        if event == "call":
            given.update({id(value): value for value in frame.f_locals.values()})
        elif event == "return":
            _found.variables |= {id(v): v for v in [*frame.f_locals.values(), argument] if id(v) not in given}
            _found.work += size_of(argument) // 50
        if _found.work > fuel:
            raise TimeoutError("It takes too long.")
        return count

    _hold(quietly(), applied([_found.edits[number] for number in edits]))
    if edits and _found.uses_linalg:
        _hold(_FiniteLinalg())
    _found.undo.callback(sys.settrace, sys.gettrace())
    sys.settrace(count)


def restore(task: Task) -> int:
    """Leave the code as it was, and return the work that was counted."""
    _found.undo.close()
    return _found.work


def survey(task: Task, handed_out: list[str], frames: list[Any], calls: list[Call]) -> dict[str, Any]:
    """Say what the trace did, which known values it made, and which edits are worth a try."""
    trace, matcher = _found.trace, _found.matcher
    _found.facts.finish(_found.code, is_whole=not frames)
    for case in (case for probe, case in calls[-1:] if task.probes[probe] is probes.ready_made):
        _found.facts.found["ready-made"] = [_first_step_that_uses(task, case).line()]
    given = {node for node in trace.variables if handed_out and ast.unparse(node) in handed_out}
    steps = [step for step in trace.steps if step.node not in given]
    doubted = {step.node for step in steps if step not in matcher.cleared}
    edits = [item for item in edits_of(_found.code, trace) if item.statement not in given]
    for item in edits:
        # A line that led to a right value, or computes nothing, is seldom the one.
        item.rank += (item.statement not in doubted) * (1 + bool(item.rank)) + (not computes(item.statement))
    _found.edits = sorted(edits, key=lambda item: item.rank)[:_MOST_EDITS]
    raising = _raising_step(trace, frames)
    latest = {step.node: step for step in trace.steps}
    suspects = matcher.suspects(steps)
    source = matcher.doubted_source(raising, given) if raising else None
    return {
        "facts": _found.facts.found,
        "matched": sorted(matcher.matched),
        "suspects": [step.line() for step in suspects],
        "astray": [step.line() for step, is_first in suspects.items() if is_first],
        "source": [source.line()] if source else [],
        "shapes": _shapes(raising, trace) if raising else {},
        "edits": [[item.rank, *_lines_of(item, latest[item.statement], given)] for item in _found.edits],
    }


def screen(
    task: Task,
    batch: list[int],
    kept: list[int],
    calls: list[Call],
    known: dict[str, Any],
    fuel: int,
    budget: int,
) -> dict[str, Any]:
    """Try each edit of the batch on a few calls, for a fraction of the work of a check.

    For one that changes what they give, say how many more of the right `results` and known values it makes.
    """
    results, values = torch.as_tensor(known["results"]), torch.as_tensor(known["values"])
    spent, size = 0, sum(len(item.tree.parents) for item in _found.code)
    # A value that the trace saw is no gain, though only the last values of a run are seen here.
    seen = _found.matcher.matched if torch.equal(values, _found.matcher.known) else set()

    def run() -> list[Any]:
        replies = []
        for probe, case in calls:
            seed_everything()
            replies.append(plain(task.probes[probe](task, **probes.arguments_for(task.outline, case))))
        return replies

    def outcome(edits: list[int]) -> tuple[Any, int, set[int]]:
        nonlocal spent
        try:
            edit(task, edits, fuel)
            replies = run()
        except (Exception, SystemExit):
            return None, 0, set()
        finally:
            spent += restore(task) + _WORK_OF_AN_EDIT + size // 3
        last = [value for value in _found.variables.values() if not callable(value)][-_VARIABLES:]
        found = [item for item in digests_in(last) if is_telling(item)]
        parts = [item for reply in replies for item in digests_in(reply, plain_too=True)]
        return replies, len(same_as(parts, results, 1e-3)), same_as(found, values)

    gains = []
    with quietly():
        before, right, made = outcome(kept)
        for number in itertools.takewhile(lambda _: spent < budget, batch):
            after = outcome([*kept, number])
            if after[0] is not None and not (same(before, after[0]) and right < len(results)):
                new = len(after[2] - made - seen) - len(made - after[2])
                gains.append([number, after[1] - right, new, after[1] == len(results)])
    return {"gains": gains, "work": spent}


def size_of(value: Any) -> int:
    return sum(math.prod(item.shape) for item in leaves(value) if isinstance(item, Tensor | np.ndarray))


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            yield


def _hold(*managers: Any) -> None:
    for manager in managers:
        _found.undo.enter_context(manager)


def _can_be_called(task: Task) -> bool:
    try:
        inspect.signature(function_of(task.function)).bind(*task.outline.required, **task.outline.defaults)
    except (TypeError, ValueError) as error:
        # A ValueError says only that the signature cannot be read.
        return isinstance(error, ValueError)
    return True


def _first_step_that_uses(task: Task, case: Case) -> Step:
    """Cut the run short, ever later, until the forbidden function is seen."""

    def is_used_by(step: int) -> bool:
        with quietly(), Trace(_found.code, [], halt_at=step + 1).running():
            return bool(answer(task, probes.ready_made, case).get("value"))

    steps = _found.trace.steps
    return steps[bisect.bisect_left(range(len(steps) - 1), True, key=is_used_by)]


def _lines_of(edit: Edit, step: Step, given: set[ast.stmt]) -> list[Any]:
    """Return the lines where an edit's fault may lie, with the edit's own last."""
    if edit.moves_to:
        return [[step.file, edit.moves_to.lineno], step.line()]
    # An operation that a variable lacks may as well belong where the variable is made.
    made = step.sources.get(name_of(edit.node)) if edit.extends else None
    if not made or made.node in given or isinstance(made.node, LOOPS):
        return [step.line(edit.node)]
    only_hands_on = isinstance(step.node, ast.Return) and not computes(step.node)
    return [made.line()] if only_hands_on else [made.line(), step.line(edit.node)]


def _raising_step(trace: Trace, frames: list[Any]) -> Step | None:
    steps = {
        (step.file, getattr(part, "lineno", 0)): step for step in trace.steps for part in parts(step.node)
    }
    return next((steps[file, line] for file, line in reversed(frames) if (file, line) in steps), None)


def _shapes(step: Step, trace: Trace) -> dict[str, list[int]]:
    values = {name_of(part): trace.values[part] for part in parts(step.node) if part in trace.values}
    return {k: list(v.shape) for k, v in values.items() if k and isinstance(v, Tensor | np.ndarray)}
