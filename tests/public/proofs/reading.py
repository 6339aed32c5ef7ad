"""Parse the statements of a proof, and join those that go on from one another into chains."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .layout import Part, Role, Statement
from .limits import Budget
from .links import Judge
from .parser import parse_chain, parse_term
from .syntax import Chain, Link, Term
from .theorem import Theorem
from .tokens import Scope, Token
from .verdict import Refusal

_DECIMAL = re.compile(r"0?\.[0-9]{2,}|.*[0-9](?:e|\s?\*\s?10\^[({]?)-[0-9]+[)}]?")


@dataclass(frozen=True, eq=False)
class Line:
    """A chain, with what the words around it said."""

    chain: Chain
    number: int
    part: Part
    role: Role
    scopes: tuple[Scope, ...] = ()

    def covers(self, index: int) -> bool:
        return all(scope.covers(index) for scope in self.scopes if scope.letter in ("", *self.chain.free))

    @property
    def only(self) -> int | None:
        """The one index that the line is said to be about, if there is one."""
        return next((scope.only for scope in self.scopes if scope.only is not None), None)


def read_lines(statements: list[Statement], theorem: Theorem, budget: Budget) -> Iterator[Line]:
    for statement in statements:
        chain = _without_zero(parse_chain(statement.text, statement.line, theorem, budget))
        chain, *remarks = _split_off_numbers(chain)
        if len(chain.free) > 1:
            raise Refusal(
                "unreadable",
                f"The chain on line {statement.line} has more than one letter that no product binds: "
                f"{', '.join(chain.free[:5])}. Keep to one.",
            )
        if any(link.relation == "~" and not link.is_numeric for link in chain.links) or (
            len(chain.links) > 1 and "~" in chain.directions
        ):
            raise Refusal(
                "unreadable", f"On line {statement.line}, only a closing number may be approximate."
            )
        # What comes with a derivation is no mere announcement.
        is_derived = len(chain.links) > 1 and statement.role in ("goal", "hypothesis")
        role = "plain" if is_derived else statement.role
        yield Line(chain, statement.line, statement.part, role, tuple(statement.scopes))
        yield from (Line(remark, statement.line, statement.part, "reason") for remark in remarks)


def odd_mention(mentions: list[Token], theorem: Theorem, budget: Budget) -> str | None:
    """Return a number among the words that is none of the theorem's own, as in "49 times"."""
    odd = None
    for token in mentions:
        if token.text.strip(".*") and token.text not in (theorem.gate, theorem.value):
            node = parse_term(token.text, token.line, theorem, budget).node
            usual = (theorem.horizon,) if token.kind == "count" else theorem.numbers
            if node.kind == "number" and node.number not in usual:
                odd = odd or token.text
    return odd


def joined(lines: list[Line], judge: Judge, is_complete: Callable[[Line], bool]) -> list[Line]:
    """Join each line to an earlier one that it goes on from, unless that one is complete already."""
    done: list[Line] = []
    for line in lines:
        is_cited = line.role != "plain" and len(line.chain.links) == 1
        for earlier in () if is_cited or _is_about_sign(line.chain) else reversed(done):
            if earlier.role == "hypothesis" or _is_about_sign(earlier.chain):
                continue
            chain = _joined(earlier.chain, line.chain, judge)
            if chain and len(chain.directions) < 2 and len(chain.free) < 2 and not is_complete(earlier):
                done.remove(earlier)
                kept = earlier.scopes if earlier.role == "plain" else ()
                line = replace(line, chain=chain, role="plain", scopes=kept + line.scopes)
                break
        done.append(line)
    return done


def _joined(chain: Chain, more: Chain, judge: Judge) -> Chain | None:
    ends, first = chain.ends, more.links[0]
    judge.algebra.budget.spend(len(chain.links))
    if "~" in chain.directions | more.directions:
        return None
    if judge.are_alike(ends.right, first.left):
        return Chain((*chain.links, *_bridge(ends.right, first.left), *more.links))
    # A line that repeats the left-hand side goes on from the line above, but may not turn <= into =.
    if ends.relation in ("=", first.relation) and first.left.node.kind != "number":
        rest = (Link(ends.right, first.relation, first.right), *more.links[1:])
        if judge.are_alike(ends.left, first.left, by_recurrence=True):
            return Chain((*_bridge(first.left, ends.left), *chain.links, *rest))
    if judge.are_alike(more.ends.right, ends.left):
        return Chain((*more.links, *_bridge(more.ends.right, ends.left), *chain.links))
    return None


def _bridge(one: Term, other: Term) -> tuple[Link, ...]:
    """Terms were only sampled to be alike, so that becomes a link, to be checked like any other."""
    return () if one.text == other.text else (Link(one, "=", other),)


def _is_about_sign(chain: Chain) -> bool:
    return "0" in (chain.ends.left.text, chain.ends.right.text) and len(chain.links) <= 2


def _split_off_numbers(chain: Chain) -> list[Chain]:
    """Set apart the links at either end that only say how large a number is, such as `≈ 0.25`."""
    links, remarks = list(chain.links), []
    for end in (-1, 0):
        while len(links) > 1 and (link := links[end]).is_numeric:
            outer = link.right if end else link.left
            is_after_rounding = any(other.relation == "~" for other in links) and end
            if not is_after_rounding and link.relation != "~" and not _DECIMAL.fullmatch(outer.text):
                break
            if link.relation == "=" and not is_after_rounding and not end:
                break
            remarks.append(Chain((links.pop(end),)))
    return [Chain(tuple(links)), *remarks]


def _without_zero(chain: Chain) -> Chain:
    """Drop `0 <=` before a value at the low end: it is given, and no part of what is shown."""
    first, last = chain.links[0], chain.links[-1]
    if len(chain.links) > 1:
        if (first.left.text, first.relation, first.right.node.kind) == ("0", "<=", "value"):
            return Chain(chain.links[1:])
        if (last.left.node.kind, last.relation, last.right.text) == ("value", ">=", "0"):
            return Chain(chain.links[:-1])
    return chain
