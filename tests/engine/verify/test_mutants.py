"""Mechanical mutants: which are made, what they are called, and how they are held against the records."""

import ast
import textwrap

import pytest
from typer.testing import CliRunner

from grader.cli import make_app
from grader.errors import InputError
from grader.lesson.selection import select
from grader.verify.mutants import RECORDS, misses_of, mutants_of, read_records

from ..support.small import copy_lesson

REFERENCE = "    return torch.sqrt((x**2).sum(dim=1))\n"


@pytest.fixture
def lesson(tmp_path):
    return copy_lesson(tmp_path / "lesson")


def solve(lesson, body):
    path = lesson.root / "solutions/vectors.py"
    assert REFERENCE in path.read_text()
    path.write_text(path.read_text().replace(REFERENCE, textwrap.indent(body, "    ") + "\n"))


def mutants(lesson):
    return mutants_of(select(lesson).solutions["vectors"], "row_lengths")


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ("return x + y", "return x + y -> return x - y"),
        ("return x + y", "return x + y -> return y"),
        ("return x @ y", "return x @ y -> return y @ x"),
        ("return -x", "return -x -> return x"),
        ("return x < y", "return x < y -> return x <= y"),
        ("return x or y", "return x or y -> return x and y"),
        ("return 0**x", "return 0 ** x -> return (-1) ** x"),
        ("return True", "return True -> return False"),
        ("return x[:k]", "return x[:k] -> return x[:k + 1]"),
        ("return [x, y]", "return [x, y] -> return [y, x]"),
        ("return f(x, y)", "return f(x, y) -> return f(y, x)"),
        ("return f(x, a=y)", "return f(x, a=y) -> return f(x)"),
        ("return x.abs()", "return x.abs() -> return x"),
        ("return x.T", "return x.T -> return x"),
        ("return max(x)", "return max(x) -> return min(x)"),
        ("return torch.tanh(x)", "torch.tanh(x) -> x"),
        ("return self.layer.f(x)", "self.layer.f(x) -> self.layer"),
        ("x += y", "x += y -> x -= y"),
        ("x.zero_()\nreturn x", "x.zero_() -> pass"),
        ("if x:\n    f()", "if x: -> if True:"),
        ("for y in x:\n    f()", "for y in x: -> for y in [*x][:-1]:"),
        ("with y:\n    f()", "with y: -> if True:"),
    ],
)
def test_each_kind_of_change_is_made(lesson, body, key):
    solve(lesson, body)
    assert key in mutants(lesson)


def test_a_mutant_differs_from_the_solution_inside_its_task_alone(lesson):
    def parts(source):
        *before, own, after = ast.parse(source).body
        return [*map(ast.dump, [*before, own.args, own.body[0], after])], ast.dump(own)

    rest, own = parts(select(lesson).solutions["vectors"].text)
    found = [parts(source) for source in mutants(lesson).values()]
    assert all(other == rest for other, _ in found)
    assert len({own, *(changed for _, changed in found)}) == len(found) + 1 > 10


def test_assertions_annotations_and_modules_are_left_alone(lesson):
    solve(lesson, "assert x > 0\ny: tuple[int, str] = torch.linalg.thing")
    assert list(mutants(lesson)) == ["y: tuple[int, str] = torch.linalg.thing -> pass"]


def test_keys_outlive_a_change_of_layout(tmp_path, lesson):
    other = copy_lesson(tmp_path / "other")
    solve(other, "# A remark.\n\nreturn torch.sqrt(\n    (x ** 2).sum(dim = 1)\n)")
    assert list(mutants(other)) == list(mutants(lesson))


def test_the_same_change_in_two_places_has_two_keys(lesson):
    solve(lesson, "f()\ng()\nf()")
    assert list(mutants(lesson)) == ["f() -> pass", "g() -> pass", "f() -> pass #2"]


@pytest.mark.parametrize(
    ("statuses", "reasons", "miss"),
    [
        ({"": "passed", "a": "failed", "b": "passed"}, {"b": "why"}, None),
        ({"a": "passed"}, {}, '"a" survives.'),
        ({"a": "grader_error"}, {}, '"a" makes the grader fail.'),
        ({"a": "failed"}, {"a": "why"}, '"a" is recorded as equivalent, but the tests kill it.'),
        ({}, {"a": "why"}, '"a" is recorded as equivalent, but there is no such mutant.'),
        ({"": "failed", "a": "failed"}, {}, "the solution itself is failed."),
    ],
)
def test_survivors_and_stale_records_are_misses(statuses, reasons, miss):
    assert misses_of(statuses, reasons) == ([miss] if miss else [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[nobody]\n"a" = "why"', "equivalent.toml:1: nobody: lesson.toml lists no such task"),
        ('[row_lengths]\n"a" = " "', "say why 'a' is equivalent"),
        ('[row_lengths]\n"a" = 1', "every line must be"),
    ],
)
def test_faulty_records_are_refused(lesson, text, message):
    (lesson.root / RECORDS).write_text(text)
    with pytest.raises(InputError, match=message):
        read_records(lesson)


@pytest.mark.long
def test_the_command_lists_a_survivor_and_outlasts_an_endless_loop(tmp_path):
    lesson = copy_lesson(tmp_path / "lesson", "cpu_seconds = 0.5")
    solve(lesson, "while x is None:\n    pass\n" + REFERENCE.strip())
    (lesson.root / RECORDS).write_text('[row_lengths]\n"while x is None: -> pass" = "x is never None."')
    # The catalogue's edits were written for the solution as it was.
    for path in lesson.files("tests/hidden/answers"):
        path.unlink()
    arguments = ["verify", "--mutate", "--task", "row_lengths", "--jobs", "1", "--lesson", str(lesson.root)]
    result = CliRunner().invoke(make_app(), arguments)
    assert result.exit_code == 1
    assert "No miss." in result.output
    misses = [line for line in result.output.splitlines() if line.startswith("MISS") and "None" in line]
    assert misses == ['MISS row_lengths: "while x is None: -> while False:" survives.']
