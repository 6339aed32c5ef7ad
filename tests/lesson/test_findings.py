"""The key of the findings tasks agrees with the measured table, the docstrings and the known answers."""

import inspect
import re
import textwrap
import tomllib
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from solutions.ex2_rotation import rotation_findings
from solutions.ex3_memory import memory_findings
from solutions.ex4_clipping import clipping_findings
from solutions.ex5_windows import window_findings
from tests.hidden import table
from tests.hidden.findings_key import KEY

TASKS = {
    task.__name__: task for task in (rotation_findings, memory_findings, clipping_findings, window_findings)
}
ANSWERS = tomllib.loads((table.PATH.parent / "answers/findings.toml").read_text(encoding="utf-8"))
STUDENTS = 200_000


# Each rule takes one array (student, seed) for each arm, and returns each student's option.
def learned(lstm, lstm_open, gru):
    runs = np.hstack([lstm, lstm_open, gru])
    of_fifteen = 15 * (runs >= table.LEARNED).sum(axis=1) / runs.shape[1]
    return np.select([of_fifteen == 15, of_fifteen >= 11, of_fifteen > 0], ["all", "most", "some"], "none")


def failures(lstm, lstm_open, gru):
    runs = np.sort(np.hstack([lstm, lstm_open, gru]), axis=1)
    count, students = (runs < table.LEARNED).sum(axis=1), np.arange(len(runs))
    median = (runs[students, (count - 1) // 2] + runs[students, count // 2]) / 2
    return np.select(
        [median >= 0.8, median >= 0.65, median >= 0.35], ["near_miss", "part_way", "guessing"], "reversed"
    )


def outcome(plain, clipped):
    plain, clipped = ((arm >= table.LEARNED).any(axis=1) for arm in (plain, clipped))
    return np.select([plain & clipped, plain, clipped], ["both", "plain_only", "clipped_only"], "neither")


def best(window_5, window_30, window_100):
    errors = np.mean([window_5, window_30, window_100], axis=2)
    return np.array(["window_5", "window_30", "window_100"])[errors.argmin(axis=0)]


def gain(window_30, window_100):
    ratio = window_100.mean(axis=1) / window_30.mean(axis=1)
    return np.select(
        [ratio < 1 / 3, ratio < 1 / 2, ratio <= 2], ["a_third", "a_half", "comparable"], "double"
    )


empirical = pytest.mark.parametrize(
    "task, rule",
    [
        ("memory_findings", learned),
        ("memory_findings", failures),
        ("clipping_findings", outcome),
        ("window_findings", best),
        ("window_findings", gain),
    ],
)


def arms_of(rule):
    return [np.array(table.values(arm)) for arm in inspect.signature(rule).parameters]


def reached(rule):
    """Count the conclusions of many students, each with five seeds drawn from the table with replacement."""
    arms, random = arms_of(rule), np.random.default_rng(0)
    draws = [random.integers(len(arm), size=(STUDENTS, 5)) for arm in arms]
    same_seeds = rule(*(arm[draws[0]] for arm in arms))
    # Rounding differs between machines, so a seed's luck in one arm need not carry over to another.
    own_seeds = rule(*(arm[draw] for arm, draw in zip(arms, draws, strict=True)))
    return Counter([*same_seeds.tolist(), *own_seeds.tolist()])


def questions(task):
    """{question: (whether several options may be chosen, its options)}, from the docstring."""
    blocks = re.findall(r"^(\w+): (.*?)\n\n", inspect.getdoc(TASKS[task]), re.M | re.S)
    parts = {name: re.split(r"^    (\w+): ", block, flags=re.M) for name, block in blocks}
    assert all(
        re.search(r"Choose (one|all that hold)\.$", " ".join(part[0].split())) for part in parts.values()
    )
    return {name: (part[0].strip().endswith("hold."), set(part[1::2])) for name, part in parts.items()}


def refused(task, answer):
    chosen = {name: {choice} if isinstance(choice, str) else set(choice) for name, choice in answer.items()}
    return [name for name, accepted in KEY[task].items() if chosen[name] not in accepted]


def answer_of(task, entry):
    region = re.search(r"BEGIN SOLUTION\n(.*)# END", inspect.getsource(TASKS[task]), re.S)[1]
    for old, new in entry.get("edit", []):
        assert region.count(old) == 1, old
        region = region.replace(old, new)
    scope = {}
    exec("def answer():\n" + textwrap.indent(entry.get("body", region), "    "), scope)
    return scope["answer"]()


@empirical
def test_the_reference_answer_is_what_the_whole_table_shows(task, rule):
    assert rule(*(arm[None] for arm in arms_of(rule))).tolist() == [TASKS[task]()[rule.__name__]]


@empirical
def test_the_key_accepts_just_what_some_five_seeds_of_the_table_show(task, rule):
    arms = arms_of(rule)
    fives = np.array(list(combinations(range(len(arms[0])), 5)))
    shown = set(rule(*(arm[fives] for arm in arms)).tolist())
    assert shown == {option for (option,) in KEY[task][rule.__name__]}


@empirical
def test_resampling_refuses_fewer_than_one_honest_student_in_100_000(task, rule):
    counts = reached(rule)
    unlucky = sum(count for option, count in counts.items() if {option} not in KEY[task][rule.__name__])
    assert unlucky < counts.total() / 100_000, counts


@pytest.mark.parametrize("task", TASKS)
def test_the_key_fits_the_docstring_and_every_question_rejects_something(task):
    asked = questions(task)
    assert list(asked) == list(KEY[task])
    for name, (several, options) in asked.items():
        accepted = KEY[task][name]
        assert accepted and set().union(*accepted) < options
        assert all(len(choice) == 1 or (several and choice) for choice in accepted)


@pytest.mark.parametrize("task", TASKS)
def test_the_reference_and_the_right_alternatives_are_accepted(task):
    alternatives = [answer_of(task, entry) for entry in ANSWERS[task]["right"].values()]
    assert alternatives
    for answer in (TASKS[task](), *alternatives):
        assert refused(task, answer) == []


@pytest.mark.parametrize("task", TASKS)
def test_each_misconception_loses_one_question_and_choosing_everything_loses_all(task):
    for name, entry in ANSWERS[task]["wrong"].items():
        answer = answer_of(task, entry)
        assert all(
            {choice} <= questions(task)[key][1] for key, choice in answer.items() if isinstance(choice, str)
        )
        assert len(refused(task, answer)) == (len(KEY[task]) if name == "every-option" else 1), name
