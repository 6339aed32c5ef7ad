"""What `Grader.grade` tells a caller who may be stopped at any moment."""

import msgspec

from grader.grading.grader import Grader

from ..support.small import LAYERS, copy_lesson, submission


def test_every_score_is_told_before_anything_is_explained(tmp_path):
    told, work = [], submission(layers=LAYERS.replace("W.T + b", "W.T - b"))
    with Grader(copy_lesson(tmp_path / "lesson")) as grader:
        result = grader.grade(work, on_progress=lambda *state: told.append(state))
        assert msgspec.to_builtins(result) == msgspec.to_builtins(grader.grade(work))
    assert [(so_far.score, len(left)) for so_far, left in told] == [(0, 4), (2, 3), (4, 2), (4, 1), (7, 0)]
    for so_far, left in told:
        assert [task.id for task in so_far.tasks if task.status == "needs_review"] == left
    assert result.tasks[2].account and not told[-1][0].tasks[2].account
