"""The students' pytest plugin: its options, each check as an item, and the accounts and table at the end."""

import contextlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from _pytest.config import create_terminal_writer

from ..checks.account import row
from ..checks.check import Check, as_test
from ..checks.ordinary.checks import OTHER_TASKS
from ..loader.outline import TaskOutline
from . import debugging, screen
from .local import (
    EXERCISES,
    TESTS,
    Call,
    LocalRunner,
    Refusal,
    no_breakpoints,
    open_runner,
    read_checks,
    recorded,
)

_FAILED = pytest.StashKey["_Failed"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("exercises", "the exercises", after="general").addoption
    add("--task", metavar="NAME", help="check one task, or those of one file")
    add("--hint", nargs="?", const=1, type=int, metavar="N", help="show a task's first N hints")
    add("--practice", action="store_true", help="ask practice questions, which score nothing")
    add("--watch", action="store_true", help="check the current task again at every save")
    add("--hand-in", action="store_true", help="load the work as the grader will, and write hand-in.zip")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    option = config.option
    # pytest stops reading options at --help.
    if option.help or option.version:
        return None
    try:
        runner = open_runner(show_prints=option.capture == "no")
        runner.quits += (pytest.exit.Exception,)
        files = [argument for argument in option.file_or_dir if _is_exercise(config, argument, runner.tasks)]
        asked = [task for file in files for task in _tasks_in(file, runner.tasks)]
        if option.task:
            asked = screen.find_tasks(runner.tasks, option.task)
        if (status := _command(config, runner, asked or runner.tasks)) is not None:
            return status
    except Refusal as refusal:
        raise pytest.UsageError(str(refusal)) from None
    others = [argument for argument in option.file_or_dir if argument not in files]
    ids = {task.id for task in asked if files}
    nodes = [node for node, check in read_checks().items() if check.task in ids]
    config.args = others + nodes or [str(TESTS)]
    config.pluginmanager.register(items := _CheckItems(config, runner))
    if not (items.is_detailed or option.collectonly):
        option.verbose = -2
    return None


def _command(config: pytest.Config, runner: LocalRunner, tasks: list[TaskOutline]) -> int | None:
    """Carry out an option that takes the place of a test run, and return its exit status."""
    option = config.option
    if option.hint is not None:
        with no_breakpoints():
            task = tasks[0] if len(tasks) == 1 else screen.current_task(runner, tasks)
        if task:
            if task.planted:
                screen.account(task, runner.verdict(task))  # This finds its last hint.
            print(screen.hints(task, option.hint, f"pytest --task {task.name} --hint {{}}"))
        else:
            print("No task is left to do. To see a task's hints anyway, add --task NAME.")
    elif option.practice:
        _take_terminal(config)
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            screen.practise(tasks)
    elif option.hand_in:
        from .hand_in import hand_in

        text, is_sound = hand_in(runner, EXERCISES.parent)
        print(text)
        return 0 if is_sound else 1
    elif option.watch:
        from .watch import watch

        _take_terminal(config)
        watch(tasks, option.capture == "no", _painter(create_terminal_writer(config)))
    else:
        return None
    return 0


def _is_exercise(config: pytest.Config, argument: str, tasks: list[TaskOutline]) -> bool:
    path = (config.invocation_params.dir / argument.partition("::")[0]).resolve()
    is_ours = path == EXERCISES or any(path == EXERCISES / f"{task.module}.py" for task in tasks)
    return is_ours and not config.getoption("doctestmodules", False)


def _tasks_in(argument: str, tasks: list[TaskOutline]) -> list[TaskOutline]:
    """The tasks of `exercises`, `exercises/cells.py` or `exercises/cells.py::lstm_cell`."""
    path, _, name = argument.partition("::")
    if name:
        return [screen.find_task(tasks, name)]
    return [task for task in tasks if task.module == Path(path).stem or Path(path).suffix != ".py"]


@dataclass
class _Failed:
    task: TaskOutline
    call: Call | None
    text: str
    # The text is the whole task's account, not only this check's part of it.
    is_account: bool


def _check_of(item: pytest.Item) -> Check | None:
    return getattr(getattr(item, "obj", None), "check", None)


class _Recorded(pytest.Module):
    """A file of ordinary tests. The kit runs them itself, so that a failure gets its line and its task."""

    def _getobj(self) -> ModuleType:
        return ModuleType(self.path.stem)

    def collect(self) -> Iterator[pytest.Item]:
        for node, check in read_checks().items():
            if (name := node.removeprefix(f"{self.path}::")) != node:
                yield pytest.Function.from_parent(self, name=name, callobj=as_test(check, name))


def _take_terminal(config: pytest.Config) -> None:
    """Take the screen and the keyboard back from pytest, for the rest of the run."""
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        capture.suspend_global_capture(in_=True)


def _painter(writer: Any) -> screen.Paint:
    return lambda text, colour: writer.markup(text, **{colour: True})


class _CheckItems:
    """The hooks that run a check's item and report it."""

    def __init__(self, config: pytest.Config, runner: LocalRunner) -> None:
        option = self._option = config.option
        self._runner = runner
        # Whether an option asks for pytest's own tracebacks, or its list of items.
        self.is_detailed = (
            option.showlocals
            or option.tbstyle not in ("auto", "no")
            or option.verbose > 0
            or option.reportchars != "fE"
        )
        # The ids of the tasks that an item has run for, and of those whose account is on the screen.
        self._ran: set[str] = set()
        self._shown: set[str] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, Any, Any]:
        found = yield
        own = [*recorded("ordinary").get("files", []), OTHER_TASKS]
        is_ordinary = file_path.suffix == ".py" and file_path in (TESTS / name for name in own)
        return [_Recorded.from_parent(parent, path=file_path)] if is_ordinary else found

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        """Keep the order of work. Tests that the student wrote come last, and not under --task."""
        name, tasks = self._option.task, self._runner.tasks
        order = [task.id for task in screen.find_tasks(tasks, name)] if name else [*(t.id for t in tasks), ""]
        task_of = {item: getattr(_check_of(item), "task", "") for item in items}
        if deselected := [item for item in items if task_of[item] not in order]:
            config.hook.pytest_deselected(items=deselected)
        items[:] = [item for task in order for item in items if task_of[item] == task]

    @pytest.fixture
    def student(self) -> None:
        """The runner supplies each check's student, since it judges a task's checks together."""

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        # pytest's own --trace would stop in the check, far from the student's code.
        if session.config.pluginmanager.has_plugin("pdbtrace"):
            session.config.pluginmanager.unregister(name="pdbtrace")

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if not (check := _check_of(pyfuncitem)):
            return None
        task = next(task for task in self._runner.tasks if task.id == check.task)
        verdict = self._runner.verdict(task)
        self._ran.add(task.id)
        # A repair that is not started fails like any other task, so that the debugger can be used on it.
        if verdict.standing not in ("passed", "failed") and not verdict.failing_call:
            pytest.skip(f"{task.name}: {verdict.standing}")
        if not verdict.holds and (failed := self._failure(task, check)):
            pyfuncitem.stash[_FAILED] = failed
            if failed.call and self._option.trace:
                _take_terminal(pyfuncitem.config)
                debugging.step_through(self._runner, task)
                self._shown.add(task.id)
                self._option.maxfail = 1
            pytest.fail(f"{task.id}\n{failed.text}", pytrace=False)
        return True

    def _failure(self, task: TaskOutline, check: Check) -> _Failed | None:
        verdict = self._runner.verdict(task)
        failures = verdict.made.failures if verdict.made else []
        own = next((failure for other, failure in failures if other is check), None)
        if own and own is not failures[0][1]:
            return _Failed(task, verdict.calls.get(own), f"{row('Check', check.name)}\n{own}", False)
        # A rule for every task has no item of its own, so it fails them all.
        is_shared = any(other not in self._runner.checks[task.id] for other, _ in failures)
        if own or is_shared or not failures:
            return _Failed(task, verdict.failing_call, verdict.message, True)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo
    ) -> Generator[None, Any, pytest.TestReport]:
        if not _check_of(item) or call.when != "call":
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
                self._shown.add(failed.task.id)
        return report

    def _in_own_frames(self, failed: _Failed) -> BaseException | None:
        """The error for --tb, -l and --pdb to work on. Where nothing was raised, it stands at the return."""
        if not (call := failed.call):
            return None
        if call.error and (frames := debugging.own_traceback(call.error)):
            return call.error.with_traceback(frames)
        wants_frames = self.is_detailed or self._option.usepdb
        if wants_frames and (frames := debugging.at_return(self._runner, failed.task, call)):
            error = AssertionError(f"{failed.task.name} gets this far, and fails the check.")
            return error.with_traceback(frames)
        return None

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Keep the checks out of pytest's own lists: a task's account says it better, and once."""
        is_check = "lesson_check" in getattr(report, "keywords", {})
        return ("", "", "") if is_check and not self.is_detailed else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        standings = {self._runner.verdicts[task].standing for task in self._ran}
        if session.exitstatus == pytest.ExitCode.OK and standings & {"not started", "waiting"}:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any, exitstatus: int) -> Generator[None]:
        yield
        if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and not self._option.collectonly:
            terminalreporter.write_line("No check was selected. `pytest --collect-only -q` lists them all.")
        if not self._ran or exitstatus == pytest.ExitCode.INTERRUPTED:
            return
        runner, paint = self._runner, _painter(terminalreporter.config.get_terminal_writer())
        tasks, lines = [task for task in runner.tasks if task.id in self._ran], screen.notes(runner)
        for task in tasks:
            verdict = runner.verdict(task)
            # Of several tasks, the table says enough about those that are waiting or not started.
            is_asked = len(tasks) == 1 or (task.planted and tasks[0].module == tasks[-1].module)
            if verdict.standing in ("failed", "for review") or (is_asked and verdict.message):
                lines += [screen.account(task, verdict, paint)] * (task.id not in self._shown)
        lines += [debugging.NO_CALL] * (self._option.trace and not self._shown)
        lines.append("\n".join([*screen.overview(runner, tasks, paint), screen.next_step(runner, tasks)]))
        terminalreporter.write_line("\n\n".join(lines))
