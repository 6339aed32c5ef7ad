"""The graded feedback on a wrong finding says why, and keeps the right option back."""

import ast
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.hidden.deeper_findings import KEY
from tests.hidden.findings import why_not
from tests.hidden.findings_reasons import REASONS
from tests.public.properties import questions

DOCSTRINGS = {
    node.name: ast.get_docstring(node, clean=False)
    for path in (Path(__file__).parents[2] / "solutions").glob("*.py")
    for node in ast.parse(path.read_text(encoding="utf-8")).body
    if isinstance(node, ast.FunctionDef)
}


@pytest.mark.parametrize("task", KEY)
def test_every_wrong_option_has_a_reason(task):
    asked = questions(SimpleNamespace(expected=lambda probe: DOCSTRINGS[task]))
    assert list(REASONS[task]) == list(asked)
    for question, (options, _) in asked.items():
        if isinstance(reasons := REASONS[task][question], dict):
            assert set(reasons) == set(options).difference(*KEY[task][question])


def test_only_the_chosen_options_are_explained():
    reasons = REASONS["rotation_findings"]["radius_one"]
    assert why_not(reasons, {"stays_bounded"}) == f"stays_bounded: {reasons['stays_bounded']}"
    assert "not every one that holds" in why_not(reasons, set())
