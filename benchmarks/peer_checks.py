"""The lesson's hidden checks as a peer's test cell runs them: in the student's own kernel.

This is the cheapest form that gives the same scores. Inputs and the reference's answers are read from
a file made beforehand, and there is no sandbox, hypothesis, diagnosis or feedback.
"""

import gc
import importlib
import importlib.machinery
import importlib.util
import os
import pickle
import sys
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

# Nothing that an import makes is garbage, and the kit does not pay for collecting it either.
gc.disable()
import torch  # noqa: E402

from grader.grades.results import TaskResult  # noqa: E402
from grader.grading.scoring import score  # noqa: E402
from grader.grading.tries import Try, best_try  # noqa: E402
from grader.kit.checks.attempt import attempt  # noqa: E402
from grader.kit.checks.cases import Case, Cases  # noqa: E402
from grader.kit.checks.check import collect  # noqa: E402
from grader.kit.checks.failure import Overran  # noqa: E402
from grader.kit.checks.run_probe import probes_in, serve  # noqa: E402
from grader.kit.checks.student import Probe, Student  # noqa: E402
from grader.kit.loader.outline import TaskOutline, builds_on  # noqa: E402
from grader.kit.loader.statements import parse, reach  # noqa: E402
from grader.kit.loader.time_limit import OutOfTime, cpu_budget  # noqa: E402
from grader.kit.loader.work import Options, Work  # noqa: E402
from grader.kit.state import restore_settings, tune_for_grading  # noqa: E402
from grader.lesson import load_lesson  # noqa: E402

gc.freeze()
gc.enable()

# Names the file that `prepare` wrote.
VARIABLE = "PEER_CHECKS"
_PACKAGE = "peer_tests"


def prepare(path: Path) -> None:
    from grader.grading.pairs import pairs
    from grader.grading.suite import Suite

    suite = Suite(load_lesson())
    inputs = {}
    for task in suite.tasks:
        checks = suite.checks_of(task, "hidden")
        made = attempt(checks, suite.student(task, suite.asker(suite.reference, task), "hidden"))
        assert not made.failures, f"The reference fails {task.id}."
        inputs |= {(task.id, check.name): check.inputs(suite.seed) for check in checks}
    tests = suite.lesson.root / "tests"
    probes = [".".join(file.relative_to(tests).with_suffix("").parts) for file in suite.probe_files]
    with path.open("wb") as file:
        pickler = pickle.Pickler(file)
        # Several times faster to load than torch's own pickles.
        pickler.dispatch_table = {torch.Tensor: lambda tensor: (torch.from_numpy, (tensor.numpy(),))}
        pickler.dump(
            (suite.lesson, suite.tasks, inputs, suite.answers, suite.sources(), pairs(suite), probes)
        )


class _Drawn(Cases):
    def __init__(self, cases: list[Case]) -> None:
        self.cases = cases

    def draw(self, seed: int) -> list[Case]:
        return self.cases


class _Notebook:
    """The kernel's namespace, in the form that `serve` takes a student's work."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.find = namespace.__getitem__

    def activate(self) -> None:
        pass


class _Marker:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.results: dict[str, TaskResult] = {}
        prepared = pickle.loads(Path(os.environ[VARIABLE]).read_bytes())
        self.lesson, self.tasks, self.inputs, self.answers, self.sources, self.pairs, probes = prepared
        tune_for_grading()
        # The inputs are drawn already, so hypothesis need not even be imported.
        drawing = sys.modules["grader.drawing"] = ModuleType("grader.drawing")
        vars(drawing)["drawn"] = lambda *arguments, **sizes: _Drawn([])
        spec = importlib.machinery.ModuleSpec(_PACKAGE, None, is_package=True)
        spec.submodule_search_locations = [str(self.lesson.root / "tests")]
        sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
        self.checks = collect(f"{_PACKAGE}.hidden")
        self.probes = probes_in(importlib.import_module(f"{_PACKAGE}.{name}") for name in probes)

    @cached_property
    def reference(self) -> Work:
        return Work(self.sources, self.tasks, Options(statement_seconds=3600, import_seconds=3600))

    @cached_property
    def uses(self) -> dict[str, list[str]]:
        statements = (item for cell in self.namespace["In"] for item in parse("cell", "cell", cell)[0])
        return reach(statements, [task.name for task in self.tasks])

    def grade(self, task: TaskOutline) -> TaskResult:
        """As in the kit, a fault costs its own task only. That costs nothing until something fails."""
        has_failure = any(result.status != "passed" for result in self.results.values())
        own = cache(lambda: self._run(task, []))
        if not has_failure and own().result.status != "failed":
            return own().result
        bases = builds_on(task, self.tasks, self.uses)

        def run(some: list[TaskOutline]) -> Try:
            return self._run(task, some) if some else own()

        return best_try(task, bases, self.results, lambda: self.pairs, run, lambda: True).result

    def _run(self, task: TaskOutline, stand_ins: list[TaskOutline]) -> Try:
        entry, limits = self.lesson.task(task.id), self.lesson.limits
        notebook: Any = _Notebook(self.namespace)

        def ask(probe: Probe, case: Case) -> Any:
            try:
                with cpu_budget(entry.cpu_seconds or limits.cpu_seconds, limits.import_seconds):
                    return serve(notebook, task, self.probes, probe, case)
            except OutOfTime:
                raise Overran("It ran too long.") from None

        def oracle(question: str | None, probe: Probe, case: Case) -> Any:
            known, key = self.answers[task.id], f"hidden/{question}"
            return (
                known[key] if key in known else serve(self.reference, task, self.probes, probe, case)["value"]
            )

        checks = [check for check in self.checks[task.id] if not check.full]
        for check in checks:
            check.cases = check.cases and _Drawn(self.inputs[task.id, check.name])
        own = {base.name: self.namespace[base.name] for base in stand_ins}
        self.namespace.update({name: self.reference.find(name) for name in own})
        restore_settings()
        try:
            made = attempt(checks, Student(task, ask, oracle, self.lesson.seed))
        finally:
            self.namespace.update(own)
        return Try(score(entry, made), made)


_marker: _Marker | None = None


def points(namespace: dict[str, Any], task_id: str) -> float:
    """Grade a task, once, after those before it."""
    global _marker
    _marker = _marker or _Marker(namespace)
    for task in _marker.tasks:
        if task_id not in _marker.results and task.id not in _marker.results:
            _marker.results[task.id] = _marker.grade(task)
    return float(_marker.results[task_id].score)


if __name__ == "__main__":
    prepare(Path(sys.argv[1]))
