"""quiz/: a page for each student, key.json, and in print/ the whole class and its key."""

from pathlib import Path
from typing import Literal

import msgspec

from ...files import write_atomically
from ...grades.folder import Folder
from ...grades.results import read_json
from ...report.templating import template

Kind = Literal["shape", "value", "left_out", "planted", "run"]


class Question(msgspec.Struct, kw_only=True):
    """An entry of key.json. It holds all that the pages are made from."""

    student: str = ""
    task: str = ""
    kind: Kind = "run"
    file: str = ""
    line: int
    answer: str
    # For `planted`: the text that replaces `line`, and how a check then fails.
    changed: str = ""
    failure: str = ""
    seed: int = 0
    # What the task is for, the numbered lines that are printed, the input, and the question itself.
    about: str = ""
    code: dict[int, str] = {}
    given: list[str] = []
    text: str
    options: list[str] = []


def write_quizzes(folder: Folder, quizzes: dict[str, list[Question]], keep_others: bool) -> Path:
    """With `keep_others`, a quiz for one who missed the first does not cost the class its key."""
    place, kept = folder.out / "quiz", dict[str, list[Question]]()
    earlier = read_json(place / "key.json", list[Question], "Leave --student out.") if keep_others else None
    for each in earlier or []:
        kept.setdefault(each.student, []).append(each)
    quizzes = kept | quizzes
    results = (grade.result for grade in folder.grades(filter(quizzes.get, folder.students)))
    sheets = [(each.student, each.origin.name, each.title, quizzes[each.student]) for each in results]
    pages = {place / folder.page(sheet[0]).name: [sheet] for sheet in sheets}
    for path in {place / folder.page(student).name for student in folder.people} - pages.keys():
        path.unlink(missing_ok=True)
    for path, own in (pages | {place / "print" / "class.html": sheets}).items():
        write_atomically(path, template("quiz.html").generate(sheets=own))
    write_atomically(place / "print" / "key.html", template("quiz_key.html").generate(sheets=sheets))
    key = msgspec.json.encode([question for *_, questions in sheets for question in questions])
    write_atomically(place / "key.json", msgspec.json.format(key, indent=1))
    return place
