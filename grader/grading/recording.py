"""What the search for a faulty line may know of the reference: values, never code."""

import ast
import re
from functools import partial
from typing import Any

from ..kit.checks.cases import Case
from ..kit.checks.check import Check
from ..kit.checks.run_probe import same
from ..kit.checks.student import Probe, Student
from ..kit.diagnosis.inspection import quietly
from ..kit.diagnosis.matching import Recorder, digests_in, nothing_known, table
from ..kit.diagnosis.own_code import own_code
from ..kit.diagnosis.repair import Guide
from ..kit.diagnosis.tracing import Trace
from ..kit.loader.methods import parse_definition
from ..kit.loader.outline import TaskOutline
from ..lesson.solutions import DefinitionNode
from .suite import Side, Suite

_CHECKPOINT = re.compile(r"\S.*#\s*checkpoint:\s*(\S.*?)\s*$", re.IGNORECASE)


def guide(suite: Suite, task: TaskOutline, side: Side) -> Guide:
    """Nothing of a scored hidden case's answer goes to where the student's code runs."""

    def known(check: Check, index: int) -> dict[str, Any]:
        if side == "hidden":
            return nothing_known()
        key = f"values {check.file}/{check.name}/{index}"
        return suite.cache.remember(task.id, key, partial(known_values, suite, task, check, index))

    others = sorted(_defined(suite) - {task.name})
    return Guide(lambda ask: suite.student(task, ask, side), known, others, _handed_out(suite, task))


def known_values(suite: Suite, task: TaskOutline, check: Check, index: int) -> dict[str, Any]:
    """Return the digests of the values that the reference makes on one case, and its checkpoints.

    `results` holds those of its answers, if the check asks for the same answers from a student.
    """
    # Loaded anew, since the source that Python holds for a file is that of the latest work to be loaded.
    work = suite.trusted_work(suite.sources())
    ask, recorder = suite.asker(work, task), Recorder(_checkpoints(suite, task))
    replies: list[Any] = []
    answers: list[Any] = []

    def noting(probe: Probe, case: Case) -> Any:
        replies.append(ask(probe, case))
        return replies[-1]

    def oracle(question: str | None, probe: Probe, case: Case) -> Any:
        answers.append(suite.asker(suite.reference, task)(probe, case)["value"])
        return answers[-1]

    with quietly(), Trace(own_code(work.find(task.name), [])[:1], [recorder]).running():
        check.try_case(Student(task, noting, oracle, suite.seed), check.inputs(suite.seed)[index], index)
    is_compared = same([reply.get("value") for reply in replies], answers)
    results = [found for answer in answers for found in digests_in(answer, plain_too=True) if is_compared]
    return {
        "values": table(recorder.values),
        "results": table(dict.fromkeys(results, True)),
        "checkpoints": recorder.checkpoints,
    }


def _defined(suite: Suite) -> set[str]:
    """Return the names of the tasks, and of the code that is handed out beside them."""
    given = (text for module, pieces in suite.given.items() if "." not in module for _, text in pieces)
    trees = [*(solution.tree for solution in suite.solutions.values()), *map(ast.parse, given)]
    return {node.name for tree in trees for node in tree.body if isinstance(node, DefinitionNode)}


def _handed_out(suite: Suite, task: TaskOutline) -> list[str]:
    """Return the statements around a task's gaps, which are not the student's to mend."""
    if task.cell or not task.starter:
        return []
    stub = parse_definition(suite.solutions[task.module].stub(task.name))
    nodes = (node for node in ast.walk(stub) if isinstance(node, ast.Assign | ast.AugAssign | ast.Return))
    return sorted(set(map(ast.unparse, nodes)))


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
