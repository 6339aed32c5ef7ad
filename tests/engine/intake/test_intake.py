"""One submission, as students send it."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from grader.errors import InputError
from grader.intake import read_submission
from grader.kit.loader.outline import NOTEBOOK
from grader.platforms import LAYOUTS

from ..support.downloads import notebook, write, zipped
from ..support.intake_lesson import CELLS, CELLS_HALF, CELLS_STUB, GIVEN, MEMORY, MEMORY_STUB, make_lesson

WORK = {"cells.py": CELLS, "memory.py": MEMORY}
MODULES = {"cells": [("cells.py", CELLS)], "memory": [("memory.py", MEMORY)]}


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    return make_lesson(tmp_path_factory.mktemp("lesson"))


@pytest.fixture(params=["s1", "s1.zip"])
def read(request, tmp_path, lesson):
    return lambda files: read_submission(write(tmp_path / request.param, files), lesson, LAYOUTS)


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


LITTER = {
    "__MACOSX/exercises/._cells.py": b"\0\5\26\7",
    "exercises/._cells.py": b"\0\5\26\7",
    "exercises/.ipynb_checkpoints/cells-checkpoint.py": CELLS + "# old",
    "exercises/__init__.py": '"""Tiny."""\r\n',
    "exercises/given.py": GIVEN,
    ".git/hooks/cells.py": CELLS + "# hook",
    "conftest.py": "def step(): return 1",
    "tests/test_cells.py": "def step(): return 1",
    "setup.py": "raise SystemExit",
    "myenv/pyvenv.cfg": "",
    "myenv/bin/memory.py": "size = 1",
    "other/lib/site-packages/joblib/memory.py": "size = 1",
}


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(WORK, id="flat"),
        pytest.param(under("Домашка/作业 1/exercises", WORK), id="deep"),
        pytest.param({"a.zip": zipped({"b/c.ZIP": zipped(under("exercises", WORK))})}, id="zip in a zip"),
        pytest.param(under("exercises", WORK) | LITTER, id="litter"),
        pytest.param(WORK | {"pyvenv.cfg": "", "bin/activate_this.py": "x = 1"}, id="inside an environment"),
        pytest.param({name: text.replace("\n", "\r\n") for name, text in WORK.items()}, id="CRLF"),
        pytest.param({name: text.encode("utf-8-sig") for name, text in WORK.items()}, id="BOM"),
        pytest.param(WORK | under("again", WORK), id="an identical copy"),
        pytest.param(WORK | {"plots/a_10_200_x.png": "", "plots/b_20_300_x.png": ""}, id="numbered plots"),
    ],
)
def test_the_same_work_reads_the_same(read, files):
    submission = read(files)
    assert submission.modules == MODULES
    assert (submission.student, submission.notes, submission.problem) == ("s1", [], None)


@pytest.mark.parametrize(
    "name",
    [
        *("Cells.py", "CELLS.PY", "cells-1.py", "cells (1).py", "cells(2).py", "cells+(1).py", "cells 2.py"),
        *("cells copy.py", "cells - Copy (2).py", "Copy of cells.py", "cells.py.txt", "cells.py.py"),
    ],
)
def test_a_renamed_module_is_found_and_keeps_its_label(read, name):
    assert read({name: CELLS}).modules == {"cells": [(name, CELLS)]}


@pytest.mark.parametrize(
    ("winner", "loser", "loser_text", "reason"),
    [
        ("cells (1).py", "cells.py", CELLS_STUB, "it has more tasks started"),
        ("backup/cells.py", "cells.py", CELLS_HALF, "it has more tasks started"),
        ("z/work/cells.py", "old/cells.py", CELLS + "#", "the other is named as a backup"),
        ("cells.py", "cells-1.py", CELLS + "#", "it has the plain name"),
        ("cells (10).py", "cells (9).py", CELLS + "#", "it is the later copy"),
        ("z/cells.py", "a/b/cells.py", CELLS + "#", "it lies nearer the top"),
        ("a/cells.py", "b/cells.py", CELLS + "#", "its path sorts first"),
    ],
)
def test_a_stated_rule_picks_between_copies(read, winner, loser, loser_text, reason):
    submission = read({loser: loser_text, winner: CELLS})
    assert submission.modules == {"cells": [(winner.split("/")[-1], CELLS)]}
    assert submission.notes == [f"{winner} is graded, not {loser}: {reason}."]


def test_work_above_a_leftover_raise_counts_as_started(read):
    worked = CELLS_STUB.replace("    raise", "    return x\n    raise")
    assert read({"cells.py": CELLS_STUB, "cells-1.py": worked}).modules["cells"] == [("cells-1.py", worked)]


def test_a_class_that_only_calls_its_base_is_a_stub(read):
    assert read({"memory.py": MEMORY_STUB, "old/memory.py": MEMORY}).modules == {"memory": MODULES["memory"]}


def test_each_notebook_that_answers_something_more_is_read_beside_the_files(read):
    notebooks = {"a.ipynb": (CELLS_STUB, MEMORY), "b.ipynb": (CELLS,), "c.ipynb": (CELLS_HALF,)}
    submission = read(
        {name: notebook(*cells) for name, cells in notebooks.items()} | {"cells.py": CELLS_STUB}
    )
    assert submission.modules == {
        "cells": [("cells.py", CELLS_STUB)],
        NOTEBOOK: [("cell 1", CELLS)],
        f"{NOTEBOOK}2": [("cell 1 of a.ipynb", CELLS_STUB), ("cell 2 of a.ipynb", MEMORY)],
    }
    assert submission.notebook == "b.ipynb"
    assert submission.notes == [
        "a.ipynb is graded too, for Reader.",
        "b.ipynb is graded, not c.ipynb: it has more tasks started.",
    ]


def test_helpers_come_along(read):
    beside = {
        "cells.py": "import shared\nfrom .tools.memory import size\n" + CELLS,
        "utils-1.py": "a = 1",
        "given.py": "SIZE = 4",
        "tools/__init__.py": "",
        "tools/memory.py": "size = 1",
        "old/utils.py": "a = 0",
        "test_mine.py": "assert False",
    }
    submission = read(under("exercises", beside) | {"shared.py": "b = 1", "unrelated.py": "c = 1"})
    assert set(submission.modules) == {"cells", "utils", "given", "tools.__init__", "tools.memory", "shared"}
    assert submission.modules["utils"] == [("utils-1.py", "a = 1")]


def test_a_package_that_holds_tasks_stays_whole(read):
    package = {"__init__.py": "", "core.py": CELLS, "sizes.py": "a = 1"}
    submission = read({"cells.py": "from .impl.core import *"} | under("impl", package))
    assert set(submission.modules) == {"cells", "impl.__init__", "impl.core", "impl.sizes"}


@pytest.mark.parametrize(
    ("name", "module"),
    [("my work.py", "my_work"), ("решение.py", "решение"), ("__notebook__.py", "__notebook__file")],
)
def test_any_file_that_defines_a_task_is_read(read, name, module):
    submission = read({"exercises/cells.py": CELLS_STUB, f"final/{name}": CELLS + MEMORY})
    assert list(submission.modules) == ["cells", module]
    assert f"final/{name} is none of the lesson's files" in submission.notes[0]


def test_a_declared_encoding_is_honoured(read):
    text = "# coding: latin-1\n# café\n" + CELLS
    assert read({"cells.py": text.encode("latin-1")}).modules["cells"] == [("cells.py", text)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CELLS.encode("utf-16"), "not UTF-8 text"),
        (CELLS.encode("utf-16-le"), "null bytes"),
        (b"# coding: hex\n00", "not UTF-8 text"),
        (b"# coding: punycode\n-a", "not UTF-8 text"),
        (b"# coding: raw_unicode_escape\n'\\ud800'", "not UTF-8 text"),
    ],
)
def test_an_undecodable_file_costs_only_itself(read, data, cause):
    submission = read(WORK | {"cells.py": data})
    assert (list(submission.modules), submission.problem) == (["memory"], None)
    assert submission.notes[0].startswith("cells.py was not read") and cause in submission.notes[0]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "is empty"),
        ({"report.pdf": "%PDF"}, "holds report.pdf"),
        ({"given.py": GIVEN}, "holds given.py"),
        ({"work.rar": "Rar!"}, "zip is the only kind"),
        ({"work.zip": "PK"}, "the zip is damaged"),
        ({"lab.ipynb": notebook(CELLS)[:-40], "cells.py": CELLS_STUB}, "is damaged at line"),
    ],
)
def test_an_entry_without_readable_work_has_a_problem(read, files, cause):
    submission = read(files)
    assert cause in submission.problem and submission.modules == {}


def test_untouched_stubs_are_no_problem(read):
    submission = read({"cells.py": CELLS_STUB})
    assert (list(submission.modules), submission.problem) == (["cells"], None)


def test_code_of_another_course_is_remarked_on(read):
    assert read({"hello.py": "print(1)"}).notes == [
        "No file is named as one of the lesson's, and none defines a task."
    ]


@pytest.mark.parametrize("time", ["21:14:03.000000 UTC", "21:14:03", "23:14:03 +0200"])
def test_the_time_comes_from_timestamp_txt(read, time):
    submission = read(under("tiny", WORK | {"timestamp.txt": f"2026-10-05 {time}\n"}))
    assert submission.origin.submitted_at == datetime(2026, 10, 5, 21, 14, 3, tzinfo=UTC)


def test_a_zones_abbreviation_is_kept_for_the_policy_to_read(read):
    origin = read(WORK | {"timestamp.txt": "2026-10-05 21:14:03 CEST"}).origin
    assert (origin.submitted_at.isoformat(), origin.zone) == ("2026-10-05T21:14:03", "CEST")


def test_an_ambiguous_timestamp_is_not_guessed(read):
    submission = read(WORK | {"timestamp.txt": "05/10/2026 21:14"})
    assert submission.origin.submitted_at is None and "holds no time" in submission.notes[0]


@pytest.mark.parametrize(
    ("name", "student", "system"),
    [
        ("cells.py", "cells", "folder"),
        ("quillada_40117_9001234_cells-1.py", "40117", "canvas"),
        ("Ada Quill_5501_assignsubmission_file_cells.py", "5501", "moodle"),
        ("Lab_aquill_attempt_2026-10-05-21-14-03_cells.py", "aquill", "blackboard"),
        ("310045-88120 - Ada Quill - Oct 5, 2026 914 PM - cells.py", "310045", "brightspace"),
    ],
)
def test_a_lone_file_is_a_submission(tmp_path, lesson, name, student, system):
    submission = read_submission(write(tmp_path, {name: CELLS}) / name, lesson, LAYOUTS)
    assert (submission.student, submission.origin.system) == (student, system)
    assert list(submission.modules) == ["cells"]


def test_one_students_files_from_a_flat_download_are_a_submission(read):
    submission = read({"ada_40117_9001_cells.py": CELLS, "ada_40117_9002_memory.py": MEMORY})
    assert submission.modules == MODULES


def test_a_missing_path_is_bad_input(tmp_path, lesson):
    with pytest.raises(InputError, match="does not exist"):
        read_submission(tmp_path / "nobody", lesson)


def test_intake_does_not_import_torch():
    code = "import sys, grader.intake; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_numbered_files_with_different_tasks_are_no_copies(read):
    modules = read({"part-1.py": CELLS, "part-2.py": MEMORY}).modules
    assert list(modules.values()) == [[("part-1.py", CELLS)], [("part-2.py", MEMORY)]]


def test_an_empty_module_is_remarked_on(read):
    assert read(WORK | {"cells.py": ""}).notes == ["cells.py is empty."]


def test_the_secret_that_nbgrader_adds_is_never_taken_in(tmp_path, lesson):
    files = {"cells.py": CELLS_STUB, "submission_secret.txt": "0" * 64}
    submission = read_submission(write(tmp_path / "ada", files), lesson, LAYOUTS)
    assert (submission.attachments, submission.files, submission.doubts) == ({}, {}, [])
