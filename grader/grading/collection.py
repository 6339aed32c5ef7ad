"""Collecting a lesson's checks, and reporting a mistake in how they are wired at its file and line."""

import ast
import hashlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Literal

from ..errors import InputError, KitError
from ..kit import probes
from ..kit.checks.cases import Case, Cases
from ..kit.checks.check import Check, collect
from ..kit.checks.run_probe import Probes
from ..kit.checks.student import Ask, Probe
from ..kit.loader.outline import TaskOutline
from ..kit.loader.statements import closure
from ..lesson import Lesson, read_text, suggestion
from ..lesson.hidden import hidden_lines, without_hidden
from ..lesson.selection import Selection
from ..lesson.solutions import parse
from .ordinary import Tests, is_ordinary

Side = Literal["public", "hidden"]
# The name under which tests/public is imported with its hidden regions.
_WHOLE = "whole"


def collect_checks(
    lesson: Lesson, selection: Selection, package: str, tests: Tests | None
) -> dict[Side, dict[str, list[Check]]]:
    """Return the public and the graded checks of each task of the part, and of those that it carries."""
    if not (tests or (folder := lesson.root / "tests/public").is_dir()):
        raise InputError(f"{folder} is missing. It holds the public tests.")
    public, whole, hidden = (_of_folder(lesson, selection, package, s) for s in ("public", _WHOLE, "hidden"))
    checks: dict[Side, dict[str, list[Check]]] = {"public": {}, "hidden": {}}
    for id in (task.id for task in [*lesson.carried, *lesson.tasks]):
        # What stands in a hidden region is graded as it is written, and handed out without that region.
        own = {check.name: check for check in [*hidden.get(id, []), *whole.get(id, [])]}
        checks["public"][id] = [*public.get(id, [])]
        checks["hidden"][id] = [*(own.values() if hidden or own else public.get(id, []))]
        for side in checks:
            checks[side][id] += tests.checks(side, id) if tests else []
        # A task's ordinary tests may all be hidden.
        sides: list[Side] = ["hidden"] if any(c.is_ordinary for c in checks["hidden"][id]) else list(checks)
        for side in sides:
            if not any(check.weight for check in checks[side][id]):
                raise InputError(
                    f"{lesson.where_task(id)}: no test in tests/{side} reaches this task, and none has "
                    f'@check("{id}", ...) or same("{id}", ...).'
                )
    # With no tests it was never a task, but a helper that its author meant to hide.
    tested = {*public, *hidden, *(found.test.task for found in (tests.found if tests else []))}
    tested |= {task_id.rpartition(".")[0] for task_id in tested}
    if untested := next((task_id for task_id in selection.supplied if task_id not in tested), None):
        module, name = untested.split(".", 1)
        raise InputError(
            f"{lesson.root / 'solutions' / module}.py:{selection.written[module].spans[name].start + 1}: "
            f"{name} has markers, but neither an entry in lesson.toml nor tests. Make it a task, list it "
            "under `helpers`, or remove the markers to hand it out."
        )
    return checks


def _of_folder(lesson: Lesson, selection: Selection, package: str, side: str) -> dict[str, list[Check]]:
    """Return the checks of the kit's own kind. The side _WHOLE has the public files that hide a region."""
    folder = lesson.root / "tests" / ("hidden" if side == "hidden" else "public")
    wanted = []
    for path in (path for path in lesson.files(f"tests/{folder.name}") if path.suffix == ".py"):
        is_native = path.parent == folder and _has_checks(path)
        _read_definitions(path, is_native and path.name.startswith("test_"))
        if is_native and (side != _WHOLE or hidden_lines(read_text(path), path)):
            wanted.append(path.stem)
    try:
        found = collect(f"{package}.{side}", wanted) if wanted else {}
    except Exception as error:
        place = _last_place(traceback.extract_tb(error.__traceback__), folder.parent) or folder
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None
    ids = [task.id for task in [*lesson.carried, *lesson.tasks]]
    for task_id, checks in found.items():
        if task_id not in ids and not selection.leaves_out(task_id):
            place = checks[0].place
            raise InputError(f"{place}: lesson.toml lists no task {task_id}.{suggestion(task_id, ids)}")
        for index, check in enumerate(checks):
            if fault := _fault(check, checks[:index]):
                raise InputError(f"{check.place}: {fault}")
    return found


def _has_checks(path: Path) -> bool:
    return "grader.kit" in read_text(path) or not is_ordinary(path)


def public_files(lesson: Lesson, package: str, task_ids: Collection[str]) -> list[Path]:
    """Leave out the files of tests/public that check other parts alone, and whatever only they import."""
    files, folder = lesson.files("tests/public"), lesson.root / "tests/public"
    checked: dict[Path, set[str]] = {}
    native = [path.stem for path in files if path.suffix == ".py" and _has_checks(path)]
    for task_id, checks in collect(f"{package}.public", native).items() if native else []:
        for check in checks:
            checked.setdefault(folder / f"{check.file}.py", set()).add(task_id)
    others = {task.id for task in lesson.other_tasks}
    foreign = [path for path, ids in checked.items() if ids & others and ids.isdisjoint(task_ids)]
    foreign += [] if lesson.carried else folder.glob("stand_ins.py")
    if not foreign:
        return files
    imports = partial(_imported_by, folder)
    needed = closure(set(files) - closure(foreign, imports), imports)
    return [path for path in files if path in needed]


def _imported_by(folder: Path, path: Path) -> Iterator[Path]:
    """A package counts as a whole."""
    for node in ast.walk(parse(path, read_text(path))) if path.suffix == ".py" and path.is_file() else []:
        if isinstance(node, ast.ImportFrom) and node.level == len(path.relative_to(folder).parts):
            for name in [node.module.partition(".")[0]] if node.module else [a.name for a in node.names]:
                yield from [folder / f"{name}.py", *(folder / name).rglob("*")]


class _WithoutHidden(SourceFileLoader):
    """Finds and loads the modules of tests/public as students get them."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if re.match(r"lesson_\w{24}\.public\b", name) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = cls(name, spec.loader.path)
        return spec

    def get_code(self, fullname: str) -> CodeType:
        text = read_text(Path(self.path))
        if not hidden_lines(text, self.path):
            return super().get_code(fullname)  # type: ignore[return-value]
        return compile(without_hidden(text, blank=True), self.path, "exec", dont_inherit=True)


def import_tests(lesson: Lesson) -> str:
    """Import tests/ under a name of its own, so that two lessons can be open at once."""
    folder = lesson.root / "tests"
    stamp = repr([(path, path.stat().st_mtime_ns) for path in lesson.files("tests/public", "tests/hidden")])
    name = f"lesson_{hashlib.sha256(stamp.encode()).hexdigest()[:24]}"
    # Before pytest's own finder, which would load a test file whole.
    sys.meta_path[:] = [_WithoutHidden, *(finder for finder in sys.meta_path if finder is not _WithoutHidden)]
    for package, path in {name: str(folder), f"{name}.{_WHOLE}": str(folder / "public")}.items():
        sys.modules.setdefault(package, ModuleType(package)).__path__ = [path]
    return name


def guarded(ask: Ask, task: TaskOutline, known: Probes, tests: Path) -> Ask:
    """Refuse a question that no answer could get right, since the student is not to blame for it."""

    def checked(probe: Probe, case: Case) -> object:
        if fault := _question_fault(task, known, probe, case):
            raise KitError(f"{_last_place(traceback.extract_stack(), tests)}: {fault}")
        return ask(probe, case)

    return checked


def _last_place(frames: traceback.StackSummary, folder: Path) -> str:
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
        given, taken = ", ".join(case), ", ".join(task.parameters)
        return f"the case has ({given}), but {task.name} takes ({taken}).{advice}"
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
        elif is_test and not calls and [item.arg for item in node.args.args[:1]] == ["student"]:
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
