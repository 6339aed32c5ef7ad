"""The probes that `explain` sends to where the student's code runs. They report, and pass no verdict."""

import ast
import bisect
import contextlib
import inspect
import io
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..checks import probes
from ..checks.cases import Case
from ..checks.probes import Task
from ..checks.run_probe import answer
from ..checks.values import leaves, plain
from ..loader.methods import function_of
from ..loader.torch_state import seed_everything
from .checkpoints import Digest, Matcher, Recorder
from .edits import Edit, applied, edits_of
from .facts import Facts
from .fingerprints import is_near
from .own_code import Definition, own_code
from .tracing import LOOPS, Step, Trace, name_of, parts

# Code that waits for a person or touches files is not run again, least of all in edited forms.
_HANDS_OFF = re.compile(
    r"(os|shutil|subprocess)\..*|(.*\.)?(breakpoint|set_trace|input|sleep|show|open|save.*|write.*|unlink)"
)
_MAX_NODES = 3000
# The edits of a line that led to a right value come two ranks later, and the least likely are dropped.
_LAST_RANK = 4
# Work is counted in Python calls. These count for more, for the tensor operations in them.
_WORK_OF_A_LINE = 5
_WORK_OF_A_CALL = {"forward": 25, "backward": 50, "step": 50}
_WORK_OF_AN_EDIT = 120
_LARGEST_REPLY = 500_000


@dataclass
class _Found:
    """What the latest questions found, for the next ones."""

    files: set[str] = field(default_factory=set)
    # The other side knows them by their numbers.
    edits: list[Edit] = field(default_factory=list)
    uses_linalg: bool = False


class _FiniteLinalg(TorchFunctionMode):
    """A NaN can crash the whole process inside LAPACK, and an edit easily makes one."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "").startswith(("linalg_", "svd")):
            _found.uses_linalg = True
            if not all(item.isfinite().all() for item in args if isinstance(item, Tensor)):
                raise ValueError("A NaN or an infinity is handed to torch.linalg.")
        return func(*args, **(kwargs or {}))


_found = _Found()


class _OutOfFuel(BaseException):
    """Not an Exception, so that a student's own `except` lets it through."""


def extent(task: Task, others: list[str]) -> dict[str, Any]:
    """Say where the task's own code is, and how the task can be called."""
    code = own_code(task.function, others)
    functions = [(item, node) for item in code for node in item.function_nodes()]
    nodes = [(item.statement.file, node) for item, top in functions for node in ast.walk(top)]
    _found.files, _found.edits = {file for file, _ in nodes}, []
    _found.uses_linalg = any("linalg" in item.statement.mentions for item in code)
    called = (ast.unparse(node.func) for _, node in nodes if isinstance(node, ast.Call))
    return {
        "spans": [[item.statement.file, item.name, node.lineno, node.end_lineno] for item, node in functions],
        "open loops": [[file, node.lineno] for file, node in nodes if isinstance(node, ast.While)],
        "fits": _can_be_called(task),
        "order": probes.signature(task)["order"],
        "can_rerun": 0 < len(nodes) <= _MAX_NODES and not any(map(_HANDS_OFF.fullmatch, called)),
    }


def survey(
    task: Task,
    others: list[str],
    handed_out: list[str],
    probe: str,
    case: Case,
    known: dict[str, list[Digest]],
) -> dict[str, Any]:
    """Watch one call: what it did, which `known` values it made, and which edits are worth a try."""
    code, facts, matcher = own_code(task.function, others), Facts(), Matcher(known)
    trace = Trace(code, [facts, matcher])
    facts.values = trace.values

    def guarded(task: Task, **arguments: Any) -> Any:
        facts.guard(arguments)
        return task.probes[probe](task, **arguments)

    with _quietly(), _FiniteLinalg(), trace.running():
        reply = answer(task, guarded, case)
    if "value" in reply and trace.is_whole:
        facts.finish()
    if task.probes[probe] is probes.ready_made and reply.get("value"):
        facts.found["ready-made"] = [trace.steps[_first_step_that_uses(task, code, case, trace)].line()]
    given = {node for node in trace.variables if handed_out and ast.unparse(node) in handed_out}
    left = [step for step in matcher.suspects(trace.steps) if step.node not in given]
    is_cleared = {step.node for step in matcher.cleared} - {step.node for step in left}
    edits = [edit for edit in edits_of(code, trace) if edit.statement not in given]
    for edit in edits:
        edit.rank += 2 * (edit.statement in is_cleared)
    edits = _found.edits = sorted(
        (edit for edit in edits if edit.rank <= _LAST_RANK), key=lambda edit: edit.rank
    )
    raising = _raising_step(trace, reply.get("frames", []))
    read = raising.sources.values() if raising else []
    sources = [step for step in read if step not in matcher.cleared and not isinstance(step.node, LOOPS)]
    return {
        "facts": facts.found,
        "matched": {name: len(indexes) for name, indexes in matcher.matched.items()},
        "suspects": [step.line() for step in left] if trace.is_whole else [],
        "usual": [step.line() for step in left if step in matcher.usual],
        "shapes": _shapes(raising, trace) if raising else {},
        "sources": [step.line() for step in [*reversed(left), *sources] if step in sources],
        "edits": [[edit.definition.statement.file, edit.line, edit.rank] for edit in edits],
    }


def edited(task: Task, edits: list[int], probe: str, case: Case, fuel: int) -> dict[str, Any]:
    """Answer as `serve` does, but with these edits made, and add the work that it took."""
    with _quietly():
        reply, work = _metered(task, edits, fuel, lambda: answer(task, task.probes[probe], case))
    size = sum(item.numel() for item in leaves(reply) if isinstance(item, Tensor))
    if not reply or size > _LARGEST_REPLY:
        reply = {"refused": "It takes too long, or gives too much."}
    return reply | {"work": work + size // 20}


def screen(
    task: Task,
    batch: list[int],
    kept: list[int],
    probe: str,
    case: Case,
    expected: Any,
    fuel: int,
    budget: int,
) -> dict[str, Any]:
    """Return the edits of the batch with which the call comes near its public answer."""

    def run() -> Any:
        arguments = probes.arguments_for(task.outline, case)
        seed_everything()
        return [plain(task.probes[probe](task, **arguments))]

    near, spent, expected = [], 0, plain(expected)
    with _quietly():
        for number in batch:
            if spent >= budget:
                break
            result, work = _metered(task, [*kept, number], fuel, run)
            spent += work + _WORK_OF_AN_EDIT
            near += [number] * bool(result and is_near(result[0], expected))
    return {"near": near, "work": spent}


def reference_values(task: Task, names: dict[int, str], probe: str, case: Case) -> dict[str, Any]:
    """For the reference: return the digests of its values, and of those on the lines that `names` names."""
    recorder = Recorder(names)
    with _quietly(), Trace(own_code(task.function, [])[:1], [recorder]).running():
        answer(task, task.probes[probe], case)
    return {"checkpoints": recorder.checkpoints, "values": recorder.values}


def _metered(task: Task, edits: list[int], fuel: int, run: Callable[[], Any]) -> tuple[Any, int]:
    """Return what `run` gives with the edits made, or None if it fails, and the work that it took."""
    work = 0

    def count(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal work
        work += _WORK_OF_A_CALL.get(frame.f_code.co_name, 1) if event == "call" else _WORK_OF_A_LINE
        if work > fuel:
            raise _OutOfFuel
        return count if frame.f_code.co_filename in _found.files else None

    previous = sys.gettrace()
    guard = _FiniteLinalg() if edits and _found.uses_linalg else contextlib.nullcontext()
    try:
        with applied([_found.edits[number] for number in edits]), guard:
            sys.settrace(count)
            try:
                return run(), work
            finally:
                sys.settrace(previous)
    except (Exception, SystemExit, _OutOfFuel):
        return None, work


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            yield


def _can_be_called(task: Task) -> bool:
    try:
        inspect.signature(function_of(task.function)).bind(*task.outline.required, **task.outline.defaults)
    except (TypeError, ValueError) as error:
        # A ValueError says only that the signature cannot be read.
        return isinstance(error, ValueError)
    return True


def _first_step_that_uses(task: Task, code: list[Definition], case: Case, whole: Trace) -> int:
    """Cut the run short, ever later, until the forbidden function is seen."""

    def is_used_by(step: int) -> bool:
        with _quietly(), Trace(code, [], halt_at=step + 1).running():
            return bool(answer(task, probes.ready_made, case).get("value"))

    return bisect.bisect_left(range(len(whole.steps) - 1), True, key=is_used_by)


def _raising_step(trace: Trace, frames: list[Any]) -> Step | None:
    steps = {
        (step.file, getattr(part, "lineno", 0)): step for step in trace.steps for part in parts(step.node)
    }
    return next((steps[file, line] for file, line in reversed(frames) if (file, line) in steps), None)


def _shapes(step: Step, trace: Trace) -> dict[str, list[int]]:
    values = {name_of(part): trace.values[part] for part in parts(step.node) if part in trace.values}
    return {k: list(v.shape) for k, v in values.items() if k and isinstance(v, Tensor | np.ndarray)}
