"""Say which step to add to a link that skips one."""

from collections.abc import Callable

from .algebra import Polynomial
from .facts import Facts
from .syntax import Link, Node
from .verdict import quote


def step_to_add(link: Link, slack: Polynomial, facts: Facts, by_claim: Callable[[Polynomial], bool]) -> str:
    """Try each use of the recurrence, and name the first after which the inequalities do the rest."""
    value = facts.theorem.value
    side = quote((link.left if _has_a_value(link.left.node) else link.right).text)
    uses = {
        f"puts in the number that {value}(0) is, in {side}": facts.with_start,
        f"applies the recurrence once to {side}": facts.one_step_back,
        f"writes {side} as a product of gates, by the recurrence": facts.unrolled,
    }
    for wording, use in uses.items():
        rest = use(slack)
        for fact, rule in (("the bound on the gates", facts.by_gate_bound), ("the claim", by_claim)):
            if rest != slack and facts.holds(rest, link.relation, rule):
                return f"Add a link with `=` that only {wording}. Then use {fact} in the next link."
    return "Split it into links that each change one thing."


def _has_a_value(node: Node) -> bool:
    return node.kind == "value" or any(map(_has_a_value, node.children))
