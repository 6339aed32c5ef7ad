"""Running one probe beside a student's code, from a known state."""

from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from ..loader.outline import TaskOutline
from ..loader.torch_state import seed_everything
from ..loader.work import Work, message_of
from . import probes
from .cases import Case
from .values import Malformed, plain

Probes = dict[str, Callable[..., Any]]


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
    """Return {"value", "changed"}, or {"raised", "message", "where"}, or {"refused"}."""
    work.activate()
    arguments = plain(case)
    try:
        subject = probes.Task(task, work.find, known)
        seed_everything()
        result = probe(subject, **arguments)
        changed = [name for name, before in case.items() if not _same(before, arguments[name])]
        return {"value": plain(result), "changed": changed}
    except probes.Refused as refusal:
        return {"refused": str(refusal)}
    except Malformed as cause:
        return {"refused": f"The result is too large to be an answer: {cause}."}
    except (Exception, SystemExit) as error:
        return {"raised": type(error).__name__, "message": message_of(error), "where": work.where(error)}


def _same(before: Any, after: Any) -> bool:
    if isinstance(before, Tensor):
        return isinstance(after, Tensor) and before.dtype == after.dtype and torch.equal(before, after)
    if isinstance(before, list):
        return isinstance(after, list) and len(before) == len(after) and all(map(_same, before, after))
    if isinstance(before, dict):
        return isinstance(after, dict) and _same(list(before.values()), list(after.values()))
    return before == after
