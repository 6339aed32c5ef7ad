"""Collecting a lesson's checks, and reporting a mistake in how they are wired at its file and line."""

import ast
import inspect
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from ..errors import InputError, KitError
from ..kit.checks import probes
from ..kit.checks.cases import Case, Cases
from ..kit.checks.check import Check, collect
from ..kit.checks.run_probe import Probes
from ..kit.checks.student import Ask, Probe
from ..kit.loader.outline import TaskOutline
from ..lesson import Lesson, read_text, suggestion
from ..lesson.selection import Selection
from ..lesson.solutions import parse


def collect_checks(lesson: Lesson, selection: Selection, package: str, side: str) -> dict[str, list[Check]]:
    """Return the checks of tests/`side` for each task of the part, and for those that it carries."""
    folder = lesson.root / "tests" / side
    if not folder.is_dir():
        raise InputError(f"{folder} is missing. It holds the {side} tests.")
    for path in lesson.files(f"tests/{side}"):
        if path.suffix == ".py":
            _read_definitions(path, is_collected=path.parent == folder and path.name.startswith("test_"))
    try:
        found = collect(f"{package}.{side}")
    except Exception as error:
        place = last_place(traceback.extract_tb(error.__traceback__), folder.parent) or folder
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None
    ids = [task.id for task in [*lesson.carried, *lesson.tasks]]
    for task_id, checks in found.items():
        if task_id not in ids and not selection.leaves_out(task_id):
            place = checks[0].place
            raise InputError(f"{place}: lesson.toml lists no task {task_id}.{suggestion(task_id, ids)}")
        for index, check in enumerate(checks):
            if fault := _fault(check, checks[:index]):
                raise InputError(f"{check.place}: {fault}")
    for task_id in ids:
        if not any(check.weight for check in found.get(task_id, [])):
            raise InputError(
                f'{lesson.where_task(task_id)}: no test in tests/{side} has @check("{task_id}", ...) '
                f'or same("{task_id}", ...).'
            )
    # With no tests it was never a task, but a helper that its author meant to hide.
    tested = {*found, *(task_id.rpartition(".")[0] for task_id in found)}
    if untested := next((task_id for task_id in selection.supplied if task_id not in tested), None):
        module, name = untested.split(".", 1)
        raise InputError(
            f"{lesson.root / 'solutions' / module}.py:{selection.written[module].spans[name].start + 1}: "
            f"{name} has markers, but neither an entry in lesson.toml nor {side} tests. Make it a task, "
            "move it into a task's region, or remove the markers to hand it out."
        )
    return {task_id: found[task_id] for task_id in ids}


def guarded(ask: Ask, task: TaskOutline, known: Probes, tests: Path) -> Ask:
    """Refuse a question that no answer could get right, since the student is not to blame for it."""

    def checked(probe: Probe, case: Case) -> object:
        if fault := _question_fault(task, known, probe, case):
            raise KitError(f"{last_place(traceback.extract_stack(), tests)}: {fault}")
        return ask(probe, case)

    return checked


def last_place(frames: traceback.StackSummary, folder: Path) -> str:
    own = [frame for frame in frames if folder in Path(frame.filename).parents]
    return f"{own[-1].filename}:{own[-1].lineno}" if own else ""


def _question_fault(task: TaskOutline, known: Probes, probe: Probe, case: Case) -> str:
    # By place, not identity: under `pytest tests/hidden` each file is imported a second time.
    if not inspect.isfunction(probe) or _defined_at(known.get(probes.name_of(probe))) != _defined_at(probe):
        return (
            f"{getattr(probe, '__name__', 'the second argument')} is no probe. A probe is a top-level "
            "function in a file whose name ends in probes.py, and no two such files share a name."
        )
    if not isinstance(case, dict):
        return "a case must be a dict of arguments, by name."
    required = set(task.required)
    if probe in (probes.call, probes.gradients) and not required <= set(case) <= set(task.parameters):
        advice = " To call a method, use script(...)." * (task.owner != task.name)
        return (
            f"the case has ({', '.join(case)}), but {task.name} takes ({', '.join(task.parameters)}).{advice}"
        )
    return ""


def _defined_at(function: Callable[..., object] | None) -> str:
    return f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}" if function else ""


def _read_definitions(path: Path, is_collected: bool) -> None:
    """Find the tests that importing would lose without a word."""
    seen = set()
    tree = parse(path, read_text(path))
    if not __debug__ and any(isinstance(node, ast.Assert) for node in ast.walk(tree)):
        raise InputError(f"{path}: Python would skip its asserts. Unset PYTHONOPTIMIZE, and leave out -O.")
    for node in tree.body:
        if not isinstance(node, ast.FunctionDef):
            continue
        calls = [ast.unparse(item.func) for item in node.decorator_list if isinstance(item, ast.Call)]
        is_test = is_collected and node.name.startswith("test_")
        fault = ""
        if {"check", "rule"} & set(calls) and not is_test:
            fault = f"would never run. Name it test_..., in a file test_*.py directly in {path.parent.name}/."
        elif is_test and not calls:
            fault = 'belongs to no task: give it @check("module.name", ...) or @rule("module.name", ...).'
        elif is_test and node.name in seen:
            fault = "is defined twice, so the first would never run."
        if fault:
            raise InputError(f"{path}:{node.lineno}: {node.name} {fault}")
        seen.add(node.name)


def _fault(check: Check, earlier: list[Check]) -> str:
    if any(other.name == check.name for other in earlier):
        return f"two checks of {check.task} have the same name, {check.name!r}."
    if check.weight < 0 or not 0 <= check.cost <= 1:
        return "`weight` must be above 0, and `cost` from 0 to 1."
    if check.cases is not None and not isinstance(check.cases, Cases):
        return "the cases must come from exactly(...), listed(...) or drawn(...)."
    arguments = ["student", "case"] if check.cases else ["student"]
    try:
        inspect.signature(check.body).bind(*arguments)
    except TypeError:
        return f"a test {'with' if check.cases else 'without'} cases takes ({', '.join(arguments)})."
    return next(filter(None, map(_cases_fault, getattr(check.cases, "built", [check.cases]))), "")


def _cases_fault(cases: Cases | None) -> str:
    sizes = getattr(cases, "sizes", {})
    for name, values in sizes.items():
        if not isinstance(values, Sequence) or isinstance(values, str) or not values:
            return f"{name} must be a list or a range of at least one value."
    if build := getattr(cases, "build", None):
        try:
            inspect.signature(build).bind("numbers", **sizes)
        except TypeError as error:
            return f"the builder cannot be called with (numbers, {', '.join(sizes)}): {error}."
    return ""
