"""The rules of inference. Each shows that a polynomial is never negative, or gives up.

These alone decide that a link holds, so the checker is sound if they are.
"""

from collections.abc import Callable, Iterable

from .algebra import ONE, Algebra, Monomial, Polynomial, cancel, plainly_nonnegative
from .theorem import Theorem

Rule = Callable[[Polynomial], bool]

_MAX_USES_OF_CLAIM = 8


class Facts:
    def __init__(self, theorem: Theorem, algebra: Algebra) -> None:
        self.theorem, self.algebra = theorem, algebra

    def holds(self, slack: Polynomial, relation: str, rule: Rule) -> bool:
        if relation in ("<", ">"):
            return () in slack and plainly_nonnegative(slack)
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

    def by_assuming(self, assumed: Iterable[Polynomial]) -> Rule:
        """Return the rule that may use one of `assumed`, which are taken not to be negative."""
        options = list(assumed)
        return lambda p: plainly_nonnegative(p) or any(self._follows(p, option) for option in options)

    def _follows(self, p: Polynomial, assumed: Polynomial) -> bool:
        for _ in range(_MAX_USES_OF_CLAIM):
            multiple = self._multiple_that_cancels(p, assumed)
            if multiple is None:
                return False
            p = self.algebra.subtract(p, self.algebra.multiply(multiple, assumed))
            if plainly_nonnegative(p):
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
