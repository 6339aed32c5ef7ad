"""Submissions that try to gain something from intake, or to stall it; and fuzzing."""

import ast
import io
import os
import stat
import tempfile
import zipfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from grader.errors import InputError
from grader.intake import limits, read_class, read_submission
from grader.intake.submission import Submission

from ..support.downloads import notebook, write, zipped
from ..support.intake_lesson import CELLS, MEMORY, make_lesson, notebook_pieces

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
fuzz = settings(max_examples=120, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    return make_lesson(tmp_path_factory.mktemp("lesson"))


def read_zip(data, lesson):
    with tempfile.TemporaryDirectory() as folder:
        return read_submission(write(Path(folder), {"s1.zip": data}) / "s1.zip", lesson)


@posix_only
def test_links_gain_nothing(tmp_path, lesson):
    write(tmp_path, {"honest/cells.py": CELLS, "file/memory.py": MEMORY, "folder/notes.txt": ""})
    (tmp_path / "file/cells.py").symlink_to(lesson.root / "solutions/cells.py")
    (tmp_path / "folder/exercises").symlink_to(lesson.root / "solutions")
    (tmp_path / "whole").symlink_to(tmp_path / "honest")
    found = {entry.student: entry.read() for entry in read_class(tmp_path, lesson)}
    assert list(found["file"].modules) == ["memory"] and "is a link" in found["file"].notes[0]
    assert "is a link" in found["folder"].problem and "is a link" in found["whole"].problem


@posix_only
def test_the_link_that_the_user_names_is_followed(tmp_path, lesson):
    (tmp_path / "s1").symlink_to(lesson.root / "solutions")
    submission = read_submission(tmp_path / "s1", lesson)
    assert (submission.student, list(submission.modules)) == ("s1", ["cells", "memory"])


@posix_only
@pytest.mark.parametrize("name", ["cells.py", "work.zip"])
def test_a_pipe_is_not_opened(tmp_path, lesson, name):
    os.mkfifo(tmp_path / name)
    assert "not a regular file" in read_submission(tmp_path, lesson).problem
    assert "not a regular file" in read_submission(tmp_path / name, lesson).problem


def test_an_entry_that_vanishes_is_reported(tmp_path, lesson):
    entries = read_class(write(tmp_path, {"s1.py": CELLS, "s2.py": CELLS}), lesson)
    (tmp_path / "s1.py").unlink()
    assert "cannot be read" in entries[0].read().problem


def with_link():
    info = zipfile.ZipInfo("cells.py")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({info: "../solutions/cells.py"})


def patched(data, offset, value):
    """Overwrite a field of the first member's record in the index."""
    at = data.index(b"PK\1\2") + offset
    return data[:at] + value + data[at + len(value) :]


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth else {"cells.py": CELLS})


HOSTILE = {
    "leads out": lambda: zipped({"a/../../cells.py": CELLS}),
    "leads out of its folder": lambda: zipped({"/tmp/cells.py": CELLS}),
    "is a link": with_link,
    "is encrypted": lambda: patched(zipped({"cells.py": CELLS}), 8, b"\1"),
    "larger than the limit of 1 MB": lambda: zipped({"cells.py": bytes(2 * limits.MB)}),
    "damaged": lambda: patched(zipped({"cells.py": bytes(limits.MB // 2)}), 24, b"\xff\0\0\0"),
    "expands more than 100 times": lambda: zipped({"a.zip": bytes(2 * limits.MB)}),
    "compression method": lambda: zipped({"cells.py": CELLS}, zipfile.ZIP_BZIP2),
    "nested more than 4 deep": lambda: nested(4),
    "more than 50 zips": lambda: zipped({f"{n}.zip": zipped({}) for n in range(60)}),
    "more than 40 folders deep": lambda: zipped({"a/" * 20_000 + "cells.py": CELLS}),
}


@pytest.mark.parametrize("cause", HOSTILE)
def test_a_hostile_zip_is_refused_with_its_cause(lesson, cause):
    submission = read_zip(HOSTILE[cause](), lesson)
    assert cause in submission.problem and submission.modules == {}


def test_too_many_members_are_refused(lesson, monkeypatch):
    monkeypatch.setattr(limits, "MEMBERS", 100)
    assert "too many files" in read_zip(zipped({f"{n}": "" for n in range(101)}), lesson).problem


def test_a_zip_cannot_plant_a_file_on_a_classmate(tmp_path, lesson):
    files = {"s1/memory.py": MEMORY, "s2/../s1/cells.py": CELLS, "../s1/cells.py": CELLS}
    found = {entry.student: entry.read() for entry in read_class(write(tmp_path / "c.zip", files), lesson)}
    assert list(found.pop("s1").modules) == ["memory"]
    assert ["leads out" in submission.problem for submission in found.values()] == [True, True]


def test_a_large_environment_costs_nothing(lesson):
    files = {f"env/lib/site-packages/p{n}/memory.py": "" for n in range(5000)} | {"hw/cells.py": CELLS}
    submission = read_zip(zipped({"hw.zip": zipped(files, zipfile.ZIP_STORED)}), lesson)
    assert (list(submission.modules), submission.notes) == (["cells"], [])


def test_a_bundled_library_cannot_crowd_out_the_work(lesson):
    submission = read_zip(zipped({f"lib/m{n}.py": "" for n in range(600)} | {"z/z/cells.py": CELLS}), lesson)
    assert list(submission.modules) == ["cells"] and "too much code" in submission.notes[0]


@pytest.mark.parametrize("unit", ["(", "-", '"""\\', "a.", " ", "\\\n", "x = "])
def test_source_that_would_break_the_parser_is_only_passed_on(lesson, unit):
    text = CELLS + unit * 50_000 + "?x"
    submission = read_zip(zipped({"work.py": text, "lab.ipynb": notebook(text)}), lesson)
    assert submission.modules["work"] == [("work.py", text)]


def assert_well_formed(submission):
    assert msgspec.json.decode(msgspec.json.encode(submission), type=Submission) == submission
    assert bool(submission.modules) != bool(submission.problem)
    assert all(part.isidentifier() for name in submission.modules for part in name.split("."))


SOUND_ZIP = zipped(
    {"é/cells.py": CELLS, "a.zip": zipped({"lab.ipynb": notebook(MEMORY)}, zipfile.ZIP_STORED)}
)


@fuzz
@given(st.lists(st.tuples(st.integers(0, len(SOUND_ZIP) - 1), st.binary(max_size=4)), min_size=1, max_size=4))
def test_fuzzed_zips_never_raise(lesson, changes):
    data = io.BytesIO(SOUND_ZIP)
    for offset, replacement in changes:
        data.seek(offset)
        data.write(replacement)
    assert_well_formed(read_zip(data.getvalue(), lesson))


def joined(*parts, max_size):
    return st.lists(st.sampled_from(parts), min_size=1, max_size=max_size).map("".join)


PATHS = joined(
    *(
        "/",
        "/",
        "\\",
        "..",
        ".",
        " ",
        "s1",
        "S1",
        "é",
        "ß",
        "²",
        "\n",
        "cells",
        ".py",
        ".ipynb",
        ".zip",
        " (1)",
    ),
    *("a_401_9001_", "_5_assignsubmission_file", "L_u_attempt_2026-19-05-21-14-03", "_", ".txt", "timestamp"),
    *("1-2 - A - Oct 5, 2026 914 PM", "submission_7", "submission_metadata.yml", "cells.py", "/cells.py"),
    max_size=5,
)
CONTENTS = st.sampled_from([CELLS, notebook(CELLS), SOUND_ZIP, "0001-01-01 00:00 +0100"]) | st.binary(
    max_size=8
)


@fuzz
@given(st.dictionaries(PATHS, CONTENTS, min_size=1, max_size=6))
def test_fuzzed_classes_give_safe_distinct_students(lesson, files):
    with tempfile.TemporaryDirectory() as folder:
        try:
            entries = read_class(write(Path(folder) / "class.zip", files), lesson)
        except InputError as error:
            assert "no submissions" in str(error) or "grader check" in str(error)
            return
        assert len({entry.student.casefold() for entry in entries}) == len(entries)
        for entry in entries:
            assert (
                entry.student.isprintable()
                and entry.student[0] != "."
                and not {"/", "\\"} & set(entry.student)
            )
            assert_well_formed(entry.read())


@fuzz
@given(joined(*"%!?\n\n\\'\"#()= x", '"""', "%%time", "%time ", "%%sh", "pip install ", max_size=14))
def test_fuzzed_cells_keep_their_line_numbers(cell):
    assume(cell.strip())
    [(_, python)] = notebook_pieces(notebook(cell))
    assert python.count("\n") == cell.count("\n")


STATEMENTS = joined(
    *("x = (1\n% 2)\n", "x = [x\n!= 2]\n", "x = 1 \\\n% 2\n", "# it's (\n", "x = '\\'('\n", "x %= 2\n"),
    *(
        'x = """\n!a "\n%b?\n"""\n',
        "x = '''\\\n%a'''\n",
        "x = r'\\\\'\n",
        "x = f'{x!r}?'\n",
        "x = 'a\\\n!b'\n",
    ),
    max_size=5,
)


@fuzz
@given(STATEMENTS, st.sampled_from(["!ls '(", '%cd "', "x?"]), STATEMENTS)
def test_a_magic_between_statements_changes_neither(before, magic, after):
    [(_, python)] = notebook_pieces(notebook(f"{before}{magic}\n{after}"))
    assert ast.dump(ast.parse(python)) == ast.dump(ast.parse(f"{before}pass\n{after}"))
