"""A course: its settings, its roster and the term's gradebook."""

import json
import re
import stat
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import InputError
from grader.grades.course import Course, read_roster
from grader.grades.roster import Roster
from grader.grades.store import locked

from ..platforms.test_export import ROSTERS
from ..support.browser import browser as browser
from ..support.browser import clipped, opened
from ..support.classes import contents
from ..support.downloads import notebook, zipped
from ..support.teaching import LATE, ROSTER, WORK, moodle_download, stamped, worksheet
from ..support.teaching import real_teacher as real_teacher
from ..support.teaching import teacher as teacher

TWO = """late_penalty = 10
slip_days = 1  # as the syllabus says

[assignments.hw2]
due = "2025-10-15"
part = "week2.toml"
weight = 3

[assignments.hw1]
due = 2025-10-05
"""


@pytest.fixture
def term(teacher):
    teacher.start_course(TWO)
    teacher.write("course", {"week2.toml": 'tasks = ["vectors"]\ntotal = 20'})
    first = stamped(aquill=(10, 6), bfern=(7, 5), cmoss=(4, 5), dreed=(10, 5))
    teacher.grade(teacher.write("1", first), out="course/hw1")
    teacher.grade(teacher.write("2", stamped(aquill=(4, 16), bfern=(4, 16))), out="course/hw2")
    teacher.decide("dreed,,excused", "Cy Moss,,15,,,On paper", out="course/hw2")
    return teacher


def test_the_gradebook_has_weights_slip_days_and_blanks(term):
    term.run("report", "course")
    assert [list(row.values()) for row in term.rows("course")] == [
        ["Ada Quill", "aquill@example.edu", "10", "18", "92.5", "0"],
        ["Bo Fern", "bfern@example.edu", "7", "20", "92.5", "0"],
        ["Cy Moss", "cmoss@example.edu", "4", "15", "66.25", "1"],
        ["Di Reed", "dreed@example.edu", "10", "", "100", "1"],
        ["Eve Yew", "eyew@example.edu", "", "", "", "1"],
    ]
    assert list(term.rows("course")[0]) == ["name", "email", "hw1", "hw2", "total", "slip_days_left"]
    term.run("report", "course", "--zero-missing")
    assert list(term.rows("course")[4].values())[2:5] == ["0", "0", "0"]


def test_the_page_shows_who_is_behind_and_what_needs_a_person(term, browser):
    term.grade(term.write("3", {"eyew/vectors.py": "", "zed/vectors.py": ""}), "--force", out="course/hw1")
    term.run("report", "course")
    with opened(browser, term.root / "course/report.html", 360) as tab:
        assert "Eve Yew" in tab.inner_text("#behind") and "Ada Quill" in tab.inner_text("#behind")
        assert "Di Reed" not in tab.inner_text("#behind")
        assert "No time of submission: 2 (Eve Yew, zed)" in tab.inner_text("#attention")
        assert "fit nobody in the roster" in tab.inner_text("#attention")
        assert "zed" not in tab.inner_text("#gradebook")
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.evaluate("document.querySelector('.sheet').remove()")
        assert clipped(tab) == []


def test_an_option_is_written_into_the_course_and_its_comments_stay(term):
    term.run("report", "course/hw2", "--late-penalty", "50")
    term.run("report", "course", "--grace-minutes", "5")
    course = Course(term.root / "course")
    assert (course.assignments["hw2"]["late_penalty"], course.shared["grace_minutes"]) == (50, 5)
    assert "# as the syllabus says" in course.path.read_text()
    assert (term.scores("course/hw2")["aquill"], list(term.root.rglob("policy.toml"))) == (10, [])
    term.run("report", "course/hw2", "--late-penalty", "none")
    assert term.scores("course/hw2")["aquill"] == 20


def test_a_new_assignment_needs_its_heading_or_its_deadline(term):
    assert "has no [assignments.hw3]" in term.grade("1", out="course/hw3", status=2)
    assert not (term.root / "course/hw3").exists()
    term.grade("1", "--due", "2025-10-30", out="course/hw3")
    assert list(Course(term.root / "course").assignments) == ["hw2", "hw1", "hw3"]


def test_slip_days_are_not_spent_while_an_earlier_assignment_may_have_taken_them(teacher):
    def second():
        teacher.run("report", "course/hw2")
        return teacher.scores("course/hw2")

    teacher.start_course(TWO.replace('part = "week2.toml"', ""))
    teacher.grade(teacher.write("2", stamped(aquill=(10, 16), bfern=(10, 15))), out="course/hw2")
    assert second() == {"aquill": None, "bfern": 10}
    teacher.grade(teacher.write("1", stamped(laptop=(10, 6), bfern=(10, 5))), out="course/hw1")
    assert second() == {"aquill": None, "bfern": 10}
    teacher.write("course", {"roster.csv": "username,aliases\naquill,laptop\nbfern,\n"})
    assert second() == {"aquill": 9, "bfern": 10}


def test_a_file_that_lies_in_the_course_and_is_not_read_is_named(term):
    term.write("course", {"overrides.csv": "student,extension\naquill,2 days\n"})
    (term.root / "course/roster.csv").rename(term.root / "course/roster (1).csv")
    said = term.run("report", "course/hw1")
    assert "course/overrides.csv is not read. Only course/hw1/overrides.csv is." in said
    assert "course/roster (1).csv is not read." in said


def test_an_assignment_that_cannot_be_read_leaves_the_totals_blank(term):
    term.write("course/hw2", {"UNFINISHED.txt": ""})
    assert "hw2: Grading into course/hw2 has not finished" in term.run("report", "course", status=2)
    assert [(row["hw1"], row["hw2"], row["total"]) for row in term.rows("course")][0] == ("10", "", "")


def test_namesakes_get_nothing_until_an_alias_tells_them_apart(teacher):
    roster = "name,email,aliases\nAda Quill,one@example.edu,\nAda Quill,two@example.edu,{}\n"
    teacher.start_course("[assignments.hw1]\n", roster.format(""))
    files = {f"31-88 - Ada Quill - Oct 5, 2025 914 PM/{name}": text for name, text in WORK[7].items()}
    assert "could be Ada Quill (one@" in teacher.grade(teacher.write("a.zip", files), out="course/hw1")
    teacher.run("report", "course", "--zero-missing", status=2)
    assert [row["hw1"] for row in teacher.rows("course")] == ["", ""]
    teacher.write("course", {"roster.csv": roster.format("31")})
    teacher.run("report", "course")
    assert [row["hw1"] for row in teacher.rows("course")] == ["", "7"]


@pytest.mark.parametrize("in_course", [False, True])
def test_a_misspelt_member_of_a_group_is_reported_and_becomes_no_student(teacher, in_course):
    out = "course/hw1" if in_course else "out"
    teacher.start_course("[assignments.hw1]\n")
    teacher.grade(
        teacher.write("a.zip", moodle_download({"Ada Quill_1": 10, "Bo Fern_2": 4, "Cy Moss_3": 7})), out=out
    )
    teacher.write(out, {"groups.csv": "student,group,counts\nAda Quil,Blue,x\nBo Fern,Blue,"})
    assert "groups.csv:2: 'Ada Quil' fits no student. Did you mean 1?" in teacher.run("report", out, status=2)
    assert teacher.scores(out) == {"1": None, "2": None, "3": 7}


def test_text_that_was_pasted_from_a_page_reads_as_it_looks(teacher):
    teacher.start_course("[assignments.hw1]\nweight\xa0= 2\n", f"```\n{ROSTER}```\n")
    teacher.write("course/hw1", {"groups.csv": "student,group\naquill,Blue.\nbfern,Blue\n"})
    teacher.grade(teacher.write("class", stamped(aquill=(7, 5))), out="course/hw1")
    teacher.run("report", "course")
    assert [row["hw1"] for row in teacher.rows("course")] == ["7", "7", "", "", ""]


def test_a_misspelt_extension_holds_the_grade_that_it_may_be_meant_for(teacher):
    teacher.grade(teacher.write("class", stamped(aquill=(10, 7), bfern=(10, 7))), *LATE)
    teacher.decide("aquil,,,2 days")
    assert "Did you mean aquill?" in teacher.run("report", "out", status=2)
    assert teacher.scores() == {"aquill": None, "bfern": 8}


GERMAN = "ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung\n" + "".join(
    f"Teilnehmer/in{n};{name};{user}@example.edu;-;\n"
    for n, name, user in [(1, "Ada Quill", "a"), (2, "Bö Fern", "b")]
)
TYPED = (
    "Deep learning\n\nSurname;First name;E-mail\nQuill;Ada;a@example.edu\nFern;Bö;\nQuill;Ada;a@example.edu\n"
)


@pytest.mark.parametrize("text", [*ROSTERS.values(), GERMAN, TYPED])
def test_a_course_starts_from_any_gradebook(teacher, text):
    teacher.write(".", {"book.csv": text})
    teacher.run("course", "course", "--roster", "book.csv", "--timezone", "UTC")
    for path in (teacher.root / "book.csv", teacher.root / "course/roster.csv"):
        names = [sorted(row.known_as["name"].replace(",", "").split()) for row in read_roster(path)]
        assert names == [["Ada", "Quill"], ["Bö", "Fern"]]
    teacher.write("class", {"Ada Quill/vectors.py": WORK[4]["vectors.py"]})
    teacher.grade("class", "--due", "2025-10-05", "--lesson", "lesson", out="course/hw1")
    teacher.run("report", "course")
    assert [row["hw1"] for row in teacher.rows("course")] == ["4", ""]


def test_next_years_course_has_the_settings_and_no_student(term):
    course = term.root / "course/course.toml"
    course.write_text(course.read_text() + "# Ada Quill has longer.\n")
    term.write("course/hw1", {"rubrics.toml": "[WHY]\n"})
    term.write(".", {"new.csv": "name,email\nZed Ash,z@example.edu\n"})
    term.run("course", "next", "--roster", "new.csv", "--from", "course")
    kept = contents(term.root / "next")
    assert sorted(kept) == [".lock", "course.toml", "hw1/rubrics.toml", "roster.csv", "week2.toml"]
    assert not any(word in content for content in kept.values() for word in (b"Quill", b"2025"))
    work = term.write("3", stamped(z=(4, 5)))
    assert "needs a due date" in term.grade(work, out="next/hw2", status=2)
    term.grade(work, "--due", "2025-10-03", out="next/hw2")
    assert term.scores("next/hw2") == {"z": 18}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[assignments.hw1]\nwieght = 2", "course.toml:2: 'wieght' is not a setting"),
        (
            'due = "2025-10-05"\n[assignments.hw1]\ndue = "05/10/2025"',
            "course.toml:3: due .* more than one date",
        ),
        ("[[assignments]]\nname = 'hw1'", r"as in \[assignments.hw1\]"),
        ('[assignments."../hw1"]', "cannot name"),
        ("[assignments.hw1]\n[assignments.hw1]", "course.toml: "),
    ],
)
def test_a_bad_course_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "course.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Course(tmp_path)


WORDS = st.lists(
    st.text("abcöé'", min_size=2, max_size=4).filter(lambda word: word.strip("'")), min_size=2, max_size=3
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(WORDS, min_size=1, max_size=6), st.randoms())
def test_a_name_in_any_spelling_finds_its_person_among_those_that_it_finds(names, chance):
    roster = Roster()
    people = [
        roster.add({"name": " ".join(words), "email": f"{n}@example.edu"}) for n, words in enumerate(names)
    ]
    for n, (words, person) in enumerate(zip(names, people, strict=True)):
        last_first = [words[-1], *words[:-1]]
        typed = chance.choice([", ".join(last_first), "".join(last_first), "_".join(words).upper()])
        assert person in roster.find({"entry": typed})
        assert roster.find({"name": typed, "email": f"{n}@EXAMPLE.edu"}) == [person]


def hand_in(record=None, files=WORK[4]):
    files = {f"exercises/{name}": text for name, text in {"__init__.py": "", **files}.items()}
    return zipped(files | ({"hand-in.json": json.dumps(record)} if record else {}))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "ada.zip",
            hand_in({"lesson": "rnn", "part": "deeper"}),
            "the part 'deeper' of the lesson 'rnn'.* --part deeper",
        ),
        ("ada.zip", hand_in({"lesson": "rnn", "points": {"cells.lstm_cell": 6}}), "an edited copy"),
        (
            "ada.ipynb",
            notebook("").replace('"metadata": {},\n "nb', '"metadata": {"hand-in": {"lesson": "x"}},"nb'),
            "'x'",
        ),
        (
            "ada.zip",
            hand_in(files={"cells.py": "def lstm_cell(): pass"}),
            "a part, or an edited copy, that lacks",
        ),
    ],
)
def test_work_for_another_handout_is_refused_with_the_cause(teacher, name, content, cause):
    teacher.write("class", {name: content})
    assert re.search(cause, teacher.run("grade", "class", "--out", "out", status=2))
    assert not (teacher.root / "out").exists()


def test_a_released_hand_in_of_a_part_is_refused_or_graded_as_what_it_is(teacher):
    with zipfile.ZipFile(Path(__file__).parents[2] / "released/term.zip") as term:
        teacher.write(".", {"class/ada.zip": term.read("term/hand-ins/week1.zip")})
        teacher.write(".", {"week1.toml": term.read("term/week1.toml")})
    assert "lacks 2 tasks such as affine" in teacher.grade("class", status=2)
    teacher.grade("class", "--part", "week1.toml")
    assert teacher.scores() == {"ada": 10}


def test_no_option_is_typed_twice(teacher):
    teacher.write(".", {"week1.toml": 'tasks = ["vectors"]'})
    teacher.grade(
        teacher.write("class", stamped(ada=(4, 6))), "--part", "week1.toml", "--feedback", "score", *LATE
    )
    teacher.run("grade", teacher.write("class", stamped(bo=(4, 6))), "--out", "out")
    assert (teacher.workers.asked, teacher.workers.settings.feedback) == (["bo"], "score")
    assert teacher.scores() == {"ada": 3.6, "bo": 3.6}


def test_folders_are_private(term):
    term.run("report", "course")
    (term.root / "course/hw2").chmod(0o755)
    with locked(term.root / "course/hw2"):
        modes = [
            stat.S_IMODE((term.root / name).stat().st_mode) for name in ("course", "course/hw1", "course/hw2")
        ]
    assert modes == [0o700, 0o700, 0o750]


def test_the_worksheet_of_another_assignment_is_refused(teacher):
    teacher.start_course("[assignments.hw1]\n", ROSTER)
    teacher.grade(teacher.write("a.zip", moodle_download({"Ada Quill_5501": 10})), out="course/hw1")
    teacher.write(".", {"sheet.csv": worksheet(6601, aquill=5)})
    assert "No submission" in teacher.run("report", "course/hw1", "--worksheet", "sheet.csv", status=2)
