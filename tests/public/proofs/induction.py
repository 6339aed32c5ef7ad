"""A proof by induction.

The goal needs an induction at finitely many indices only. So each of them is checked on its own, with
the gates unknown, and no algebra of symbolic indices has to be trusted.
"""

from dataclasses import replace

from .algebra import Polynomial
from .forms import Proof, wrong_ends
from .links import Setting
from .reading import Line
from .syntax import Chain, Link
from .verdict import Refusal, quote

_REACHES = (1, 0, 2, -1)  # the step may show the claim at t+1, t, t+2 or t-1
_LOOK_BACK = 3  # how many earlier cases of the claim a step may draw on


class Induction(Proof):
    def check(self) -> None:
        """Raise a Refusal unless this proves the goal."""
        argument = [line for line in self.lines if line.role not in ("claim", "goal")]
        claimed = self._find_claim()
        opening = [line for line in argument if line.part == "opening" and line is not claimed]
        base = [line for line in argument if line.part == "base"] or list(filter(_may_be_a_base, opening))
        step = [line for line in argument if line.part == "step"]
        if not base:
            raise Refusal("missing-base", "The induction has no `base:` line.")
        if all(line.role == "hypothesis" for line in step):
            raise Refusal("missing-induction-step", "The induction has no `step:` line.")
        claim = self._as_claim(claimed)
        # What the opening derives is there to be used. What it only states is checked at the end.
        derived = [line for line in opening if line not in base and len(line.chain.links) > 1]
        rest = [line for line in self.lines if line not in (claimed, *base, *step, *derived)]

        covered = [t for t in self.all_indices if claimed.covers(t)]
        giving = next((t for t in covered if self._gives_goal(claim, t)), None)
        goes_on = any(line.part == "conclusion" for line in rest) or len(step) > 1
        if giving is None and not (goes_on and self.theorem.horizon in covered):
            raise self.weak_claim(claim)
        last = self.theorem.horizon if giving is None else giving
        self.check_remarks(derived)
        first = self._check_base(base, claim)
        if first > last:
            raise Refusal("missing-base", f"The base is at {first}, so the induction never passes {last}.")
        closing = self._check_step(step, claimed, first, last)
        self.judge.learn(Chain((claim,)), range(first, last + 1))

        closing += [line for line in rest if line.part == "conclusion"]
        if giving is not None:
            self.check_closing(closing)
        elif closing:
            self.show_goal(closing, "the conclusion")
        else:
            raise self.weak_claim(claim)
        self.check_remarks(line for line in rest if line.part != "conclusion")

    def _find_claim(self) -> Line:
        """Take the claim that is called one, or else what is announced, stated first, or assumed."""
        general = [line for line in self.lines if line.chain.free]
        stated = [line for line in general if line.part == "opening" and len(line.chain.links) == 1]
        for candidates in (
            [line for line in general if line.role == "claim"],
            [line for line in general if line.role == "goal" and line.part != "step"],
            [line for line in stated if self.goal_index(line) is not None],
            # An assumption is about one index, so its range is not the claim's.
            [replace(line, scopes=()) for line in general if line.role == "hypothesis"],
            [line for line in self.lines if line.role == "claim"],
        ):
            if candidates:
                return candidates[0]
        raise Refusal("missing-claim", "The induction has no `claim:` line.")

    def _as_claim(self, line: Line) -> Link:
        claim, *more = line.chain.links
        if more:
            raise Refusal(
                "unreadable", f"The claim on line {line.number} must be one equation or inequality."
            )
        if claim.relation in ("<", ">"):
            raise Refusal(
                "strict-inequality", f"The claim {quote(claim.text)} is strict. Use `<=` or `>=` in it."
            )
        if not line.chain.free:
            raise Refusal(
                "weak-claim",
                f"The claim {quote(claim.text)} has no index letter for the induction to run on.",
            )
        return claim

    def _gives_goal(self, claim: Link, t: int) -> bool:
        facts = self.judge.facts
        said = [facts.with_start(p) for p in self.judge.content(claim, t)]
        return facts.by_assuming(said)(facts.with_start(self.goal))

    def _check_base(self, lines: list[Line], claim: Link) -> int:
        """Return the index at which the base shows the claim."""
        judge = self.judge
        stated = next((line.only for line in lines if line.only is not None), None)
        # The range holds for the whole base, whichever of its lines it stood beside.
        lines = [replace(line, scopes=line.scopes or lines[0].scopes) for line in lines]

        def index_of(line: Line, candidates: list[int]) -> int | None:
            at = line.only if line.only is not None else stated
            if line.chain.free:
                candidates = [] if at is None else [at]
            return next(
                (t for t in candidates if judge.shows(line.chain.ends, t, judge.content(claim, t))), None
            )

        early = [-1, 0, 1, 2]
        before, base, after = self.arrange(lines, lambda line: index_of(line, early) is not None)
        self.check_remarks(before)
        first = index_of(base, sorted(set(self.all_indices)))
        if base.chain.free and stated is None:
            raise wrong_ends(base.chain, "the base", "the claim at one index, written as a number")
        setting = Setting("the base", [first if first is not None else stated or 0])
        for t in early if first is None else [first]:
            self.check_direction(base.chain, setting, t, judge.content(claim, t))
        judge.check_links(base.chain, setting)
        if first is None:
            raise wrong_ends(base.chain, "the base", "the claim at its first index")
        judge.learn(base.chain, setting.indices)
        self.check_remarks(after)
        return first

    def _check_step(self, lines: list[Line], claimed: Line, first: int, last: int) -> list[Line]:
        """Return the lines that come after the step's own chain."""
        judge, claim, middle = self.judge, claimed.chain.ends, (first + last) // 2 + 1
        wanted = judge.content(claim, middle)

        def aims(line: Line) -> bool:
            is_cited = line.role != "plain" and len(line.chain.links) == 1
            return (
                bool(line.chain.free)
                and not is_cited
                and any(judge.shows(line.chain.ends, middle - reach, wanted) for reach in _REACHES)
            )

        before, main, after = self.arrange(lines, aims)
        step = main.chain
        misses = wrong_ends(step, "the step", "the claim at the next index, for every index")
        reach = self._reach(step, claim, middle)
        if reach is None:
            raise misses
        assumed = [line for line in before if line.role == "hypothesis" and line.chain.free == step.free]
        ranges = (scope for line in assumed for scope in line.scopes)
        main = replace(main, scopes=(*main.scopes, *ranges))

        indices = [n - reach for n in range(first + 1, max(last, first + 1) + 1)]
        if not main.covers(indices[0]):
            raise Refusal(
                "missing-base", f"The base is at {first}, but the step is not stated to go on from there."
            )
        if not main.covers(indices[-1]):
            raise wrong_ends(step, "the step", f"the claim all the way to {last}")
        # The goal does not need these, but a step that is offered for every index should not fail there.
        indices += [
            n - reach
            for n in (last + 1, last + 2, 2 * last)
            if n > first + 1
            and claimed.covers(n)
            and main.covers(n - reach)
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
        self._check_what_is_assumed(before, step, claim, reach, middle)
        self._check_remarks_in_step(before, setting)
        self.check_direction(step, setting, middle - reach, wanted)
        judge.check_links(step, setting)
        if not all(judge.shows(step.ends, t, judge.content(claim, t + reach)) for t in indices):
            raise misses
        return after

    def _check_what_is_assumed(self, lines: list[Line], step: Chain, claim: Link, reach: int, n: int) -> None:
        """The step is checked with the claim at earlier indices, so that is what it must say it assumes."""
        offsets = []
        for line in (line for line in lines if line.role == "hypothesis"):
            cases = (
                k
                for k in range(-_LOOK_BACK, 3)
                if self.judge.shows(line.chain.ends, n, self.judge.content(claim, n + k))
            )
            relation = line.chain.links[0].relation
            says_more = relation in ("<", ">") or (relation == "=" and claim.relation != "=")
            if says_more or (offset := next(cases, None)) is None:
                raise Refusal(
                    "false-link",
                    f"Line {line.number} assumes {quote(line.chain.links[0].text)}, which is not the claim.",
                )
            if line.chain.free == step.free:
                offsets.append((line.number, offset))
        for token in self.layout.assumed_at:
            if [token.text[0]] == step.free:
                offsets.append((token.line, int(token.text[1:].replace(" ", "") or 0)))
        for number, offset in offsets:
            if offset >= reach:
                raise Refusal(
                    "circular-step",
                    f"Line {number} is circular: it assumes the very case that the step has to reach.",
                    is_certain=True,
                )

    def _check_remarks_in_step(self, lines: list[Line], setting: Setting) -> None:
        """A remark that rests on the assumption holds only under it, so nothing is learned from it."""
        for line in lines:
            if line.role == "hypothesis":
                continue
            probe = self.indices_of(line)
            if self.judge.holds_at(line.chain, probe[len(probe) // 2], Setting("", is_remark=True)):
                self.check_remarks([line])
            else:
                indices = [t for t in setting.indices if self.judge.is_defined(line.chain, t)]
                name = f"line {line.number}"
                self.judge.check_links(line.chain, replace(setting, name=name, indices=indices or probe))

    def _reach(self, step: Chain, claim: Link, n: int) -> int | None:
        """Return s if the step aims at the claim at t + s: by both ends, or failing that by one."""
        judge = self.judge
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


def _may_be_a_base(line: Line) -> bool:
    """Without a label, a base is a statement about one index, other than a given fact that is only cited."""
    if line.only is not None:
        return True
    return not line.chain.free and (line.role == "plain" or len(line.chain.links) > 1)
