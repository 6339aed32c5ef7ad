"""The catalogued proofs, the reference and the docstring's examples get the verdicts that they should."""

import inspect
import re
import textwrap
import tomllib
from fractions import Fraction
from pathlib import Path
from typing import Any

import pytest

from solutions.ex6_bound import proof
from tests.public import proofs
from tests.public.proofs import FAULTS, Theorem, check_proof

CATALOGUE = tomllib.loads(
    (Path(__file__).parents[1] / "hidden/answers/ex6_bound_proof.toml").read_text(encoding="utf-8")
)["proof"]
FAULT_OF = {
    "is-empty": "empty",
    "cannot-be-read": "unreadable",
    "is-too-large": "too-large",
    "restates-the-goal": "restates-claim",
    "assumes-the-next-case": "circular-step",
    "skips-a-step": "missing-step",
    "has-a-false-link": "false-link",
    "index-is-off": "index-off-by-one",
    "is-strict": "strict-inequality",
    "reverses-the-inequality": "reversed-inequality",
    "mixes-inequalities": "mixed-inequalities",
    "divides-by-a-gate": "division-by-zero",
    "ends-elsewhere": "wrong-ends",
    "claim-misses-the-goal": "weak-claim",
    "has-no-claim": "missing-claim",
    "has-no-base": "missing-base",
    "has-no-step": "missing-induction-step",
}
DOCSTRING = inspect.getdoc(proof) or ""
EXAMPLES = re.findall(r"(?m)^For (.*?): +(.*\n?(?:    .*\n?)*)", DOCSTRING)


def text_of(entry: dict[str, str]) -> str:
    namespace: dict[str, Any] = {}
    exec("def proof():\n" + textwrap.indent(entry["body"], "    "), namespace)
    return namespace["proof"]()


def test_the_reference_is_accepted() -> None:
    assert check_proof(proof()).outcome == "accepted"


@pytest.mark.parametrize("name", CATALOGUE["right"])
def test_a_right_proof_is_accepted(name: str) -> None:
    verdict = check_proof(text_of(CATALOGUE["right"][name]))
    assert (verdict.outcome, verdict.fault) == ("accepted", ""), verdict.message


@pytest.mark.parametrize("name", CATALOGUE["wrong"])
def test_a_wrong_proof_is_refused_for_its_own_fault(name: str) -> None:
    entry = CATALOGUE["wrong"][name]
    verdict = check_proof(text_of(entry))
    assert (verdict.outcome, verdict.fault) == ("refused", FAULT_OF[entry.get("like", name)]), verdict.message


def test_exactly_one_entry_speaks_for_each_fault() -> None:
    speakers = [name for name, entry in CATALOGUE["wrong"].items() if "like" not in entry]
    assert sorted(FAULT_OF[name] for name in speakers) == sorted(FAULTS)


def test_the_docstring_shows_both_forms() -> None:
    assert ["claim:" in text for _, text in EXAMPLES] == [False, True]


@pytest.mark.parametrize(("goal", "text"), EXAMPLES, ids=["chain", "induction"])
def test_a_worked_example_proves_its_own_goal_and_not_ours(goal: str, text: str) -> None:
    horizon = max(map(int, re.findall(r"n\((\d+)\)", goal)))
    colony = Theorem(goal, horizon, "n", "r", start=Fraction(1), low=Fraction(2), high=Fraction(3))
    assert check_proof(text, colony).outcome == "accepted"
    assert check_proof(text.replace("n(", "g(").replace("r(", "f(")).outcome == "refused"


def test_nothing_that_students_get_holds_a_link_of_the_proof() -> None:
    sources = [path.read_text(encoding="utf-8") for path in Path(proofs.__file__).parent.glob("*.py")]
    for text in (DOCSTRING, *sources):
        assert not re.search(r"prod\((f\(|0\.9)|0\.9\^\(?t|0\.9\*g", text.replace(" ", ""))
