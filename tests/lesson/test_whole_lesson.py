"""The lesson as the instructor's commands see it."""

import csv
import re
from pathlib import Path

import pytest

from grader.grading.grader import Grader
from grader.intake import read_class, read_submission
from grader.intake.submission import Submission
from grader.lesson import DEFAULT_LESSON, Limits, load_lesson


@pytest.fixture(scope="module")
def grader():
    with Grader(load_lesson()) as opened:
        yield opened


def grade(grader, path):
    return grader.grade(read_submission(DEFAULT_LESSON / path, grader.lesson))


def test_the_solutions_earn_100(grader):
    result = grade(grader, "solutions")
    assert (result.score, result.max_score, result.load_notes) == (100, 100, [])


def test_the_stubs_earn_nothing_and_are_not_started(grader):
    result = grade(grader, "exercises")
    assert (result.score, [task.status for task in result.tasks]) == (0, ["not_started"] * 42)


def test_the_example_class_gets_its_expected_scores(grader):
    with (DEFAULT_LESSON / "examples/expected.csv").open() as file:
        expected = {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
    entries = read_class(DEFAULT_LESSON / "examples/class", grader.lesson)
    assert {entry.student: grader.grade(entry.read()).score for entry in entries} == expected


def test_the_warm_parent_holds_no_answer_and_nobodys_work(grader):
    grade(grader, "solutions")
    process = Path(f"/proc/{grader.route.parent.pid}")
    sought = {
        b"W_xh @ x + W_hh @ h": 0,
        b"turns_every_line": 0,
        b"joins-input-before-state": 0,
        b"watch_training": 0,
    }
    with (process / "mem").open("rb", buffering=0) as memory:
        for start, end in re.findall(r"^(\w+)-(\w+) rw-p", (process / "maps").read_text(), re.MULTILINE):
            memory.seek(int(start, 16))
            content = memory.read(int(end, 16) - int(start, 16))
            sought = {text: count + content.count(text) for text, count in sought.items()}
    # A probe's name is there, which shows that the search works.
    assert [text for text, count in sought.items() if count] == [b"watch_training"]


def test_every_task_has_two_or_three_hints(grader):
    assert {len(task.hints) for task in grader.lesson.tasks} == {2, 3}


def test_the_docs_give_every_limit_with_its_default():
    page = (DEFAULT_LESSON / "docs/machines.md").read_text()
    assert [
        name for name in Limits.__struct_fields__ if f"| `{name}` | {getattr(Limits(), name)} |" not in page
    ] == []


@pytest.mark.parametrize(("returned", "status"), [("model", "passed"), (None, "failed")])
def test_an_experiment_may_use_what_a_wrong_training_loop_returns(grader, returned, status):
    work = read_submission(DEFAULT_LESSON / "solutions", grader.lesson)
    texts = {name: work.modules[name][0][1] for name in ("memory", "ex3_memory")}
    last = "        optimiser.step()\n"
    texts["memory"] = texts["memory"].replace("optimiser.zero_grad()", "pass")
    texts["memory"] = texts["memory"].replace(last, last + f"    return {returned}\n" * bool(returned))
    texts["ex3_memory"] = texts["ex3_memory"].replace(
        "  train_reader(model,", "  model = train_reader(model,"
    )
    work.modules |= {name: [(f"{name}.py", text)] for name, text in texts.items()}
    result = grader.grade(work, only=["memory.train_reader", "ex3_memory.memory_accuracies"])
    assert [task.status for task in result.tasks] == ["failed", status]


def with_edits(grader, **edits):
    work = read_submission(DEFAULT_LESSON / "solutions", grader.lesson)
    for name, pairs in edits.items():
        text = work.modules[name][0][1]
        for old, new in pairs:
            assert text.count(old) == 1
            text = text.replace(old, new)
        work.modules[name] = [(f"{name}.py", text)]
    return work


def test_an_experiment_survives_one_wrong_helper_and_another_that_returns_float64(grader):
    edits = [
        ("return x, target", "return x.double(), target"),
        ("says_one = model(x) > 0", "says_one = model(x) > 0.5"),
    ]
    tasks = ["memory.memory_task", "memory.accuracy", "ex3_memory.memory_accuracies"]
    result = grader.grade(with_edits(grader, memory=edits), only=tasks)
    assert [task.status for task in result.tasks] == ["passed", "failed", "passed"]


def test_an_experiment_survives_a_right_helper_that_gives_nan_outside_its_contract(grader):
    plain = "train_reader(model, *training, steps=steps)"
    work = with_edits(grader, ex4_clipping=[(plain, "train_clipped(model, *training, torch.inf, steps)")])
    answers = {answer.id: answer for answer in grader.suite.catalogue}
    # It scales by max_norm / max(norm, max_norm).
    work.modules["clipping"] = [("clipping.py", answers["assigns-new-gradients-through-numpy"].source)]
    result = grader.grade(work, only=["clipping.clip_gradients", "ex4_clipping.compare_clipping"])
    assert [(task.status, bool(task.stand_ins)) for task in result.tasks] == [
        ("passed", False),
        ("passed", True),
    ]


@pytest.mark.long
def test_an_experiments_own_fault_gets_its_line_beside_failed_earlier_tasks(grader):
    tasks = ["memory_task", "Reader", "accuracy"]
    only = [
        *(f"memory.{name}" for name in tasks),
        "ex3_memory.set_forget_bias",
        "ex3_memory.memory_accuracies",
    ]
    work = read_submission(DEFAULT_LESSON / "examples/class/s003", grader.lesson)
    data, *_, experiment = grader.grade(work, only).tasks
    assert [place.code for place in data.account.places] == ["torch.manual_seed(seed)  # reproducable"]
    assert [place.code for place in experiment.account.places] == [
        "found.append(accuracy(net, data, labels))"
    ]
    assert len(experiment.stand_ins) == 4 and "a fault of its own" in experiment.message


@pytest.mark.parametrize("name", ["lstm_cell", "gru_cell"])
def test_joining_the_input_before_the_state_earns_partial_credit(grader, name):
    sources = grader.suite.sources()
    text = re.sub(r"\[((?:r \* )?h), x\]", r"[x, \1]", sources["cells"][0][1])
    work = Submission(student="synthetic", modules=sources | {"cells": [("cells.py", text)]})
    [row] = grader.grade(work, [f"cells.{name}"], explain=False).tasks
    assert 0 < row.score < row.max_score / 2
