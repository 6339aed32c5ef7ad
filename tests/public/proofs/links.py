"""Judge the links of a chain, and say what is wrong with the first that fails."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

from .algebra import Algebra, Polynomial, as_number, plainly_nonnegative
from .evaluate import Evaluator
from .facts import Facts, Rule
from .hints import step_to_add
from .limits import Budget
from .refute import counterexample, misrounding
from .syntax import Chain, Link, Node, Term, literal
from .theorem import Theorem
from .verdict import Refusal, quote

_MAX_SHIFTS_TRIED = 24
_INDEX_POSITIONS = {"gate": (0,), "value": (0,), "power": (1,), "prod": (1, 2)}


@dataclass(frozen=True)
class Setting:
    """Where a chain stands in the proof: its name, its indices, what it may assume, what it is to show."""

    name: str
    indices: Sequence[int] = (0,)
    assumed: Callable[[int], list[Polynomial]] | None = None
    target: Callable[[int], Polynomial] | None = None
    is_step: bool = False
    # A remark may rest on one fact at one index, and on another at the next.
    is_remark: bool = False


class Judge:
    def __init__(self, theorem: Theorem, budget: Budget) -> None:
        self.theorem = theorem
        self.algebra = Algebra(budget)
        self.evaluator = Evaluator(theorem, self.algebra)
        self.facts = Facts(theorem, self.algebra)

    def content(self, statement: Link, t: int) -> list[Polynomial]:
        """Return what the statement says is not negative; nothing where it has no meaning."""
        try:
            slack = self.evaluator.slack(statement, t)
        except Refusal as refusal:
            if refusal.fault == "too-large":
                raise
            return []
        if statement.relation == "~":
            return []
        return [slack, self.algebra.negate(slack)] if statement.relation == "=" else [slack]

    def shows(self, statement: Link, t: int, wanted: list[Polynomial]) -> bool:
        said = self.content(statement, t)
        return bool(wanted) and all(any(self.facts.says_the_same(p, q) for p in said) for q in wanted)

    def is_defined(self, chain: Chain, t: int) -> bool:
        return all(self.content(link, t) for link in chain.links)

    def are_alike(self, one: Term, other: Term, by_recurrence: bool = False) -> bool:
        """Whether two terms are equal at some sample indices, which proves nothing."""
        if one.node.free != other.node.free:
            return False
        samples = [self.content(Link(one, "=", other), t) for t in (3, 4)]
        return all(s and not (self.facts.unrolled(s[0]) if by_recurrence else s[0]) for s in samples)

    def holds_at(self, chain: Chain, t: int, setting: Setting) -> bool:
        return all(self._is_justified(link, t, setting) for link in chain.links)

    def learn(self, chain: Chain, indices: Iterable[int]) -> None:
        """Let later links draw on a chain that holds outright at these indices."""
        if len(chain.directions) < 2:
            statement = object()
            for t in indices:
                for p in self.content(chain.ends, t):
                    self.facts.learn(statement, p)

    def check_links(self, chain: Chain, setting: Setting) -> None:
        for number, link in enumerate(chain.links, 1):
            name = f"Link {number} of {setting.name}, {quote(link.text, 160)},"
            slacks = {t: self._slack(link, t, name) for t in setting.indices}
            if link.relation == "~":
                sides = [
                    as_number(self.evaluator.at(side.node, 0)) or Fraction(0)
                    for side in (link.left, link.right)
                ]
                if numbers := misrounding(link, *sides):
                    raise Refusal("false-link", f"{name} is false: {numbers}.")
                continue
            failures = []
            # One fact must serve for every index.
            for rule in self._rules(setting, link.has_dots and self._shows_a_step(chain, setting)):
                failing = (t for t, p in slacks.items() if not self.facts.holds(p, link.relation, rule(t)))
                failure = next(failing, None)
                if failure is None:
                    break
                failures.append(failure)
                if setting.is_remark:
                    slacks = {t: p for t, p in slacks.items() if t >= failure}
            else:
                raise self._diagnose(link, name, setting, failures)

    def first_false_link(self, chain: Chain, setting: Setting) -> str:
        """Return a sentence that refutes a link, with a space before it, or ""."""
        for number, link in enumerate(chain.links, 1):
            for t in setting.indices:
                if self.content(link, t) and (numbers := self._refutation(link, t)):
                    return f" Link {number}, {quote(link.text, 160)}, is false: {numbers}."
        return ""

    def _shows_a_step(self, chain: Chain, setting: Setting) -> bool:
        """Whether a link bounds the gate beside an earlier value, so that dots may say "and so on"."""
        t = max(setting.indices)
        slacks = (p for link in chain.links if not link.has_dots for p in self.content(link, t)[:1])
        return any(
            not plainly_nonnegative(p) and self.facts.by_gate_bound(p) and any(i < 0 for m in p for i in m)
            for p in slacks
        )

    def _rules(self, setting: Setting, may_repeat: bool = False) -> Iterator[Callable[[int], Rule]]:
        yield lambda t: plainly_nonnegative
        yield lambda t: self.facts.by_recurrence
        yield lambda t: self.facts.by_gate_bound
        if assumed := setting.assumed:
            yield lambda t: self.facts.by_assuming(assumed(t), self.facts.by_gate_bound)
        if self.facts.shown:
            yield lambda t: self.facts.by_what_is_shown
        if may_repeat:
            yield lambda t: lambda p: self.facts.by_gate_bound(self.facts.unrolled(p))

    def _slack(self, link: Link, t: int, name: str) -> Polynomial:
        try:
            return self.evaluator.slack(link, t)
        except Refusal as refusal:
            where = f" at {letter} = {t}" if (letter := _letter(link)) else ""
            raise Refusal(refusal.fault, f"{name} fails{where}. {refusal.message}") from None

    def _refutation(self, link: Link, t: int) -> str | None:
        left, right = self.evaluator.at(link.left.node, t), self.evaluator.at(link.right.node, t)
        numbers = counterexample(left, link.relation, right, self.facts)
        return f"at {letter} = {t}, {numbers}" if numbers and (letter := _letter(link)) else numbers

    def _diagnose(self, link: Link, name: str, setting: Setting, failures: list[int]) -> Refusal:
        indices = setting.indices
        samples = sorted({*failures, *indices[:3], indices[len(indices) // 2], indices[-1]})
        for t in samples:
            if numbers := self._refutation(link, t):
                message = f"{name} is false: {numbers}."
                if link.relation in ("<", ">") and not self._refutation(_weakened(link), t):
                    return Refusal("strict-inequality", f"{message} The two sides can be equal.")
                if link.relation[-1] == "=" and self._is_off_by_one(link, setting, samples):
                    return Refusal("index-off-by-one", f"{message} An index or an exponent is off by one.")
                return Refusal("false-link", message)
        if link.relation in ("<", ">"):
            return Refusal("strict-inequality", f"{name} is strict. Use only `=`, `<=` and `>=`.")
        t = indices[len(indices) // 2]
        by_claim = self.facts.by_assuming(
            setting.assumed(t) if setting.assumed else [], self.facts.by_gate_bound
        )
        advice = step_to_add(link, self.evaluator.slack(link, t), self.facts, by_claim)
        if (target := setting.target) and all(
            self.facts.by_assuming([target(t)])(self.evaluator.slack(link, t)) for t in samples
        ):
            if setting.is_step:
                return Refusal(
                    "circular-step",
                    f"{name} is circular: it uses the claim at the very index that the step has to reach. "
                    + advice,
                )
            # Here the missing steps are the whole proof, so naming them would give it away.
            nudge = "Start from what is given. How would you show it for two steps?"
            return Refusal(
                "restates-claim", f"{name} only restates, or leans on, what is to be proved. {nudge}"
            )
        return Refusal("missing-step", f"{name} may be true, but a step is missing. {advice}")

    def _is_off_by_one(self, link: Link, setting: Setting, samples: list[int]) -> bool:
        lefts = (replace(link, left=replace(link.left, node=n)) for n in _shifted(link.left.node))
        rights = (replace(link, right=replace(link.right, node=n)) for n in _shifted(link.right.node))
        try:
            return any(
                all(self._is_justified(other, t, setting) for t in samples)
                for others in (lefts, rights)
                for other in islice(others, _MAX_SHIFTS_TRIED)
            )
        except Refusal:  # out of budget, and the link is known to be false either way
            return False

    def _is_justified(self, link: Link, t: int, setting: Setting) -> bool:
        content = self.content(link, t)
        return bool(content) and any(
            self.facts.holds(content[0], link.relation, rule(t)) for rule in self._rules(setting)
        )


def _letter(link: Link) -> str:
    return "".join({*link.left.node.free, *link.right.node.free})


def _weakened(link: Link) -> Link:
    return replace(link, relation=link.relation + "=")


def _shifted(node: Node) -> Iterator[Node]:
    """Yield the expression with one index, exponent or limit, or both limits, moved by one."""
    positions = _INDEX_POSITIONS.get(node.kind, ())
    for moved in [(i,) for i in positions] + [positions] * (len(positions) > 1):
        for by in (literal(1), literal(-1)):
            children = (Node("sum", (c, by)) if i in moved else c for i, c in enumerate(node.children))
            yield replace(node, children=tuple(children))
    for i, child in enumerate(node.children):
        if i not in positions:
            for other in _shifted(child):
                yield replace(node, children=(*node.children[:i], other, *node.children[i + 1 :]))
