"""report.html. Each part reads the grades that it needs as it is written, so no more than one is held."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..grades.arithmetic import WHOLE, Grade
from ..grades.folder import Folder
from ..grades.results import Explanation
from .listing import Excerpt, excerpts
from .similarity import Pair, known_files
from .summary import Summary
from .templating import template

_PAIRS_WITH_CODE = 20
_TASKS_WITH_CODE = 3


@dataclass
class Question:
    id: str
    points: float
    written: int = 0


def class_report(summary: Summary, folder: Folder) -> Iterator[str]:
    questions: dict[str, Question] = {}
    with_notes = []
    for grade in folder.grades():
        with_notes += [grade.result.student] if grade.result.intake_notes else []
        for item in grade.result.explanations:
            question = questions.setdefault(item.id, Question(item.id, item.manual_points))
            question.written += bool(item.text.strip())

    def answers(id: str) -> Iterator[tuple[Grade, Explanation]]:
        for grade in folder.grades() if questions[id].written else ():
            yield from (
                (grade, item) for item in grade.result.explanations if item.id == id and item.text.strip()
            )

    pairs = (
        (pair, _side_by_side(pair, folder) if rank < _PAIRS_WITH_CODE else [])
        for rank, pair in enumerate(summary.pairs)
    )
    return template("report.html").generate(
        summary=summary,
        folder=folder,
        questions=list(questions.values()),
        answers=answers,
        with_notes=with_notes,
        pairs=pairs,
        compared_with=[path.stem for path in known_files(folder.out)],
        WHOLE=WHOLE,
    )


def _side_by_side(pair: Pair, folder: Folder) -> list[tuple[str, list[tuple[str, Excerpt]]]]:
    """Of a known solution there are only fingerprints, so there the student's code stands alone."""
    code = {
        student: folder.code(student) for student in [pair.first, pair.second][: 1 if pair.is_known else 2]
    }
    return [
        (task, [(student, shown) for student in code for shown in excerpts(code[student], task, [])])
        for task in pair.tasks[:_TASKS_WITH_CODE]
    ]
