"""Finding your functions, and saying in one line what went wrong in them."""

import importlib
import io
import sysconfig
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

Namespace = Mapping[str, Any]
LAB = Path(__file__).resolve().parent
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_IF_LEFT_OUT = "If your course leaves it out, skip this experiment."


class LabError(Exception):
    """An experiment cannot go on. The message says why, and what to do."""

    def _render_traceback_(self) -> list[str]:
        # A notebook shows this in place of a traceback.
        return [str(self)]


def find(namespace: Namespace, task: str) -> Any:
    """Find a task such as "memory.Reader" in the namespace, or else in its module beside it."""
    module, _, name = task.partition(".")
    if name in namespace:
        return namespace[name]
    package = namespace.get("__package__")
    if not package:
        raise LabError(f"{name} is not defined yet. Run the cell that defines it. {_IF_LEFT_OUT}")
    home = f"{package}.{module}"
    with reporting(task):
        found = getattr(importlib.import_module(home), name, None) if find_spec(home) else None
    if found is None:
        raise LabError(f"This needs {name} in {module}.py. Put it back, under that name. {_IF_LEFT_OUT}")
    return found


def is_own(namespace: Namespace) -> bool:
    """Tell the globals of your files and cells from those of a library, or of the lab."""
    file = namespace.get("__file__")
    if not isinstance(file, str):
        return True
    path = Path(file).resolve()
    if path.parent in (LAB, LAB.parent):
        return path.parent != LAB
    return STANDARD_LIBRARY not in path.parents and not {"site-packages", "dist-packages"} & set(path.parts)


@contextmanager
def reporting(name: str) -> Iterator[None]:
    """Turn whatever goes wrong while `name` is run, or its result is used, into a LabError."""
    try:
        yield
    except LabError:
        raise
    except (Exception, SystemExit) as error:
        raise LabError(_describe(error, name)) from None


@contextmanager
def tuned_torch() -> Iterator[None]:
    """Compute on one thread, with numbers below 1e-38 rounded to zero.

    These layers are too small to share between threads well. A vanishing gradient passes through
    such "denormal" numbers, on which many processors are very slow.
    """
    threads, was_flushing = torch.get_num_threads(), (torch.tensor(1e-30) * 1e-10).item() == 0
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
        torch.set_num_threads(threads)


@contextmanager
def trying(name: str) -> Iterator[None]:
    """Run a short piece of your code here: silently, and leaving torch's state as it was."""
    with (
        reporting(name),
        tuned_torch(),
        torch.random.fork_rng(devices=[]),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        yield


def _describe(error: BaseException, name: str) -> str:
    said = str(error).strip().partition("\n")[0][:200].rstrip(".")
    what = f"{type(error).__name__}: {said}" if said else type(error).__name__
    # A part's own experiments lie among your files, as NAME_lab.py.
    own = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_own(frame.f_globals) and not frame.f_code.co_filename.endswith("_lab.py")
    ]
    if not own:
        return f"The lab could not use {name} ({what}). Do its tests pass?"
    frame, line = own[-1]
    function = getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
    if isinstance(error, NotImplementedError):
        # A stub's error names its task.
        task = said if said.replace(".", "").isidentifier() else function
        return f"{task} is not started yet, and this experiment needs it."
    file = frame.f_globals.get("__file__")
    place = f"{Path(file).name if file else 'its cell'}, line {line}"
    return f"{function} raised {what} ({place}). Run the tests: the fault may be in a task that it uses."
