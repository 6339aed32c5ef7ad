"""A proof that is one chain, and what it shares with an induction.

Each part has one chain that carries the argument. Its other statements are remarks: they must hold too,
and once they do, later links may draw on them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from .algebra import Polynomial
from .layout import Layout
from .limits import Budget
from .links import Judge, Setting
from .parser import parse_chain
from .reading import Line, joined, read_lines
from .syntax import Chain, Link
from .theorem import Theorem
from .verdict import Refusal, quote


class Proof:
    def __init__(self, layout: Layout, theorem: Theorem, budget: Budget) -> None:
        self.layout, self.theorem = layout, theorem
        self.lines = list(read_lines(layout.statements, theorem, budget))
        self.judge = Judge(theorem, budget)
        self.goal = self.judge.evaluator.slack(parse_chain(theorem.goal, 1, theorem, budget).ends, 0)
        # Likeliest first.
        self.all_indices = [theorem.horizon, *range(-1, 2 * theorem.horizon + 1)]

    def check(self) -> None:
        """Raise a Refusal unless this proves the goal without an induction."""
        announced = [line for line in self.lines if line.role in ("claim", "goal")]
        argument = [line for line in self.lines if line not in announced]
        if not argument and announced[0].role == "claim" and len(announced[0].chain.links) == 1:
            raise Refusal("missing-base", "The claim is followed by neither a chain nor a `base:` line.")
        self.show_goal(argument or announced, "the chain")
        for line in announced:
            # Nothing rests on it, but a proof that opens with a falsehood is not right.
            setting = Setting("the claim", self.indices_of(line))
            if numbers := self.judge.first_false_link(line.chain, setting):
                raise Refusal("false-link", f"The claim does not hold.{numbers}")
            if line.role == "claim" and self.goal_index(line) is None:
                self.check_remarks([line])

    def show_goal(self, lines: list[Line], name: str) -> None:
        """Check lines of which one shows the goal: outright, or at one value of its letter."""
        before, main, after = self.arrange(lines, lambda line: self.goal_index(line) is not None)
        self.check_remarks(before)
        chain, at = main.chain, self.goal_index(main)
        indices = [at if at is not None else self.theorem.horizon]
        if chain.free:
            every = range(1, self.theorem.horizon + 1)
            indices += [t for t in every if main.covers(t) and self.judge.is_defined(chain, t)]
        is_general = bool(chain.free) and at is not None
        setting = Setting(
            name,
            indices,
            target=lambda t: self.judge.evaluator.slack(chain.ends, t) if is_general else self.goal,
        )
        self.check_direction(chain, setting, indices[0], [self.goal])
        self.judge.check_links(chain, setting)
        if at is None:
            raise wrong_ends(chain, name, quote(self.theorem.goal))
        self.judge.learn(chain, indices)
        self.check_closing(after)

    def check_closing(self, lines: list[Line]) -> None:
        """Check what follows the argument. If that bounds one value by a formula, it must be the goal."""
        self.check_remarks(lines)
        bounds = [
            line
            for line in lines
            if line.role == "plain" and not line.chain.free and line.chain.directions == {"<"}
            if (line.chain.ends.left.node.kind, line.chain.ends.right.node.kind) == ("value", "power")
        ]
        if bounds and all(self.goal_index(line) is None for line in bounds):
            raise wrong_ends(bounds[-1].chain, "the conclusion", quote(self.theorem.goal))

    def goal_index(self, line: Line) -> int | None:
        horizon = self.theorem.horizon
        near = [horizon, horizon - 1, horizon + 1, horizon // 2, 0, 1]
        candidates = [t for t in near if line.covers(t)] if line.chain.free else [0]
        return next((t for t in candidates if self.judge.shows(line.chain.ends, t, [self.goal])), None)

    def arrange(self, lines: list[Line], aims: Callable[[Line], bool]) -> tuple[list[Line], Line, list[Line]]:
        """Return the chain that carries the argument, between the remarks to check before it and after."""
        lines = joined(lines, self.judge, aims)
        aiming = [line for line in lines if line.role != "hypothesis" and aims(line)]
        stated = [line for line in lines if line.role == "plain"] or lines
        main = max(aiming or reversed(stated), key=lambda line: len(line.chain.links))
        before = [line for line in lines[: lines.index(main)] if line not in aiming]
        return before, main, [line for line in lines if line is not main and line not in before]

    def indices_of(self, line: Line) -> Sequence[int]:
        if not line.chain.free:
            return [0]
        indices = [t for t in range(1, self.theorem.horizon) if line.covers(t)] or [line.only or 0]
        return [t for t in indices if self.judge.is_defined(line.chain, t)] or indices[:1]

    def check_remarks(self, lines: Iterable[Line]) -> None:
        horizon = self.theorem.horizon
        for line in lines:
            setting = Setting(f"line {line.number}", self.indices_of(line), is_remark=True)
            if line.role == "hypothesis":
                setting = replace(setting, target=lambda t: self.goal)
            self.judge.check_links(line.chain, setting)
            # The ends of the range, where a remark need not hold, but may be wanted.
            ends = (0, *range(horizon, horizon + 3), 2 * horizon - 1, 2 * horizon) if line.chain.free else ()
            more = [t for t in ends if self.judge.holds_at(line.chain, t, setting)]
            self.judge.learn(line.chain, [*setting.indices, *more])

    def check_direction(self, chain: Chain, setting: Setting, t: int, wanted: list[Polynomial]) -> None:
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

    def weak_claim(self, claim: Link) -> Refusal:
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


def wrong_ends(chain: Chain, name: str, wanted: str) -> Refusal:
    return Refusal(
        "wrong-ends", f"From end to end {name} says {quote(chain.ends.text)}, but it has to show {wanted}."
    )
