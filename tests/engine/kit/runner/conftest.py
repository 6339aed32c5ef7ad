import pytest

from grader.grading.suite import Suite
from grader.lesson import load_lesson
from grader.release.folder import folder_files
from tests.engine.support.student_folder import Folder, WarmPython, bare_python

from ...support.authoring import SMALL


@pytest.fixture(scope="package")
def suite():
    return Suite(load_lesson(SMALL))


@pytest.fixture(scope="package")
def files(suite):
    return folder_files(suite)


@pytest.fixture(scope="package")
def python(tmp_path_factory):
    with WarmPython(bare_python(tmp_path_factory.mktemp("bare"))) as python:
        yield python


@pytest.fixture
def folder(files, python, tmp_path):
    return Folder(tmp_path / "handout", files, python, SMALL)
