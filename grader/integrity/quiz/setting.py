"""Setting one student's quiz, in a worker. The code on the page is taken from the submission as read here."""

import ast
import contextlib
import itertools
import random
from collections.abc import Collection, Iterator
from typing import get_args

import msgspec
from msgspec.structs import replace

from ...grades.results import Result
from ...grading.collection import Side
from ...grading.grader import Grader
from ...kit.checks.failure import NeedsReview, Stopped
from ...kit.checks.student import Ask
from ...kit.loader.definitions import Definition, find_definition, pieces, split_lines
from ...kit.loader.outline import TaskOutline
from ...kit.loader.text import shorten
from ...sandbox.protocol import Load
from ...sandbox.session import Session
from .. import observing
from ..planting import Lines, bare_lines, printed, slips
from .pages import Kind, Question
from .runs import ask_about_table

# The kinds that few tasks allow choose early, but after the one that needs a task to itself.
_TURNS: list[Kind] = ["planted", "value", "shape", "left_out", "run", "shape", "value", "left_out"]
_CASES, _SLIPS, _SPARE_TASKS = 4, 8, 2
# In printed lines: what a page holds, what the words of a question take, and the most code that is shown.
_PAGE, _LEAST, _LONGEST = 70, 9, 60
_WHOLE = (ast.For, ast.While, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return)
_PLANTED = "One line is not as you handed it in, and the task now fails. Which is it, and what goes wrong?"


class _Subject:
    """A task that the student has passed, and what can be asked about it."""

    def __init__(self, grader: Grader, task: TaskOutline, own: Definition, stub: Definition | None) -> None:
        self.task, self._grader, self._own = task, grader, own
        self._lines = bare_lines(split_lines(own.statement.source), own.node)
        self.shown = printed(self._lines, own.node)
        given = {line.partition("#")[0].strip() for _, line in stub.lines()} if stub else set()
        self.written = [n for n, x in self.shown.items() if x.strip() not in given and n > own.node.lineno]
        summary = (stub and ast.get_docstring(stub.node) or "").partition("\n\n")[0]
        self._about = shorten(" ".join(summary.split()), 220)
        self._seconds = grader.lesson.task(task.id).cpu_seconds or grader.lesson.limits.cpu_seconds
        self._side: Side = "public" if grader.suite.checks["public"][task.id] else "hidden"
        self._found: dict[Kind, Question | None] = {}

    def question(self, kind: Kind, session: Session, chance: random.Random) -> Question | None:
        if kind not in self._found:
            self._found[kind] = None
            with contextlib.suppress(Stopped, msgspec.ValidationError, SyntaxError, RecursionError):
                self._found[kind] = self._find(kind, session, random.Random(chance.random()))
        if not (found := self._found[kind]) or found.line not in self.written:
            return None
        code, about = self.shown | ({found.line: found.changed} if kind == "planted" else {}), self._about
        if kind in ("shape", "value"):
            # What comes later has no bearing, and like the docstring it might give the answer away.
            begun = (n for n in ast.walk(self._own.node) if isinstance(n, _WHOLE) and n.lineno <= found.line)
            last, about = max((node.end_lineno or 0 for node in begun), default=found.line), ""
            code = {number: text for number, text in code.items() if number <= last}
        return replace(found, task=self.task.id, kind=kind, file=self._own.label, code=code, about=about)

    def _find(self, kind: Kind, session: Session, chance: random.Random) -> Question | None:
        """Run a few cases, which must pass. The calls that hidden tests make are never noted."""
        some = [*itertools.islice(slips(self._lines, self.written, chance), _SLIPS * (kind == "planted"))]
        if self._side == "hidden":
            is_sound = some and self._failure_in(session.request) is None
            return next(self._planted(session.request, some[:3]), None) if is_sound else None
        with session.task(self.task.name, self._seconds) as ask:
            has_failed = self._failure(ask, listens=True) is not None
            question = {"kind": kind, "seed": chance.getrandbits(32), "own": self.written, "slips": some}
            reply = ask(observing.offer, question)
        if has_failed or not isinstance(reply, dict) or len(str(reply)) > 2000:
            return None
        if kind == "planted":
            return next(self._planted(session.request, [s for s in some if [*s] == reply.get("value")]), None)
        return msgspec.convert(reply.get("value"), Question)

    def _planted(self, request: Load, changes: list[tuple[int, str]]) -> Iterator[Question]:
        """Load the work with a change in it, as grading would, and see a check fail that passed before."""
        label, lines = self._own.label, split_lines(self._own.statement.source)
        for line, changed in changes:
            new = label, "\n".join([*lines[: line - 1], changed, *lines[line:]])
            sources = {
                module: [new if (old[0], split_lines(old[1])) == (label, lines) else old for old in file]
                for module, file in request.sources.items()
            }
            if failure := self._failure_in(replace(request, sources=sources)):
                answer = f"Line {line} was `{self._lines[line].strip()}`."
                yield Question(line=line, answer=answer, text=_PLANTED, changed=changed, failure=failure)

    def _failure_in(self, request: Load) -> str | None:
        session = self._grader.open(replace(request, skip=dict(request.skip)))
        # A change may well make a loop endless.
        with contextlib.closing(session), session.task(self.task.name, min(self._seconds, 2)) as ask:
            return self._failure(ask)

    def _failure(self, ask: Ask, listens: bool = False) -> str | None:
        """Return None if the cases pass, and no words if they end without a verdict."""
        suite = self._grader.suite
        student, checks = suite.student(self.task, ask, self._side), suite.checks_of(self.task, self._side)
        cases = [(c, at, case) for c in checks if c.weight for at, case in enumerate(c.inputs(suite.seed))]
        for check, at, case in sorted(cases, key=lambda each: each[1] > 2)[:_CASES]:
            if listens:
                ask(observing.listen, {})
            if failure := check.try_case(student, case, at):
                words = f"The check “{check.name}” fails. {failure.seen} {failure.error}".strip()
                return "" if isinstance(failure, Stopped | NeedsReview) else shorten(words, 260)
        return None


def set_quiz(grader: Grader, order: tuple[Result, Collection[str], int, int]) -> list[Question]:
    """Ask one of each kind in turn. Only for want of others do two share a task, or overflow the page."""
    result, chosen, count, seed = order
    suite, chance, asked = grader.suite, random.Random(f"{seed} {result.student}"), list[Question]()
    # A line or two give little to ask about, and a task that needs many others mostly calls them.
    subjects = [s for s in _subjects(grader, result, chosen) if s.written and _height(s.shown) <= _LONGEST]
    subjects.sort(key=lambda each: 4 * chance.random() - min(len(each.written), 5) + len(each.task.needs))

    def on_code(kind: Kind, leeway: int) -> Iterator[Question]:
        used = sum(max(_LEAST, _height(each.code)) for each in asked) + _LEAST * (count - len(asked) - 1)
        room = _PAGE * max(count, 5) // 5 - used if leeway < 2 else _LONGEST
        for subject in subjects[: None if leeway else count + _SPARE_TASKS]:
            # A class holds its methods, and the true line would answer a planted question.
            kinds = {q.kind for q in asked if q.code.items() & subject.shown.items()}
            is_free = not kinds or (leeway and kind not in kinds and "planted" not in (kind, *kinds))
            may_fit = kind in ("shape", "value") or _height(subject.shown) <= room
            has_time = session.spent < grader.lesson.limits.submission_seconds
            found = is_free and may_fit and has_time and subject.question(kind, session, chance)
            if found and _height(found.code) <= room and not any(_clash(found, other) for other in asked):
                yield found

    files = {item.id: item.table for item in grader.lesson.explanations if item.id in chosen}
    tables = [each for each in result.explanations if each.id in files]
    on_runs = [q for each in tables for q in ask_about_table(each, files[each.id], chance)]
    runs, sources = iter(chance.sample(on_runs, min(1, len(on_runs)))), suite.given | result.code
    grader.preload(sources)
    request = Load("", sources, [each.task.name for each in subjects], files=suite.data)
    with contextlib.closing(grader.open(request)) as session:
        for leeway, _, kind in itertools.product(range(3), range(count), _TURNS):
            if len(asked) < count:
                asked += itertools.islice(runs if kind == "run" else on_code(kind, leeway), 1)
    asked.sort(key=lambda each: get_args(Kind).index(each.kind))
    return [replace(each, student=result.student, seed=seed) for each in asked]


def _subjects(grader: Grader, result: Result, chosen: Collection[str]) -> Iterator[_Subject]:
    # A task that passed with the reference's help does not work as it was handed in.
    passed = {row.id for row in result.tasks if row.status == "passed" and not row.stand_ins} & {*chosen}
    stubs = pieces(grader.suite.sources(keep=()))
    for task in (task for task in grader.suite.tasks if task.id in passed):
        own = find_definition(result.code.get(task.home, []), task.id)
        own = own or find_definition(pieces(result.code), task.id)
        if own and len(own.text()) < 20_000:
            yield _Subject(grader, task, own, find_definition(stubs, task.id))


def _clash(*two: Question) -> bool:
    """Tell whether one shows the true line of the other, as two functions that are alike may."""
    return any(f"was `{text.strip()}`" in a.answer for a, b in (two, two[::-1]) for text in b.code.values())


def _height(code: Lines) -> int:
    return 3 + sum(1 + len(text) // 66 for text in code.values())
