"""A term of two homeworks on each platform, with real grading and synthetic students.

A day late costs 10%, and each student has one slip day. The same things happen on every platform:

    hw1, due on the 5th    Ada is two days late. Bo is three days late, with two days granted on the platform.
                           Cy hands in 7, and then 10. Di earns 7.
    hw2, due on the 15th   Ada and Cy are a group, and a day late. Bo is a day late. Di is on time.
                           A test is then mended, which takes a point from Di.
"""

import contextlib
import shutil
from datetime import datetime, timedelta

import nbformat
import pytest
from nbgrader.api import Gradebook

from ..support.canvas_site import TOKEN, running_canvas
from ..support.nbgrader_course import environment, nbgrader, read
from ..support.small import LAYERS, VECTORS
from ..support.teaching import PEOPLE, WORK, extended, moodle_download, moodle_time, worksheet
from ..support.teaching import real_teacher as real_teacher

pytestmark = pytest.mark.long
USERS = list(PEOPLE)[:4]
ROSTER = "name,email,username\n" + "".join(f"{PEOPLE[user]},{user}@example.edu,{user}\n" for user in USERS)
SETTINGS = """late_penalty = 10
slip_days = 1
[assignments.hw1]
due = "2025-10-05 23:59"
[assignments.hw2]
due = "2025-10-15 23:59"
weight = 3
"""
# The right numbers, without a gradient for the bias.
SLIPPED = {"vectors.py": VECTORS, "layers.py": LAYERS.replace("+ b", "+ b.detach()")}
# Ada's slip day covers one of her two days, and Bo's covers the one beyond his extension.
FIRST = [10 * 0.9, 10, 10, 7]
# Neither has one left. Cy has.
SECOND = [10 * 0.9, 10 * 0.9, 10, 9]
TOTALS = [(90 + 3 * 90) / 4, (100 + 3 * 90) / 4, 100, (70 + 3 * 90) / 4]


@contextlib.contextmanager
def faulty_tests(teacher):
    """Until they are mended, the lesson's tests forget to look at the gradients."""
    mended = {path: path.read_text() for path in teacher.root.glob("lesson/tests/*/test_layers.py")}
    for path, text in mended.items():
        path.write_text(text.replace("agrees(case, gradients)", "agrees(case)"))
    yield
    for path, text in mended.items():
        path.write_text(text)


def assert_the_term(teacher, course="course"):
    teacher.run("report", course)
    columns = [
        [float(row[name]) for row in teacher.rows(course)]
        for name in ("hw1", "hw2", "total", "slip_days_left")
    ]
    assert columns == [FIRST, SECOND, TOTALS, [0, 0, 0, 1]]


def test_on_canvas(real_teacher, monkeypatch):
    teacher = real_teacher
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    teacher.start_course(SETTINGS, ROSTER)

    def week(canvas, name):
        teacher.run("canvas", "fetch", canvas.address, "--out", name)
        teacher.grade(name, out=f"course/{name}")
        teacher.run("canvas", "post", f"course/{name}", canvas.address, "--confirm")
        return list(canvas.grades().values())

    with running_canvas() as first, running_canvas() as second:
        for canvas, due in [(first, 5), (second, 15)]:
            for id, user in enumerate(USERS, 101):
                canvas.enrol(id, PEOPLE[user], user, cached_due_date=f"2025-10-{due:02}T23:59:59Z")
        for id, score, day in [(101, 10, 7), (102, 10, 8), (103, 7, 4), (104, 7, 5)]:
            first.hand_in(id, WORK[score], at=f"2025-10-{day:02}T12:00:00Z")
        assert week(first, "hw1") == [9, 8, 7, 7]
        first.rows[102]["cached_due_date"] = "2025-10-07T23:59:59Z"
        first.hand_in(103, {"layers.py": LAYERS}, at="2025-10-05T12:00:00Z")
        assert week(first, "hw1") == FIRST

        second.assignment["grade_group_students_individually"] = True
        second.join(1, 101, 103)
        for id, files, day in [(103, WORK[10], 16), (102, WORK[10], 16), (104, SLIPPED, 15)]:
            second.hand_in(id, files, at=f"2025-10-{day}T12:00:00Z")
        with faulty_tests(teacher):
            assert week(second, "hw2") == [*SECOND[:3], 10]
        assert week(second, "hw2") == SECOND
        assert [len(second.pages(id)) for id in second.rows] == [1, 1, 1, 2]
    assert_the_term(teacher)


def test_on_moodle(real_teacher):
    teacher = real_teacher
    teacher.start_course(SETTINGS, worksheet(1, **dict.fromkeys(USERS)))

    def week(name, files, sheet):
        teacher.write(".", {"sheet.csv": sheet})
        teacher.grade(teacher.write("download.zip", files), "--worksheet", "sheet.csv", out=f"course/{name}")
        return [
            grade / 10
            for grade in teacher.upload("sheet.csv", "--feedback-zip", "back.zip", out=f"course/{name}")
        ]

    work = {"Ada Quill_11": 10, "Bo Fern_12": 10, "Cy Moss_13": 7, "Di Reed_14": 7}
    assert week("hw1", moodle_download(work), worksheet(11, aquill=7, bfern=8, cmoss=4, dreed=5)) == [
        9,
        8,
        7,
        7,
    ]
    sheet = worksheet(11, aquill=7, bfern=(8, extended(moodle_time(7, "11:59 PM"))), cmoss=5, dreed=5)
    assert week("hw1", moodle_download(work | {"Cy Moss_13": 10}), sheet) == FIRST

    files = moodle_download({"Blue_22": 10, "Red_21": 10})
    files |= {f"Default group_assignsubmission_file/{name}": text for name, text in SLIPPED.items()}
    groups = zip(USERS, [16, 16, 16, 15], ["Blue", "Red", "Blue", "Default group"], strict=True)
    sheet = worksheet(21, **{user: (day, {"Group": group}) for user, day, group in groups})
    with faulty_tests(teacher):
        assert week("hw2", files, sheet) == [*SECOND[:3], 10]
    assert week("hw2", files, sheet) == SECOND
    assert_the_term(teacher)


def test_on_nbgrader(real_teacher, monkeypatch):
    teacher, course, exchange = real_teacher, real_teacher.root / "nb", real_teacher.root / "exchange"
    exchange.mkdir()
    exchange.chmod(0o777)
    shared = [f"--Exchange.root={exchange}", "--course=nb"]
    teacher.run("release", course, "--format", "nbgrader", "--lesson", "lesson")
    for name in ("hw1", "hw2"):
        shutil.copytree(course / "source/vectors", course / f"source/{name}")
    with (course / "nbgrader_config.py").open("a") as file:
        file.write(
            f"c.KitExporter.lessons = dict.fromkeys(['hw1', 'hw2'], {str(teacher.root / 'lesson')!r})\n"
        )
    teacher.write("nb/reports", {"course.toml": f'timezone = "UTC"\n{SETTINGS}', "roster.csv": ROSTER})

    def submit(user, name, files, day):
        home = teacher.write(user, {})
        own = [*shared, f"--Exchange.cache={home / 'cache'}", f"--CourseDirectory.student_id={user}"]
        if not (home / name).exists():
            nbgrader(home, "fetch_assignment", name, *own)
        notebook = read(path := home / name / "vectors.ipynb")
        notebook.cells.append(
            nbformat.v4.new_code_cell("".join(files.values()).replace("from .vectors import unit_rows", ""))
        )
        nbformat.write(notebook, path)
        with monkeypatch.context() as patch:
            patch.setattr("nbgrader.exchange.abc.exchange.Exchange.set_timestamp", at_noon(day))
            nbgrader(home, "submit", name, *own)

    def week(name, *options):
        nbgrader(course, "collect", name, "--update", *shared)
        nbgrader(course, "autograde", name, *options)
        nbgrader(course, "export")
        rows = {row["student_id"]: row["score"] for row in teacher.rows("nb") if row["assignment"] == name}
        return [float(rows[user]) for user in USERS]

    with environment(teacher.root):
        for name in ("hw1", "hw2"):
            nbgrader(course, "generate_assignment", name)
            nbgrader(course, "release_assignment", name, *shared)
        for user, score, day in zip(USERS, [10, 10, 7, 7], [7, 8, 4, 5], strict=True):
            submit(user, "hw1", WORK[score], day)
        assert week("hw1") == [9, 8, 7, 7]
        with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
            gradebook.find_submission("hw1", "bfern").extension = timedelta(days=2)
            gradebook.db.commit()
        submit("cmoss", "hw1", WORK[10], 5)
        assert week("hw1") == FIRST

        teacher.write("nb/reports/hw2", {"groups.csv": "student,group\nAda Quill,Blue\ncmoss,Blue\n"})
        for user, files, day in [("cmoss", WORK[10], 16), ("bfern", WORK[10], 16), ("dreed", SLIPPED, 15)]:
            submit(user, "hw2", files, day)
        with faulty_tests(teacher):
            assert week("hw2") == [*SECOND[:3], 10]
        assert week("hw2", "--force") == SECOND
    assert_the_term(teacher, "nb/reports")
    secrets = [path.read_bytes() for path in course.glob("submitted/*/*/submission_secret.txt")]
    written = [path.read_bytes() for path in course.glob("reports/**/*.*") if path.is_file()]
    assert len(secrets) == 7 and not any(secret in content for secret in secrets for content in written)


def at_noon(day):
    return lambda exchange: setattr(exchange, "timestamp", f"{datetime(2025, 10, day, 12)}.000000 UTC")
