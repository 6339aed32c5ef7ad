"""From each system's synthetic download, through real grading, to each LMS's import file."""

import contextlib
import csv
import io
import shutil

import pytest

from grader.grading import workers
from grader.grading.settings import Settings
from grader.grading.workers import Pool
from grader.lesson import load_lesson

from ..platforms.test_export import run
from ..support.classes import KINDS, make_lesson, run_here
from ..support.downloads import SYSTEMS, build, notebook
from ..support.small import VECTORS

WORK = {
    "aquill": KINDS[0][0],
    "bfern": {f"exercises/{name}": text for name, text in KINDS[1][0].items()},
    "cmoss": {"lab.ipynb": notebook("%matplotlib inline", VECTORS)},
    "dreed": {"essay.pdf": "%PDF-1.7"},
}
# Out of 10. Work that cannot be read has no grade yet.
SCORES = {"aquill": 10, "bfern": 7, "cmoss": 4, "dreed": None}
# For each LMS: its heading, a student's row, and the column of the grade, which is out of 100.
ROSTERS = {
    "canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Vectors (7712)\n    Points Possible,,,,,100.00\n",
        '"Synthetic, {first}",{id},{p.sid},{p.username},Section 1,\n',
        5,
    ),
    "moodle": (
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed\n",
        "Participant {id},{p.name},{p.email},Submitted,,100.00,Yes\n",
        4,
    ),
    "blackboard": (
        '"Last Name","First Name","Username","Student ID","Vectors [Total Pts: 100 Score] |880123"\n',
        '"Synthetic","{first}","{p.username}","{p.sid}",""\n',
        4,
    ),
    "brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,Vectors Points Grade <Numeric MaxPoints:100>,"
        "End-of-Line Indicator\n",
        "#{p.sid},#{p.username},Synthetic,{first},,#\n",
        2,
    ),
}

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    """Every download with its output folder, all graded by one warm worker."""
    folder = tmp_path_factory.mktemp("cycle")
    lesson, settings, graded = load_lesson(make_lesson(folder / "lesson")), Settings(), {}
    with Pool(lesson, settings, 1) as pool, pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers, "Pool", lambda *_: contextlib.nullcontext(pool))
        for system in SYSTEMS:
            download, out = build(system, folder, WORK), folder / system
            assert run_here("grade", download.path, "--out", out, "--lesson", lesson.root) == 0
            graded[system] = download, out
    return graded


def number(cell):
    return float(cell) if cell else None


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_download_grades_to_the_expected_scores(classes, system):
    download, out = classes[system]
    rows = csv.DictReader(io.StringIO((out / "grades.csv").read_text(encoding="utf-8-sig")))
    expected = {download.students[user]: score for user, score in SCORES.items()}
    assert {row["student"]: number(row["score"]) for row in rows} == expected
    assert {path.stem for path in (out / "feedback").iterdir()} == expected.keys()


@pytest.mark.parametrize("lms", ROSTERS)
@pytest.mark.parametrize("system", SYSTEMS)
def test_its_grades_reach_the_right_rows_of_any_gradebook(classes, tmp_path, system, lms):
    download, out = classes[system]
    heading, row, column = ROSTERS[lms]
    people = list(reversed(download.people.values()))
    lines = [row.format(p=person, first=person.username.title(), id=person.id(lms)) for person in people]
    made = run(shutil.copytree(out, tmp_path / "out"), lms, heading + "".join(lines))
    rows = list(csv.reader(io.StringIO(made.content.decode())))[heading.count("\n") :]
    expected = [SCORES[person.username] and 10 * SCORES[person.username] for person in people]
    assert [number(row[column]) for row in rows] == expected
