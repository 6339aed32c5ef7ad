"""Teaching through the command line, with synthetic students and workers that only look for the answers."""

import contextlib
import csv
import io
from concurrent.futures import Future

import pytest

from grader.grades.results import TaskResult
from grader.grading import workers
from grader.grading.scoring import make_result

from .classes import make_lesson, run_here
from .downloads import write
from .small import LAYERS, VECTORS

# Work for the small lesson, by its score out of 10.
WORK = {
    10: {"vectors.py": VECTORS, "layers.py": LAYERS},
    7: {"vectors.py": VECTORS, "layers.py": LAYERS.replace("x @ W.T + b", "None")},
    4: {"vectors.py": VECTORS},
}
PEOPLE = {
    "aquill": "Ada Quill",
    "bfern": "Bo Fern",
    "cmoss": "Cy Moss",
    "dreed": "Di Reed",
    "eyew": "Eve Yew",
}
ROSTER = "name,email,username\n" + "".join(f"{name},{u}@example.edu,{u}\n" for u, name in PEOPLE.items())
LATE = ["--due", "2025-10-05", "--timezone", "UTC", "--late-penalty", "10"]


class QuickWorkers:
    """A task passes if it is defined and does not return None. `faults` are raised for those students."""

    def __init__(self):
        self.asked, self.faults = [], {}

    def __call__(self, lesson, settings, jobs):
        self.lesson, self.settings = lesson, settings
        return contextlib.nullcontext(self)

    def run(self, job, orders):
        for order in orders:
            self.asked.append(order[0].student)
            future, fault = Future(), self.faults.get(order[0].student)
            future.set_exception(fault) if fault else future.set_result(self.result(order[0]))
            yield order, future

    def result(self, submission):
        code = "".join(text for pieces in submission.modules.values() for _, text in pieces)
        tasks = []
        for task in self.lesson.tasks:
            body = code.partition(f"def {task.name}(")[2].partition("\ndef ")[0]
            status = "not_started" if not body else "failed" if "return None" in body else "passed"
            score = task.points * (status == "passed")
            tasks.append(TaskResult(id=task.id, status=status, score=score, max_score=task.points))
        result = make_result(self.lesson, submission, tasks)
        result.part = self.lesson.part
        return result


class Teacher:
    """Works in a folder that holds the small lesson as `lesson`. Paths are from there."""

    def __init__(self, root, capsys):
        self.root, self._capsys, self.workers = root, capsys, QuickWorkers()
        make_lesson(root / "lesson")

    def run(self, *arguments, status=0):
        self.workers.asked.clear()
        ended = run_here(*arguments)
        self.printed, warned = self._capsys.readouterr()
        self.said = self.printed + warned
        assert ended == status, self.said
        return self.said

    def grade(self, source, *options, out="out", status=0):
        lesson = [] if "/" in out else ["--lesson", "lesson"]
        return self.run("grade", source, "--out", out, "--jobs", "1", *lesson, *options, status=status)

    def write(self, name, files):
        return write(self.root / name, files)

    def start_course(self, settings, roster=ROSTER):
        shared = 'lesson = "../lesson"\ntimezone = "UTC"\n'
        self.write("course", {"course.toml": shared + settings, "roster.csv": roster})

    def decide(self, *rows, out="out"):
        header = "student,task,score,extension,submitted,comment,adjust,attempt"
        self.write(out, {"overrides.csv": "\n".join([header, *rows])})

    def rows(self, out="out"):
        return list(csv.DictReader((self.root / out / "grades.csv").read_text("utf-8-sig").splitlines()))

    def scores(self, out="out", column="score", key="student"):
        return {row[key]: float(row[column]) if row[column] else None for row in self.rows(out)}

    def upload(self, sheet, *options, out="out", to="moodle", column="Grade", delimiter=",", status=0):
        """Export, and return the grade in each row."""
        self.run("export", out, "--to", to, "--roster", sheet, *options, status=status)
        rows = csv.DictReader(io.StringIO(self.printed), delimiter=delimiter)
        return [float(row[column].replace(",", ".")) if row[column] else None for row in rows]


@pytest.fixture
def real_teacher(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Teacher(tmp_path, capsys)


@pytest.fixture
def teacher(real_teacher, monkeypatch):
    monkeypatch.setattr(workers, "Pool", real_teacher.workers)
    # Hashing the whole engine at every command would take most of the time.
    monkeypatch.setattr("grader.lesson.manifest.PACKAGE_DIR", real_teacher.root / "engine")
    return real_teacher


def stamped(**students):
    """A plain class. Each student has a score, and the day of October 2025 on which it came at noon."""
    return {
        f"{student}/{name}": text
        for student, (score, day) in students.items()
        for name, text in (WORK[score] | {"timestamp.txt": f"2025-10-{day:02} 12:00:00 UTC"}).items()
    }


def moodle_download(work):
    """`work` maps the start of a folder's name, such as "Ada Quill_5501", to a score."""
    return {
        f"{who}_assignsubmission_file/{name}": text
        for who, n in work.items()
        for name, text in WORK[n].items()
    }


def moodle_time(day, clock="12:00 PM"):
    return f"Day, {day} October 2025, {clock}".replace("Day", _WEEKDAYS[(day + 1) % 7]) if day else "-"


_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


def worksheet(first=5501, **students):
    """Each username has the day of its submission or None, and then any other cells by their headers."""
    rows = []
    for at, (user, about) in enumerate(students.items()):
        day, more = about if isinstance(about, tuple) else (about, {})
        row = {"Identifier": f"Participant {first + at}", "Full name": PEOPLE.get(user, user)}
        row |= {
            "Email address": f"{user}@example.edu",
            "Status": "Submitted for grading" if day else "No submission",
        }
        row |= {"Grade": "", "Maximum Grade": "100.00", "Last modified (submission)": moodle_time(day)}
        rows.append(row | {"Last modified (grade)": "-"} | more)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(header for row in rows for header in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def extended(until, status="Submitted for grading"):
    return {"Status": f"{status} - Extension granted until: {until}"}
