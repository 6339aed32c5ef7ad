"""Choosing at most two lines to show, from the surest kind of evidence that there is."""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from ..checks.attempt import Attempt
from ..checks.failure import Failure
from ..checks.student import Ask
from . import facts, inspection
from .fingerprints import same_behaviour
from .repair import Guide, Line, Repair, Search

# No edit of another line mends these.
_PLAIN_ERRORS = (
    "NameError",
    "UnboundLocalError",
    "NotImplementedError",
    "ModuleNotFoundError",
    "ImportError",
)
# With more lines than this that lead to no right value, the first two are little better than a guess.
_MOST_SUSPECTS = 3


@dataclass
class Location:
    lines: list[Line] = field(default_factory=list)
    # {0} and {1} stand for the lines.
    fact: str = ""
    # Mending these lines is known to mend every check that was tried.
    explains_all: bool = False
    # Which values are right, and the shapes on a line that raised.
    progress: str = ""
    shapes: str = ""


def locate(made: Attempt, ask: Ask, guide: Guide, raised_at: list[Line]) -> Location:
    """Find where the first failure of `made` comes from. `raised_at` is the line that raised, if one did."""
    failure = made.failures[0][1]
    if failure.raised in _PLAIN_ERRORS:
        return Location(raised_at)
    search = Search(made, ask, guide)
    if not (search.start.failure and search.start.trial):
        return Location(raised_at)
    known = guide.known(*search.start.trial)
    try:
        ask(inspection.watch, {"known": known["values"], "saved": "inplace operation" in failure.error})
        guide.run(ask, *search.start.trial)
    finally:
        ask(inspection.restore, {})
    question = {"handed_out": guide.handed_out, "frames": failure.frames, "calls": search.start.calls}
    seen = ask(inspection.survey, question)["value"]
    if fact := _fact(seen, made, search.start.failure, bool(raised_at)):
        return fact
    repair = search.run([(rank, _lines(lines)) for rank, *lines in seen["edits"]])
    location = _choose(seen, repair, known, raised_at)
    if not location.lines and made.changed and seen["facts"].get("changed"):
        # It may be a second fault, but it is one for certain.
        return _told("changed", seen)
    return location


def _choose(seen: dict[str, Any], repair: Repair, known: dict[str, Any], raised_at: list[Line]) -> Location:
    if raised_at:
        return _raised(raised_at[0], seen, repair)
    progress = _progress(known["checkpoints"], set(seen["matched"]))
    if not (len(known["results"]) or repair.is_whole):
        # Where a right answer need not give the reference's numbers, they rule no line out,
        # and an edit can meet one of a check's requirements by chance.
        return Location(progress=progress)
    astray = _lines(seen["astray"])
    suspects = _lines([*astray, *seen["suspects"]])
    if repair.rounds:
        location = _repaired(repair, astray, suspects)
        # Right code may take another route than the reference's, and a mend elsewhere shows that it did.
        location.progress = progress * (location.lines[0] in _lines(seen["suspects"]))
        return location
    if not 0 < len(suspects) <= _MOST_SUSPECTS:
        return Location(progress=progress)
    fact = "The first lines that lead to no right value are {0} and {1}."
    if len(suspects) == 1:
        fact = "Of the lines that compute something, only {0} leads to no right value."
    return Location(suspects[:2], fact, progress=progress)


def _lines(found: list[Any]) -> list[Line]:
    return list(dict.fromkeys((file, line) for file, line in found))


def _fact(seen: dict[str, Any], made: Attempt, again: Failure, has_raised: bool) -> Location | None:
    """Some facts can be harmless, and are told only if the failure is of their kind."""
    failure = made.failures[0][1]
    # Where no gradient flows at all, it comes out as zeros.
    is_zero = isinstance(failure.got, Tensor) and not failure.got.any()
    symptoms = {
        "overwritten": True,
        "changed": failure is made.changed,
        "kept": not same_behaviour([again.fingerprint], [failure.fingerprint]),
        "nan": facts.has_nan(failure.got),
        "cut": not failure.raised and (is_zero or "differentiated" in seen["facts"]),
    }
    kinds = (kind for kind in facts.SENTENCES if seen["facts"].get(kind))
    return next((_told(kind, seen) for kind in kinds if symptoms.get(kind, not has_raised)), None)


def _told(kind: str, seen: dict[str, Any]) -> Location:
    lines = _lines(seen["facts"][kind])[:2]
    return Location(lines, facts.SENTENCES[kind] + facts.OF_A_SECOND_LINE.get(kind, "") * (len(lines) == 2))


def _raised(line: Line, seen: dict[str, Any], repair: Repair) -> Location:
    named = [f"{name} {tuple(map(int, shape))}" for name, shape in seen["shapes"].items()][:8]
    shapes = f"The shapes there are {_listed(named)}." if named else ""
    mends = [place for lines in repair.rounds for place in lines]
    others = [place for place in (mends or _lines(seen["source"])) if place != line]
    if not others:
        return Location([line], "The error is raised on {0}." * bool(named), repair.is_whole, shapes=shapes)
    fact = "A small change to {1} avoids the error" if mends else "A value from {1} goes into the error"
    return Location([line, others[0]], f"{fact}, which is raised on {{0}}.", repair.is_whole, shapes=shapes)


def _repaired(repair: Repair, astray: list[Line], suspects: list[Line]) -> Location:
    # Of several lines where an edit serves, one where the values first go astray is the one.
    rounds = [
        [line for line in lines if line in astray and repair.is_whole] or lines for lines in repair.rounds
    ]
    firsts = _lines([lines[0] for lines in rounds])
    lines = _lines([*firsts, *rounds[0]])[:2]
    if len(firsts) > 1:
        fact = "Small changes to both {0} and {1} mend"
    else:
        fact = "A small change to {0}" + " or to {1}" * (len(lines) == 2) + " mends"
    is_mended = repair.is_whole and len(firsts) <= 2
    fact += " every case that was tried." if is_mended else " part of what is wrong."
    # An edit may leave a second fault, or make up for one on an earlier line.
    may_make_up = lines[0] in suspects and lines[0] not in astray and len(suspects) <= _MOST_SUSPECTS
    others = [line for line in astray if line not in lines]
    if len(lines) == 1 and others and (not repair.is_whole or (may_make_up and not repair.is_common)):
        lines, fact = [*lines, others[0]], f"{fact} No right value comes of {{1}} either."
    return Location(lines, fact, is_mended and len(repair.rounds) == 1)


def _progress(checkpoints: dict[str, Any], matched: set[int]) -> str:
    """Name the checkpoints that the run reached, and the first that it did not."""
    reached = [name for name, entry in checkpoints.items() if matched.issuperset(entry["values"])]
    # Right code may take another route, past one checkpoint to a later one.
    passed = {*reached, *(earlier for name in reached for earlier in checkpoints[name]["after"])}
    right = f"Your code gets {_listed(reached)} right. " if reached else ""
    missing = next((name for name in checkpoints if name not in passed), None)
    if missing is None:
        return right.strip()
    if matched.intersection(checkpoints[missing]["values"]):
        return f"{right}Only some of your values for {missing} are right."
    return f"{right}The first expected value that your code never computes is {missing}."


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
