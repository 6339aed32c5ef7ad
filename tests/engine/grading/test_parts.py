"""Grading and handing out one part of a lesson."""

import pytest

from grader.grading.grader import Grader
from grader.grading.suite import Suite
from grader.intake.submission import Submission
from grader.lesson import load_lesson
from tests.engine.support.authoring import Draft


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    draft = Draft(tmp_path_factory.mktemp("parts") / "lesson")
    draft.append("lesson.toml", '\n[parts.second]\nseparate = true\ntasks = ["layers"]\ntotal = 20\n')
    draft.write("tests/public/layer_probes.py", "")
    draft.edit("tests/public/test_layers.py", "from . import inputs", "from . import inputs, layer_probes")
    return draft


@pytest.fixture(scope="module")
def grader(draft):
    with Grader(load_lesson(draft.root, "second")) as opened:
        yield opened


@pytest.mark.parametrize("copied", ["right", "wrong", "stub", "missing"])
def test_what_was_to_be_copied_in_earns_nothing_and_costs_nothing(grader, copied):
    modules = grader.suite.sources(keep=["affine", "cosines"] if copied == "stub" else None)
    if copied == "missing":
        del modules["vectors"]
    if copied == "wrong":
        modules["vectors"] = [("vectors.py", modules["vectors"][0][1].replace("x / row", "x * row"))]
    result = grader.grade(Submission(student="s", modules=modules))
    assert (result.part, result.score, result.max_score) == ("second", 20, 20)
    assert [task.id for task in result.tasks] == ["layers.affine", "layers.cosines"]
    assert bool(result.tasks[1].stand_ins) == (copied != "right")


def test_the_default_part_hands_out_no_test_of_a_separate_one(draft, grader):
    names = {path.name for path in Suite(draft.load()).public_files()}
    assert names == {"__init__.py", "inputs.py", "test_vectors.py"}
    assert {path.name for path in grader.suite.public_files()} == names | {
        "test_layers.py",
        "layer_probes.py",
    }
