"""Moodle's download and worksheet together: times, extensions, groups and zeros."""

import os
import threading
import time
import zipfile

import pytest

from grader.grades.store import locked

from ..support.teaching import LATE, extended, moodle_download, moodle_time, worksheet
from ..support.teaching import real_teacher as real_teacher
from ..support.teaching import teacher as teacher

SIXTH, NINTH, FAR = moodle_time(6, "11:59 PM"), moodle_time(9, "11:59 PM"), "Friday, 1 January 2100, 11:59 PM"


def sheet(teacher, text=None, **students):
    return teacher.write(".", {"sheet.csv": text or worksheet(**students)}) / "sheet.csv"


@pytest.fixture
def graded(teacher):
    teacher.grade(teacher.write("a.zip", moodle_download({"Ada Quill_5501": 10})), *LATE)
    assert teacher.scores() == {"5501": None}
    return teacher


@pytest.mark.parametrize(
    ("ada", "grade"),
    [
        (10, 50),
        ((10, extended(SIXTH)), 60),
        ((10, extended(SIXTH, "Submitted for grading - 4 days 12 hours late - Graded")), 60),
        ((10, extended("Monday, October 6, 2025, 11:59 PM")), 60),
        ((10, extended("Tuesday")), None),
        ((4, extended("Tuesday")), 100),
        ((8, {"Due date": NINTH}), 100),
        ((10, {"Due date": NINTH} | extended(SIXTH)), 90),
        ((6, {"Due date": moodle_time(1)}), 90),
    ],
)
def test_a_students_own_deadline_counts(graded, ada, grade):
    assert graded.upload(sheet(graded, aquill=ada), status=0 if grade else 2) == [grade]
    assert graded.scores() == {"5501": grade and grade / 10}


def test_an_extension_may_come_after_the_times_and_be_taken_back(graded):
    for ada, grade in [(8, 70), ((8, extended(NINTH)), 100), (8, 70)]:
        assert graded.upload(sheet(graded, aquill=ada)) == [grade]
    assert "Moodle will take a second late penalty if its own is on" in graded.said


def test_an_older_worksheet_takes_no_extension_back(graded):
    graded.run("report", "out", "--worksheet", sheet(graded, aquill=(8, extended(NINTH))))
    os.utime(older := sheet(graded, aquill=8), (1e9, 1e9))
    assert graded.upload(older) == [100]


@pytest.mark.parametrize(
    ("title", "status", "time", "grade"),
    [
        ("Teilnehmer/in", "Zur Bewertung abgegeben", "Freitag, 10. Oktober 2025, 12:00", 50),
        (
            "Teilnehmer/in",
            "Abgegeben - Verlängert bis: Montag, 6. Oktober 2025, 23:59",
            "10. Oktober 2025, 12:00",
            60,
        ),
        (
            "Participant",
            "Remis - Prolongation jusqu'au mardi 7 octobre 2025, 23:59",
            "ven. 10 oct. 2025, 12:00",
            70,
        ),
        (
            "Participante",
            "Enviado - Prórroga: martes, 7 de octubre de 2025, 23:59",
            "10 de octubre de 2025, 12:00",
            70,
        ),
        (
            "参加者",
            "提出済み - 延長期限: 2025年 10月 7日(火曜日) 23:59",
            "2025年 10月 10日(金曜日) 12:00",
            70,
        ),
        ("Citoyen", "Remis", "10 Brumaire 2025, 12:00", None),
    ],
)
def test_a_worksheet_in_another_language(graded, title, status, time, grade):
    text = f"a;b;c;d;e;f;g;h;i\n{title}5501;Ada Quill;a@example.edu;{status};;100,00;x;{time};-\n"
    assert graded.upload(sheet(graded, text), column="e", delimiter=";", status=0 if grade else 2) == [grade]


@pytest.mark.parametrize(
    "dates", ["{due}", ";{due};", "1. Oktober 2025, 00:00;{due};31. Oktober 2025, 00:00"]
)
def test_a_due_date_is_found_by_its_place(graded, dates):
    cells = (
        f"Teilnehmer/in5501;Ada Quill;a@example.edu;Abgegeben;{dates};;100,00;Ja;10. Oktober 2025, 12:00;-"
    )
    header = [f"h{n}" for n in range(cells.count(";") + 1)]
    text = ";".join(header) + "\n" + cells.format(due="Donnerstag, 9. Oktober 2025, 23:59")
    assert graded.upload(sheet(graded, text), column=header[-5], delimiter=";") == [90]


def test_no_zero_goes_to_work_that_came_after_the_download_or_to_an_open_extension(graded):
    absent = {
        "cmoss": (None, extended(FAR, "No submission")),
        "dreed": (None, extended(SIXTH, "No submission")),
    }
    path = sheet(graded, aquill=5, bfern=9, **absent, eyew=None)
    assert graded.upload(path, "--zero-missing") == [100, None, None, 0, 0]
    assert "Bo Fern (5502): handed in, but not graded here" in graded.said


def test_no_zero_is_given_while_the_whole_class_has_an_extension(graded):
    graded.decide("*,,,2100-01-01")
    assert graded.upload(sheet(graded, aquill=5, bfern=None), "--zero-missing") == [100, None]


def test_an_export_waits_for_another_that_is_writing(graded):
    path, is_held = sheet(graded, aquill=5), threading.Event()

    def other():
        with locked(graded.root / "out"):
            is_held.set()
            time.sleep(0.3)

    threading.Thread(target=other).start()
    is_held.wait()
    assert graded.upload(path, "--feedback-zip", "back.zip") == [100]
    assert len(zipfile.ZipFile("back.zip").namelist()) == 1


def test_a_resubmission_holds_the_grade_until_it_is_downloaded(graded):
    assert graded.upload(sheet(graded, aquill=5)) == [100]
    assert graded.upload(sheet(graded, aquill=7), status=2) == [None]
    graded.grade(graded.write("b.zip", moodle_download({"Ada Quill_5501": 7})))
    assert graded.scores() == {"5501": 5.6}


def test_the_time_of_new_work_is_not_taken_from_an_old_worksheet(graded):
    graded.run("report", "out", "--worksheet", path := sheet(graded, aquill=5))
    graded.grade(graded.write("b.zip", moodle_download({"Ada Quill_5501": 7})), "--worksheet", path)
    assert graded.scores() == {"5501": None}


@pytest.mark.parametrize("order", [1, -1])
def test_each_download_goes_by_its_own_worksheet_whatever_the_files_dates(teacher, order):
    for score, day in [(10, 5), (7, 3)][::order]:
        paths = (
            teacher.write(f"{day}.zip", moodle_download({"Ada Quill_5501": score})),
            sheet(teacher, aquill=day),
        )
        for path in paths:  # the older pair was copied to this disk later
            os.utime(path, (1.77e9 - day, 1.77e9 - day))
        teacher.grade(paths[0], "--worksheet", paths[1])
    assert teacher.scores() == {"5501": 10}


@pytest.mark.parametrize("as_folders", [True, False])
def test_the_default_group_goes_to_its_members(teacher, as_folders):
    files = moodle_download({"Default group": 7, "Blue_5501": 10})
    teacher.grade(
        teacher.write("a.zip", {name.replace("/", "/" if as_folders else "_"): files[name] for name in files})
    )
    groups = {"aquill": "Default group", "bfern": "Blue", "cmoss": "Default group"}
    assert teacher.upload(sheet(teacher, **{u: (5, {"Group": g}) for u, g in groups.items()})) == [
        70,
        100,
        70,
    ]


@pytest.mark.parametrize("is_group", [False, True])
def test_slip_days_follow_the_person_without_a_course(teacher, is_group):
    teacher.grade(
        teacher.write("1.zip", moodle_download({"Ada Quill_5501": 10, "Bo Fern_5502": 10})), *LATE, out="hw1"
    )
    teacher.run("report", "hw1", "--slip-days", "3", "--worksheet", sheet(teacher, aquill=7, bfern=5))
    work = {"Blue_7": 10} if is_group else {"Bo Fern_6601": 10, "Ada Quill_6602": 10}
    teacher.grade(
        teacher.write("2.zip", moodle_download(work)),
        *LATE,
        "--slip-days",
        "3",
        "--slip-days-spent-in",
        "hw1",
    )
    late = (8, {"Group": "Blue"} if is_group else {})
    assert teacher.upload(second := sheet(teacher, worksheet(6601, bfern=late, aquill=late))) == [100, 80]
    # No report of the first homework is needed for a decision there to count here.
    teacher.decide("Ada Quill,,,1 day", out="hw1")
    assert teacher.upload(second) == [100, 90]


def test_slip_days_that_are_not_known_leave_a_late_grade_blank(teacher):
    slip = [*LATE, "--slip-days", "3"]
    teacher.grade(
        teacher.write("1.zip", moodle_download({"Ada Quill_1": 10, "Bo Fern_2": 10})), *slip, out="hw1"
    )
    work = moodle_download({"Ada Quill_5501": 10, "Bo Fern_5502": 10})
    teacher.grade(teacher.write("2.zip", work), *slip, "--slip-days-spent-in", "hw1")
    assert teacher.upload(sheet(teacher, aquill=7, bfern=5)) == [None, 100]
