"""What `explain` needs to know of the reference on the public cases: values, never code."""

import ast
import re
from typing import Any

from ..errors import KitError
from ..kit.checks import probes
from ..kit.checks.attempt import attempt
from ..kit.checks.cases import Case
from ..kit.checks.run_probe import same
from ..kit.checks.student import Probe, Student
from ..kit.diagnosis import inspection
from ..kit.diagnosis.repair import call_key
from ..kit.loader.methods import parse_definition
from ..kit.loader.outline import TaskOutline
from ..lesson.solutions import Definition
from .suite import Suite

_CHECKPOINT = re.compile(r"\S.*#\s*checkpoint:\s*(\S.*?)\s*$", re.IGNORECASE)


def recording(suite: Suite, task: TaskOutline) -> dict[str, Any]:
    """Return a task's recording, without the known mistakes. It is made when first needed, and once."""
    return suite.cache.remember(task.id, "recording", lambda: _record(suite, task)) | {"mistakes": []}


def _record(suite: Suite, task: TaskOutline) -> dict[str, Any]:
    student = suite.student(task, suite.asker(suite.reference, task), "public")
    tried = attempt(suite.checks_of(task, "public"), student, every_case=True)
    if tried.failures:
        raise KitError(f"The reference for {task.id} fails its own public tests.\n{tried.describe()}")
    answers = {
        question.removeprefix("public/"): answer
        for question, answer in suite.answers[task.id].items()
        if question.startswith("public/")
    }
    # In a repair task, finding the line is the exercise. A check of form says nothing of what is right.
    may_locate = not (task.planted or task.form_only or task.carried)
    return {
        "answers": answers,
        "others": sorted(_defined(suite) - {task.name}),
        "handed_out": _handed_out(suite, task) if may_locate else [],
        "may_locate": may_locate,
        "calls": _calls(suite, task, answers) if may_locate else {},
    }


def _defined(suite: Suite) -> set[str]:
    """Return the names of the tasks, and of the code that is handed out beside them."""
    given = (text for module, pieces in suite.given.items() if "." not in module for _, text in pieces)
    trees = [*(solution.tree for solution in suite.solutions.values()), *map(ast.parse, given)]
    return {node.name for tree in trees for node in tree.body if isinstance(node, Definition)}


def _handed_out(suite: Suite, task: TaskOutline) -> list[str]:
    """Return the statements around a task's gaps, which are not the student's to mend."""
    if task.cell or not task.starter:
        return []
    stub = parse_definition(suite.solutions[task.module].stub(task.name))
    nodes = (node for node in ast.walk(stub) if isinstance(node, ast.Assign | ast.AugAssign | ast.Return))
    return sorted(set(map(ast.unparse, nodes)))


def _calls(suite: Suite, task: TaskOutline, answers: dict[str, Any]) -> dict[str, Any]:
    """Return, for each call that a public case makes, its checkpoints and the name of its answer."""
    # Loaded anew, since the source that Python holds for a file is that of the latest work to be loaded.
    ask = suite.asker(suite.trusted_work(suite.sources()), task)
    names, calls = _checkpoints(suite, task), {}
    asked: list[tuple[Probe, Case]] = []
    compared: list[tuple[Probe, Case, str | None]] = []

    def noting(probe: Probe, case: Case) -> Any:
        asked.append((probe, case))
        return ask(probe, case)

    def oracle(question: str | None, probe: Probe, case: Case) -> Any:
        compared.append((probe, case, question))
        return answers[question or ""]

    student = Student(task, noting, oracle)
    for check in (check for check in suite.checks_of(task, "public") if not check.secret):
        for index, inputs in enumerate(check.inputs(student.seed)):
            asked.clear()
            compared.clear()
            check.try_case(student, inputs, index)
            for number, (probe, case) in enumerate(asked):
                found = [question for p, c, question in compared if p is probe and same(c, case)]
                if not (found or names) or probe is probes.ready_made:
                    continue
                watched = {"names": names, "probe": probes.name_of(probe), "case": case}
                call = ask(inspection.reference_values, watched)["value"]
                if found:
                    call["answer"] = found[0]
                else:
                    # Where the check keeps the answer back, so must the values that lead to it.
                    call["values"] = []
                calls[call_key(check, index, number)] = call
    return calls


def _checkpoints(suite: Suite, task: TaskOutline) -> dict[int, str]:
    """Return the name of each checkpoint by its line, fit to go into a format string."""
    solution = suite.solutions[task.module]
    return {
        number + 1: found[1].rstrip(".").replace("{", "{{").replace("}", "}}")
        for region in solution.regions
        if region.task == task.name
        for number in range(region.start, region.stop)
        if (found := _CHECKPOINT.search(solution.lines[number]))
    }
