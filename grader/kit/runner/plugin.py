"""The students' pytest plugin: one account for each failed task, then a table of where they stand."""

from collections.abc import Generator
from typing import Any

import pytest
from _pytest._io import TerminalWriter

from ..loader.outline import PACKAGE, TaskOutline
from ..loader.work import Work
from . import screen
from .local import TESTS, LocalRunner, read_outline, read_sources

_EXERCISES = TESTS.parent / PACKAGE
_RUNNER = pytest.StashKey[LocalRunner]()
_SELECTED = pytest.StashKey[list[TaskOutline]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("exercises")
    group.addoption("--task", metavar="NAME", help="run one task, or those of one file")
    group.addoption("--hint", nargs="?", const=1, type=int, metavar="N", help="show a task's first N hints")
    group.addoption("--watch", action="store_true", help="run the current task again at every save")


def _open_runner(config: pytest.Config) -> LocalRunner:
    tasks = read_outline()
    return LocalRunner(
        Work(read_sources(_EXERCISES), tasks), tasks, show_prints=config.getoption("capture") == "no"
    )


def _asked_for(config: pytest.Config) -> list[TaskOutline]:
    try:
        name = config.getoption("task")
        return screen.find_tasks(read_outline(), name) if name else read_outline()
    except LookupError as error:
        raise pytest.UsageError(str(error)) from None


def _painter(writer: TerminalWriter) -> screen.Paint:
    return lambda text, colour: writer.markup(text, **{colour: True})


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    tasks = _asked_for(config)
    if config.getoption("hint") is not None:
        task = tasks[0] if len(tasks) == 1 else screen.current_task(_open_runner(config), tasks)
        if task:
            print(screen.hints(task, config.getoption("hint"), f"pytest --task {task.name} --hint {{}}"))
        else:
            print("Every task passes. To see a task's hints anyway, add --task NAME.")
        return 0
    if config.getoption("watch"):
        from .watch import watch

        watch(_EXERCISES, lambda: _open_runner(config), tasks, _painter(TerminalWriter()))
        return 0
    if not config.getoption("file_or_dir"):
        config.args = [str(TESTS)]
    return None


@pytest.fixture
def student() -> None:
    """The runner supplies each check's student, since it runs a task's checks together."""


def _check_of(item: pytest.Item) -> Any:
    return getattr(getattr(item, "obj", None), "check", None)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    asked = _asked_for(config)
    place = {task.id: index for index, task in enumerate(asked)}
    ours = sorted(
        (item for item in items if _check_of(item) and _check_of(item).task in place),
        key=lambda item: place[_check_of(item).task],
    )
    # Tests that the student wrote run as usual, after ours.
    items[:] = ours + [item for item in items if not _check_of(item) and not config.getoption("task")]
    config.stash[_SELECTED] = [
        task for task in asked if any(_check_of(item).task == task.id for item in ours)
    ]
    config.stash[_RUNNER] = _open_runner(config)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if not (check := _check_of(pyfuncitem)):
        return None
    runner = pyfuncitem.config.stash[_RUNNER]
    verdict = runner.verdict(next(task for task in runner.tasks if task.id == check.task))
    if verdict.standing == "failed":
        failed = [other for other, _ in verdict.made.failures] if verdict.made else []
        # A rule for every task has no test of its own, so it fails them all.
        if not failed or any(
            other is check or other.body.__module__ != check.body.__module__ for other in failed
        ):
            pytest.fail(verdict.message, pytrace=False)
    elif verdict.standing != "passed":
        pytest.skip(verdict.standing)
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if _check_of(item) and report.when == "call":
        report.keywords["lesson_check"] = 1  # type: ignore[index]
    return report


def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    """Keep the checks out of pytest's own lists: a task's account says it better, and once."""
    return ("", "", "") if "lesson_check" in getattr(report, "keywords", {}) else None


def _judged(config: pytest.Config) -> list[TaskOutline]:
    return [task for task in config.stash.get(_SELECTED, []) if task.id in config.stash[_RUNNER].verdicts]


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    verdicts = (session.config.stash[_RUNNER].verdicts[task.id] for task in _judged(session.config))
    if session.exitstatus == 0 and any(
        verdict.standing in ("not started", "waiting") for verdict in verdicts
    ):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if not (tasks := _judged(config)):
        return
    runner, paint = config.stash[_RUNNER], _painter(config.get_terminal_writer())
    worth_telling = ("failed", "for review", *(["waiting"] if len(tasks) == 1 else []))
    accounts = [
        screen.account(t, runner.verdict(t), paint)
        for t in tasks
        if runner.verdict(t).standing in worth_telling
    ]
    for text in [*screen.notes(runner), *accounts]:
        terminalreporter.write_line(text + "\n")
    for line in [*screen.overview(runner, tasks, paint), screen.next_step(runner, tasks)]:
        terminalreporter.write_line(line)
