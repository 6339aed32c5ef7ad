"""Whatever the checker accepts is true in numbers, by an evaluator that shares no code with it."""

import math
import random
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from operator import eq, ge, le, mul

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.public.proofs import FAULTS, Theorem, check_proof

HIGH = Fraction(9, 10)
COMPARE = {"=": eq, "<=": le, ">=": ge}
RIGHT = [
    "g(50) = prod(f(k), k, 1, 50) <= prod(0.9, k, 1, 50) = 0.9^50",
    "0.9^50 = 0.9*0.9^49 >= 0.9*prod(f(k+1), k, 0, 48) = 0.9*g(49) >= f(50)*g(49) = g(50)",
    "claim: g(t) <= 0.9^t\nbase: g(0) = 1 = 0.9^0\n"
    "step: g(t+1) = f(t+1)*g(t) <= 0.9*g(t) <= 0.9*0.9^t = 0.9^(t+1)",
    "claim: 0.9^t >= g(t)\nbase: 0.9 >= f(1) = g(1)\n"
    "step: 0.9^t >= f(t)*0.9^(t-1) >= f(t)*g(t-1) = prod(f(k), k, 1, t) = g(t)",
]
SWAPS = [
    ["=", "<=", ">="],
    ["0", "1", "2", "48", "49", "50", "51", "0.9", "0.8", "1.0"],
    ["f", "g"],
    ["t", "(t+1)", "(t-1)", "(t+0)", "1"],
    ["+", "-", "*"],
]


class World:
    """Gates within the bounds, and Python itself to do the sums. It only ever sees text made here."""

    def __init__(self, gates: list[Fraction]) -> None:
        self.f = dict(enumerate(gates, 1))
        self.g = dict(enumerate(accumulate(gates, mul, initial=Fraction(1))))

    def value(self, term: str, t: int) -> Fraction:
        code = re.sub(r"[0-9.]+", r"F('\g<0>')", term).replace("^", "**")
        code = re.sub(r"prod\((.*?), k,", r"prod(lambda k: \1,", code)
        return eval(
            code,
            {
                "F": Fraction,
                "t": Fraction(t),
                "f": self.f.__getitem__,
                "g": self.g.__getitem__,
                "prod": lambda body, a, b: math.prod(body(Fraction(k)) for k in range(int(a), int(b) + 1)),
            },
        )

    def holds(self, chain: str, t: int = 0) -> bool:
        pieces = re.split(r" ([<>]?=) ", chain)
        values = [self.value(term, t) for term in pieces[::2]]
        return all(COMPARE[r](a, b) for r, a, b in zip(pieces[1::2], values, values[1:], strict=False))


def worlds(low: Fraction, high: Fraction, size: int, count: int) -> list[World]:
    rng = random.Random(0)
    levels = [low + (high - low) * Fraction(n, 3) for n in range(4)]
    draws = [rng.choices(levels[i % 2 :], k=size) for i in range(count)]
    return [World(gates) for gates in ([high] * size, [low] * size, *draws)]


WORLDS = worlds(Fraction(0), HIGH, size=120, count=4)


def mutated(rng: random.Random, texts: list[str] = RIGHT) -> str:
    tokens = re.findall(r"[<>]?=|[0-9.]+|[a-z]+|.|\n", rng.choice(texts))
    for _ in range(rng.choice([1, 1, 2])):
        at, group = rng.choice([(i, group) for i, x in enumerate(tokens) for group in SWAPS if x in group])
        tokens[at] = rng.choice([other for other in group if other != tokens[at]])
    return "".join(tokens)


def accepted_mutants(count: int) -> Iterator[str]:
    rng = random.Random(1)
    texts = dict.fromkeys(mutated(rng) for _ in range(count))
    return (text for text in texts if check_proof(text).outcome == "accepted")


@pytest.mark.parametrize("count", [300, pytest.param(4000, marks=pytest.mark.long)])
def test_every_line_of_an_accepted_mutant_is_true(count: int) -> None:
    accepted = list(accepted_mutants(count))
    assert len(accepted) >= 15
    for text in accepted:
        for line in text.splitlines():
            for t in (2, 3, 49):
                assert all(world.holds(line.split(": ")[-1], t) for world in WORLDS), text


def random_term(rng: random.Random) -> list[str]:
    factors = ["f(1)", "f(2)", "f(3)", "g(0)", "g(1)", "g(2)", "g(3)", "0.9", "0.5", "2", "f(1)^2"]
    factors += ["prod(f(k), k, 1, 2)", "(1 - f(2))", "(f(1) + g(1))", "(0.9 - f(3))", "(0 - 1)"]
    return rng.choices(factors, k=rng.randint(1, 3))


def random_link(rng: random.Random) -> str:
    """Return a link whose sides are alike, as unrelated sides are hardly ever in order."""
    near = {"f(1)": "g(1)", "f(2)": "0.9", "f(3)": "0.5", "g(0)": "1", "g(2)": "f(2)*g(1)", "0.9": "f(3)"}
    left = [random_term(rng) for _ in range(rng.randint(1, 3))]
    right = [[near.get(x, "1") if rng.random() < 0.3 else x for x in term] for term in left]
    right += [random_term(rng)] * (rng.random() < 0.2)
    sides = [" + ".join("*".join(term) for term in side) for side in (left, right)]
    rng.shuffle(sides)
    return f" {rng.choice(['<=', '>=', '='])} ".join(sides)


@pytest.mark.parametrize("count", [300, pytest.param(5000, marks=pytest.mark.long)])
@pytest.mark.parametrize(("low", "high"), [(Fraction(0), HIGH), (Fraction(1, 2), Fraction(2))])
def test_a_random_link_is_true_if_accepted(low: Fraction, high: Fraction, count: int) -> None:
    rng = random.Random(2)
    small_worlds = worlds(low, high, size=3, count=12)
    accepted = 0
    for link in (random_link(rng) for _ in range(count)):
        theorem = Theorem(link, 3, "g", "f", start=Fraction(1), low=low, high=high)
        if check_proof(link, theorem).outcome == "accepted":
            accepted += 1
            assert all(world.holds(link) for world in small_worlds), link
    assert accepted > count / 5


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    scale=st.sampled_from(["1", "1", "0.5", "0.9", "2"]),
    rate=st.sampled_from(["0.9", "0.8", "1"]),
    gate=st.sampled_from(["0.9", "0.8", "1"]),
    base=st.integers(0, 7),
    goal=st.integers(1, 6),
)
def test_an_induction_is_accepted_exactly_when_it_is_right(
    scale: str, rate: str, gate: str, base: int, goal: int
) -> None:
    text = (
        f"claim: g(t) <= {scale}*{rate}^t\n"
        f"base: g({base}) = prod(f(k), k, 1, {base}) <= {scale}*{rate}^{base}\n"
        f"step: g(t+1) = f(t+1)*g(t) <= {gate}*g(t) <= {scale}*{rate}^(t+1)"
    )
    theorem = Theorem(f"g({goal}) <= {scale}*{rate}^{goal}", goal, "g", "f", Fraction(1), Fraction(0), HIGH)
    starts = HIGH**base <= Fraction(scale) * Fraction(rate) ** base and base <= goal
    goes_on = HIGH <= Fraction(gate) <= Fraction(rate)
    assert (check_proof(text, theorem).outcome == "accepted") == (starts and goes_on)


WORDED = [
    "We show that {g(t) <= 0.9^t} for all t >= 0. Base case: {g(0) = 1 = 0.9^0}.\n"
    "Now assume it for t. Then {g(t+1) = f(t+1)*g(t) <= 0.9*0.9^t = 0.9^(t+1)}, since {f(t+1) <= 0.9} "
    "and {g(t) >= 0}. Hence {g(50) <= 0.9^50}.",
    "Claim: {g(t) <= 0.9^t}. Base: {g(1) = f(1)}, and {f(1) <= 0.9}. Suppose {g(t-1) <= 0.9^(t-1)}. "
    "Then {f(t)*g(t-1) <= 0.9^t}, so {g(t) <= 0.9^t}.",
    "As {0 <= f(t) <= 0.9}, we have {g(t) = f(t)*g(t-1) <= 0.9*g(t-1)}. "
    "So {g(50) <= 0.9*g(49) <= 0.9^2*g(48) <= 0.9^50*g(0) = 0.9^50}.",
    "Unrolling, {g(t) = prod(f(k), k, 1, t)}. Because {f(t) <= 0.9}, we get {g(50) <= 0.9^50}, "
    "and {0.9^50 <= 0.9^49}.",
]


@pytest.mark.parametrize("count", [120, pytest.param(3000, marks=pytest.mark.long)])
def test_every_formula_among_the_words_of_an_accepted_mutant_is_true(count: int) -> None:
    rng, accepted = random.Random(4), 0
    for _ in range(count):
        pieces = re.split("[{}]", rng.choice(WORDED))
        for at in rng.choices(range(1, len(pieces), 2), k=rng.choice([1, 1, 2])):
            pieces[at] = mutated(rng, [pieces[at]])
        if check_proof("".join(pieces)).outcome == "accepted":
            accepted += 1
            for formula in pieces[1::2]:
                # A remark such as g(t-48) >= 0 speaks of the indices at which it has a meaning.
                truths = []
                for t in (2, 3, 49, 52):
                    with suppress(KeyError):
                        truths += [world.holds(formula, t) for world in WORLDS]
                assert truths and all(truths), "".join(pieces)
    assert accepted >= count / 30


@pytest.mark.parametrize("count", [60, pytest.param(1500, marks=pytest.mark.long)])
def test_no_arrangement_of_words_and_formulas_proves_a_false_goal(count: int) -> None:
    """Each piece would serve a proof if the gates were at most 0.8, so only a circle could close one."""
    theorem = Theorem("g(6) <= 0.8^6", 6, "g", "f", Fraction(1), Fraction(0), HIGH)
    cues = ["", "assume", "since", "so", "we want", "claim:", "base:", "step:", "conclusion:", "for t = 0,"]
    formulas = ["g(t) <= 0.8^t", "g(t+1) <= 0.8^(t+1)", "g(6) <= 0.8^6", "g(0) = 1", "f(t) <= 0.8"]
    formulas += ["g(t+1) = f(t+1)*g(t) <= 0.8^(t+1)", "g(t) <= 0.8*g(t-1)", "g(6) = f(1)*...*f(6) <= 0.8^6"]
    rng, proved = random.Random(5), 0
    for _ in range(count):
        lines = [
            "claim: g(t) <= 0.8^t",
            "base: g(0) = 1",
            f"step: {rng.choice(formulas[5:6] + formulas[1:2])}",
        ]
        lines = lines if rng.random() < 0.7 else [formulas[-1]]
        for _ in range(rng.randint(1, 3)):
            lines.insert(rng.randint(0, len(lines)), f"{rng.choice(cues)} {rng.choice(formulas)}")
        text = ". ".join(lines)
        assert check_proof(text, theorem).outcome != "accepted", text
        proved += check_proof(text, replace(theorem, high=Fraction(4, 5))).outcome == "accepted"
    assert proved >= count / 10


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    ends=st.lists(st.integers(1, 5), min_size=2, max_size=2),
    length=st.integers(1, 5),
    power=st.integers(1, 5),
)
@example(ends=[1, 4], length=4, power=4)
@example(ends=[3, 1], length=3, power=3)
def test_a_product_with_dots_is_accepted_exactly_when_it_counts_right(
    ends: list[int], length: int, power: int
) -> None:
    text = f"g({length}) = f({ends[0]})*...*f({ends[1]}) <= 0.9*...*0.9 = 0.9^{power}"
    theorem = Theorem(f"g({length}) <= 0.9^{power}", length, "g", "f", Fraction(1), Fraction(0), HIGH)
    is_right = sorted(ends) == [1, length] and 1 < length == power
    assert (check_proof(text, theorem).outcome == "accepted") == is_right


PIECES = [
    *"fgtk()[]{}|_^*/+-=<>,.:;#$\\ \n·≤⁵ₜ…∏∀½٣",
    "50",
    "0.9",
    "0",
    "999",
    "1e999",
    "prod",
    "frac",
    "abs",
]
PIECES += [
    "claim:",
    "base:",
    "step:",
    "so ",
    " for t >= 1",
    " for t = 0",
    "g(t)",
    "f(t+1)",
    "<=",
    "...",
    " by ",
    *(" assume ", " since ", " is ", " at most ", " (IH) ", " P(t) ", "≈", "%", " 50 times", "=>", ". "),
]


def assert_well_formed(text: str) -> None:
    verdict = check_proof(text)
    assert (verdict.fault in FAULTS) == (verdict.outcome == "refused"), text
    assert verdict.message.isprintable() and 0 < len(verdict.message) < 1000, text


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_noise_gets_a_verdict_and_is_never_accepted(text: str) -> None:
    assert_well_formed(text)
    assert check_proof(text).outcome != "accepted"


@pytest.mark.parametrize("count", [400, pytest.param(10_000, marks=pytest.mark.long)])
def test_a_damaged_proof_gets_a_verdict(count: int) -> None:
    rng = random.Random(3)
    for _ in range(count):
        text = rng.choice(RIGHT + [re.sub("[{}]", "", text) for text in WORDED])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(["", *PIECES]) + text[at + rng.randint(0, 3) :]
        assert_well_formed(text)
