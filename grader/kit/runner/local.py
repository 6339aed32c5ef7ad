"""The public tests on a student's own machine: no sandbox and no reference, only recordings."""

import bdb
import contextlib
import functools
import importlib
import io
import json
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import torch

from ..checks.account import row
from ..checks.attempt import Attempt, attempt
from ..checks.cases import Case
from ..checks.check import Check
from ..checks.failure import Failure, Overran
from ..checks.ordinary.bench import KIT, Layout, Test
from ..checks.ordinary.checks import OTHER_TASKS, as_check, beside_the_code, laid_out
from ..checks.ordinary.notebooks import Cell, is_untouched
from ..checks.run_probe import frames_of, probes_in, serve
from ..checks.student import Ask, Probe, Student
from ..checks.values import decode
from ..diagnosis.explain import explain
from ..loader.cells import pieces_with_ids
from ..loader.files import Sources, read_sources
from ..loader.outline import PACKAGE, TaskOutline, builds_on
from ..loader.text import shorten
from ..loader.time_limit import OutOfTime, cpu_budget
from ..loader.work import Options, Work
from ..probes import TESTS as TESTS_PROBE
from ..state import restore_settings

# The hidden folder that holds the kit, inside the package of tests.
_KIT = Path(__file__).resolve().parents[2]
TESTS = _KIT.parent
EXERCISES = TESTS.parent / PACKAGE
_PACKAGE = __name__.rsplit(".", 3)[0]
_SECONDS_A_CALL = 6
_SECONDS_TO_IMPORT = 60
_PRINTED_LINES = 12
_PRINTED_CHARACTERS = 100_000
_FORM_ONLY = "Only its form is checked here. Grading tells whether it is right."
_ALL_HIDDEN = "All its tests are hidden. Grading tells whether it is right."

Standing = Literal[
    "passed", "answered", "not saved", "failed", "not run", "waiting", "for review", "not started", "optional"
]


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
    # The state of the work that those calls were made on.
    work: Work | None = None

    @property
    def holds(self) -> bool:
        """Whether every check here is met, so that other tasks can build on it."""
        return self.standing in ("passed", "answered", "not saved")

    @functools.cached_property
    def message(self) -> str:
        return self.words if isinstance(self.words, str) else self.words()

    @property
    def failing_call(self) -> Call | None:
        """The call that the message is about."""
        return self.calls.get(self.made.failures[0][1]) if self.made and self.made.failures else None


@functools.cache
def recorded(name: str) -> Any:
    """Return what the release wrote down about the handout as a whole."""
    return json.loads((_KIT / "recorded/handout.json").read_bytes())[name]


def read_outline() -> list[TaskOutline]:
    return [TaskOutline(**fields) for fields in json.loads((_KIT / "recorded/outline.json").read_bytes())]


@functools.cache
def read_checks() -> dict[str, Check]:
    """Return the lesson's checks by pytest's node id. Test files that the student added are not read."""
    checks = {
        f"{TESTS / file}.py::{name}": test.check
        for file in recorded("test files")
        for name, test in vars(importlib.import_module(f"{_PACKAGE}.{file}")).items()
        if name.startswith("test_") and hasattr(test, "check")
    }
    for test in (Test(**fields) for fields in recorded("ordinary").get("tests", [])):
        file = test.home if test.home.endswith(".py") else OTHER_TASKS
        name = test.key.replace("::", ".") if file == test.home else f"{test.task}.{test.key}"
        checks[f"{TESTS / file}::{name}"] = as_check(test)
    for task in {task.id for task in read_outline()} - {check.task for check in checks.values()}:
        empty = Check(task, _ALL_HIDDEN, lambda student: None, is_ordinary=True)
        checks[f"{TESTS / OTHER_TASKS}::{task}"] = empty
    return checks


def _layout(owner: object, folder: Path) -> Layout:
    """Lay the public tests out as their author had them, beside the data files."""
    about = recorded("ordinary")
    home = about["tests_at"]
    paths = ((name, place / name) for name in recorded("data") for place in (folder, EXERCISES))
    files = {name: path.read_bytes() for name, path in paths if path.is_file()} | {f"{home}/__init__.py": b""}
    for name in about["files"]:
        content = next(place / name for place in (TESTS, _KIT) if (place / name).is_file()).read_bytes()
        files[f"{home}/{name}"] = re.sub(rb"(?m)^(\s*from )\.+kit\b", rb"\1" + KIT.encode(), content)
    tests = {fields["number"]: Test(**fields) for fields in about["tests"]}
    cells = {key: [Cell(**fields) for fields in cells] for key, cells in about["cells"].items()}
    return Layout(about["modules"], home, tests, {"public": laid_out(files, owner)}, {"public": cells})


def _notebooks(folder: Path) -> Sources:
    """Read the notebooks of a lesson whose tests stand among their cells."""
    found = {}
    for key, name in recorded("ordinary").get("notebooks", {}).items():
        try:
            pieces = pieces_with_ids(json.loads((folder / name).read_bytes())["cells"])
        except (OSError, ValueError, LookupError, TypeError):
            advice = "Save your notebook under that name."
            raise Refusal(f"{PACKAGE}/{name} is missing or damaged. {advice}") from None
        found[key] = [(f"{label} of {name}", text) for label, text in pieces]
    return found


def _test_modules(ending: str) -> list[Any]:
    names = (module.name for module in pkgutil.iter_modules([str(TESTS), str(_KIT)]))
    return [importlib.import_module(f"{_PACKAGE}.{name}") for name in names if name.endswith(ending)]


def require_working_torch() -> None:
    try:
        torch.zeros(1).numpy()
    except RuntimeError:
        advice = 'Run: pip install "numpy<2"'
        raise Refusal(f"torch {torch.__version__} cannot work with this NumPy. {advice}") from None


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

    def __init__(self, sources: Sources, options: Options, show_prints: bool = False) -> None:
        self.tasks = read_outline()
        sources = {**sources, **_notebooks(options.folder)}
        self.work = Work(sources, self.tasks, options)
        self.work.activate()
        self.verdicts: dict[str, Verdict] = {}
        self.checks: dict[str, list[Check]] = {}
        for check in read_checks().values():
            self.checks.setdefault(check.task, []).append(check)
        # The lesson's own versions of carried tasks. With one, a student need not copy theirs in.
        self.stand_ins = {
            task.name: vars(module)[task.name]
            for module in _test_modules("stand_ins")
            for task in self.tasks
            if task.carried and task.name in vars(module)
        }
        self.sources, self._options, self._show_prints = sources, options, show_prints
        self._probes = probes_in(_test_modules("probes"))
        if recorded("ordinary"):
            self._probes[TESTS_PROBE] = beside_the_code(_layout(self, options.folder))

    def verdict(self, task: TaskOutline) -> Verdict:
        if task.id not in self.verdicts:
            with self._capturing():
                self.verdicts[task.id] = self._judge(task)
            restore_settings()
        return self.verdicts[task.id]

    def repeat(self, task: TaskOutline, call: Call, around: Callable[..., Any]) -> None:
        """Make a call again, from the same state, as `around(probe, *arguments)`."""
        work = self.verdict(task).work or self.work
        serve(work, task, self._probes, functools.partial(around, call.probe), call.case)
        restore_settings()

    def slip(self, task: TaskOutline) -> str:
        """Say what keeps an answer that is written down from being loaded, if anything does."""
        if found := self.work.obstacle(task.name) or self.work.strays([task.name]).get(task.name):
            return str(found)
        errors = (note for note in self.work.notes() if note.kind == "syntax")
        # In `df name(`, the name is all that shows whose line it is.
        return next((str(n) for n in errors if task.name in n.names or f" {task.name}(" in n.detail), "")

    def _judge(self, task: TaskOutline) -> Verdict:
        if is_untouched(task, self.sources):
            return Verdict("not started")
        is_started = self.work.is_started(task.name)
        if not is_started or (self.work.is_blank(task.name) and not self._try(task, self.work).holds):
            if slip := self.slip(task):
                return Verdict("failed", row("What happened", slip))
            return Verdict("not started") if is_started else self._not_started(task)
        if waiting := self._waiting([other for other in self.tasks if other.id in task.needs]):
            return waiting
        if (verdict := self._try(task, self.work)).standing != "failed":
            return verdict
        # Grading gives a task another try, with a notebook as it stood after the task's cell.
        if self.work.rebound(task.name):
            again = self._try(task, self.work.as_it_stood(task.name))
            if again.holds:
                return again
        bases = builds_on(task, self.tasks, self.work.uses())
        if waiting := self._waiting(bases):
            return waiting
        lacking = {b.name: _unwatched(self.stand_ins[b.name]) for b in bases if not self.verdict(b).holds}
        options = replace(self._options, stand_ins=lacking)
        return self._try(task, Work(self.sources, self.tasks, options)) if lacking else verdict

    def _not_started(self, task: TaskOutline) -> Verdict:
        if task.planted:
            # Run the faulty program as if it were the student's: its failure is the symptom to debug.
            work = Work(self.sources, [replace(other, starter="") for other in self.tasks], self._options)
            return replace(self._try(task, work), standing="not started")
        if task.name in self.stand_ins:
            return Verdict("optional", "You may copy in your earlier answer, but need not.")
        return Verdict("not started", self._what_to_do(task))

    def _try(self, task: TaskOutline, work: Work) -> Verdict:
        recording = decode((_KIT / f"recorded/{task.name}.json").read_bytes())
        ask = functools.partial(self._ask, work, task)

        def ask_and_keep(probe: Probe, case: Case) -> Any:
            student.latest = Call(probe, case)
            return self._make(ask, student.latest)

        student = _Watched(task, ask_and_keep, lambda question, probe, case: recording["answers"][question])
        student.calls = {}
        made = attempt(self.checks[task.id], student, every_case=True)
        if [check.name for check in self.checks[task.id]] == [_ALL_HIDDEN]:
            return Verdict("answered", _ALL_HIDDEN)
        if not made.failures:
            return Verdict("answered", _FORM_ONLY) if task.form_only else Verdict("passed", made.note)
        if made.review:
            return Verdict("for review", row("What happened", made.review.seen))

        def account() -> str:
            with no_breakpoints():
                told = explain(task, made, ask, recording)
            restore_settings()
            if task.planted:
                # Finding the fault is the exercise, so what is known of it becomes the last hint.
                task.hints += [told.mistake] * bool(told.mistake)
                told.mistake = told.revisit = ""
            return told.text() + _what_was_printed(student.calls.get(made.failures[0][1]))

        return Verdict("failed", account, made, student.calls, work)

    def _waiting(self, bases: list[TaskOutline]) -> Verdict | None:
        own = (base for base in bases if base.name not in self.stand_ins)
        names = ", ".join(base.name for base in own if not self.verdict(base).holds)
        return Verdict("waiting", f"It builds on {names}: get that to pass first.") if names else None

    def _what_to_do(self, task: TaskOutline) -> str:
        if task.carried:
            return "Copy in your earlier answer. It earns no points here."
        return "It is still as it was handed out."

    def _ask(self, work: Work, task: TaskOutline, probe: Probe, case: Case) -> Any:
        try:
            with cpu_budget(max(_SECONDS_A_CALL, recorded("ordinary").get("seconds", 0)), _SECONDS_TO_IMPORT):
                return serve(work, task, self._probes, probe, case)
        except OutOfTime as error:
            stop = Overran("Your code ran out of time. Is there an endless loop?")
            stop.frames = frames_of(error)
            raise stop from None

    def _make(self, ask: Ask, call: Call) -> Any:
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
                reply = ask(probe, call.case)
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
    return LocalRunner(read_sources(EXERCISES), Options(folder=EXERCISES), show_prints)


@contextlib.contextmanager
def no_breakpoints() -> Iterator[None]:
    before, sys.breakpointhook = sys.breakpointhook, lambda *arguments, **options: None
    try:
        yield
    finally:
        sys.breakpointhook = before


def _unwatched(stand_in: Callable[..., Any]) -> Callable[..., Any]:
    """A stand-in may use torch's ready-made layers, and the student is not to be blamed for that."""

    @functools.wraps(stand_in)
    def call(*arguments: Any, **options: Any) -> Any:
        with torch._C.DisableTorchFunction():
            return stand_in(*arguments, **options)

    return call


def _what_was_printed(call: Call | None) -> str:
    lines = [shorten(line, 300) for line in call.printed.splitlines()] if call else []
    shown = lines[:_PRINTED_LINES] + ["..."] * (len(lines) > _PRINTED_LINES)
    return "\n" + row("You printed", "\n".join(shown)) if lines else ""
