"""Everything that is made from the results. Each pass holds one student's result at a time."""

import contextlib
import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from pathlib import Path

import msgspec

from ..files import write_atomically
from ..grades.folder import Folder
from ..grades.history import Move, directions, move
from ..grades.marks.answers import answers_of
from ..grades.overrides import create_overrides
from ..integrity.copies.fingerprints import Match, Pair, hashed, traits
from ..integrity.copies.known import known_files
from ..integrity.copies.search import attempted, find_similar
from ..kit.loader.definitions import find_definition
from .feedback import feedback_page
from .listing import Excerpt, excerpts
from .spreadsheet import sheet_line, spreadsheet
from .summary import Summary
from .templating import template

# A ring of 20 makes 190 pairs, and the page must still open.
_PAIRS_WITH_CODE = 100


class _Stamps(msgspec.Struct):
    """What the last run made, so that this one makes only what has changed. Losing it costs only time."""

    # For each file, a digest of its inputs and of the file as it was written.
    files: dict[str, str] = {}
    # The similar pairs, and a digest of the work that was searched for them.
    pairs: list[Pair] = []
    searched: str = ""


def write_reports(folder: Folder) -> Summary:
    """Write the feedback, the history, grades.csv and report.html. The caller holds the folder's lock."""
    out, history, old, new = folder.out, folder.history, _Stamps(), _Stamps()
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
        old = msgspec.json.decode((out / ".stamps.json").read_bytes(), type=_Stamps)

    def renew(path: Path, inputs: str, draw: Callable[[], str | Iterable[str]]) -> None:
        name = _name(path, out)
        if not path.is_file() or old.files.get(name) != (stamp := _stamp(path, inputs)):
            write_atomically(path, draw())
            stamp = _stamp(path, inputs)
        new.files[name] = stamp

    create_overrides(out)
    folder.marks.record.keep()
    summary, grades, work, earlier_moves = Summary(out, folder.policy), "", "", list[Move]()
    for grade in folder.grades():
        student, inputs, entries = grade.result.student, _digest(grade), history.record(grade)
        summary.has_news |= entries[-1].round == history.round
        summary.moves += filter(None, [move(student, entries, history.round)])
        earlier_moves += filter(None, [move(student, entries, history.round - 1)])
        renew(folder.page(student), inputs, partial(feedback_page, grade))
        if folder.link:
            folder.link.show(grade, folder.latest(student), folder.marks)
        summary.add(grade)
        latest = (grade.passed_over or grade).result
        grades = _digest(grades, inputs)
        work = _digest(work, student, grade.owner, latest.code, attempted(latest))
    folder.marks.record.keep()
    if not summary.has_news:
        summary.moves = earlier_moves
    summary.finish(folder)
    new.searched = _digest(work, [path.read_bytes() for path in known_files(out)])
    summary.pairs = new.pairs = old.pairs if new.searched == old.searched else find_similar(folder)
    similar = [(pair.first, pair.second, f"{pair.share:.2f}") for pair in summary.pairs]
    write_atomically(out / "similar.csv", map(sheet_line, [("student", "other", "share"), *similar]))
    inputs = _digest(grades, new.searched, summary.attention, summary.moves, summary.dropped, summary.offer)
    renew(out / "report.html", inputs, lambda: _class_report(summary, folder))
    renew(out / "grades.csv", grades, lambda: spreadsheet(summary.columns, folder.grades()))
    for student in folder.dropped:
        history.record(folder.grade(student), dropped=True)
        folder.page(student).unlink(missing_ok=True)
    # The feedback of those who are gone must not be sent out.
    gone = old.files.keys() - new.files.keys()
    for path in [path for path in out.glob("feedback/*.html") if _name(path, out) in gone]:
        path.unlink()
    write_atomically(out / ".stamps.json", msgspec.json.encode(new))
    if summary.has_news:
        history.end_round()
    return summary


def _class_report(summary: Summary, folder: Folder) -> Iterator[str]:
    """Each part of the page reads the grades that it needs as it is written."""

    # In a ring, each student's functions come up in many pairs.
    code_of = lru_cache(32)(folder.code)

    @lru_cache(512)
    def traits_of(student: str, task: str) -> list[tuple[str, int, str, tuple[str, int]]]:
        if not (own := find_definition(code_of(student), task)):
            return []
        return [(kind, hashed(text), text, (own.label, line)) for kind, text, line in traits(own)]

    def evidence(pair: Pair, rank: int) -> Iterator[tuple[Match, set[str], list[tuple[str, Excerpt]]]]:
        """Each match, with the names in common and each student's code. A known solution has no code."""
        students = [pair.first] if pair.is_known else [pair.first, pair.second]
        for match in pair.matches:
            names, sides = set(), []
            for student in students if rank <= _PAIRS_WITH_CODE else []:
                own = traits_of(student, match.task)
                found = [(kind, text, at) for kind, key, text, at in own if key in match.shared.get(kind, ())]
                names |= {text for kind, text, _ in found if kind == "names"}
                lines = sorted({at for kind, _, at in found if kind != "names"})
                sides += [(student, shown) for shown in excerpts(code_of(student), match.task, lines)]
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


def _name(path: Path, out: Path) -> str:
    return ascii(path.relative_to(out).as_posix())[1:-1]


def _digest(*inputs: object) -> str:
    return hashlib.sha256(_code() + msgspec.json.encode(inputs)).hexdigest()


def _stamp(path: Path, inputs: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(inputs.encode())).hexdigest()[:32]


@cache
def _code() -> bytes:
    """A digest of the code that draws the reports."""
    top = Path(__file__).parents[1]
    paths = (path for name in ("report", "grades", "integrity/copies") for path in (top / name).rglob("*.*"))
    sources = (path.read_bytes() for path in sorted(paths) if path.is_file() and path.suffix != ".pyc")
    return hashlib.sha256(b"".join(sources)).digest()
