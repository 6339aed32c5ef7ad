"""The rules of inference. Each shows that a polynomial is never negative, or gives up.

These alone decide that a link holds, so the checker is sound if they are.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction

from .algebra import ONE, Algebra, Monomial, Polynomial, cancel, plainly_nonnegative
from .theorem import Theorem

Rule = Callable[[Polynomial], bool]

_MAX_USES_OF_CLAIM = 8
# A strict link holds if it still does with this to spare.
_MARGIN = Fraction(1, 10**60)


class Facts:
    def __init__(self, theorem: Theorem, algebra: Algebra) -> None:
        self.theorem, self.algebra = theorem, algebra
        # What the proof has shown outright not to be negative, by the first unknown of its negative term.
        self.shown: dict[int, list[tuple[object, Polynomial]]] = {}

    def holds(self, slack: Polynomial, relation: str, rule: Rule) -> bool:
        if relation in ("<", ">"):
            return rule(self.algebra.subtract(slack, {(): _MARGIN}))
        return rule(slack) and (relation != "=" or rule(self.algebra.negate(slack)))

    def unrolled(self, p: Polynomial) -> Polynomial:
        """Return `p` in terms of the gates alone."""
        terms = []
        for monomial, coefficient in p.items():
            term = {tuple(i for i in monomial if i > 0): coefficient}
            for i in monomial:
                if i <= 0:
                    term = self.algebra.multiply(term, {tuple(range(1, 1 - i)): self.theorem.start})
            terms.append(term)
        return self.algebra.add(*terms)

    def with_start(self, p: Polynomial) -> Polynomial:
        """Return `p` with the number that value(0) is in its place."""
        algebra, start = self.algebra, self.theorem.start
        return algebra.add(
            *({tuple(filter(None, m)): a * algebra.number_power(start, m.count(0))} for m, a in p.items())
        )

    def one_step_back(self, p: Polynomial) -> Polynomial:
        """Return `p` with the recurrence applied once to its latest value."""
        latest = min((i for monomial in p for i in monomial), default=0)
        swap = {latest: (latest + 1, -latest)} if latest < 0 else {}
        return self.algebra.add(
            *({tuple(sorted(j for i in m for j in swap.get(i, (i,)))): a} for m, a in p.items())
        )

    def by_recurrence(self, p: Polynomial) -> bool:
        return plainly_nonnegative(self.unrolled(p))

    def by_gate_bound(self, p: Polynomial) -> bool:
        """Cover each negative term with shares of positive ones that the bounds make at least as large."""
        algebra = self.algebra
        spare = {monomial: coefficient for monomial, coefficient in p.items() if coefficient > 0}
        # Long terms first, so that a short one does not use up the only cover that a long one has.
        for monomial in sorted(p.keys() - spare.keys(), key=lambda m: (-len(m), m)):
            owed = -p[monomial]
            for cover, above, below in self._covers(monomial, spare):
                least = algebra.number_power(self.theorem.low, below)
                if not least:
                    continue
                # monomial <= ratio * cover, whatever the gates are.
                ratio = algebra.checked(algebra.number_power(self.theorem.high, above) / least)
                paid = min(owed, algebra.checked(spare[cover] / ratio)) if ratio else owed
                spare[cover] = algebra.checked(spare[cover] - paid * ratio)
                owed = algebra.checked(owed - paid)
                if not owed:
                    break
            if owed:
                return False
        return True

    def _covers(self, monomial: Monomial, others: Iterable[Monomial]) -> list[tuple[Monomial, int, int]]:
        """Return the terms that differ only in gates, closest first, with how many each side has extra."""
        found = []
        for other in others:
            self.algebra.budget.spend(1 + (len(monomial) + len(other)) // 16)
            above, below = cancel(monomial, other)
            if min(above + below) > 0:
                found.append((other, len(above), len(below)))
        return sorted(found, key=lambda cover: cover[1] + cover[2])

    def by_assuming(self, assumed: Iterable[Polynomial], then: Rule = plainly_nonnegative) -> Rule:
        """Return the rule that may use one of `assumed`, which are taken not to be negative, and `then`."""
        options = list(assumed)
        return lambda p: then(p) or any(self._follows(p, option, then) for option in options)

    def learn(self, statement: object, p: Polynomial) -> None:
        """Note one case of a statement that holds without any assumption."""
        for monomial, coefficient in p.items():
            if monomial and coefficient < 0:
                self.shown.setdefault(monomial[0], []).append((statement, p))

    def by_what_is_shown(self, p: Polynomial) -> bool:
        """Use one case of a statement with the bound on the gates, or many cases of one by themselves."""
        cases = self._cases_for(p)
        if any(self._follows(p, case, self.by_gate_bound, uses=1) for _, case in cases):
            return True
        return any(self._telescopes(p, statement) for statement in dict.fromkeys(s for s, _ in cases))

    def _cases_for(self, p: Polynomial) -> list[tuple[object, Polynomial]]:
        unknowns = sorted({i for monomial, a in p.items() if a < 0 for i in monomial if i in self.shown})
        return [case for unknown in unknowns[:2] for case in self.shown[unknown]]

    def _telescopes(self, p: Polynomial, statement: object) -> bool:
        for _ in range(2 * self.theorem.horizon):
            cases = (case for owner, case in self._cases_for(p) if owner is statement)
            case = next(cases, {})
            if not (multiple := self._multiple_that_cancels(p, case)):
                return False
            p = self.algebra.subtract(p, self.algebra.multiply(multiple, case))
            if plainly_nonnegative(self.with_start(p)):
                return True
        return False

    def _follows(
        self, p: Polynomial, assumed: Polynomial, then: Rule, uses: int = _MAX_USES_OF_CLAIM
    ) -> bool:
        for _ in range(uses):
            multiple = self._multiple_that_cancels(p, assumed)
            if multiple is None:
                return False
            p = self.algebra.subtract(p, self.algebra.multiply(multiple, assumed))
            if then(p):
                return True
        return False

    def _multiple_that_cancels(self, p: Polynomial, assumed: Polynomial) -> Polynomial | None:
        for monomial, a in p.items():
            for divisor, b in assumed.items():
                self.algebra.budget.spend(1 + (len(monomial) + len(divisor)) // 16)
                if a.numerator < 0 and b.numerator < 0:
                    quotient, remainder = cancel(monomial, divisor)
                    if not remainder:
                        return {quotient: self.algebra.checked(a / b)}
        return None

    def says_the_same(self, p: Polynomial, q: Polynomial) -> bool:
        """Whether `p` is `q` times a positive number."""
        if p.keys() != q.keys():
            return False
        ratios = {self.algebra.checked(p[monomial] / q[monomial]) for monomial in p} or {ONE}
        return len(ratios) == 1 and ratios.pop() > 0
