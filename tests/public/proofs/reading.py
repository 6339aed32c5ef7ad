"""Make one chain out of the statements of a part."""

from .layout import Part
from .limits import Budget
from .parser import parse_chain
from .syntax import Chain, Link, Term
from .theorem import Theorem
from .verdict import Refusal, quote

_MIRRORED = {"=": "=", "<=": ">=", ">=": "<="}


def read_chain(part: Part, theorem: Theorem, budget: Budget) -> Chain:
    (line, text), *others = part.statements
    chain = _without_zero(parse_chain(text, line, theorem, budget))
    for line, text in others:
        budget.spend(len(chain.links))
        chain = _joined(chain, parse_chain(text, line, theorem, budget), line)
    if len(chain.free) > 1:
        letters = ", ".join(chain.free[:5])
        raise Refusal(
            "unreadable",
            f"The chain on line {part.statements[0][0]} has more than one letter that no product binds: "
            f"{letters}. Keep to one.",
        )
    return chain


def _joined(chain: Chain, more: Chain, line: int) -> Chain:
    ends, first = chain.ends, more.links[0]
    mirrored = _same(first.left, ends.right) and _same(first.right, ends.left)
    if mirrored and len(more.links) == 1 and first.relation == _MIRRORED[ends.relation]:
        return chain
    if _same(first.left, ends.right):
        return Chain(chain.links + more.links)
    # A line that repeats the left-hand side goes on from the line above, but may not turn <= into =.
    if _same(first.left, ends.left) and ends.relation in ("=", first.relation):
        return Chain((*chain.links, Link(ends.right, first.relation, first.right), *more.links[1:]))
    raise Refusal(
        "unreadable",
        f"Line {line}, {quote(first.text)}, does not go on from the line before it. "
        "To continue a chain, begin the line with `=`, `<=` or `>=`.",
    )


def _same(one: Term, other: Term) -> bool:
    return one.text.replace(" ", "") == other.text.replace(" ", "")


def _without_zero(chain: Chain) -> Chain:
    """Drop `0 <=` before a value at the low end: it is given, and no part of what is shown."""
    first, last = chain.links[0], chain.links[-1]
    if len(chain.links) > 1:
        if (first.left.text, first.relation, first.right.node.kind) == ("0", "<=", "value"):
            return Chain(chain.links[1:])
        if (last.left.node.kind, last.relation, last.right.text) == ("value", ">=", "0"):
            return Chain(chain.links[:-1])
    return chain
