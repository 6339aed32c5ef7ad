"""One term from end to end: real grading and real Chromium, with a stand-in for Canvas."""

import pytest

from grader.grades.folder import Folder

from ..support.browser import browser as browser
from ..support.browser import opened, press, save_marks
from ..support.canvas_site import TOKEN, running_canvas
from ..support.classes import make_lesson, run_here
from ..support.small import LAYERS, VECTORS

# The right numbers, without a gradient for the bias.
NO_GRADIENT = LAYERS.replace("+ b", "+ b.detach()")
# For each student: their name, their layers.py, their explanation, and when it came.
CLASS = {
    101: ("Ada Quill", LAYERS, "Both rows are divided by their lengths.", "2025-10-05T20:00:00Z"),
    102: ("Bo Fern", LAYERS, "The angle does not change.", "2025-10-07T09:00:00Z"),
    103: ("Cy Moss", NO_GRADIENT, "It just does.", "2025-10-05T21:00:00Z"),
}
ADA, BO, CY = "ada-quill-canvas101", "bo-fern-canvas102", "cy-moss-canvas103"
LATE = ["--due", "2025-10-05", "--timezone", "UTC", "--late-penalty", "10"]


def mark(browser, out, marker, points):
    """Give each answer its points with the keyboard, and comment on the weakest."""
    students = {text: user for user, (_, _, text, _) in CLASS.items()}
    with opened(browser, out / "marking" / f"{marker}.html") as tab:
        for _ in CLASS:
            user = students[tab.inner_text("#text")]
            if user == 103:
                press(tab, "c", *f"{marker} asks why", "Escape")
            press(tab, "p", *points[user], "Enter")
        # A marker who saves twice sends two files.
        for name in (f"marks-{marker}.json", f"marks-{marker} (1).json"):
            save_marks(tab, out / name)


@pytest.mark.long
def test_a_term(tmp_path, browser, monkeypatch, capsys):
    def grader(*arguments):
        status, said = run_here(*arguments), "".join(capsys.readouterr())
        assert status == 0, said
        return said

    def finals():
        return [grade.final for grade in Folder(out).grades()]

    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    lesson, work, out = make_lesson(tmp_path / "lesson"), tmp_path / "class", tmp_path / "graded"
    # The lesson's tests are faulty at first: they forget to look at the gradients.
    mended = {path: path.read_text() for path in lesson.glob("tests/*/test_layers.py")}
    for path, text in mended.items():
        path.write_text(text.replace("agrees(case, gradients)", "agrees(case)"))
    grade = ["grade", work, "--out", out, "--lesson", lesson, "--jobs", "1"]

    with running_canvas() as canvas:
        canvas.assignment["points_possible"] = 12
        canvas.enrol(104, "Di Reed")
        for user, (name, layers, text, time) in CLASS.items():
            canvas.enrol(user, name)
            files = {"vectors.py": VECTORS, "layers.py": f"{layers}COSINES_EXPLANATION = {text!r}\n"}
            canvas.hand_in(user, files, at=time)

        grader("canvas", "fetch", canvas.address, "--out", work)
        grader(*grade, *LATE, "--explanation-points", "2")
        assert finals() == [None, None, None]

        grader("mark", out, "--marker", "ann,ben", "--by", "none", "--lesson", lesson)
        mark(browser, out, "ann", {101: "2", 102: "2", 103: "0.5"})
        mark(browser, out, "ben", {101: "2", 102: "1", 103: "0.5"})
        assert "ann gives 2, ben gives 1" in grader("report", out)
        assert finals() == [12, None, 10.5]

        with (out / "overrides.csv").open("a") as file:
            file.write(f"{BO},COSINES_EXPLANATION,1.5\n")
        grader("report", out)
        assert finals() == [12, 9.2, 10.5]
        with (out / "overrides.csv").open("a") as file:
            file.write(f"{BO},,,2 days,,Agreed by email\n")
        assert f"{BO}: 9.2 -> 11.5 (+2.3)\n    Comment" in grader("report", out)

        for path, text in mended.items():
            path.write_text(text)
        said = grader(*grade)
        assert "1 grade moved: 0 up, 1 down" in said
        assert f"{CY}: 10.5 -> 9.5 (-1)\n    The tests changed: layers.affine 3 -> 2, now fails" in said
        assert "--keep-higher" in said

        grader("canvas", "post", out, canvas.address)
        assert set(canvas.grades().values()) == {None}
        for _ in range(2):
            grader("canvas", "post", out, canvas.address, "--confirm", "--zero-missing")
        assert canvas.grades() == {101: 12, 102: 11.5, 103: 9.5, 104: 0}
        assert [len(canvas.pages(user)) for user in CLASS] == [1, 1, 1]
        (page,) = canvas.pages(103)
        assert [page.count(f"{marker} asks why") for marker in ("ann", "ben")] == [1, 1]

    assert (
        grader("explain", out, ADA).count("Score of layers.COSINES_EXPLANATION: 2 (marked by ann and ben)")
        == 1
    )
    assert [entry.state.so_far for entry in Folder(out).history.entries(CY)] == [10, 10.5, 9.5]
