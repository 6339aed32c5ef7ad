"""A proof after reading: expression trees, and chains of them."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property


@dataclass(frozen=True, eq=False)
class Node:
    """An expression.

    kind                      holds
    number, letter            `number`, or `letter`
    gate, value               the index
    sum, times                any number of operands
    minus, inverse, abs       one operand
    power                     the base and the exponent
    prod                      the body and both limits; `letter` is the index
    dots, repeat              only while a product with dots is being read
    """

    kind: str
    children: tuple["Node", ...] = ()
    letter: str = ""
    number: Fraction = Fraction(0)

    @cached_property
    def free(self) -> tuple[str, ...]:
        """The letters that no product inside this expression binds."""
        if self.kind == "letter":
            return (self.letter,)
        groups = [set(child.free) for child in self.children]
        if self.kind == "prod":
            groups[0].discard(self.letter)
        return tuple(sorted(set().union(*groups)))


def literal(number: Fraction | int) -> Node:
    return Node("number", number=Fraction(number))


@dataclass(frozen=True)
class Term:
    """What stands between two relations."""

    node: Node
    text: str


@dataclass(frozen=True)
class Link:
    left: Term
    relation: str
    right: Term
    # It stands for several, as in `<= ... <=`.
    has_dots: bool = False

    @property
    def text(self) -> str:
        return f"{self.left.text} {self.relation} {self.right.text}".replace("~", "≈")

    @property
    def is_numeric(self) -> bool:
        return _is_number(self.left.node) and _is_number(self.right.node)


def _is_number(node: Node) -> bool:
    return not node.free and not _has_unknowns(node)


def _has_unknowns(node: Node) -> bool:
    return node.kind in ("gate", "value") or any(map(_has_unknowns, node.children))


@dataclass(frozen=True)
class Chain:
    """At least one link, each starting where the one before it ended."""

    links: tuple[Link, ...]

    @cached_property
    def free(self) -> list[str]:
        return sorted({x for link in self.links for x in link.left.node.free + link.right.node.free})

    @cached_property
    def directions(self) -> set[str]:
        return {link.relation[0] for link in self.links} - {"="}

    @cached_property
    def ends(self) -> Link:
        """What the chain shows, if its links hold and point one way."""
        relation = "~" if "~" in self.directions else min(self.directions, default="") + "="
        return Link(self.links[0].left, relation, self.links[-1].right)
