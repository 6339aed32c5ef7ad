"""The puzzles run the lesson's own cells, keep to their docstrings, and pay for work alone."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from benchmarks.puzzles import NAMES, constant, drawn, earns, reference
from grader.grading.grader import Grader
from grader.intake import read_submission
from grader.kit.api import Failure, plain
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.lesson.catalogue import read_catalogue
from grader.report.feedback import task_fragments
from solutions import gate_puzzles, rnn_puzzles, stepper
from solutions.cells import gru_cell, lstm_cell
from solutions.recurrence import rnn_forward
from tests.public import puzzle_jobs
from tests.public.puzzle_judge import judge, long, run, shapes, short

LESSON = load_lesson(None, "puzzles")
JOBS = {name: getattr(puzzle_jobs, name) for name in NAMES if name != "surge"}
PUZZLES = vars(rnn_puzzles) | vars(gate_puzzles)
SYMBOLS = {"(": puzzle_jobs.OPEN, ")": puzzle_jobs.CLOSE, ".": puzzle_jobs.STOP, "a": puzzle_jobs.LETTER}


def failure_of(name, weights):
    job = JOBS[name]
    try:
        judge(SimpleNamespace(run=lambda: plain(weights)), job, short(job), long(job, 0))
    except Failure as failure:
        return failure
    return None


def test_ten_puzzles_are_worth_100_and_each_has_hints_and_another_right_answer():
    assert (len(LESSON.tasks), LESSON.max_score) == (10, 100)
    assert {len(task.hints) for task in LESSON.tasks} == {2, 3}
    catalogue = read_catalogue(LESSON)
    assert {answer.task.name for answer in catalogue if answer.is_right} == set(NAMES)
    rows = re.findall(r"^\| `(\w+)` .* (\d+) \|$", LESSON.prose("handout").read_text(), re.M)
    assert rows == [(task.name, f"{task.points:g}") for task in LESSON.tasks]


@pytest.mark.parametrize("name", JOBS)
def test_the_judge_and_the_stepper_compute_what_the_lessons_cells_do(name):
    job, random = JOBS[name], np.random.default_rng(0)
    w = {key: random.standard_normal(shape) for key, shape in shapes(job).items()}
    xs = random.standard_normal((6, len(job.inputs)))
    tensors, h = {key: torch.tensor(array) for key, array in w.items()}, torch.zeros(1, dtype=torch.float64)
    if job.cell == "rnn":
        h = rnn_forward(torch.tensor(xs), **tensors)
    c = torch.zeros_like(h)
    for x in torch.tensor(xs) if job.cell != "rnn" else []:
        h, c = lstm_cell(x, h, c, **tensors) if job.cell == "lstm" else (gru_cell(x, h, **tensors), c)
    assert stepper.run(w, xs)[-1]["h"] == pytest.approx(h.numpy())
    assert run(job, w, xs[:, None])[job.answer][-1, 0] == pytest.approx(
        float((c if job.answer == "c" else h)[0])
    )


@pytest.mark.parametrize("name", JOBS)
def test_the_docstrings_example_is_what_the_checks_want(name):
    *inputs, (answer, *wanted) = map(
        str.split, PUZZLES[name].__doc__.strip().rpartition("\n\n")[2].splitlines()
    )
    steps = list(zip(*(row[1:] for row in inputs), strict=True))
    xs = [SYMBOLS.get(step[0]) or tuple(map(float, step)) for step in steps]
    job = JOBS[name]
    xs = puzzle_jobs.with_ones(xs) if job.cell == "gru" else xs
    assert answer == job.answer and re.search(rf"within {job.within} of", PUZZLES[name].__doc__)
    assert list(job.wanted(xs)) == pytest.approx(list(map(float, wanted)), abs=1e-3)


@pytest.mark.parametrize("name", NAMES)
def test_constant_and_random_weights_earn_nothing(name):
    assert earns(name, reference(name))
    idle = [*list(constant(name))[::7], *drawn(name, 50, np.random.default_rng(0))]
    assert not any(earns(name, weights) for weights in idle)


def test_the_failure_is_the_shortest_and_names_a_slip_whatever_its_numbers():
    failure = failure_of(
        "echo", {"W_xh": [0, 0, 7], "W_hh": [[0, 0, 0], [3, 0, 0], [0, 9, 0]], "b": [0, 0, 0]}
    )
    assert failure.steps.columns["x"] == [1, 1, 1] and failure.fingerprint == ["with W_hh transposed"]
    failure = failure_of("store", reference("store") | {"b_f": [7]})
    # 0.462 is kept for as long as it stays above 0.45.
    assert len(failure.steps.wanted) == 32 and "the forget gate were firmer" in failure.seen


@pytest.mark.parametrize(
    "change, words",
    [
        ({"W_xh": torch.tensor([[2]]), "W_hh": np.float32(10), "b": (0,)}, None),
        ({"W_xh": [torch.tensor([2.0], requires_grad=True)]}, None),
        ({"W_xh": [[2, 0]]}, "W_xh has shape (1, 2), not (1, 1)."),
        ({"W_xh": [[2], []]}, "The rows of W_xh differ in length."),
        ({"b": []}, "b has shape (0,), not (1,)."),
        ({"b": ["0"]}, "An entry of b is a str, not one real number."),
        ({"b": ...}, "An entry of b is an object of type ellipsis"),
        ({"b": float("nan")}, "b holds an inf or a NaN."),
        ({"W_hh": 10.5}, "W_hh is larger than 10 in size"),
        ({"b_h": 0}, "The result has the keys"),
    ],
)
def test_weights_are_read_in_any_clear_form_and_refused_in_words(change, words):
    failure = failure_of("latch", reference("latch") | change)
    assert failure.seen.startswith(words) if words else failure is None


def test_show_prints_each_step_or_says_why_it_cannot(capsys):
    stepper.show(gate_puzzles.follow, [[0.5, 1, 1], [-0.3, 0, 1]])
    stepper.show(rnn_puzzles.surge, 1)
    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()] == [
        "step x[0] x[1] x[2] z r candidate h",
        "1 0.5 1 1 1 0.5 0.462 0.462",
        "2 -0.3 0 1 0 0.5 -0.291 0.462",
        "step stretch",
        "1 2.345",
    ]
    stepper.show(gate_puzzles.follow, [1, 2])
    assert "do not fit" in capsys.readouterr().out


def test_a_leaking_gate_earns_half_and_the_feedback_draws_it(tmp_path):
    source = (DEFAULT_LESSON / "solutions/gate_puzzles.py").read_text()
    (tmp_path / "gate_puzzles.py").write_text(source.replace('"b_f": [20]', '"b_f": [6]', 1))
    with Grader(LESSON) as grader:
        result = grader.grade(read_submission(tmp_path, LESSON))
    assert result.score == 52 - 4
    fragment = task_fragments(result)["gate_puzzles.store"]
    assert 'src="data:image/svg+xml,%3Csvg' in fragment and "After 200 steps" in fragment
