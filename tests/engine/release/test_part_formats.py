"""An instructor's own part, graded through nbgrader and the Gradescope bundle."""

import json
import shutil
import zipfile

import pytest

from grader.cli.release import Format, release
from grader.platforms.gradescope.run import run

from ..support.authoring import Draft
from ..support.nbgrader_course import environment, grades, nbgrader

pytestmark = pytest.mark.long


def released(tmp_path, format):
    draft = Draft(tmp_path / "lesson")
    draft.write("../week2.toml", 'tasks = ["layers"]\ntotal = 50\n')
    release(tmp_path / "out", format, lesson=draft.root, part=str(tmp_path / "week2.toml"))
    (tmp_path / "week2.toml").unlink()
    return draft


def test_the_bundle_carries_the_part(tmp_path):
    draft, root = released(tmp_path, Format.gradescope), tmp_path / "root"
    zipfile.ZipFile(tmp_path / "out/autograder.zip").extractall(root / "source")
    (root / "submission").mkdir()
    shutil.copy(draft.root / "solutions/layers.py", root / "submission")
    run(root)
    assert json.loads((root / "results/results.json").read_text())["score"] == 50


def test_the_course_carries_the_part(tmp_path):
    released(tmp_path, Format.nbgrader)
    course, name = tmp_path / "out", "vectors-week2"
    with environment(tmp_path):
        nbgrader(course, "generate_assignment", name)
        assert "torch.sqrt" not in (course / f"release/{name}/{name}.ipynb").read_text()
        shutil.copytree(course / "source", course / "submitted/ada")
        nbgrader(course, "autograde", name)
    assert sum(score for _, score, _ in grades(course, name, "ada").values()) == 50
