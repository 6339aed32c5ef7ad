"""A failure that carries a table of steps: in the terminal, as a picture, and in a stored result."""

import math
from xml.etree import ElementTree

import msgspec
import pytest

from grader.kit.api import Failure, Steps
from grader.kit.checks.account import Account

SVG = "{http://www.w3.org/2000/svg}"
STEPS = Steps({"x <b>": [1, 0, -1], "h": [0.76159, -0.0001, 0.5]}, [[0.7, 0.8], [], [-1, -0.9]])


def test_the_table_ends_the_account_and_goes_with_the_values():
    account = Failure("It drifts.", steps=STEPS).account()
    assert account.text().splitlines() == [
        "  What happened   It drifts.",
        "",
        "  step  x <b>      h      wanted",
        "     1      1  0.762  0.7 to 0.8",
        "     2      0      0",
        "     3     -1    0.5  -1 to -0.9",
    ]
    assert account.without_values().text() == "  What happened   It drifts."


def test_a_long_table_keeps_its_two_ends():
    rows = Steps({"h": [0.5] * 200}, [[]] * 200).text().splitlines()
    assert " ".join(row.split()[0] for row in rows) == "step 1 2 3 4 5 ... 196 197 198 199 200"


def test_the_picture_marks_the_wrong_step_alone_and_keeps_names_as_text():
    picture = ElementTree.fromstring(STEPS.svg())
    (wrong,) = picture.findall(f"{SVG}path[@fill='#d23c1e']")
    places = {label.text: float(label.get("x")) for label in picture.iter(f"{SVG}text")}
    assert "x <b>" in places and float(wrong.get("d")[1:].split()[0]) == pytest.approx(places["3"], abs=15)


def test_numbers_that_are_not_finite_survive_being_stored():
    account = Account(steps=Steps({"h": [math.inf, math.nan]}, [[0, 1], [0, 1]]))
    stored = msgspec.json.decode(msgspec.json.encode(account), type=Account).steps
    assert stored.text().count("nan") == 2
    assert all("nan" not in path.get("d") for path in ElementTree.fromstring(stored.svg()).iter(f"{SVG}path"))
