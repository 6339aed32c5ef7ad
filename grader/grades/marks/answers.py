"""What a mark can belong to: the words of an answer, or a block of code."""

import ast
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...kit.loader.definitions import Definition, find_definition, is_stub_text, pieces, split_lines
from ...kit.loader.statements import Statement, parse
from ..results import UNSETTLED, Explanation, Result, TaskResult, attachments_of


@dataclass
class Answer:
    """One task or explanation of one grading."""

    item: TaskResult | Explanation
    result: Result
    out: Path
    # Whose work it is. In a group, `result` may come to bear another member's name.
    student: str

    @property
    def question(self) -> str:
        return self.item.id

    @property
    def worth(self) -> float:
        return self.item.max_score if isinstance(self.item, TaskResult) else self.item.manual_points

    @property
    def is_for_a_person(self) -> bool:
        if isinstance(self.item, Explanation):
            return bool(self.item.text.strip())
        return self.item.status in UNSETTLED and not self.result.problem

    @property
    def text(self) -> str:
        """The student's words, or else what the grader has to say of the task."""
        return self.item.text if isinstance(self.item, Explanation) else self.item.detail or self.item.message

    @cached_property
    def code(self) -> str:
        """The task's definition, unless all that it does is return the text."""
        if self._definition is None:
            return ""
        match [statement for statement in self._definition.node.body if not is_stub_text(statement)]:
            case [ast.Return(ast.Constant(str()))]:
                return ""
        return self._definition.text()

    @cached_property
    def attachments(self) -> list[Path]:
        return attachments_of(self.out, self.student, self.result) if self.is_for_a_person else []

    @cached_property
    def digest(self) -> str:
        """Changes with the student's own work on this question, and not with what the grader says of it."""
        if isinstance(self.item, Explanation):
            return self.first_digest
        definition = self._definition
        code = [definition.text(), *_helpers(definition, self.result)] if definition else []
        words = self.item.words if self.code or not code else ""
        # Then the work is somewhere that only a person could find, so any new hand-in may change it.
        is_elsewhere = self.item.status == "needs_review" and (not definition or definition.is_blank())
        whole = self.result.submission_digest if is_elsewhere and not (words or self._files) else ""
        lines = [line.rstrip() for text in code for line in text.split("\n") if line.strip()]
        return _digest([words.split(), lines, self._files, whole])

    @cached_property
    def first_digest(self) -> str:
        """As the pages of the release at 288041f knew the answer."""
        return _digest([self.text.split(), self.code, self._files])

    @cached_property
    def _files(self) -> list[str]:
        return sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in self.attachments)

    @cached_property
    def _definition(self) -> Definition | None:
        is_task = isinstance(self.item, TaskResult)
        return find_definition(pieces(self.result.code), self.question) if is_task else None


def answers_of(result: Result, out: Path, student: str) -> dict[str, Answer]:
    items: list[TaskResult | Explanation] = [*result.tasks, *result.explanations]
    return {item.id: Answer(item, result, out, student) for item in items}


def _helpers(definition: Definition, result: Result) -> list[str]:
    """The top-level statements that a definition rests on. Another task is an answer of its own."""
    tasks = {task.id.split(".")[1] for task in result.tasks}
    left = [each for piece in pieces(result.code) for each in _statements(*piece) if not each.is_import]
    names, found = definition.statement.mentions - tasks, []
    while reached := [each for each in left if each.changes & names and not each.binds & tasks]:
        found += reached
        left = [each for each in left if each not in reached]
        names = set().union(*(each.mentions for each in reached)) - tasks
    return ["\n".join(split_lines(s.source)[s.node.lineno - 1 : s.node.end_lineno]) for s in found]


@lru_cache(maxsize=256)
def _statements(label: str, source: str) -> list[Statement]:
    return parse(label, label, "\n".join(split_lines(source)))[0]


class Block(NamedTuple):
    """A function or a class, with all up to the next. A comment on a line lasts while its block does."""

    digest: str
    label: str
    # The number of its first line in the file or cell.
    start: int
    lines: list[str]


def blocks_of(result: Result) -> Iterator[Block]:
    seen = Counter[str]()
    for label, source in pieces(result.code):
        start = 1
        for text in re.split(r"\n(?=(?:def|class) )", "\n".join(split_lines(source)).rstrip()):
            seen[bare := text.rstrip()] += 1
            if bare:
                yield Block(_digest([bare, seen[bare]]), label, start, text.split("\n"))
            start += text.count("\n") + 1


def _digest(parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]
