"""Running one probe beside a student's code, from a known state."""

import traceback
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import probes
from ..loader.findings import message_of
from ..loader.outline import TaskOutline
from ..loader.work import Work
from ..state import seed_everything
from .cases import Case
from .values import Malformed, plain

Probes = dict[str, Callable[..., Any]]
_FRAMES = 60


def probes_in(modules: Iterable[ModuleType]) -> Probes:
    """Return the kit's probes and those of the given modules, by name."""
    return {
        probes.name_of(value): value
        for module in [probes, *modules]
        for value in vars(module).values()
        if callable(value) and getattr(value, "__module__", None) == module.__name__
    }


def serve(
    work: Work, task: TaskOutline, known: Probes, probe: Callable[..., Any], case: Case
) -> dict[str, Any]:
    work.activate()
    reply = answer(subject := probes.Task(task, work, known), probe, case)
    extras = {"report": subject.report, "looked up": sorted(set(subject.looked_up))}
    return reply | {key: value for key, value in extras.items() if value}


def answer(subject: probes.Task, probe: Callable[..., Any], case: Case) -> dict[str, Any]:
    """Return {"value", "changed"}, or {"raised", "message", "frames"}, or {"refused"}."""
    # A probe of a NumPy task that runs another probe hands on arrays.
    case = plain(case) if subject.outline.numpy else case
    arguments = probes.arguments_for(subject.outline, case)
    try:
        seed_everything()
        result = probe(subject, **arguments)
        changed = [name for name, before in case.items() if not same(before, arguments[name])]
        return {"value": plain(result), "changed": changed}
    except probes.Refused as refusal:
        return {"refused": str(refusal)}
    except Malformed as cause:
        return {"refused": f"The result is too large to be an answer: {cause}."}
    except (Exception, SystemExit) as error:
        return {"raised": type(error).__name__, "message": message_of(error), "frames": frames_of(error)}


def frames_of(error: BaseException) -> list[list[Any]]:
    """Return each [file, line] that an error passed through, innermost last."""
    frames = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__))
    return [list(frame) for frame in dict.fromkeys(frames)][:_FRAMES]


def same(before: Any, after: Any) -> bool:
    """Tell whether a plain value is still what it was, as a tensor or an array. A NaN stays itself."""
    if isinstance(after, np.ndarray):
        after = plain(after)
    if isinstance(before, Tensor):
        if not isinstance(after, Tensor) or (before.dtype, before.shape) != (after.dtype, after.shape):
            return False
        return torch.equal(before, after) or torch.allclose(before, after, 0, 0, equal_nan=True)
    if isinstance(before, list):
        return isinstance(after, list) and len(before) == len(after) and all(map(same, before, after))
    if isinstance(before, dict):
        return isinstance(after, dict) and same(list(before.values()), list(after.values()))
    return not isinstance(after, Tensor) and (before == after or (before != before and after != after))
