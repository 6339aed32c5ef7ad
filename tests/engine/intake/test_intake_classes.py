"""A class in every layout. All the people are synthetic."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial

import pytest

from grader import intake
from grader.errors import InputError
from grader.kit.loader.outline import NOTEBOOK
from grader.platforms import LAYOUTS

from ..support import downloads
from ..support.downloads import LATE, ON_TIME, SYSTEMS, Person, build, notebook, write, zipped
from ..support.intake_lesson import CELLS, CELLS_HALF, CELLS_STUB, MEMORY, make_lesson

read_class = partial(intake.read_class, layouts=LAYOUTS)
read_submission = partial(intake.read_submission, layouts=LAYOUTS)
CLASS = {
    "a_quill": {"cells.py": CELLS, "memory-1.py": MEMORY},
    "bo-fern": {"lab.ipynb": notebook(CELLS)},
    "李明": {"hw/exercises/Cells.py": CELLS},
    "nobody": {},
}


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    return make_lesson(tmp_path_factory.mktemp("lesson"))


@pytest.fixture
def read(tmp_path, lesson):
    def read(files, name="class"):
        return {entry.student: entry.read() for entry in read_class(write(tmp_path / name, files), lesson)}

    return read


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize("system", [*SYSTEMS, "git"])
def test_every_download_is_recognised(tmp_path, lesson, system, as_zip, wrapped):
    download = build(system, tmp_path, CLASS, as_zip=as_zip, wrapped=wrapped)
    entries = read_class(download.path, lesson)
    assert [entry.student for entry in entries] == sorted(download.students.values())
    by_student = {entry.student: entry.read() for entry in entries}
    found = [by_student[student] for student in download.students.values()]
    assert [list(s.modules) for s in found] == [["cells", "memory"], [NOTEBOOK], ["cells"], []]
    assert [s.problem is None for s in found] == [True, True, True, False]
    assert {s.origin.system for s in found} == {system}
    assert [s.notes for s in found] == [[]] * 4


@pytest.mark.parametrize(
    ("system", "name", "ids", "time"),
    [
        ("canvas", "syntheticada", {"id": "40117"}, None),
        ("moodle", "Ada Synthetic", {"id": "5501"}, None),
        ("blackboard", "Ada Synthetic", {"username": "ada"}, LATE),
        ("brightspace", "Ada Synthetic", {"id": "310045"}, LATE),
        (
            "gradescope",
            "Ada Synthetic",
            {"id": "700123", "sid": "S0001", "email": "ada@example.edu"},
            LATE.replace(tzinfo=UTC),
        ),
        ("git", "", {"username": "ada"}, None),
    ],
)
def test_the_origin_is_what_the_download_says(tmp_path, lesson, system, name, ids, time):
    files = {"cells.py": CELLS, "timestamp.txt": "2020-01-01 00:00:00 UTC"}
    download = build(system, tmp_path, {"ada": files, "bo": files}, late=["ada"])
    ada, bo = (entry.read().origin for entry in read_class(download.path, lesson))
    assert (ada.name, ada.ids, ada.submitted_at) == (name, ids, time)
    assert (ada.marked_late, bo.marked_late) == ((True, False) if system == "canvas" else (None, None))


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_download_of_one_student_is_a_class(tmp_path, lesson, system):
    download = build(system, tmp_path, {"a_quill": {"cells.py": CELLS}})
    assert [entry.student for entry in read_class(download.path, lesson)] == [download.students["a_quill"]]


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_whole_download_is_never_graded_as_one_student(tmp_path, lesson, system):
    download = build(system, tmp_path, CLASS)
    assert "`grader grade`" in read_submission(download.path, lesson).problem


@pytest.mark.parametrize("wrapper", ["", "class/", "week 5/handed in/"])
@pytest.mark.parametrize("name", ["class", "class.zip"])
def test_folders_zips_and_notebooks_mix(read, name, wrapper):
    files = {
        "s1/exercises/cells.py": CELLS,
        "s2.zip": zipped({"cells.py": CELLS}),
        "s3.ipynb": notebook(CELLS),
        "s4.py": CELLS,
        "s5.pdf": "%PDF",
        "s6.zip": "broken",
        "roster.csv": "",
        ".DS_Store": "",
    }
    found = read({wrapper + path: text for path, text in files.items()} | {"__MACOSX/._s1": ""}, name)
    assert list(found) == ["s1", "s2", "s3", "s4", "s5.pdf", "s6"]
    assert [student for student, submission in found.items() if submission.problem] == ["s5.pdf", "s6"]


def test_a_stray_file_does_not_hide_the_class_beside_it(read):
    found = read({"all.zip": zipped({"s1/cells.py": CELLS, "s2/cells.py": CELLS}), "s3.pdf": ""})
    assert list(found) == ["s1", "s2", "s3.pdf"]


@pytest.mark.parametrize("path", ["s1/cells.py", "s1/exercises/cells.py", "s1/tiny/lab.ipynb", "s1.ipynb"])
def test_a_class_may_have_one_student(read, path):
    assert list(read({path: notebook(CELLS) if path.endswith("ipynb") else CELLS})) == ["s1"]


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("s1", {"cells.py": CELLS, "memory.py": MEMORY, "backup/cells.py": CELLS}),
        (
            "s1",
            {"exercises/cells.py": CELLS, "tests/test_cells.py": "", "conftest.py": "", "lab.ipynb": "{}"},
        ),
        ("s1.zip", {"s1/exercises/cells.py": CELLS}),
    ],
)
def test_a_single_submission_is_sent_to_check(read, name, files):
    with pytest.raises(InputError, match="grader check"):
        read(files, name)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("empty", "no submissions"),
        ("bad.zip", "damaged"),
        ("a.ipynb", "grader check"),
        ("a.pdf", "neither"),
        ("x", "not exist"),
    ],
)
def test_what_is_no_class_is_bad_input(tmp_path, lesson, name, cause):
    write(tmp_path, {"empty/roster.csv": "", "bad.zip": "PK", "a.ipynb": "", "a.pdf": ""})
    with pytest.raises(InputError, match=cause):
        read_class(tmp_path / name, lesson)


@pytest.mark.parametrize("out", ["out", "build/out"])
def test_the_output_folder_is_no_student(tmp_path, lesson, out):
    write(tmp_path, {"s1/cells.py": CELLS, "s2/cells.py": CELLS, f"{out}/results/s1.json": "{}"})
    assert [entry.student for entry in read_class(tmp_path, lesson, ignore=[tmp_path / out])] == ["s1", "s2"]


def test_names_are_unique_and_safe(read):
    folders = ["s1", "S1", "s1~2", "a:b?", "CON", "é" * 200]
    found = read({f"{name}/cells.py": CELLS for name in folders} | {"s1.zip": zipped({})}, "class.zip")
    assert set(found) == {"S1", "s1~2", "s1~3", "s1~4", "a_b_", "_CON", "é" * 60}
    assert "s1.zip is graded as s1~4" in found["s1~4"].notes[0]


def test_zips_from_macos_and_windows_keep_their_names(tmp_path, lesson):
    data = zipped({"xxxxxx/cells.py": CELLS, "s2\\cells.py": CELLS}).replace(b"xxxxxx", "李明".encode())
    entries = read_class(write(tmp_path, {"class.zip": data}) / "class.zip", lesson)
    assert [(entry.student, list(entry.read().modules)) for entry in entries] == [
        ("s2", ["cells"]),
        ("李明", ["cells"]),
    ]


def test_threads_can_read_one_zip_at_once(tmp_path, lesson):
    work = {f"s{n}": {"hw/cells.py": f"{CELLS}# {n}"} for n in range(40)}
    entries = read_class(build("canvas", tmp_path, work).path, lesson)
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(lambda entry: entry.read().modules["cells"][0][1], entries * 2))
    assert texts == [files["hw/cells.py"] for files in work.values()] * 2


@pytest.mark.parametrize(
    ("name", "student", "late"),
    [
        ("team_1_40117_9001234_cells.py", "40117", False),
        ("team_1_LATE_40117_9001234_cells.py", "40117", True),
        ("ada_40117_9001234_2026_cells.py", "40117", False),
        ("quillada_40117_9001234_20261005_cells.py", "40117", False),
        ("quillada_40117_9001234_202610051430_2_cells.py", "40117", False),
        ("quillada_40117_9001234_123456789_cells.py", "40117", False),
        ("quillada_117_9001_20261005_cells.py", "117", False),
        ("team_101_40117_9001234_cells.py", "40117", False),
        ("team_2026_40117_9001234_20261005_cells.py", "40117", False),
        ("ada_40117_9001234_x_LATE_1_2_cells.py", "40117", False),
        ("LATE_anon_x7Kp2_9001234_cells.py", "x7Kp2", True),
    ],
)
def test_canvas_names_are_read_whatever_numbers_they_hold(read, name, student, late):
    submission = read({name: CELLS})[student]
    assert (submission.origin.marked_late, submission.problem) == (late, None)


def test_the_other_files_of_a_canvas_download_tell_which_number_is_the_file_id(read):
    names = [
        "team_5150_40117_9001234_cells.py",
        "bo_118_9001301_123456789_cells.py",
        "cy_40119_9001400_cells.py",
    ]
    assert list(read(dict.fromkeys(names, CELLS))) == ["118", "40117", "40119"]


def test_canvas_partners_may_share_their_files(read):
    files = {"9001234_cells.py": CELLS, "9001235_memory.py": MEMORY}
    found = read({f"{who}_{name}": text for who in ("ada_40117", "bo_40118") for name, text in files.items()})
    assert {student: sorted(s.modules) for student, s in found.items()} == {
        "40117": ["cells", "memory"],
        "40118": ["cells", "memory"],
    }


def test_the_members_of_a_brightspace_group_upload_one_submission(read):
    [submission] = read(
        {
            "77-88120 - Group 1 - Ada Quill - Oct 5, 2026 914 PM/cells.py": CELLS,
            "77-88120 - Group 1 - Bo Fern - Oct 5, 2026 920 PM/memory.py": MEMORY,
        }
    ).values()
    assert (sorted(submission.modules), submission.origin.ids["group"]) == (["cells", "memory"], "Group 1")


@pytest.mark.parametrize("pattern", ["{}_2026_1005_lab", "lab_2026_1005_{}"])
def test_dated_names_are_not_taken_for_canvas(read, pattern):
    students = [pattern.format(name) for name in ("ada", "bo")]
    assert list(read({f"{student}.ipynb": notebook(CELLS) for student in students})) == students


def test_moodle_joins_a_students_files_and_text(read):
    found = read(
        {
            "Ada Quill_aq_7_5501_assignsubmission_file_cells.py": CELLS,
            "Ada Quill_aq_7_5501_assignsubmission_onlinetext_onlinetext.html": "",
            "Participant_5502_assignsubmission_file_/cells.py": CELLS,
            "by email/cells.py": CELLS,
        }
    )
    assert {student: list(s.modules) for student, s in found.items()} == {
        "5501": ["cells"],
        "5502": ["cells"],
        "by email": ["cells"],
    }


@pytest.mark.parametrize("layout", [downloads.blackboard, downloads.brightspace])
@pytest.mark.parametrize(
    ("second", "modules", "time"),
    [
        ({"cells-1.py": CELLS_HALF}, {"cells": CELLS_HALF, "memory": MEMORY}, LATE),
        ({"lab.ipynb": notebook(CELLS + MEMORY)}, {NOTEBOOK: CELLS + MEMORY}, LATE),
        ({"cells.py": CELLS_STUB}, {"cells": CELLS, "memory": MEMORY}, ON_TIME),
        ({"report.pdf": ""}, {"cells": CELLS, "memory": MEMORY}, ON_TIME),
    ],
)
def test_the_latest_copy_of_each_piece_of_work_counts(read, layout, second, modules, time):
    first = layout(Person("ada", 0), {"cells.py": CELLS, "memory.py": MEMORY})
    [submission] = read(first | layout(Person("ada", 0, LATE), second)).values()
    assert {name: pieces[0][1] for name, pieces in submission.modules.items()} == modules
    assert submission.origin.submitted_at == time
    assert submission.notes[0].startswith("There are 2 attempts.")


def test_blackboards_receipt_restores_mangled_names(read):
    files = downloads.blackboard(Person("ada", 0), {"x1.bin": CELLS, "memory.py": MEMORY})
    files = {name: text.replace("filename: x1.bin", "filename: cells.py") for name, text in files.items()}
    submission = read({name: text for name, text in files.items() if not name.endswith("memory.py")})["ada"]
    assert submission.modules == {"cells": [("cells.py", CELLS)]}
    assert submission.notes == ["Blackboard's receipt lists memory.py, which the download lacks."]


def test_blackboard_usernames_are_found_without_receipts(read):
    files = {f"Week_5_{user}_attempt_2026-10-05-21-14-03_cells.py": CELLS for user in ("a_quill", "bo")}
    assert list(read(files)) == ["a_quill", "bo"]


@pytest.mark.parametrize(
    ("person", "when", "name", "username", "time"),
    [
        ("Ada Quill", "Oct 5, 2026 120 AM", "Ada Quill", None, datetime(2026, 10, 5, 1, 20)),
        ("aquill - Ada Quill", "Oct 5, 2026 0914 PM", "Ada Quill", "aquill", ON_TIME),
        ("aq12 Ada Quill", "5 October, 2026 21_14", "Ada Quill", "aq12", ON_TIME),
        ("de Silva Ana-Bo", "Oct 5, 2026 1205 AM", "de Silva Ana-Bo", None, datetime(2026, 10, 5, 0, 5)),
        ("Ada Quill", "5 août 2026 914", "Ada Quill", None, datetime(2026, 8, 5, 9, 14)),
        ("Ada Quill", "5 oktober 2026 2114", "Ada Quill", None, ON_TIME),
        ("Ada Quill", "Oct 5, 2026 914 p.m.", "Ada Quill", None, ON_TIME),
        ("Ada Quill", "5 Brumaire 2026 914", "Ada Quill", None, None),
    ],
)
def test_brightspace_names_and_times(read, person, when, name, username, time):
    submission = read({f"310045-88120 - {person} - {when} - cells - Copy.py": CELLS})["310045"]
    origin = submission.origin
    assert (origin.name, origin.ids.get("username"), origin.submitted_at) == (name, username, time)
    assert list(submission.modules) == ["cells"] and bool(submission.notes) == (time is None)


METADATA = """---
submission_700123:
  :submitters:
  - :name: Ada Quill
    :sid: 007
    :email: aquill@example.edu
  - :name: 'null'
    :sid:
    :email: bo@example.edu
  :created_at: &1 2026-10-05 14:14:00.123456000 -07:00
  :results: !ruby/hash:Results {":name": x}
  :history:
  - :created_at: 2020-01-01 00:00:00 Z
submission_700124:
  :submitters: null
  :created_at: *1
"""


def test_a_gradescope_student_who_is_listed_without_a_folder_is_kept(read):
    found = read({"submission_700124/cells.py": CELLS, "submission_metadata.yml": METADATA})
    assert (found["700123"].origin.name, bool(found["700123"].problem)) == ("Ada Quill", True)


def test_gradescope_groups_and_rubys_yaml(read):
    files = {f"submission_{n}/cells.py": CELLS for n in (700123, 700124)}
    group, nameless = read(files | {"submission_metadata.yml": METADATA}).values()
    assert group.origin.ids == {"id": "700123", "sid": "007", "email": "aquill@example.edu"}
    assert group.origin.partners == [{"name": "null", "email": "bo@example.edu"}]
    assert (
        group.origin.submitted_at
        == nameless.origin.submitted_at
        == ON_TIME.replace(microsecond=123456, tzinfo=UTC)
    )
    assert "does not say whose" in nameless.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"), [("a: [}", "damaged at line 1"), ("[" * 200, "nested too deeply")]
)
def test_broken_gradescope_metadata_drops_nobody(read, text, cause):
    submission = read({"submission_700123/cells.py": CELLS, "submission_metadata.yml": text})["700123"]
    assert list(submission.modules) == ["cells"] and cause in submission.notes[0]
