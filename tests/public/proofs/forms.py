"""The two forms of proof: one chain, or an induction.

The goal needs an induction at finitely many indices only. So each of them is checked on its own, with
the gates unknown, and no algebra of symbolic indices has to be trusted.
"""

from collections.abc import Iterable
from dataclasses import replace

from .algebra import Polynomial
from .layout import Part
from .limits import Budget
from .links import Judge, Setting
from .parser import parse_chain
from .reading import read_chain
from .syntax import Chain, Link
from .theorem import Theorem
from .verdict import Fault, Refusal, quote

_INDUCTION: dict[str, Fault] = {
    "claim": "missing-claim",
    "base": "missing-base",
    "step": "missing-induction-step",
}
_REACHES = (1, 0, 2, -1)  # the step may show the claim at t+1, t, t+2 or t-1
_LOOK_BACK = 3  # how many earlier cases of the claim a step may draw on


class Proof:
    def __init__(self, parts: dict[str, Part], theorem: Theorem, budget: Budget) -> None:
        if "conclusion" in parts and not parts.keys() & {"base", "step"}:
            # Without an induction, a line that begins with "so" is just more of the chain.
            parts = dict(parts)
            conclusion = parts.pop("conclusion")
            chain = parts.get("chain", replace(conclusion, statements=[]))
            in_order = sorted(chain.statements + conclusion.statements, key=lambda statement: statement[0])
            parts["chain"] = replace(chain, statements=in_order)
        self.parts, self.theorem = parts, theorem
        self.chains = {label: read_chain(part, theorem, budget) for label, part in parts.items()}
        self.judge = Judge(theorem, budget)
        self.goal = self.judge.evaluator.slack(parse_chain(theorem.goal, 1, theorem, budget).ends, 0)
        # Likeliest first.
        self.all_indices = [theorem.horizon, *range(-1, 2 * theorem.horizon + 1)]

    def check(self) -> None:
        """Raise a Refusal unless this proves the goal."""
        labels = self.chains.keys()
        if "chain" in labels and not labels & {"base", "step"}:
            if "claim" in labels:  # it only announces the goal
                self._check_announcement()
            self._check_chain("chain", Setting("the chain"), range(1, self.theorem.horizon + 1))
            return
        for label, fault in _INDUCTION.items():
            if label not in labels:
                raise Refusal(fault, f"The induction has no `{label}:` line.")
        if "chain" in labels:
            line = self.parts["chain"].statements[0][0]
            raise Refusal("unreadable", f"Line {line} belongs to none of `claim:`, `base:` and `step:`.")
        self._check_induction()

    def _check_announcement(self) -> None:
        claim = self._claim()
        if not any(self.judge.shows(claim, t, [self.goal]) for t in self.all_indices):
            raise self._weak_claim(claim)
        # Nothing rests on it, but a proof that opens with a falsehood is not right.
        indices = [t for t in range(1, self.theorem.horizon + 1) if self.parts["claim"].covers(t)]
        setting = Setting("the claim", indices if self.chains["claim"].free else [0])
        if numbers := self.judge.first_false_link(self.chains["claim"], setting):
            raise Refusal("false-link", f"The claim does not hold.{numbers}")

    def _check_chain(self, label: str, setting: Setting, indices: Iterable[int]) -> None:
        """Check a chain that shows the goal: outright, or at one value of its letter."""
        chain, part = self.chains[label], self.parts[label]
        candidates = [t for t in self.all_indices if part.covers(t)] if chain.free else [0]
        at = next((t for t in candidates if self.judge.shows(chain.ends, t, [self.goal])), None)
        checked = [at if at is not None else self.theorem.horizon]
        if chain.free:
            checked += [t for t in indices if part.covers(t) and self.judge.is_defined(chain, t)]
        setting = replace(setting, indices=checked)
        self._check_direction(chain, setting, checked[0], [self.goal])
        if chain.free and at is not None:
            setting = replace(setting, target=lambda t: self.judge.evaluator.slack(chain.ends, t))
        else:
            setting = replace(setting, target=lambda t: self.goal)
        self.judge.check_links(chain, setting)
        if at is None:
            raise self._wrong_ends(chain, setting.name, quote(self.theorem.goal))

    def _check_direction(self, chain: Chain, setting: Setting, t: int, wanted: list[Polynomial]) -> None:
        name = setting.name.capitalize()
        if len(chain.directions) > 1:
            ways = [link.relation[0] for link in chain.links]
            first, second = sorted(ways.index(way) + 1 for way in "<>")
            raise Refusal(
                "mixed-inequalities",
                f"Links {first} and {second} of {setting.name} point opposite ways, so it says nothing "
                f"about its ends.{self.judge.first_false_link(chain, replace(setting, indices=[t]))}",
            )
        backwards = [self.judge.algebra.negate(p) for p in wanted]
        if self.judge.shows(chain.ends, t, backwards) and not self.judge.shows(chain.ends, t, wanted):
            raise Refusal(
                "reversed-inequality",
                f"{name} says {quote(chain.ends.text)}, which is the wrong way round."
                + self.judge.first_false_link(chain, replace(setting, indices=[t])),
            )

    def _wrong_ends(self, chain: Chain, name: str, wanted: str) -> Refusal:
        return Refusal(
            "wrong-ends",
            f"From end to end {name} says {quote(chain.ends.text)}, but it has to show {wanted}.",
        )

    def _claim(self) -> Link:
        claim, *more = self.chains["claim"].links
        line = self.parts["claim"].statements[0][0]
        if more:
            raise Refusal("unreadable", f"The claim on line {line} must be one equation or inequality.")
        if claim.relation in ("<", ">"):
            raise Refusal(
                "strict-inequality", f"The claim {quote(claim.text)} is strict. Use `<=` or `>=` in it."
            )
        return claim

    def _weak_claim(self, claim: Link) -> Refusal:
        for t in self.all_indices:
            if self.judge.shows(claim, t, [self.judge.algebra.negate(self.goal)]):
                numbers = self.judge.first_false_link(Chain((claim,)), Setting("the claim", [t]))
                return Refusal(
                    "reversed-inequality", f"The claim {quote(claim.text)} is the wrong way round.{numbers}"
                )
        return Refusal(
            "weak-claim",
            f"The claim {quote(claim.text)} does not give {quote(self.theorem.goal)} at any of its indices.",
        )

    def _check_induction(self) -> None:
        claim = self._claim()
        if not self.chains["claim"].free:
            raise Refusal(
                "weak-claim",
                f"The claim {quote(claim.text)} has no index letter for the induction to run on.",
            )
        covered = [t for t in self.all_indices if self.parts["claim"].covers(t)]
        last = next((t for t in covered if self._gives_goal(claim, t)), None)
        if last is None:
            if "conclusion" not in self.chains or self.theorem.horizon not in covered:
                raise self._weak_claim(claim)
            last = self.theorem.horizon
        first = self._check_base(claim)
        if first > last:
            raise Refusal("missing-base", f"The base is at {first}, so the induction never passes {last}.")
        self._check_step(claim, first, last)
        if "conclusion" in self.chains:
            proved = {t: self.judge.content(claim, t) for t in range(last, first - 1, -1)}
            everything = [p for content in proved.values() for p in content]
            general = bool(self.chains["conclusion"].free)
            setting = Setting(
                "the conclusion", assumed=lambda t: proved.get(t, []) if general else everything
            )
            self._check_chain("conclusion", setting, proved)

    def _gives_goal(self, claim: Link, t: int) -> bool:
        facts = self.judge.facts
        said = [facts.with_start(p) for p in self.judge.content(claim, t)]
        return facts.by_assuming(said)(facts.with_start(self.goal))

    def _check_base(self, claim: Link) -> int:
        """Return the index at which the base shows the claim."""
        base, part, judge = self.chains["base"], self.parts["base"], self.judge
        stated = part.lowest if part.lowest == part.highest else None
        candidates = sorted(set(self.all_indices)) if stated is None else [stated]
        first = next((t for t in candidates if judge.shows(base.ends, t, judge.content(claim, t))), None)
        if base.free and stated is None:
            raise self._wrong_ends(base, "the base", "the claim at one index, written as a number")
        setting = Setting("the base", [stated or 0])
        for t in candidates[:4] if first is None else [first]:
            self._check_direction(base, setting, t, judge.content(claim, t))
        judge.check_links(base, setting)
        if first is None:
            raise self._wrong_ends(base, "the base", "the claim at its first index")
        return first

    def _check_step(self, claim: Link, first: int, last: int) -> None:
        step, part, judge = self.chains["step"], self.parts["step"], self.judge
        wrong_ends = self._wrong_ends(step, "the step", "the claim at the next index, for every index")
        middle = (first + last) // 2 + 1
        reach = self._reach(claim, middle)
        if reach is None:
            raise wrong_ends

        indices = [n - reach for n in range(first + 1, max(last, first + 1) + 1)]
        if not part.covers(indices[0]):
            raise Refusal(
                "missing-base", f"The base is at {first}, but the step is not stated to go on from there."
            )
        if not part.covers(indices[-1]):
            raise self._wrong_ends(step, "the step", f"the claim all the way to {last}")
        # The goal does not need these, but a step that is offered for every index should not fail there.
        indices += [
            n - reach
            for n in (last + 1, last + 2, 2 * last)
            if n > first + 1
            and self.parts["claim"].covers(n)
            and part.covers(n - reach)
            and judge.content(claim, n)
            and judge.is_defined(step, n - reach)
        ]

        def earlier_cases(t: int) -> list[Polynomial]:
            earlier = range(max(first, t + reach - _LOOK_BACK), t + reach)
            return [p for n in reversed(earlier) for p in judge.content(claim, n)]

        setting = Setting(
            "the step",
            indices,
            earlier_cases,
            lambda t: judge.evaluator.slack(claim, t + reach),
            is_step=True,
        )
        self._check_direction(step, setting, middle - reach, judge.content(claim, middle))
        judge.check_links(step, setting)
        if not all(judge.shows(step.ends, t, judge.content(claim, t + reach)) for t in indices):
            raise wrong_ends

    def _reach(self, claim: Link, n: int) -> int | None:
        """Return s if the step aims at the claim at t + s: by both ends, or failing that by one."""
        step, judge = self.chains["step"], self.judge
        wanted = judge.content(claim, n)
        if not step.free or not wanted:
            return None
        for reach in _REACHES:
            if judge.shows(step.ends, n - reach, wanted):
                return reach
        # The side that holds the unknowns says more about the aim than the side that is a number.
        sides = sorted(
            (judge.evaluator.at(s.node, n) for s in (claim.left, claim.right)), key=any, reverse=True
        )
        for side in sides:
            for reach in _REACHES:
                if judge.content(step.ends, n - reach) and any(
                    judge.evaluator.at(end.node, n - reach) == side
                    for end in (step.ends.left, step.ends.right)
                ):
                    return reach
        return None
