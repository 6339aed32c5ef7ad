"""Recognising a mistake of the catalogue by the way it fails."""

import contextlib
import io
from collections.abc import Callable
from typing import Any

from ..kit.checks.attempt import attempt
from ..kit.checks.student import Student
from ..kit.checks.values import plain
from ..kit.diagnosis.fingerprints import same_behaviour
from ..kit.loader.outline import TaskOutline
from ..kit.state import restore_settings
from ..lesson.catalogue import Answer
from .suite import Side, Suite, short_hash


def mistakes(suite: Suite, task: TaskOutline) -> list[Answer]:
    def read() -> list[list[str]]:
        wrong = (item for item in suite.catalogue if item.task.id == task.id and not item.is_right)
        return [[item.id, item.says, item.source] for item in wrong if not item.like]

    rows = suite.cache.remember(task.id, "mistakes", read)
    return [Answer(suite.lesson.task(task.id), id, False, says, source) for id, says, source in rows]


def trace(suite: Suite, mistake: Answer, side: Side) -> list[Any]:
    """Return the fingerprint that a known mistake leaves on each case."""

    def run(student: Student) -> list[Any]:
        return attempt(suite.checks_of(student.task, side), student, every_case=side == "public").trace

    return _remembered(suite, mistake, side, "every case", run)


def diagnose(suite: Suite, task: TaskOutline, public: list[Any], hidden: list[Any]) -> Answer | None:
    """Return the one known mistake that behaves like this code, if there is exactly one.

    The public tests decide, as on a student's own machine. The hidden ones settle what is left open.
    """
    if any(public):
        alike = [item for item in mistakes(suite, task) if _could_match(suite, item, public)]
        alike = [item for item in alike if same_behaviour(public, trace(suite, item, "public"))]
        # A few wrong answers of yes or no can agree with a known mistake by chance.
        is_thin = all(isinstance(item[0], bool) for item in public if item)
        if len(alike) < 2 and not is_thin:
            return next(iter(alike), None)
    else:
        alike = [item for item in mistakes(suite, task) if not any(trace(suite, item, "public"))]
    alike = [item for item in alike if same_behaviour(hidden, trace(suite, item, "hidden"))]
    return alike[0] if len(alike) == 1 else None


def _could_match(suite: Suite, mistake: Answer, public: list[Any]) -> bool:
    """Try the first case that the student failed. That rules most mistakes out, for far less work."""
    at = next(place for place, fingerprint in enumerate(public) if fingerprint)
    checks = suite.checks_of(suite.outline(mistake.task.id), "public")
    cases = [(check, *numbered) for check in checks for numbered in enumerate(check.inputs(suite.seed))]
    if at >= len(cases):
        return True

    def run(student: Student) -> list[Any]:
        check, index, case = cases[at]
        failure = check.try_case(student, case, index)
        return [failure and failure.fingerprint]

    return same_behaviour([public[at]], _remembered(suite, mistake, "public", f"case {at}", run))


def _remembered(
    suite: Suite, mistake: Answer, side: Side, what: str, run: Callable[[Student], list[Any]]
) -> list[Any]:
    def compute() -> list[Any]:
        task, work = suite.outline(mistake.task.id), suite.trusted_work(suite.sources_with(mistake))
        with contextlib.redirect_stdout(io.StringIO()):
            found = run(suite.student(task, suite.asker(work, task), side))
        restore_settings()
        return plain(found)

    key = f"fingerprints {short_hash(mistake.source.encode())} {side} {what}"
    return suite.cache.remember(mistake.task.id, key, compute)
