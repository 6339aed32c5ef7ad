"""Lines for the other example lessons: attention, and NumPy code with methods and gaps as tasks."""

import pytest

from grader.grading.suite import Suite
from grader.kit.checks.attempt import attempt
from grader.kit.diagnosis.explain import explain
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.release.recordings import recording

SLIPS = {
    "attention": [
        ("attention", "softmax(scores, dim=-1)", "softmax(scores, dim=-2)"),
        ("causal_mask", "] > position[", "] >= position["),
    ],
    "softmax": [
        ("softmax", "E.sum(axis=1,", "E.sum(axis=0,"),
        ("train_step", "(P - np.eye(len(b))[y]) / len(y)", "(P + np.eye(len(b))[y]) / len(y)"),
        ("Value.tanh", "1 - result**2", "1 - result"),
    ],
}


@pytest.mark.parametrize("lesson", SLIPS)
def test_a_slip_is_located_on_its_own_line(lesson):
    suite = Suite(load_lesson(DEFAULT_LESSON / "examples" / lesson))
    for name, right, wrong in SLIPS[lesson]:
        task = next(task for task in suite.tasks if task.name == name)
        recorded, source = recording(suite, task), suite.solutions[task.module].text.replace(right, wrong)
        work = suite.trusted_work(suite.sources() | {task.module: [(f"{task.module}.py", source)]})
        ask = suite.asker(work, task)
        made = attempt(suite.checks_of(task, "public"), suite.student(task, ask, "public"), every_case=True)
        account = explain(task, made, ask, recorded)
        assert [wrong in place.code for place in account.places] == [True], account.text()
