"""The second homework's folder, used as a student uses it."""

import pytest

from grader.grading.suite import Suite
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.release.folder import folder_files
from tests.engine.support.student_folder import Folder, WarmPython, bare_python

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def files():
    return folder_files(Suite(load_lesson(None, "deeper")))


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    with WarmPython(bare_python(tmp_path_factory.mktemp("bare"))) as python:
        yield python


@pytest.fixture
def folder(files, python, tmp_path):
    return Folder(tmp_path, files, python, DEFAULT_LESSON)


def test_it_carries_only_what_it_uses(files):
    assert not [name for name in files if "proofs/" in name or name.endswith("/given.py")]


@pytest.mark.parametrize("cell", ["stub", "wrong"])
def test_a_task_is_checked_without_the_optional_answer(folder, files, cell):
    folder.solve().edit("cells", "cat([h, x])", "cat([x, h])")
    if cell == "stub":
        (folder.path / "exercises/cells.py").write_bytes(files["exercises/cells.py"])
    status, screen = folder.pytest("--task", "lstm_last_states")
    assert status == 0 and "Tasks: 1 passed" in screen
    folder.edit("sequences", "row[:length]", "row")
    assert "its padding changes its state" in folder.pytest("--task", "lstm_last_states")[1]
    folder.edit(
        "sequences", "for x in row:", "nn.LSTMCell(1, 1)(torch.ones(1))\n        for x in row[:length]:"
    )
    assert "there to be written out" in folder.pytest("--task", "lstm_last_states")[1]


@pytest.mark.parametrize("task", ["train_on_stream", "train_tagger", "train_to_recall", "train_on_padded"])
def test_a_repair_shows_its_symptom_and_keeps_the_fault_behind_a_hint(folder, task):
    untouched = folder.pytest("--task", task)[1]
    edited = folder.edit("repairs", "losses = []", "losses = list()").pytest("--task", task)[1]
    for screen in (untouched, edited):
        assert "Expected" in screen and "list of losses" in screen
        assert not any(row in screen for row in ("Likely mistake", "Revisit", "Your line", "Clue"))
    assert "still there" not in folder.pytest("--task", task, "--hint", "2")[1]
    assert "The fault is still there" in folder.pytest("--task", task, "--hint", "3")[1]
