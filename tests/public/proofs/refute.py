"""Look for gates that make a link false. Finding none proves nothing."""

from collections.abc import Iterator
from decimal import Context, Decimal
from fractions import Fraction
from operator import eq, ge, gt, le, lt

from .algebra import Polynomial
from .facts import Facts
from .syntax import Link

_COMPARE = {"=": eq, "<=": le, ">=": ge, "<": lt, ">": gt}
_MAX_ODD_GATES = 8

# All gates are alike but one, which keeps a counterexample short: (usual, odd gate or 0, its value).
_Gates = tuple[Fraction, int, Fraction]


def counterexample(left: Polynomial, relation: str, right: Polynomial, facts: Facts) -> str | None:
    """Return a clause that gives the gates and both sides, or None."""
    left, right = facts.unrolled(left), facts.unrolled(right)
    for gates in _candidates([*left, *right], facts):
        a, b = _value(left, gates, facts), _value(right, gates, facts)
        if not _COMPARE[relation](a, b):
            digits = next((n for n in (4, 8, 16, 32, 64) if _shown(a, n) != _shown(b, n)), 4)
            sides = f"the left side is {_shown(a, digits)} and the right side is {_shown(b, digits)}"
            return f"{_described(gates, facts)}, {sides}" if any(left) or any(right) else sides
    return None


def misrounding(link: Link, left: Fraction, right: Fraction) -> str | None:
    """Return a clause with both sides, unless one is the other rounded, cut short, or within 5% of it."""
    for term, written, exact in ((link.right, right, left), (link.left, left, right)):
        unit = (
            Fraction(1, 10 ** len(term.text.partition(".")[2]))
            if term.text.replace(".", "").isdigit()
            else Fraction(0)
        )
        if "%" in term.text:
            unit = Fraction(1, 100 * 10 ** len(term.text.partition(".")[2].strip(" %")))
        if -unit / 2 <= exact - written < unit or abs(exact - written) <= abs(exact) / 20:
            return None
    return f"the left side is {_shown(left)} and the right side is {_shown(right)}"


def _candidates(monomials: list[tuple[int, ...]], facts: Facts) -> Iterator[_Gates]:
    low, high = facts.theorem.low, facts.theorem.high
    levels = (high, (low + high) / 2, low)
    for level in levels:
        yield level, 0, level
    # A gate that some terms lack, or repeat, is the likeliest to tell the sides apart.
    groups = [set(monomial) for monomial in monomials if monomial]
    uneven = {a for m in monomials for a, b in zip(m, m[1:], strict=False) if a == b}
    present = set().union(*groups)
    uneven |= present - present.intersection(*groups)
    odd_gates = sorted(uneven or present)
    if len(odd_gates) > _MAX_ODD_GATES:
        odd_gates = odd_gates[: _MAX_ODD_GATES // 2] + odd_gates[-_MAX_ODD_GATES // 2 :]
    for usual, odd in ((high, levels[1]), (high, low), (low, high)):
        for gate in odd_gates:
            yield usual, gate, odd


def _value(p: Polynomial, gates: _Gates, facts: Facts) -> Fraction:
    usual, gate, odd = gates
    algebra = facts.algebra
    total = Fraction(0)
    for monomial, coefficient in p.items():
        count = monomial.count(gate)
        factor = algebra.number_power(usual, len(monomial) - count) * algebra.number_power(odd, count)
        total = algebra.checked(total + coefficient * factor, len(monomial))
    return total


def _described(gates: _Gates, facts: Facts) -> str:
    usual, gate, odd = gates
    if not gate:
        return f"with every gate at {_shown(usual)}"
    return f"with {facts.theorem.gate}({gate}) = {_shown(odd)} and every other gate at {_shown(usual)}"


def _shown(number: Fraction, digits: int = 4) -> str:
    return f"{Context(prec=digits).divide(Decimal(number.numerator), Decimal(number.denominator)):g}"
