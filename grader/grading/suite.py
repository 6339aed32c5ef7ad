"""A lesson's tests and reference, loaded once in the trusted process."""

import ast
import hashlib
import importlib
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..drawing import drawn
from ..errors import KitError
from ..kit.checks.cases import Case
from ..kit.checks.check import Check
from ..kit.checks.ordinary.checks import beside_the_code
from ..kit.checks.run_probe import Probes, probes_in, serve
from ..kit.checks.student import Ask, Probe, Student
from ..kit.checks.values import encode, plain
from ..kit.loader.files import Sources
from ..kit.loader.outline import TaskOutline
from ..kit.loader.work import Options, Work
from ..kit.probes import TESTS, name_of
from ..kit.state import tune_for_grading
from ..lesson import Lesson
from ..lesson.catalogue import Answer, read_catalogue
from ..lesson.hidden import handed_out
from ..lesson.selection import select
from .cache import Cache
from .collection import Side, collect_checks, guarded, import_tests, public_files
from .ordinary import Tests, has_ordinary_tests
from .outlines import outlines, read_signature

# The lesson's own code is trusted, so nothing in it is cut short.
_TRUSTED = Options(statement_seconds=3600, import_seconds=3600)


class Suite:
    def __init__(self, lesson: Lesson, seed: int | None = None, cache: Cache | None = None) -> None:
        tune_for_grading()
        self.lesson = lesson
        self.cache = cache or Cache()
        self.seed = lesson.seed if seed is None else seed
        self.has_hidden_tests = lesson.has_hidden_tests
        self.selection = select(lesson)
        self.solutions = self.selection.solutions
        self.given, self.data = given_sources(lesson)
        self.tasks = outlines(lesson, self.selection)
        self.reference = self.trusted_work(self.sources())
        for task in self.tasks:
            read_signature(lesson, task, self.reference)
        self.tests = (
            Tests(lesson, self.selection, self.given, self.data) if has_ordinary_tests(lesson) else None
        )
        if self.tests:
            self.tests.find(partial(self.cache.remember, "lesson", "ordinary tests"))
            for task in self.tasks:
                task.reaches = self.tests.reaches(task.id)
        self.package = import_tests(lesson)
        self.reference.activate()
        self.checks = collect_checks(lesson, self.selection, self.package, self.tests)
        self.probe_files = [
            path for path in lesson.files("tests/public", "tests/hidden") if path.match("*probes.py")
        ]
        # The reference's latest answers, by task and place, as the students' folder needs them.
        self.answers: dict[str, dict[str, Any]] = {task.id: {} for task in self.tasks}

    def sources(self, keep: Collection[str] | None = None) -> Sources:
        """Return the solutions as a submission: all of them, or those in `keep` among stubs."""
        texts = {
            name: item.text if keep is None else item.source(keep) for name, item in self.solutions.items()
        }
        return self.given | {
            self.lesson.key_of(m): [(self.lesson.label_of(m), text)] for m, text in texts.items()
        }

    def sources_with(self, answer: Answer) -> Sources:
        module = answer.task.module
        return self.sources() | {self.lesson.key_of(module): [(self.lesson.label_of(module), answer.source)]}

    def trusted_work(self, sources: Sources, stand_ins: dict[str, Any] | None = None) -> Work:
        """Load the lesson's own code, or a catalogued answer, in this process."""
        options = replace(_TRUSTED, folder=self.lesson.root / "solutions", stand_ins=stand_ins or {})
        return Work(sources, self.tasks, options)

    def sandbox_tasks(self) -> list[TaskOutline]:
        """Return the outlines with nothing but what the loader and the probes need."""
        return [replace(task, needs=[], hints=[], revisit="", explanations=[]) for task in self.tasks]

    def public_files(self) -> list[Path]:
        """Return the files of tests/public that go out: none that only another part's tests use."""
        return public_files(self.lesson, self.package, [task.id for task in self.tasks])

    def outline(self, task_id: str) -> TaskOutline:
        return next(task for task in self.tasks if task.id == task_id)

    @cached_property
    def reference_uses(self) -> dict[str, list[str]]:
        for task in self.tasks:
            self.reference.find(task.name)
        return self.reference.uses()

    @cached_property
    def catalogue(self) -> list[Answer]:
        return read_catalogue(self.lesson)

    @cached_property
    def prelude(self) -> str:
        """The imports that the stubs come with."""
        nodes = (node for solution in self.solutions.values() for node in solution.tree.body)
        imports = (
            n for n in nodes if isinstance(n, ast.Import) or (isinstance(n, ast.ImportFrom) and not n.level)
        )
        return "\n".join(sorted(set(map(ast.unparse, imports))))

    def checks_of(self, task: TaskOutline, side: Side, full: bool = False) -> list[Check]:
        checks = [check for check in self.checks[side][task.id] if full or not check.full]
        for check in checks:
            if isinstance(check.cases, drawn):
                draw = partial(check.inputs, self.seed)
                check.drawn[self.seed] = self.cache.remember(task.id, f"cases {side}/{check.name}", draw)
        return checks

    def student(self, task: TaskOutline, ask: Ask, side: Side) -> Student:
        def oracle(question: str | None, probe: Probe, case: Case) -> Any:
            if not question:
                return self._reference_answer(task, probe, case)
            # By what is asked and not by its place, where another student's run may ask something else.
            asked = f"answer {name_of(probe)} {short_hash(encode(plain(case)))}"
            answer = self.cache.remember(task.id, asked, partial(self._reference_answer, task, probe, case))
            self.answers[task.id][f"{side}/{question}"] = answer
            return answer

        student = Student(task, self.guarded(task, ask), oracle, self.seed)
        student.reference = lambda: self.student(task, self.asker(self.reference, task), side)
        return student

    def guarded(self, task: TaskOutline, ask: Ask) -> Ask:
        return guarded(ask, task, self._probes, self.lesson.root / "tests")

    def asker(self, work: Work, task: TaskOutline) -> Ask:
        """Run probes in this process. Only for the lesson's own code."""
        return lambda probe, case: serve(work, task, self._probes, probe, case)

    def _reference_answer(self, task: TaskOutline, probe: Probe, case: Case) -> Any:
        reply = self.asker(self.reference, task)(probe, case)
        if "value" not in reply:
            raise KitError(f"The reference for {task.id} fails on a test's own input: {reply}")
        return reply["value"]

    @cached_property
    def _probes(self) -> Probes:
        names = (
            ".".join(path.relative_to(self.lesson.root / "tests").with_suffix("").parts)
            for path in self.probe_files
        )
        known = probes_in(importlib.import_module(f"{self.package}.{name}") for name in names)
        return known | ({TESTS: beside_the_code(self.tests.layout)} if self.tests else {})


def given_sources(lesson: Lesson) -> tuple[Sources, dict[str, bytes]]:
    """Return the given modules, and the given files that are not code by their path among the modules."""
    files = {name: handed_out(path.read_bytes(), path) for name, path in lesson.given_files().items()}
    code = {
        name: data.decode("utf-8-sig").replace("\r\n", "\n")
        for name, data in files.items()
        if name.endswith(".py")
    }
    modules = {name[:-3].replace("/", "."): [(name.rpartition("/")[2], text)] for name, text in code.items()}
    return modules, {name: data for name, data in files.items() if name not in code}


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
