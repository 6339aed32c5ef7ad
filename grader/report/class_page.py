"""report.html. Each part reads the grades that it needs as it is written, so no more than one is held."""

from collections.abc import Iterator

from ..grades.folder import Folder
from ..grades.history import directions
from ..grades.marks.answers import answers_of
from ..integrity.copies.fingerprints import Match, Pair, hashed, traits
from ..integrity.copies.known import known_files
from ..kit.loader.definitions import find_definition
from .listing import Excerpt, excerpts
from .summary import Summary
from .templating import template

# A ring of 20 makes 190 pairs, and the page must still open.
_PAIRS_WITH_CODE = 100


def class_report(summary: Summary, folder: Folder) -> Iterator[str]:
    def evidence(pair: Pair, rank: int) -> Iterator[tuple[Match, set[str], list[tuple[str, Excerpt]]]]:
        """Each match, with the names in common and each student's code. A known solution has no code."""
        students = [pair.first] if pair.is_known else [pair.first, pair.second]
        codes = {student: folder.code(student) for student in students if rank <= _PAIRS_WITH_CODE}
        for match in pair.matches:
            names, sides = set(), []
            for student, code in codes.items():
                if own := find_definition(code, match.task):
                    found = [item for item in traits(own) if hashed(item[1]) in match.shared.get(item[0], ())]
                    names |= {text for kind, text, _ in found if kind == "names"}
                    lines = sorted({(own.label, line) for kind, _, line in found if kind != "names"})
                    sides += [(student, shown) for shown in excerpts(code, match.task, lines)]
            yield match, names, sides

    return template("report.html").generate(
        summary=summary,
        folder=folder,
        answers_of=answers_of,
        moved=directions(summary.moves),
        evidence=evidence,
        pairs_with_code=_PAIRS_WITH_CODE,
        compared_with=[path.stem for path in known_files(folder.out)],
    )
