"""The public tests on a student's own machine: no sandbox and no reference, only recordings."""

import contextlib
import importlib
import io
import json
import tokenize
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..checks.attempt import Attempt, attempt
from ..checks.cases import Case
from ..checks.check import collect
from ..checks.failure import Overran, row
from ..checks.run_probe import frames_of, probes_in, serve
from ..checks.student import Probe, Student
from ..checks.values import decode
from ..diagnosis.explain import explain
from ..loader.outline import TaskOutline, builds_on
from ..loader.text import shorten
from ..loader.time_limit import OutOfTime, cpu_budget
from ..loader.torch_state import restore_settings
from ..loader.work import Sources, Work

TESTS = Path(__file__).resolve().parents[2]
_PACKAGE = __name__.rsplit(".", 3)[0]
_SECONDS_A_CALL = 6
_SECONDS_TO_IMPORT = 60
_FORM_ONLY = "Only the form is checked here, not whether the answer is right."

Standing = Literal["passed", "failed", "not started", "waiting", "for review"]


@dataclass
class Verdict:
    standing: Standing
    message: str = ""
    made: Attempt | None = None


def read_outline() -> list[TaskOutline]:
    return [TaskOutline(**fields) for fields in json.loads((TESTS / "recorded/outline.json").read_bytes())]


def read_sources(folder: Path) -> Sources:
    sources = {}
    for path in sorted(folder.rglob("*.py")):
        parts = path.relative_to(folder).with_suffix("").parts
        if all(part.isidentifier() for part in parts):
            try:
                with tokenize.open(path) as file:
                    text = file.read()
            except (SyntaxError, ValueError):
                text = "raise ValueError('this file is not UTF-8 text. Save it as UTF-8')"
            sources[".".join(parts)] = [(path.name, text)]
    return sources


class LocalRunner:
    """Judges each task of one state of the work, once."""

    def __init__(self, work: Work, tasks: list[TaskOutline], show_prints: bool = False) -> None:
        self.work = work
        self.tasks = tasks
        self.verdicts: dict[str, Verdict] = {}
        self._show_prints = show_prints
        self._checks = collect(_PACKAGE)
        self._probes = probes_in(
            importlib.import_module(f"{_PACKAGE}.{path.stem}") for path in TESTS.glob("*probes.py")
        )
        self._printed = io.StringIO()

    def verdict(self, task: TaskOutline) -> Verdict:
        if task.id not in self.verdicts:
            with self._capturing():
                self.verdicts[task.id] = self._judge(task)
            restore_settings()
        return self.verdicts[task.id]

    def _judge(self, task: TaskOutline) -> Verdict:
        if not self.work.is_started(task.name):
            obstacle = self.work.obstacle(task.name)
            return Verdict("failed", row("What happened", obstacle)) if obstacle else Verdict("not started")
        if waiting := self._waiting([other for other in self.tasks if other.id in task.needs]):
            return waiting
        recorded = decode((TESTS / f"recorded/{task.name}.json").read_bytes())
        student = Student(
            task,
            lambda probe, case: self._ask(task, probe, case),
            lambda question, probe, case: recorded["answers"][question],
        )
        made = attempt(self._checks[task.id], student, every_case=True)
        if not made.failures:
            return Verdict("passed", _FORM_ONLY if task.form_only else "", made)
        if made.review:
            return Verdict("for review", row("What happened", made.review.seen))
        if waiting := self._waiting(builds_on(task, self.tasks, self.work.uses())):
            return waiting
        account = explain(task, made, lambda probe, case: self._ask(task, probe, case), recorded)
        return Verdict("failed", account.text() + self._what_was_printed(made, student), made)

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

    def _capturing(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext() if self._show_prints else contextlib.redirect_stdout(self._printed)

    def _what_was_printed(self, made: Attempt, student: Student) -> str:
        """Run the failing case again, to show its prints and no other's."""
        check = made.failures[0][0]
        if made.stopped or not self._printed.tell():
            return ""
        for index, case in enumerate(check.inputs(student.seed)):
            self._printed.seek(0)
            self._printed.truncate()
            if check.try_case(student, case, index):
                break
        lines = [shorten(line, 300) for line in self._printed.getvalue().splitlines()]
        return "\n" + row("You printed", "\n".join(lines[:12] + ["..."] * (len(lines) > 12))) if lines else ""
