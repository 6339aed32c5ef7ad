"""Products with dots: of gates from one index to another, or of one number as often as a neighbour says."""

from dataclasses import replace
from fractions import Fraction

from .syntax import Node, Term, literal

DOTS = Node("dots")


def folded(operands: list[Node]) -> list[Node] | None:
    """Return the factors with each run around dots made one, or None if a run is not clear."""
    while DOTS in operands:
        at = operands.index(DOTS)
        if not 0 < at < len(operands) - 1:
            return None
        before, after = _place(operands[at - 1]), _place(operands[at + 1])
        if before is None or after is None or operands[at - 1].kind != operands[at + 1].kind:
            return None
        is_gates = operands[at - 1].kind == "gate"
        if (before == after) == is_gates or (before[0] and after[0] and before[0] != after[0]):
            return None
        # A letter stands for a later index than any number does.
        stride = (1 if before < after else -1) if is_gates else 0
        first, last = _end(operands, at - 1, -1, -stride), _end(operands, at + 1, 1, stride)
        if is_gates:
            limits = (operands[first].children[0], operands[last].children[0])[::stride]
            run = Node("prod", (Node("gate", (Node("letter", letter="…"),)), *limits), "…")
        else:
            run = Node("repeat", (operands[first],))
        operands = [*operands[:first], run, *operands[last + 1 :]]
    return operands


def _end(operands: list[Node], at: int, way: int, stride: int) -> int:
    """Return the last position, going one way, to which the factors keep their pattern."""
    while 0 <= at + way < len(operands) and operands[at + way].kind == operands[at].kind:
        here = _place(operands[at])
        if here is None or _place(operands[at + way]) != (here[0], here[1] + stride):
            break
        at += way
    return at


def _place(factor: Node) -> tuple[str, Fraction] | None:
    """Return a gate's index as a letter and an offset, or a number's value after no letter."""
    if factor.kind == "gate":
        return _linear(factor.children[0])
    if factor.kind == "times" and [child.kind for child in factor.children] == ["number", "inverse"]:
        top, bottom = factor.children[0], factor.children[1].children[0]
        return ("", top.number / bottom.number) if bottom.number else None
    return ("", factor.number) if factor.kind == "number" else None


def _linear(index: Node) -> tuple[str, Fraction] | None:
    letter, offset = "", Fraction(0)
    for part in index.children if index.kind == "sum" else (index,):
        sign, leaf = (-1, part.children[0]) if part.kind == "minus" else (1, part)
        if leaf.kind == "number" and leaf.number.denominator == 1:
            offset += sign * leaf.number
        elif leaf.kind == "letter" and sign > 0 and not letter:
            letter = leaf.letter
        else:
            return None
    return letter, offset


def with_lengths(terms: list[Term]) -> list[Term] | None:
    """Give each run of one number the length that makes its term as long as the nearest other term.

    Whatever length is chosen, the links on both sides are then checked with it.
    """
    terms = list(terms)
    for at, term in enumerate(terms):
        if not _repeats(term.node):
            continue
        factors = _factors(term.node)
        others = [factor for factor in factors if not _repeats(factor)]
        runs = [factor for factor in factors if factor.kind == "repeat"]
        nearest = [terms[i].node for i in (at - 1, at + 1) if 0 <= i < len(terms)]
        lengths = [_lengths(_factors(node)) for node in nearest if not _repeats(node)]
        # A lone number is no product, so it tells no length.
        length = next(
            (found for found in lengths if any(c.kind != "number" or c.number != 1 for c in found)), None
        )
        if length is None or len(runs) != 1 or len(others) + 1 != len(factors):
            return None
        exponent = Node("sum", (*length, *(Node("minus", (count,)) for count in _lengths(others))))
        power = Node("power", (runs[0].children[0], exponent))
        terms[at] = replace(term, node=Node("times", (*others, power)))
    return terms


def _repeats(node: Node) -> bool:
    return node.kind == "repeat" or any(map(_repeats, node.children))


def _factors(node: Node) -> list[Node]:
    return [f for child in node.children for f in _factors(child)] if node.kind == "times" else [node]


def _lengths(factors: list[Node]) -> list[Node]:
    """Return summands that count the factors, other than values and ones."""
    counts = []
    for factor in factors:
        if factor.kind == "prod":
            counts += [factor.children[2], Node("minus", (factor.children[1],)), literal(1)]
        elif factor.kind == "power":
            counts.append(factor.children[1])
        elif factor.kind == "gate" or (factor.kind == "number" and factor.number != 1):
            counts.append(literal(1))
    return counts
