"""The students' pytest plugin: its options, what they select, and the accounts and table at the end."""

import contextlib
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import create_terminal_writer

from ..loader.outline import TaskOutline
from . import debugging, screen
from .items import CheckItems, check_of, take_terminal
from .local import EXERCISES, TESTS, LocalRunner, Refusal, no_breakpoints, open_runner, read_checks

_ITEMS = pytest.StashKey[CheckItems]()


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
    config.args = others + [node for node, check in read_checks().items() if check.task in ids] or [
        str(TESTS)
    ]
    items = config.stash[_ITEMS] = CheckItems(config, runner)
    config.pluginmanager.register(items)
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
        take_terminal(config)
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            screen.practise(tasks)
    elif option.hand_in:
        from .hand_in import hand_in

        text, is_sound = hand_in(runner, EXERCISES.parent)
        print(text)
        return 0 if is_sound else 1
    elif option.watch:
        from .watch import watch

        take_terminal(config)
        watch(tasks, option.capture == "no", _painter(create_terminal_writer(config)))
    else:
        return None
    return 0


def _painter(writer: Any) -> screen.Paint:
    return lambda text, colour: writer.markup(text, **{colour: True})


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


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Keep the order of work. Tests that the student wrote come last, and not under --task."""
    name, tasks = config.option.task, config.stash[_ITEMS].runner.tasks
    places: dict[str | None, int] = {} if name else {None: len(tasks)}
    places |= {task.id: at for at, task in enumerate(screen.find_tasks(tasks, name) if name else tasks)}
    task_of = {item: getattr(check_of(item), "task", None) for item in items}
    if deselected := [item for item in items if task_of[item] not in places]:
        config.hook.pytest_deselected(items=deselected)
    items[:] = sorted((item for item in items if task_of[item] in places), key=lambda i: places[task_of[i]])


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    items = session.config.stash[_ITEMS]
    if session.exitstatus == pytest.ExitCode.OK and any(
        items.runner.verdict(task).standing in ("not started", "waiting") for task in items.tasks
    ):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter: Any, exitstatus: int, config: pytest.Config) -> Generator[None]:
    yield
    items = config.stash[_ITEMS]
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and not config.option.collectonly:
        terminalreporter.write_line("No check was selected. `pytest --collect-only -q` lists them all.")
    if not (tasks := items.tasks) or exitstatus == pytest.ExitCode.INTERRUPTED:
        return
    runner, paint = items.runner, _painter(config.get_terminal_writer())
    lines = screen.notes(runner)
    for task in tasks:
        verdict = runner.verdict(task)
        # Of several tasks, the table says enough about those that are waiting or not started.
        is_asked = len(tasks) == 1 or (task.planted and tasks[0].module == tasks[-1].module)
        if verdict.standing in ("failed", "for review") or (is_asked and verdict.message):
            lines += [screen.account(task, verdict, paint)] * (task.id not in items.shown)
    lines += [debugging.NO_CALL] * (config.option.trace and not items.shown)
    lines.append("\n".join([*screen.overview(runner, tasks, paint), screen.next_step(runner, tasks)]))
    terminalreporter.write_line("\n\n".join(lines))
