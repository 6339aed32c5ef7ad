"""The table of a student's own run, from their files to the marker."""

import pytest

from grader.grades.results import write_result
from grader.grading.grader import Grader
from grader.lesson import load_lesson

from ..support.browser import browser as browser
from ..support.browser import opened, press
from ..support.handing_in import grade_files
from ..support.marking import write_pages
from ..support.small import LAYERS, VECTORS, copy_lesson

TABLE = "length   cosine\n------   ------\n     2   <b>0.5"
WORK = {"exercises/vectors.py": VECTORS, "exercises/layers.py": LAYERS + 'COSINES_EXPLANATION = "So."\n'}


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    manifest = copy_lesson(tmp_path_factory.mktemp("tables") / "lesson").root / "lesson.toml"
    text = manifest.read_text().replace('_EXPLANATION"', '_EXPLANATION"\ntable = "runs/cosines.txt"')
    manifest.write_text(text)
    with Grader(load_lesson(manifest.parent)) as grader:
        yield grader


@pytest.mark.parametrize(
    ("path", "content", "table"),
    [
        ("exercises/runs/cosines.txt", f"\ufeff{TABLE}\n".replace("\n", "\r\n").encode(), TABLE),
        ("runs/cosines.txt", b"\x1b[2J\xff", "\\x1b[2J\ufffd"),
        ("runs/cosines.txt", b"9" * 100_000, "9" * 3997 + "..."),
    ],
    ids=["from Windows", "not text", "too long"],
)
def test_a_table_arrives_as_plain_text_of_limited_size(grader, tmp_path, path, content, table):
    assert grade_files(grader, tmp_path, WORK | {path: content}).explanations[0].table == table


def test_the_marker_sees_each_students_table_or_that_there_is_none(grader, tmp_path, browser):
    for student, files in {"a": WORK | {"runs/cosines.txt": TABLE}, "b": WORK}.items():
        write_result(tmp_path / "out", grade_files(grader, tmp_path / student, files))
    seen = set()
    with opened(browser, write_pages(tmp_path / "out", "ann", comments=True)["ann"]) as tab:
        for _ in "ab":
            seen.add((tab.inner_text("#run"), tab.text_content("#table")))
            press(tab, "ArrowRight")
    assert seen == {("The student's own run:", TABLE), ("No run of this experiment was handed in.", "")}
