"""The public tests on a student's own machine: no sandbox and no reference, only recordings."""

import bdb
import contextlib
import functools
import importlib
import io
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import torch

from ..checks.attempt import Attempt, attempt
from ..checks.cases import Case
from ..checks.check import Check
from ..checks.failure import Failure, Overran, row
from ..checks.run_probe import frames_of, probes_in, serve
from ..checks.student import Probe, Student
from ..checks.values import decode
from ..diagnosis.explain import explain
from ..loader.files import read_sources
from ..loader.outline import PACKAGE, TaskOutline, builds_on
from ..loader.text import shorten
from ..loader.time_limit import OutOfTime, cpu_budget
from ..loader.torch_state import restore_settings
from ..loader.work import Options, Work

TESTS = Path(__file__).resolve().parents[2]
EXERCISES = TESTS.parent / PACKAGE
_PACKAGE = __name__.rsplit(".", 3)[0]
_SECONDS_A_CALL = 6
_SECONDS_TO_IMPORT = 60
_PRINTED_LINES = 12
_PRINTED_CHARACTERS = 100_000
_FORM_ONLY = "Only the form is checked here, not whether the answer is right."

Standing = Literal["passed", "failed", "not started", "waiting", "for review"]


class Refusal(Exception):
    """A command cannot be carried out. The message says why, and what to do."""


@dataclass
class Call:
    """One call of the student's code, and what it left behind."""

    probe: Probe
    case: Case
    printed: str = ""
    error: BaseException | None = None


@dataclass
class Verdict:
    standing: Standing
    # A failure takes a moment to explain, so its words are found only when they are shown.
    words: str | Callable[[], str] = ""
    made: Attempt | None = None
    # The call that led to each failure.
    calls: dict[Failure, Call] = field(default_factory=dict)

    @functools.cached_property
    def message(self) -> str:
        return self.words if isinstance(self.words, str) else self.words()

    @property
    def failing_call(self) -> Call | None:
        """The call that the message is about."""
        return self.calls.get(self.made.failures[0][1]) if self.made and self.made.failures else None


def read_outline() -> list[TaskOutline]:
    return [TaskOutline(**fields) for fields in json.loads((TESTS / "recorded/outline.json").read_bytes())]


def read_checks() -> dict[str, Check]:
    """Return the lesson's checks by pytest's node id. Test files that the student added are not read."""
    return {
        f"{TESTS / file}.py::{name}": test.check
        for file in json.loads((TESTS / "recorded/test-files.json").read_bytes())
        for name, test in vars(importlib.import_module(f"{_PACKAGE}.{file}")).items()
        if name.startswith("test_") and hasattr(test, "check")
    }


def require_working_torch() -> None:
    try:
        torch.zeros(1).numpy()
    except RuntimeError:
        raise Refusal(
            f'torch {torch.__version__} cannot work with this NumPy. Run: pip install "numpy<2"'
        ) from None


class _Watched(Student):
    """Remembers which call each failure came from."""

    latest: Call | None = None
    calls: dict[Failure, Call]

    def annotate(self, failure: Failure) -> None:
        if self.latest:
            self.calls.setdefault(failure, self.latest)
        super().annotate(failure)


class LocalRunner:
    """Judges each task of one state of the work, once."""

    # What a debugger raises when the student leaves it. It must end the run, not fail one case.
    quits: tuple[type[BaseException], ...] = (bdb.BdbQuit,)

    def __init__(self, work: Work, tasks: list[TaskOutline], show_prints: bool = False) -> None:
        self.work = work
        self.tasks = tasks
        self.verdicts: dict[str, Verdict] = {}
        self.checks: dict[str, list[Check]] = {}
        for check in read_checks().values():
            self.checks.setdefault(check.task, []).append(check)
        self._show_prints = show_prints
        self._probes = probes_in(
            importlib.import_module(f"{_PACKAGE}.{path.stem}") for path in TESTS.glob("*probes.py")
        )

    def verdict(self, task: TaskOutline) -> Verdict:
        if task.id not in self.verdicts:
            with self._capturing():
                self.verdicts[task.id] = self._judge(task)
            restore_settings()
        return self.verdicts[task.id]

    def repeat(self, task: TaskOutline, call: Call, around: Any) -> None:
        """Make a call again, from the same state, as `around(probe, *arguments)`."""
        serve(self.work, task, self._probes, functools.partial(around, call.probe), call.case)
        restore_settings()

    def _judge(self, task: TaskOutline) -> Verdict:
        if obstacle := self.work.obstacle(task.name):
            return Verdict("failed", row("What happened", obstacle))
        if not self.work.is_started(task.name):
            return Verdict("not started", _what_to_do(task))
        if waiting := self._waiting([other for other in self.tasks if other.id in task.needs]):
            return waiting
        recorded = decode((TESTS / f"recorded/{task.name}.json").read_bytes())

        def ask(probe: Probe, case: Case) -> Any:
            student.latest = Call(probe, case)
            return self._make(task, student.latest)

        student = _Watched(task, ask, lambda question, probe, case: recorded["answers"][question])
        student.calls = {}
        made = attempt(self.checks[task.id], student, every_case=True)
        if not made.failures:
            return Verdict("passed", _FORM_ONLY if task.form_only else "", made)
        if made.review:
            return Verdict("for review", row("What happened", made.review.seen))
        if waiting := self._waiting(builds_on(task, self.tasks, self.work.uses())):
            return waiting

        def account() -> str:
            with no_breakpoints():
                text = explain(task, made, functools.partial(self._ask, task), recorded).text()
            restore_settings()
            return text + _what_was_printed(student.calls.get(made.failures[0][1]))

        return Verdict("failed", account, made, student.calls)

    def _waiting(self, bases: list[TaskOutline]) -> Verdict | None:
        unfinished = [base.name for base in bases if self.verdict(base).standing != "passed"]
        return (
            Verdict("waiting", f"It builds on {', '.join(unfinished)}: get that to pass first.")
            if unfinished
            else None
        )

    def _ask(self, task: TaskOutline, probe: Probe, case: Case) -> Any:
        try:
            with cpu_budget(_SECONDS_A_CALL, _SECONDS_TO_IMPORT):
                return serve(self.work, task, self._probes, probe, case)
        except OutOfTime as error:
            stop = Overran("Your code ran out of time. Is there an endless loop?")
            stop.frames = frames_of(error)
            raise stop from None

    def _make(self, task: TaskOutline, call: Call) -> Any:
        """Ask, and keep what the call printed and raised."""

        @functools.wraps(call.probe)
        def probe(*arguments: Any, **case: Any) -> Any:
            try:
                return call.probe(*arguments, **case)
            except BaseException as error:
                call.error = error
                raise

        with self._capturing() as printed:
            try:
                reply = self._ask(task, probe, call.case)
            finally:
                call.printed = printed.getvalue()[:_PRINTED_CHARACTERS]
        if isinstance(call.error, self.quits):
            raise call.error
        return reply

    def _capturing(self) -> contextlib.AbstractContextManager[io.StringIO]:
        return (contextlib.nullcontext if self._show_prints else contextlib.redirect_stdout)(io.StringIO())


def open_runner(show_prints: bool = False) -> LocalRunner:
    """Load the work in a student's folder as it stands now."""
    require_working_torch()
    tasks = read_outline()
    return LocalRunner(Work(read_sources(EXERCISES), tasks, Options(folder=EXERCISES)), tasks, show_prints)


@contextlib.contextmanager
def no_breakpoints() -> Iterator[None]:
    before, sys.breakpointhook = sys.breakpointhook, lambda *arguments, **options: None
    try:
        yield
    finally:
        sys.breakpointhook = before


def _what_to_do(task: TaskOutline) -> str:
    if task.carried:
        return "Copy in your earlier answer. It earns no points here."
    return "It is still as it was handed out." if task.starter else ""


def _what_was_printed(call: Call | None) -> str:
    lines = [shorten(line, 300) for line in call.printed.splitlines()] if call else []
    shown = lines[:_PRINTED_LINES] + ["..."] * (len(lines) > _PRINTED_LINES)
    return "\n" + row("You printed", "\n".join(shown)) if lines else ""
