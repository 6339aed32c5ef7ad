"""Showing a student their own frames, and none of the kit's."""

import contextlib
import io
import pdb
import sys
import traceback
from types import FrameType, TracebackType
from typing import Any

from ..loader.outline import PACKAGE, TaskOutline
from . import screen
from .local import Call, LocalRunner, no_breakpoints

NO_CALL = "No call failed, so there is none to step through. Try breakpoint() in your code."
_HOW_TO_STEP = "n runs a line, s steps into a call, p NAME prints a value, c goes on, q leaves."


def _is_own(frame: FrameType) -> bool:
    return (frame.f_globals.get("__name__") or "").partition(".")[0] in (PACKAGE, "__main__")


def own_traceback(error: BaseException) -> TracebackType | None:
    """The student's frames among those that an error passed through."""
    own = None
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if _is_own(frame):
            own = TracebackType(own, frame, frame.f_lasti, line)
    return own


def at_return(runner: LocalRunner, task: TaskOutline, call: Call) -> TracebackType | None:
    """Make a call again, and keep the student's frame as it stood when it returned its result."""
    returned, name = list[TracebackType](), task.name.rpartition(".")[2]

    def keep(frame: FrameType, event: str, argument: object) -> None:
        if event != "return" or not _is_own(frame):
            return
        # A probe may go on to call other code of the student's; the task's own frame says more.
        if frame.f_code.co_name == name or not returned or returned[0].tb_frame.f_code.co_name != name:
            returned[:] = [TracebackType(None, frame, frame.f_lasti, frame.f_lineno)]

    def profiled(probe: Any, /, *arguments: Any, **case: Any) -> None:
        before = sys.getprofile()
        sys.setprofile(keep)
        try:
            probe(*arguments, **case)
        finally:
            sys.setprofile(before)

    with contextlib.redirect_stdout(io.StringIO()), no_breakpoints():
        runner.repeat(task, call, profiled)
    return returned[0] if returned else None


def step_through(runner: LocalRunner, task: TaskOutline) -> None:
    """Make a task's failing call again under the debugger, from the first line of the student's code."""

    # Made here, since a notebook's kernel puts its own class in the place of pdb.Pdb.
    class OwnCodeOnly(pdb.Pdb):
        def stop_here(self, frame: FrameType) -> bool:
            return _is_own(frame) and super().stop_here(frame)

        def user_call(self, frame: FrameType, argument_list: None) -> None:
            """Stop at the first line that runs, not at the `def`."""

    verdict = runner.verdict(task)
    print(screen.account(task, verdict), end="\n\n")
    if call := verdict.failing_call:
        print(f"This is the failing call, under the debugger.\n{_HOW_TO_STEP}")
        runner.repeat(task, call, OwnCodeOnly().runcall)
    else:
        print(NO_CALL)
