import tomllib
from pathlib import Path

import pytest

from grader.lesson import load_lesson
from grader.release.writing import write_files
from grader.verify.adopting import adopt

from .notebooks import files

ASSIGNMENT = tomllib.loads(Path(__file__).with_name("assignment.toml").read_text())


def written(folder, files):
    write_files(folder, {name: text.encode() for name, text in files.items()})
    return folder


def adopted(source, starter=None):
    """Return the lesson that `grader new --from` makes beside `source`, and what it says."""
    draft = adopt(source, starter, "imported")
    write_files(source.with_name("lesson"), draft.files)
    return load_lesson(source.with_name("lesson")), draft.notes


def rows(result):
    return {task.id.rpartition(".")[2]: task for task in result.tasks}


@pytest.fixture(scope="session")
def notebook_lesson(tmp_path_factory):
    lesson, notes = adopted(written(tmp_path_factory.mktemp("notebooks") / "ps1", files()))
    assert notes == []
    return lesson


@pytest.fixture
def work(tmp_path):
    """Write a student's files, with replacements made in them."""

    def write(files, *edits):
        for old, _ in edits:
            assert any(old in text for text in files.values()), old
        for old, new in edits:
            files = {name: text.replace(old, new, 1) for name, text in files.items()}
        return written(tmp_path / f"student{len(list(tmp_path.iterdir()))}", files)

    return write
