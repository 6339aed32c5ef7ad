"""Solution markers, and the stubs that they give."""

import ast
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import InputError
from grader.lesson.selection import select
from grader.lesson.solutions import read_module
from grader.release.stubs import stub_files

from ..support.authoring import Draft

FILE = "solutions/vectors.py"
BEGIN, END = "    # BEGIN SOLUTION\n", "    # END SOLUTION\n"
BODY = "    return torch.sqrt((x**2).sum(dim=1))\n"
REGION = BEGIN + BODY + END
HERE = "    # BEGIN SOLUTION here\n"
quickly = settings(max_examples=150, derandomize=True, database=None, deadline=None)


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path / "lesson")


def test_a_stub_is_the_solution_with_only_its_region_replaced(draft):
    expected = draft.read(FILE).replace(REGION, '    raise NotImplementedError("vectors.row_lengths")\n')
    assert select(draft.load()).solutions["vectors"].source(keep=["unit_rows"]) == expected


@pytest.mark.parametrize(
    ("region", "line_with", "cause"),
    [
        (HERE + BODY, "here", "is not closed"),
        (HERE + BEGIN + BODY + END + END, "here", "is not closed"),
        (HERE + BODY + "    # END SOLUTOIN\n", "here", "is not closed"),
        (BODY + "    # END SOLUTION here\n", "here", "has no # BEGIN SOLUTION before it"),
        (BODY, "def row_lengths", "so its solution would go out"),
        (BEGIN + "    return x  # END SOLUTION here\n", "here", "on a line of its own"),
        (HERE + END + BODY, "here", "holds no code"),
        ("    y = x**2\n" + HERE + BODY + END, "here", "has code outside the markers"),
        (HERE + "    y = x**2\n" + END + BODY, "here", "has code outside the markers"),
        ("    return (\n" + HERE + "    x\n" + END + "    )\n", "here", "around whole statements"),
        (HERE + BODY + "def other():\n    pass\n" + END, "here", "inside one top-level function"),
        (REGION + "def row_lengths(here):\n    pass\n", "here", "defined twice"),
        (BEGIN + "    return here +\n" + END, "here", "invalid syntax"),
        (REGION + "return here\n", "here", "outside function"),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_cause(draft, region, line_with, cause):
    draft.edit(FILE, REGION, region)
    assert cause in draft.refusal(select, FILE, line_with)


def test_a_file_with_no_task_must_be_given(draft):
    draft.write("solutions/data.py", "SIZE = 3\n")
    assert "nor the file as `given`" in draft.refusal(select, "solutions/data.py", "SIZE")
    draft.edit("lesson.toml", "given = []", 'given = ["data.py"]')
    assert stub_files(draft.load())["data.py"] == b"SIZE = 3\n"


def test_a_given_file_cannot_hold_a_solution(draft):
    draft.write("solutions/data.py", "def f(x):\n" + REGION)
    draft.edit("lesson.toml", "given = []", 'given = ["data.py"]')
    assert "goes out whole" in draft.refusal(select, "solutions/data.py", "BEGIN")


@pytest.mark.parametrize(
    ("body", "helper", "line_with"),
    [
        ("return unit_rows(x)  # here", "", "here"),
        ("return helper(x)", "def helper(x):\n    return unit_rows(x)\n", "def row_lengths"),
        ("from .layers import affine\n    return affine(x)  # here", "", "here"),
        ("return layers.affine(x)", "from . import layers\n", "def row_lengths"),
    ],
)
def test_a_solution_cannot_use_a_later_task(draft, body, helper, line_with):
    draft.edit(FILE, BODY, f"    {body}\n")
    draft.append(FILE, helper)
    assert "which comes later in lesson.toml" in draft.refusal(select, FILE, line_with)


def test_a_variable_or_attribute_named_like_a_later_task_is_no_use_of_it(draft):
    draft.edit(FILE, BODY, "    unit_rows = x.affine\n    return unit_rows\n")
    assert list(select(draft.load()).solutions) == ["vectors", "layers"]


STATEMENTS = [
    ["secret = 1"],
    ["", "secret = [", "1,", "]"],
    ["for secret in x:", "{indent}pass"],
    ["# a secret comment", "del secret"],
    ['secret = """', "# END SOLUTION", '"""'],
    ["def secret():", "{indent}return 1"],
]


@st.composite
def modules(draw):
    """Return a module's text, and the names of its tasks."""
    indent = draw(st.sampled_from(["    ", "  ", "\t"]))
    spelling = draw(st.sampled_from(["# {} SOLUTION", "### {} SOLUTION", "#{}_solution", "# {} Solutions!"]))

    def function(name, pad):
        body = [
            line
            for lines in draw(st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=3))
            for line in lines
        ]
        margin = draw(st.sampled_from([pad + indent, ""]))
        docstring = draw(st.sampled_from([[], ['"""Public é.', "# BEGIN SOLUTION", '"""']]))
        return [
            *draw(st.sampled_from([[], [f"{pad}@public"]])),
            f"{pad}def {name}(x):",
            *(pad + indent + line for line in docstring),
            margin + spelling.format("BEGIN"),
            *(pad + indent + line.format(indent=indent) for line in body),
            margin + spelling.format("END"),
        ]

    lines, names = ["import public"], [f"task{k}" for k in range(draw(st.integers(1, 3)))]
    for name in names:
        if draw(st.booleans()):
            lines += [f"class {name}:", *function("first", indent), *function("second", indent)]
        else:
            lines += function(name, "")
        lines += draw(st.sampled_from([[], ["", ""], ["\f"], ["# public", "public = 1"]]))
    return "\n".join(lines) + draw(st.sampled_from(["", "\n"])), names


@quickly
@given(modules())
def test_a_stub_keeps_all_that_is_public_and_nothing_secret(module):
    text, names = module
    solution = read_module(Path("m.py"), text)
    stub = solution.source()
    assert list(solution.spans) == names
    assert "secret" not in stub and stub.lower().count("public") == text.lower().count("public")
    assert not any(isinstance(node, ast.Raise) for node in ast.parse(stub).body)
    assert solution.source(keep=names) == text


@quickly
@given(modules(), st.data())
def test_losing_or_doubling_any_one_marker_is_refused(module, data):
    solution = read_module(Path("m.py"), module[0])
    at = data.draw(
        st.sampled_from([n for region in solution.regions for n in (region.start, region.stop - 1)])
    )
    lines = list(solution.lines)
    lines[at] = (lines[at].rstrip("\n") + "\n") * data.draw(st.sampled_from([0, 2]))
    with pytest.raises(InputError, match=r"^m\.py:\d+: this # (BEGIN|END) SOLUTION"):
        read_module(Path("m.py"), "".join(lines))


@quickly
@given(modules(), st.data())
def test_moving_any_line_gives_valid_stubs_or_a_message(module, data):
    lines = module[0].split("\n")
    moved = lines.pop(data.draw(st.integers(0, len(lines) - 1)))
    lines.insert(data.draw(st.integers(0, len(lines))), moved)
    try:
        solution = read_module(Path("m.py"), "\n".join(lines))
    except InputError as error:
        assert str(error).split(":")[1].isdigit()
    else:
        assert {getattr(node, "name", "") for node in ast.parse(solution.source()).body} >= {*solution.spans}


@pytest.mark.parametrize("code", ["SIZE = 31415\n", "def other():\n    return 31415\n"])
def test_a_region_at_the_top_level_is_never_handed_out(draft, code):
    draft.edit(FILE, REGION, REGION + BEGIN + code + END)
    assert b"31415" not in stub_files(draft.load())["vectors.py"]
