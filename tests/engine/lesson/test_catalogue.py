"""Reading the catalogue of wrong and right answers."""

import pytest

from grader.lesson.catalogue import read_catalogue

from ..support.authoring import Draft

FILE = "tests/hidden/answers/zz.toml"
WRONG = '[affine.wrong.new]\nsays = "No."\n'


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path / "lesson")


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (
            'edit = [["return", "y = 1\\nreturn"], ["+ b", "- b"]]',
            "    y = 1\n    return torch.matmul(x, W.T) - b\n",
        ),
        ('body = """\n  if b:\n      return x\n"""', '    """\n    if b:\n        return x\n'),
        ('code = "affine = print"', "unit_rows\n\n\naffine = print\n\n\ndef cosines"),
    ],
)
def test_an_entry_changes_its_own_task_only(draft, entry, expected):
    draft.write(FILE, WRONG + entry)
    [answer] = [item for item in read_catalogue(draft.load()) if item.id == "new"]
    assert expected in answer.source
    assert answer.source.endswith(draft.read("solutions/layers.py").partition("def cosines")[2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[affine.wrong.new\n", "Expected ']'"),
        ('[afine.wrong.new]\nbody = "pass"', "no such task. Did you mean affine?"),
        ('[layers.affine.wrong.new]\nbody = "pass"', "the task's bare name"),
        ('[affine.rihgt.new]\nbody = "pass"', "[affine.wrong.ID] or [affine.right.ID]"),
        ('[affine.wrong."new"]\nbody = "pass"', "needs `says`"),
        ('[[affine.wrong.new]]\nbody = "pass"', "Expected `object`"),
        ('[affine.right.float64]\nbody = "pass"', "another file has an entry of this name"),
        (WRONG, "exactly one of"),
        (WRONG + 'body = "pass"\ncode = "pass"', "exactly one of"),
        (WRONG + 'bdoy = "pass"', "unknown field `bdoy`"),
        (WRONG + 'edit = ["W.T", "W"]', "Expected `array`"),
        (WRONG + 'edit = [["V.T", "W"]]', "'V.T' occurs 0 times"),
        (WRONG + 'edit = [["t", "W"]]', "'t' occurs 3 times"),
        (WRONG + 'body = "return x +"', "invalid syntax: return x +"),
        (WRONG + 'code = "def afine(): pass"', "must define affine"),
        (WRONG + 'body = "pass"\nlike = "other"', "`like` must name another wrong answer"),
        (WRONG + 'body = "pass"\nlike = "new"', "one with no `like`"),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_cause(draft, text, cause):
    draft.write(FILE, '[cosines.right.fine]\nbody = "pass"\n\n' + text)
    header = text.partition("\n")[0]
    assert cause in draft.refusal(read_catalogue, FILE, header)


def test_entries_for_tasks_that_are_left_out_are_ignored(draft):
    draft.leave_out("row_lengths", "affine")
    assert {answer.task.name for answer in read_catalogue(draft.load())} == {"unit_rows", "cosines"}


def test_an_answer_that_uses_a_dropped_task_is_ignored_with_its_twins(draft):
    draft.write(
        FILE,
        """
        [cosines.right.calls]
        body = "return affine(unit_rows(x), unit_rows(y), 0)"
        [cosines.wrong.imports]
        says = "No."
        body = "from .layers import affine as f; return f(x, y, 0)"
        [cosines.wrong.twin]
        says = "No."
        body = "return x @ y.T"
        like = "imports"
        [cosines.right.variable]
        body = "affine = unit_rows(x); return affine @ unit_rows(y).T"
        """,
    )
    before = {answer.id for answer in read_catalogue(draft.load()) if answer.task.name == "cosines"}
    draft.leave_out("affine")
    after = {answer.id for answer in read_catalogue(draft.load()) if answer.task.name == "cosines"}
    assert before - after == {"calls", "imports", "twin"}
