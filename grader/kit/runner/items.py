"""Each check as an ordinary pytest item, which fails in the student's own frames."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from ..checks.check import Check, as_test
from ..checks.failure import row
from ..checks.ordinary.checks import OTHER_TASKS
from ..loader.outline import TaskOutline
from . import debugging
from .local import TESTS, Call, LocalRunner, read_checks, recorded


@dataclass
class _Failed:
    task: TaskOutline
    call: Call | None
    text: str
    # The text is the whole task's account, not only this check's part of it.
    is_account: bool


_FAILED = pytest.StashKey[_Failed]()


def check_of(item: pytest.Item) -> Check | None:
    return getattr(getattr(item, "obj", None), "check", None)


class _Recorded(pytest.Module):
    """A file of ordinary tests. The kit runs them itself, so that a failure gets its line and its task."""

    def _getobj(self) -> ModuleType:
        return ModuleType(self.path.stem)

    def collect(self) -> Iterator[pytest.Item]:
        for node, check in read_checks().items():
            if (name := node.removeprefix(f"{self.path}::")) != node:
                yield pytest.Function.from_parent(self, name=name, callobj=as_test(check, name))


def take_terminal(config: pytest.Config) -> None:
    """Take the screen and the keyboard back from pytest, for the rest of the run."""
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        capture.suspend_global_capture(in_=True)


class CheckItems:
    """The hooks that run a check's item and report it."""

    def __init__(self, config: pytest.Config, runner: LocalRunner) -> None:
        option = self._option = config.option
        self.runner = runner
        # Whether an option asks for pytest's own tracebacks, or its list of items.
        self.is_detailed = (
            option.showlocals
            or option.tbstyle not in ("auto", "no")
            or option.verbose > 0
            or option.reportchars != "fE"
        )
        # The ids of the tasks that an item has run for, and of those whose account is on the screen.
        self._ran: set[str] = set()
        self.shown: set[str] = set()

    @property
    def tasks(self) -> list[TaskOutline]:
        return [task for task in self.runner.tasks if task.id in self._ran]

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, Any, Any]:
        found = yield
        own = [*recorded("ordinary").get("files", []), OTHER_TASKS]
        is_ordinary = file_path.suffix == ".py" and file_path in (TESTS / name for name in own)
        return [_Recorded.from_parent(parent, path=file_path)] if is_ordinary else found

    @pytest.fixture
    def student(self) -> None:
        """The runner supplies each check's student, since it judges a task's checks together."""

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        # pytest's own --trace would stop in the check, far from the student's code.
        if session.config.pluginmanager.has_plugin("pdbtrace"):
            session.config.pluginmanager.unregister(name="pdbtrace")

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if not (check := check_of(pyfuncitem)):
            return None
        task = next(task for task in self.runner.tasks if task.id == check.task)
        verdict = self.runner.verdict(task)
        self._ran.add(task.id)
        # A repair that is not started fails like any other task, so that the debugger can be used on it.
        if verdict.standing not in ("passed", "failed") and not verdict.failing_call:
            pytest.skip(f"{task.name}: {verdict.standing}")
        if not verdict.holds and (failed := self._failure(task, check)):
            pyfuncitem.stash[_FAILED] = failed
            if failed.call and self._option.trace:
                take_terminal(pyfuncitem.config)
                debugging.step_through(self.runner, task)
                self.shown.add(task.id)
                self._option.maxfail = 1
            pytest.fail(f"{task.id}\n{failed.text}", pytrace=False)
        return True

    def _failure(self, task: TaskOutline, check: Check) -> _Failed | None:
        verdict = self.runner.verdict(task)
        failures = verdict.made.failures if verdict.made else []
        own = next((failure for other, failure in failures if other is check), None)
        if own and own is not failures[0][1]:
            return _Failed(task, verdict.calls.get(own), f"{row('Check', check.name)}\n{own}", False)
        # A rule for every task has no item of its own, so it fails them all.
        is_shared = any(other not in self.runner.checks[task.id] for other, _ in failures)
        if own or is_shared or not failures:
            return _Failed(task, verdict.failing_call, verdict.message, True)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo
    ) -> Generator[None, Any, pytest.TestReport]:
        if not check_of(item) or call.when != "call":
            return (yield)
        failed = item.stash.get(_FAILED, None)
        if error := failed and self._in_own_frames(failed):
            call.excinfo = pytest.ExceptionInfo.from_exception(error)
        if failed and failed.call:
            item.add_report_section("call", "stdout", failed.call.printed)
        report = yield
        report.keywords["lesson_check"] = 1
        if failed:
            if not error:
                # None of the student's code ran, so --pdb has no frame to stop in.
                call.excinfo = None
            elif self._option.tbstyle != "line":
                report.longrepr.addsection(failed.task.id, failed.text)
            is_listed = self.is_detailed and self._option.tbstyle not in ("no", "line")
            if failed.is_account and (is_listed or (error and self._option.usepdb)):
                self.shown.add(failed.task.id)
        return report

    def _in_own_frames(self, failed: _Failed) -> BaseException | None:
        """The error for --tb, -l and --pdb to work on. Where nothing was raised, it stands at the return."""
        if not (call := failed.call):
            return None
        if call.error and (frames := debugging.own_traceback(call.error)):
            return call.error.with_traceback(frames)
        if (self.is_detailed or self._option.usepdb) and (
            frames := debugging.at_return(self.runner, failed.task, call)
        ):
            return AssertionError(f"{failed.task.name} gets this far, and fails the check.").with_traceback(
                frames
            )
        return None

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Keep the checks out of pytest's own lists: a task's account says it better, and once."""
        is_check = "lesson_check" in getattr(report, "keywords", {})
        return ("", "", "") if is_check and not self.is_detailed else None
