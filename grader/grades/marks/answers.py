"""What a person can mark in a result: its explanations, and the tasks that the tests left open."""

import ast
import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from ...kit.loader.definitions import Definition, find_definition, is_stub_text, pieces
from ..results import UNSETTLED, Result


@dataclass
class Answer:
    question: str
    worth: float
    text: str
    # The task's definition, unless all that it does is return the text.
    code: str
    attachments: list[Path]
    # Why the submission needs a person, where this is a task.
    attention: tuple[str, ...] = ()
    # What went wrong, if the task failed before it was held for review.
    failure: str = ""
    # The student's own results, as in `Explanation.table`. A mark belongs to the words, and not to these.
    table: str | None = None

    @cached_property
    def digest(self) -> str:
        """Changes when the answer or any attachment does."""
        files = sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in self.attachments)
        shown = [self.text.split(), self.code, files]
        return hashlib.sha256(msgspec.json.encode(shown)).hexdigest()[:16]


def answers_of(result: Result, out: Path) -> dict[str, Answer]:
    paths = (out / "attachments" / result.student / name for name in result.attachments)
    files = [path for path in paths if path.is_file()]
    answers = [
        Answer(
            task.id,
            task.max_score,
            task.detail or task.message,
            _code(find_definition(pieces(result.code), task.id)),
            files,
            tuple(result.attention),
            task.full_account.happened if task.full_account else "",
        )
        for task in result.tasks
        if task.status in UNSETTLED and not result.problem
    ]
    answers += [
        Answer(item.id, item.manual_points, item.text, "", files, table=item.table)
        for item in result.explanations
        if item.text.strip()
    ]
    return {answer.question: answer for answer in answers}


def _code(definition: Definition | None) -> str:
    if definition is None:
        return ""
    match [statement for statement in definition.node.body if not is_stub_text(statement)]:
        case [ast.Return(ast.Constant(str()))]:
            return ""
    return definition.text()
