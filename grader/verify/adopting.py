"""Settling an imported lesson: its tests run on its solutions, to find the tasks, points and limits."""

import ast
import collections
import math
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomlkit

from ..errors import InputError
from ..grading.grader import Grader
from ..grading.ordinary import Found, Tests
from ..grading.suite import given_sources
from ..lesson import Lesson, Limits, load_lesson
from ..lesson.importing import Draft, Modules, from_notebooks
from ..lesson.selection import select
from ..lesson.solutions import read_module
from ..lesson.uses import Uses
from ..release.writing import write_files

# A right answer may be this much slower than the solutions. nbgrader allows a cell 30 seconds.
_SLOWER, _SECONDS_A_CELL = 10, 30
_PATIENT = {
    "cpu_seconds": 120,
    "statement_seconds": 120,
    "load_seconds": 300,
    "submission_seconds": 3600,
    "reply_mb": 256,
}


def adopt(source: Path, starter: Path | None, name: str) -> Draft:
    """Return the lesson that an existing assignment makes."""
    head = {"name": name, "title": source.stem}
    if draft := from_notebooks(source):
        if starter:
            raise InputError("--starter is for modules. A notebook's starter is made from its markers.")
    elif source.is_file():
        raise InputError(f"{source} has none of nbgrader's cells. For modules and tests, give their folder.")
    else:
        draft = _from_modules(Modules(source, starter), head)
    draft.table = head | draft.table
    _rehearse(draft)
    draft.files["lesson.toml"] = _as_toml(draft.table)
    return draft


def _as_toml(table: dict[str, Any]) -> bytes:
    return tomlkit.dumps({key: value for key, value in table.items() if value}).encode()


def _written(draft: Draft, folder: str, **changes: Any) -> Lesson:
    write_files(Path(folder), draft.files | {"lesson.toml": _as_toml(draft.table | changes)})
    return load_lesson(Path(folder))


def _from_modules(modules: Modules, head: dict[str, Any]) -> Draft:
    draft, ids = modules.draft, modules.mark()
    draft.table |= head
    tasks = _in_order(ids, draft.files)
    draft.table["helpers"] = [id for id in ids if id not in tasks]
    draft.table["tasks"] = [{"id": id, "points": 1, "gaps": _has_gaps(id, draft.files)} for id in tasks]
    with tempfile.TemporaryDirectory() as folder:
        lesson = _written(draft, folder)
        selection = select(lesson)
        tests = Tests(lesson, selection, *given_sources(lesson))
        tests.find()
    found = [item for item in tests.found if item.test.side == "hidden"]
    if not (counted := [item for item in found if not (item.fault or item.is_skipped) and item.test.points]):
        raise InputError(f"The solutions pass none of the tests. {found[0].fault if found else ''}".strip())
    for item in (item for item in found if item not in counted):
        why = "it is skipped" if item.is_skipped else item.fault and f"the solutions fail it: {item.fault}"
        draft.notes.append(f"{item.id} does not count, since {why or 'it is worth nothing'}")
    draft.table["skipped"] = [item.id for item in found if item.fault and not item.is_skipped]
    if len({item.has_points for item in counted}) > 1:
        draft.notes.append("Only some tests have points. Each of the others is worth 1.")
    _share_points(draft, counted)
    # A constant that tests use beside a function is part of the question.
    variables = {id for id in ids if not selection.written[id.split(".")[0]].definitions(id.split(".")[1])}
    asked = {id for item in counted if variables.issuperset(item.reaches) for id in item.reaches}
    constants = [id for id in (variables - asked) & {*draft.table["helpers"]} if id.split(".")[1].isupper()]
    ids = modules.mark([] if any(name.startswith("starter/") for name in draft.files) else constants)
    draft.table["helpers"] = helpers = [id for id in ids if all(id != t["id"] for t in draft.table["tasks"])]
    if helpers:
        draft.notes.append(f"Students also write these, with no tests of their own: {', '.join(helpers)}.")
    return draft


def _has_gaps(id: str, files: dict[str, bytes]) -> bool:
    module, name = id.split(".")
    solution = read_module(Path(module), files[f"solutions/{module}.py"].decode())
    return f"starter/{module}.py" not in files and solution.has_gaps(name)


def _share_points(draft: Draft, tests: Iterable[Found]) -> None:
    """Give each task the points of its tests. In a module, one that gets none becomes a helper."""
    points = collections.defaultdict[str, float](float)
    for item in tests:
        points[item.test.task] += item.test.points
    tasks = [task | {"points": round(points[task["id"]], 2)} for task in draft.table["tasks"]]
    draft.table["tasks"] = [{key: v for key, v in task.items() if v} for task in tasks if task["points"]]
    lost = [task["id"] for task in tasks if not task["points"] and "cell" not in task]
    draft.table["helpers"] = [*draft.table.get("helpers", []), *lost]


def _in_order(ids: list[str], files: dict[str, bytes]) -> list[str]:
    """Put each task after those that it uses. Of those that share a name or use each other, keep one."""
    names = [(id.split(".")[0], id.split(".")[1]) for id in ids]
    uses = Uses({module: ast.parse(files[f"solutions/{module}.py"]) for module, _ in names})
    reach = {name: [other for other in names if other in uses.reach([name])] for name in names}
    order: dict[str, str] = {}
    for wanted in names:
        for name in sorted(reach[wanted], key=lambda name: len(reach[name])):
            first_of_its_circle = next(other for other in reach[name] if name in reach[other])
            if name == first_of_its_circle and not re.match(r"_|(?i:outline$)", name[1]):
                order.setdefault(name[1], ".".join(name))
    return list(order.values())


def _rehearse(draft: Draft) -> None:
    """Leave out the tests that cannot run through the sandbox, and give the others time enough."""
    with tempfile.TemporaryDirectory() as folder, Grader(_written(draft, folder, limits=_PATIENT)) as grader:
        assert (tests := grader.suite.tests)
        rehearsal = grader.rehearsal
    skipped = draft.table.setdefault("skipped", [])
    for item in tests.found:
        if item.test.number in rehearsal.broken and item.id not in skipped:
            skipped.append(item.id)
            draft.notes.append(f"{item.id} does not count. {rehearsal.broken[item.test.number]}")
    hidden = (item for item in tests.found if item.test.side == "hidden" and item.id not in skipped)
    _share_points(draft, (item for item in hidden if item.test.number in tests.layout.tests))
    if not draft.table["tasks"]:
        raise InputError("No test can be used. " + " ".join(draft.notes[-3:]))
    needed = {
        "cpu_seconds": max(_SLOWER * rehearsal.slowest, _SECONDS_A_CELL * ("notebooks" in draft.table)),
        "statement_seconds": _SLOWER * rehearsal.loading,
        "load_seconds": _SLOWER * rehearsal.loading,
        "submission_seconds": _SLOWER * rehearsal.seconds,
        "reply_mb": 2 * rehearsal.largest / 2**20,
    }
    draft.table["limits"] = {key: math.ceil(n) for key, n in needed.items() if n > getattr(Limits(), key)}
