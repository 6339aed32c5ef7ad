"""report.html. Each part reads the grades that it needs as it is written, so no more than one is held."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..grades.arithmetic import WHOLE, Grade, giver
from ..grades.changes import directions
from ..grades.folder import Folder
from ..grades.marks.answers import answers_of
from ..grades.results import Explanation
from ..integrity.copies.fingerprints import Match, Pair, hashed, traits
from ..integrity.copies.known import known_files
from ..kit.loader.definitions import find_definition
from .listing import Excerpt, excerpts
from .summary import Summary
from .templating import template

# A ring of 20 makes 190 pairs, and the page must still open.
_PAIRS_WITH_CODE = 100


@dataclass
class Question:
    id: str
    points: float
    written: int = 0


@dataclass
class Evidence:
    match: Match
    names: set[str] = field(default_factory=set)
    sides: list[tuple[str, Excerpt]] = field(default_factory=list)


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
        (pair, _side_by_side(pair, folder) if rank < _PAIRS_WITH_CODE else map(Evidence, pair.matches))
        for rank, pair in enumerate(summary.pairs)
    )
    return template("report.html").generate(
        summary=summary,
        folder=folder,
        questions=list(questions.values()),
        answers=answers,
        answers_of=answers_of,
        giver=giver,
        moved=directions(summary.moves),
        with_notes=with_notes,
        pairs=pairs,
        pairs_with_code=_PAIRS_WITH_CODE,
        compared_with=[path.stem for path in known_files(folder.out)],
        WHOLE=WHOLE,
    )


def _side_by_side(pair: Pair, folder: Folder) -> Iterator[Evidence]:
    """Of a known solution there are only fingerprints, so there the student's code stands alone."""
    code = {
        student: folder.code(student) for student in [pair.first, pair.second][: 1 if pair.is_known else 2]
    }
    for match in pair.matches:
        evidence = Evidence(match)
        for student in code:
            if own := find_definition(code[student], match.task):
                found = [item for item in traits(own) if hashed(item[1]) in match.shared.get(item[0], ())]
                evidence.names |= {text for kind, text, _ in found if kind == "names"}
                lines = sorted({(own.label, line) for kind, _, line in found if kind != "names"})
                evidence.sides += [(student, shown) for shown in excerpts(code[student], match.task, lines)]
        yield evidence
