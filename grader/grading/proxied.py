"""Running ordinary tests in the worker, on code that stays in the sandbox."""

import ast
import builtins
import contextlib
import inspect
import io
import itertools
import signal
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from typing import Any
from unittest import mock

import msgspec
import psutil

from ..errors import KitError
from ..kit import probes
from ..kit.checks.failure import Overran, Stopped
from ..kit.checks.ordinary.bench import Bench, Test
from ..kit.checks.ordinary.notebooks import Cell, run_test_cell
from ..kit.checks.ordinary.outcome import Outcome, report
from ..kit.checks.values import Malformed, plain
from ..kit.diagnosis import inspection
from ..kit.loader.statements import Statement
from ..kit.loader.time_limit import OutOfTime, cpu_budget
from ..kit.state import restore_settings
from ..lesson.hidden import hidden_lines
from ..sandbox.proxies.client import Client, Ended
from ..sandbox.proxies.handles import is_remote, original_of
from ..sandbox.proxies.link import READY
from ..sandbox.proxies.names import Names
from ..sandbox.session import Session
from .ordinary import Tests
from .suite import Suite

# Once a task has overrun this often, its other tests are not tried.
_OVERRUNS = 5
_SECONDS_TO_IMPORT, _SECONDS_TO_COLLECT = 30, 3
_BROKEN = "Through the sandbox, the solutions fail {!r}. {}"
# The watchdog reads /proc while a test may have replaced `open`.
vars(psutil._common)["open"] = builtins.open


class Rehearsal(msgspec.Struct):
    """What the ordinary tests do when the solutions are graded as a student's work would be."""

    # What the tests do with the solutions' objects, as `Client.done` has it.
    usual: set[str] = set()
    # For each test that fails, why. It must cost no student a point.
    broken: dict[int, str] = {}
    # The seconds for the slowest test, for loading and for all, and the bytes of the largest reply.
    slowest: float = 0
    loading: float = 0
    seconds: float = 0
    largest: int = 0


class _Silence(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


class _RemoteBench(Bench):
    def __init__(self, tests: Tests, session: "TestingSession") -> None:
        super().__init__(tests.layout, session.request.sources, None)
        self.client = Client(self.is_tests, session.usual)
        self.client.exchange, self.client.done = session.exchange, session.done
        self.temporary, self.left_out = session.request.scratch, session.left_out
        self._tests, self._session = tests, session
        self._names: dict[str, Names] = {}

    def names(self, module: str) -> Names:
        if module not in self._names:
            source = module if module in self._tests.statements else f"{module}.__init__"
            names = self._names[module] = Names(self.client, source, module)
            names.learn(self._tests.statements.get(source, []), self._tests.tools)
        return self._names[module]

    def replace(self, names: Any, name: str, value: Any) -> None:
        names.live.add(name)
        names[name] = value

    def start(self, notebook: str) -> None:
        self.client.ask("restart", notebook)
        self._names[notebook] = Names(self.client, notebook, "__main__")
        self._names[notebook].live |= self._tests.read_by_cells(notebook, only_functions=True)

    def run_cell(self, notebook: str, cell: Cell) -> BaseException | None:
        self._session.renew()
        return self.client.fetch("", "cell", notebook, cell.file, cell.source)

    def run_test_cell(self, notebook: str, cell: Cell) -> Outcome:
        """Later cells get what the visible part has set, but only once the verdict is in."""
        names, hidden, visible = self.names(notebook), hidden_lines(cell.source), {}
        names.learn(self._tests.statements_before(notebook, cell), self._tests.tools)

        def after(node: ast.stmt) -> None:
            is_visible = hidden.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1))
            for name in Statement("", "", node).binds & dict.keys(names):
                if is_visible or name in self._tests.read_by_cells(notebook):
                    visible[name] = names[name]

        def share(arguments: list[Any]) -> None:
            """A function may read the global that it is given as an argument. That tells it nothing new."""
            for name, value in list(dict.items(names)):
                if name[:2] != "__" and shared.get(name) is not value and any(value is a for a in arguments):
                    names.hand_over(name, value)
                    shared[name] = value

        shared: dict[str, Any] = {}
        self.client.before_call = share
        self._session.renew()
        outcome = run_test_cell(cell, names, after)
        for name, value in visible.items() if self.is_scoring else ():
            if self.client.can_hand_over(value):
                with contextlib.suppress(Exception):
                    names.hand_over(name, value)
        return outcome

    @contextlib.contextmanager
    def _around(self, patch: Any) -> Iterator[None]:
        """Carry a test's patches over, and keep a test that chokes on a result from stalling the class."""
        get_original, set_attribute = mock._patch.get_original, type(patch).setattr
        find_source, seconds = inspect.findsource, self._session.seconds * 2 + _SECONDS_TO_COLLECT

        def noted_original(mocked: Any) -> Any:
            self._watch(mocked.getter(), mocked.attribute, (found := get_original(mocked))[0])
            return found

        def noted_set(monkeypatch: Any, *args: Any, **keywords: Any) -> None:
            set_attribute(monkeypatch, *args, **keywords)
            if self.layout.is_test_file(sys._getframe(1).f_code.co_filename):
                self._watch(*monkeypatch._setattr[-1])

        def source_of(subject: Any) -> Any:
            # Its code could name any file of this machine.
            return self.client.about("source", subject) if is_remote(subject) else find_source(subject)

        patch.setattr(sys, "stdout", _Silence())
        patch.setattr(sys, "stderr", _Silence())
        patch.setattr(tempfile, "tempdir", self.temporary)
        patch.setattr(inspect, "findsource", source_of)
        patch.setattr(mock._patch, "get_original", noted_original)
        patch.setattr(type(patch), "setattr", noted_set)
        with contextlib.ExitStack() as stack:
            if hasattr(signal, "setitimer"):
                # One long step of C code cannot be interrupted. This ends the worker, which is then replaced.
                signal.setitimer(signal.ITIMER_PROF, 2 * (seconds + _SECONDS_TO_IMPORT))
                stack.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            with cpu_budget(seconds, _SECONDS_TO_IMPORT):
                yield

    def _watch(self, owner: Any, name: str, was: Any) -> None:
        if not is_remote(owner) and (inspect.ismodule(owner) or inspect.isclass(owner)):
            home = owner.__name__ if inspect.ismodule(owner) else owner.__module__
            if not self.is_tests(home) and (owner is not sys or name == "stdin"):
                self.client.watched.setdefault((owner, name), was)


class TestingSession(Session):
    """When the sandbox says that it is ready for a test, this runs the test and keeps the verdict."""

    __test__ = False

    def __init__(self, tests: Tests, rehearsal: Rehearsal | None, *arguments: Any) -> None:
        """Without a `rehearsal`, this is one."""
        self.usual = rehearsal.usual if rehearsal else None
        self._broken = rehearsal.broken if rehearsal else {}
        self.done, self.largest = set[str](), 0
        self.left_out: list[Cell] = []
        self._tests = tests
        self._bench: _RemoteBench | None = None
        self._overruns: dict[str, int] = {}
        self._is_scoring = self._is_edited = False
        super().__init__(*arguments)

    @property
    def seconds(self) -> float:
        """The time for one test. After an overrun it is less, as for the tasks of other lessons."""
        limits = self._setup.limits
        shrunken = limits.cpu_seconds_after_overruns * max(self._seconds / limits.cpu_seconds, 1)
        return min(self._seconds, shrunken) if self._overruns else self._seconds

    def renew(self) -> None:
        """Each test and each cell has its own time, as long as the submission has any left."""
        if self._is_scoring and self.spent < self._setup.limits.submission_seconds:
            self._watchdog.allow(self.seconds)

    def exchange(self, message: bytes) -> bytes:
        if not isinstance(reply := self._ask(message), bytes):
            raise Malformed("it has the wrong form")
        self.largest = max(self.largest, len(reply))
        return reply

    def ask(self, task: str, probe: Any, case: dict[str, Any]) -> Any:
        self._is_edited = probe is inspection.edit or (self._is_edited and probe is not inspection.restore)
        self._is_scoring = probe is probes.ordinary_test and not self._is_edited
        if probe is not probes.ordinary_test:
            # A search for the faulty line may run a test many times. What it hears decides no score.
            reply = super().ask(task, probe, case)
            while isinstance(reply, bytes):
                reply, _ = self._run(reply, _numbers_in(case))
            return reply
        test = self._tests.layout.tests[case["test"]]
        if cause := self._broken.get(test.number):
            raise KitError(cause)
        while True:
            may_go_on = self._is_scoring and self._overruns.get(task, 0) < _OVERRUNS
            if self._stopped and may_go_on and self._has_time():
                self._begin()
            was_stopped = bool(self._stopped)
            try:
                reply, told = self._run(super().ask(task, probe, case), [test.number])
            except Stopped as stop:
                if isinstance(stop, Overran) and not was_stopped:
                    self._overruns[task] = self._overruns.get(task, 0) + 1
                running, self._bench = self._bench and self._bench.running, None
                # As in a kernel, a cell that had to be stopped costs only what needs it.
                if running and self._is_scoring and not was_stopped:
                    self.left_out.append(running)
                    if running.id != test.key:
                        continue
                raise
            is_raised = told and isinstance(reply, dict) and "raised" in reply
            return (reply if is_raised else {"value": not told, "changed": []}) | {"report": told}

    def _has_time(self) -> bool:
        return not self.unloadable and self.spent < self._setup.limits.submission_seconds

    def _run(self, greeting: Any, numbers: Collection[int]) -> tuple[Any, dict[str, Any]]:
        """Return the sandbox's next message, and the report if the test failed."""
        known = {READY + b"%d" % number: number for number in numbers}
        if not isinstance(greeting, bytes) or greeting.removesuffix(b"!") not in known:
            raise self._stop(Stopped("Your code sent the grader something that is not an answer."))
        test = self._tests.layout.tests[known[greeting.removesuffix(b"!")]]
        if greeting.endswith(b"!") or not self._bench:
            self._bench = _RemoteBench(self._tests, self)
        bench, client = self._bench, self._bench.client
        bench.is_scoring = self._is_scoring
        self.renew()
        client.begin_test()
        try:
            try:
                outcome = bench.run(test)
                told = {} if outcome.passed else self._report(bench, test, outcome)
            except (Ended, OutOfTime) as error:
                outcome, told = Outcome(error), {"seen": "The test could not go on.", "credit": 0.0}
            ending, client.ending = client.ending, None
            if isinstance(ending, OutOfTime) or isinstance(outcome.error, OutOfTime):
                raise self._stop(Overran("The test ran out of time while it worked on your result."))
            if ending and not isinstance(ending, Ended):
                raise ending
            errors = bench.causes(outcome, self._tests.lesson.task(test.task).cell)
            own = next((error for error in errors if original_of(error) is not error), False)
            return self._ask(client.write("done", own if told else not ending)), told
        except Malformed as cause:
            raise self._stop(Stopped(f"Your result cannot be taken out of the sandbox: {cause}.")) from None
        finally:
            restore_settings()

    def _report(self, bench: _RemoteBench, test: Test, outcome: Outcome) -> dict[str, Any]:
        if not self._is_scoring:
            return {"seen": "The test fails.", "credit": outcome.credit * (not outcome.error)}
        call, doubt = bench.client.last_call, bench.client.doubt
        with bench.inside(test.side):
            told = report(outcome, self._tests.layout.is_test_file, test.is_hidden and self.usual is not None)
        if doubt:
            cause = f"{doubt}, which the sandbox does not allow"
            told["doubt"] = f"{test.name} fails, perhaps only because {cause}."
        if call and test.is_hidden:
            arguments = {f"argument {at}": item for at, item in enumerate(call.args, 1)} | call.keywords
            told["call"] = f"{call.name}(...), which was the test's last call"
            with contextlib.suppress(Malformed):
                told["inputs"] = _shown(arguments)
                told |= {"got": _shown(call.result[0])} if call.result else {}
        return told


def rehearse(suite: Suite, *arguments: Any) -> Rehearsal:
    assert suite.tests
    found = Rehearsal()
    with contextlib.closing(TestingSession(suite.tests, None, *arguments)) as session:
        found.loading = session.spent
        for side, task in itertools.product(suite.checks, suite.tasks):
            seconds = suite.lesson.task(task.id).cpu_seconds or suite.lesson.limits.cpu_seconds
            if task is suite.tasks[0]:
                session.refresh()
            with session.task(task.name, seconds) as ask:
                for check in (check for check in suite.checks[side][task.id] if check.is_ordinary):
                    [case], before = check.inputs(suite.seed), session.spent + time.process_time()
                    if failure := check.try_case(suite.student(task, ask, side), case):
                        cause = getattr(failure, "answer", f"{failure.seen} {failure.error}".strip())
                        found.broken[case["test"]] = _BROKEN.format(check.name, cause)
                    else:
                        found.slowest = max(found.slowest, session.spent + time.process_time() - before)
    found.usual, found.seconds, found.largest = session.done, session.spent, session.largest
    return found


def _shown(value: Any) -> Any:
    """Return plain data, without asking a handle anything."""
    if is_remote(value) or isinstance(value, Iterator) or callable(value):
        return f"<{type(value).__name__}>"
    if isinstance(value, dict):
        return {str(_shown(key)): _shown(item) for key, item in list(dict.items(value))[:40]}
    if isinstance(value, list | tuple | set):
        return [_shown(item) for item in list(value)[:40]]
    return plain(value)


def _numbers_in(question: Any) -> set[int]:
    """Return the tests that a question names, at any depth."""
    if isinstance(question, dict):
        return {question["test"]} if list(question) == ["test"] else _numbers_in(list(question.values()))
    return set().union(*map(_numbers_in, question)) if isinstance(question, list) else set()
