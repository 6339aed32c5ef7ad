"""Every attempt is kept, and the same ones give the same grades however they arrive."""

import itertools
import os
import pathlib
import random
import shutil
from datetime import datetime

import pytest

from grader.grading import workers

from ..support import downloads
from ..support.classes import contents, run_here
from ..support.downloads import Person
from ..support.teaching import LATE, PEOPLE, WORK, extended, moodle_download, moodle_time, stamped, worksheet
from ..support.teaching import real_teacher as real_teacher
from ..support.teaching import teacher as teacher


def blackboard(*attempts):
    made = (
        downloads.blackboard(Person("ada", 0, datetime(2025, 10, day, 12)), files) for files, day in attempts
    )
    return {name: text for each in made for name, text in each.items()}


@pytest.mark.parametrize(("options", "latest"), [([], 3), (["--cutoff-days", "3"], 0)])
def test_each_attempt_in_one_download_is_graded_with_its_own_time(teacher, options, latest):
    teacher.grade(teacher.write("a.zip", blackboard((WORK[10], 5), (WORK[10], 12))), *LATE, *options)
    assert teacher.scores() == {"ada": latest}
    teacher.run("report", "out", "--keep-higher")
    assert teacher.scores() == {"ada": 10}


@pytest.mark.parametrize("options", [[], ["--slip-days", "3"]])
def test_an_unchanged_file_that_comes_again_late_costs_nothing_under_keep_higher(teacher, options):
    for day in (5, 7):
        teacher.grade(teacher.write("class", stamped(ada=(10, day))), *LATE, "--keep-higher", *options)
    assert teacher.workers.asked == []
    assert (teacher.scores(), teacher.scores(column="slip_days_used")) == (
        {"ada": 10},
        {"ada": 0 if options else None},
    )


@pytest.mark.parametrize("system", ["plain", "canvas", "moodle"])
def test_an_older_download_does_not_replace_a_newer(teacher, system):
    def download(score, day):
        canvas = {
            f"quillada_40117_900{day}00{n}_{name}": text for n, (name, text) in enumerate(WORK[score].items())
        }
        files = {
            "plain": stamped(ada=(score, day)),
            "canvas": canvas,
            "moodle": moodle_download({"Ada Quill_1": score}),
        }
        os.utime(
            path := teacher.write(f"{day}.zip", files[system]), (day, day) if system == "moodle" else None
        )
        return path

    teacher.grade(download(7, 4))
    assert "older than work that came before, which still counts" in teacher.grade(download(10, 3))
    assert list(teacher.scores().values()) == [7]
    teacher.run("report", "out", "--keep-higher")
    assert list(teacher.scores().values()) == [10]


def test_a_mended_copy_counts_and_so_does_going_back(teacher):
    for score in (7, 10, 7):
        teacher.grade(teacher.write("class", stamped(ada=(score, 5))))
        assert teacher.scores() == {"ada": score}


def test_an_instructor_can_choose_the_attempt(teacher):
    for score, day in [(10, 5), (7, 8)]:
        teacher.grade(teacher.write("class", stamped(ada=(score, day))), *LATE)
    assert "1: 2025-10-05 12:00 UTC, tested 10\n  2: 2025-10-08" in teacher.run("explain", "out", "ada")
    teacher.decide("ada,,,,,Sent the wrong file,,1")
    teacher.run("report", "out")
    assert teacher.scores() == {"ada": 10}
    teacher.decide("ada,,,,,,,3")
    assert "no attempt after number 2" in teacher.run("report", "out", status=2)


@pytest.mark.parametrize("order", [1, -1])
def test_a_canvas_resubmission_of_one_file_keeps_the_other(teacher, order):
    first = {f"quillada_40117_900100{n}_{name}": text for n, (name, text) in enumerate(WORK[7].items())}
    second = {"quillada_40117_9002000_layers-1.py": WORK[10]["layers.py"]}
    for files in [first, second][::order]:
        teacher.grade(path := teacher.write("download.zip", files))
        path.unlink()
    assert teacher.scores() == {"40117": 10}
    assert "There are 2 attempts" in (teacher.root / "out/feedback/40117.html").read_text()


def test_mended_tests_reach_work_whose_download_is_gone(teacher):
    teacher.grade(teacher.write("early", stamped(ada=(7, 4))))
    shutil.rmtree(teacher.root / "early")
    manifest = teacher.root / "lesson/lesson.toml"
    manifest.write_text(manifest.read_text().replace("points = 2", "points = 3"))
    teacher.grade(teacher.write("late", stamped(bo=(10, 6))))
    assert teacher.scores() == {"ada": 9, "bo": 12}


@pytest.mark.parametrize(
    ("older", "newer", "score"),
    [
        ("5 oktober 2025 2114", "6 oktober 2025 2114", 10),
        ("Oct 5, 2025 914 p.m.", "Oct 6, 2025 814 a.m.", 10),
        ("5 Brumaire 2025 2114", "6 Brumaire 2025 2114", None),
    ],
)
def test_brightspace_attempts_are_put_in_order_or_the_grade_is_blank(teacher, older, newer, score):
    work = {older: WORK[7], newer: WORK[10]}
    files = {f"31-88 - Ada Quill - {when}/{name}": text for when in work for name, text in work[when].items()}
    teacher.grade(teacher.write("a.zip", files))
    assert teacher.scores() == {"31": score}


def test_work_with_no_time_is_blank_until_the_row_that_is_offered_settles_it(teacher):
    files = stamped(bo=(10, 7)) | {f"{who}/vectors.py": WORK[4]["vectors.py"] for who in ("ada", "cy")}
    said = teacher.grade(teacher.write("class", files), *LATE)
    assert teacher.scores() == {"ada": None, "bo": 8, "cy": None}
    row = said.partition("add this row to overrides.csv: ")[2].splitlines()[0]
    assert row in (teacher.root / "out/report.html").read_text()
    teacher.decide(row, "cy,,,,2025-10-06 12:00")
    teacher.run("report", "out")
    assert teacher.scores() == {"ada": 4, "bo": 8, "cy": 3.6}


def test_canvas_s_late_mark_leaves_the_grade_blank(teacher):
    names = [
        "quillada_LATE_40117_9001000_vectors.py",
        "fernbo_40118_9001001_vectors.py",
        "studenttest_4_9001002_a.py",
    ]
    teacher.grade(teacher.write("a.zip", dict.fromkeys(names, WORK[4]["vectors.py"])), *LATE)
    assert teacher.scores() == {"40117": None, "40118": 4}


@pytest.mark.parametrize(("day", "times"), [(5, True), (20, False)])
def test_next_years_class_is_refused(teacher, day, times):
    def year(files, number):
        return {
            name: text.replace("2025", number) for name, text in files.items() if times or "stamp" not in name
        }

    teacher.grade(teacher.write("old", year(stamped(ada=(7, 5), bo=(7, 5), cy=(7, 5)), "2025")), *LATE)
    before = contents(teacher.root / "out")
    new = teacher.write("new", year(stamped(ada=(10, day), di=(10, day), ed=(10, day)), "2026"))
    assert "Give --out another folder" in teacher.grade(new, "--due", "2026-10-05", status=2)
    assert contents(teacher.root / "out") == before


def test_a_worker_that_dies_under_a_part_does_not_spoil_the_folder(teacher):
    teacher.write(".", {"week1.toml": 'tasks = ["vectors"]'})
    teacher.workers.faults = {"ada": workers.WorkerDied("It died.")}
    teacher.grade(teacher.write("class", stamped(ada=(4, 5), bo=(4, 5))), "--part", "week1.toml", status=1)
    teacher.workers.faults = {}
    teacher.run("grade", "class", "--out", "out")
    assert (teacher.workers.asked, teacher.scores()) == (["ada"], {"ada": 4, "bo": 4})


def test_a_deleted_result_is_missed(teacher):
    teacher.grade(teacher.write("class", stamped(ada=(7, 5), bo=(10, 5), cy=(4, 5))))
    for student in ("ada", "cy"):
        (teacher.root / f"out/results/{student}.json").unlink()
    shutil.rmtree(teacher.root / "out/attempts/cy")  # as in a folder of an earlier release
    assert "Work whose result is missing (2): ada, cy" in teacher.run("report", "out")
    assert teacher.scores() == {"ada": None, "bo": 10, "cy": None}
    teacher.grade("class")
    assert teacher.scores() == {"ada": 7, "bo": 10, "cy": 4}


def killed_and_rerun(monkeypatch, chance, command):
    """Stop the command just before one of its writes takes effect, and then run it to its end."""
    replace, writes, stop = pathlib.Path.replace, itertools.count(), chance.randrange(14)

    def stopping(path, target):
        if next(writes) == stop:
            raise SystemExit(137)
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(pathlib.Path, "replace", stopping)
        return run_here(*command)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.long) for n in range(4, 60))]
)
def test_order_repeats_and_kills_change_no_grade(teacher, monkeypatch, seed):
    """Two homeworks come as three downloads each, in any order. The grades are also worked out by hand."""
    chance, users = random.Random(seed), list(PEOPLE)[:3]
    keep_higher, is_moodle = chance.random() < 0.5, seed % 2
    settings = f"late_penalty = 10\nslip_days = 2\nkeep_higher = {str(keep_higher).lower()}\n"
    teacher.start_course(
        settings + '[assignments.hw1]\ndue = "2025-10-05"\n[assignments.hw2]\ndue = "2025-10-15"\n'
    )
    steps, expected, left = [], {user: [] for user in users}, dict.fromkeys(users, 2)
    for name, due, first in [("hw1", 5, 100), ("hw2", 15, 200)]:
        out, days = (
            f"course/{name}",
            {user: sorted(chance.sample(range(due - 2, due + 6), 3)) for user in users},
        )
        tried = {user: list(zip(chance.sample(list(WORK), 3), days[user], strict=True)) for user in users}
        granted, typed, bonus = chance.randrange(3), chance.randrange(3), chance.randrange(2)
        for n in range(3):
            latest, sheet = {user: tried[user][n] for user in users}, []
            files = stamped(**latest)
            if is_moodle:
                files = moodle_download(
                    {f"{PEOPLE[u]}_{first + at}": latest[u][0] for at, u in enumerate(users)}
                )
                rows = {user: latest[user][1] for user in users}
                rows["aquill"] = (
                    rows["aquill"],
                    extended(moodle_time(due + granted, "11:59 PM")) if n else {},
                )
                sheet = [
                    "--worksheet",
                    teacher.write(".", {f"{name}{n}.csv": worksheet(first, **rows)}) / f"{name}{n}.csv",
                ]
            steps.append(["grade", teacher.write(f"{name}{n}.zip", files), "--out", out, *sheet])
        steps.append((out, [f"bfern@example.edu,,,{typed} days", f"*,,,,,,{bonus}"]))
        for user, extension in zip(users, [granted * is_moodle, typed, 0], strict=True):
            options = []
            for score, day in tried[user] if keep_higher else tried[user][-1:]:
                late = max(0, day - due - extension)
                used = min(late, left[user])
                options.append((round((score + bonus) * (1 - (late - used) / 10), 2), -used))
            expected[user].append(max(options)[0])
            left[user] += max(options)[1]
    chance.shuffle(steps)
    # The files' own dates say nothing once they have been copied.
    for path in sorted(teacher.root.glob("hw*")):
        os.utime(path, (1.77e9 + chance.randrange(10**5),) * 2)
    for step in [*steps, ["report", "course"]]:
        if isinstance(step, tuple):
            teacher.decide(*step[1], out=step[0])
            continue
        if chance.random() < 0.6:
            assert killed_and_rerun(monkeypatch, chance, step) in (0, 137)
        for _ in range(chance.choice([1, 1, 2])):
            teacher.run(*step)
    rows = teacher.rows("course")[:3]
    assert {
        user: [float(row["hw1"]), float(row["hw2"])] for user, row in zip(users, rows, strict=True)
    } == expected
    assert [int(row["slip_days_left"]) for row in rows] == list(left.values())
