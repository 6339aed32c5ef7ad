"""Choosing at most two lines to show, from the surest kind of evidence that there is."""

import itertools
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from ..checks.attempt import Attempt
from ..checks.failure import Failure
from ..checks.student import Ask
from ..loader.outline import TaskOutline
from . import facts, inspection
from .checkpoints import GIVEN, UNNAMED, digests_in
from .repair import Call, Line, Repair, Search

# No edit of another line mends these.
_PLAIN_ERRORS = (
    "NameError",
    "UnboundLocalError",
    "NotImplementedError",
    "ModuleNotFoundError",
    "ImportError",
)
_FIRST_ASTRAY = "The first line that leads to no right value is {1}."


@dataclass
class Location:
    lines: list[Line] = field(default_factory=list)
    # {0} and {1} stand for the lines.
    fact: str = ""
    # Mending these lines is known to mend every public check.
    explains_all: bool = False


def locate(
    task: TaskOutline, made: Attempt, ask: Ask, recorded: dict[str, Any], raised_at: list[Line]
) -> Location:
    """Find where the first failure of `made` comes from. `raised_at` is the line that raised, if one did."""
    failure, search = made.failures[0][1], Search(task, made, ask, recorded)
    start = search.first_outcome()
    if not (call := start.call):
        return Location(raised_at)
    question = {"probe": call.probe, "case": call.case, "others": recorded["others"], "known": _known(call)}
    seen = ask(inspection.survey, question | {"handed_out": recorded["handed_out"]})["value"]
    if not raised_at and (fact := _fact(seen, made, failure)):
        return fact
    edits = [((file, line), rank) for file, line, rank in seen["edits"]]
    repair = Repair() if failure.raised in _PLAIN_ERRORS else search.run(edits, start)
    if raised_at:
        return _raised(raised_at[0], seen, repair)
    progress, is_one_missing = _progress(call.checkpoints, seen["matched"])
    if repair.lines:
        return _repaired(repair, _lines(seen["suspects"]), progress)
    # A probe that gives up has not run all of the code, and the fault of a text is not in the code around it.
    has_numbers = not isinstance(call.reply.get("value", ""), str) or "raised" in call.reply
    lines = _sliced(seen, repair, is_one_missing) if has_numbers else []
    doubt = "No small change was found that mends it, so this is only where to start looking."
    return Location(lines, f"{progress} {doubt * bool(lines)}".strip())


def _known(call: Call) -> dict[str, Any]:
    arguments = [value for value in call.case.values() if isinstance(value, Tensor)]
    given = list(itertools.islice(digests_in([*arguments, *call.expected]), 60))
    named = {name: entry["values"] for name, entry in call.checkpoints.items()}
    return named | {GIVEN: given, UNNAMED: call.values}


def _lines(found: list[Any]) -> list[Line]:
    return list(dict.fromkeys((file, line) for file, line in found))


def _fact(seen: dict[str, Any], made: Attempt, failure: Failure) -> Location | None:
    """Some facts can be harmless, and are told only if the failure is of their kind."""
    # Where no gradient flows at all, it comes out as zeros.
    is_zero = isinstance(failure.got, Tensor) and not failure.got.any()
    symptoms = {
        "changed": failure is made.changed,
        "nan": facts.has_nan(failure.got),
        "cut": is_zero or "differentiated" in seen["facts"],
    }
    kind = next(
        (kind for kind in facts.SENTENCES if kind in seen["facts"] and symptoms.get(kind, True)), None
    )
    if kind is None:
        return None
    lines, fact = _lines(seen["facts"][kind])[:2], facts.SENTENCES[kind]
    if kind == "nan" and len(both := _lines([*lines, *seen["suspects"][:1]])) == 2:
        return Location(both, f"{fact} {_FIRST_ASTRAY}")
    return Location(lines, fact)


def _raised(line: Line, seen: dict[str, Any], repair: Repair) -> Location:
    shapes = [f"{name} {tuple(map(int, shape))}" for name, shape in seen["shapes"].items()]
    fact = f"The error is raised on {{0}}{', with the shapes ' * bool(shapes)}{_listed(shapes[:8])}."
    if len(lines := _lines([line, *repair.lines])[:2]) == 2:
        return Location(lines, f"{fact} A small change to {{1}} avoids it.", repair.is_whole)
    if not repair.lines and len(lines := _lines([line, *seen["sources"]])[:2]) == 2:
        return Location(lines, f"{fact} It uses a value from {{1}}.")
    return Location([line], fact if shapes else "", repair.is_whole)


def _repaired(repair: Repair, suspects: list[Line], progress: str) -> Location:
    lines = _lines(repair.lines)[:2]
    if repair.needs_both and len(lines) == 2:
        fact = "Small changes to both {0} and {1} make"
    else:
        fact = "A small change to {0}" + " or to {1}" * (len(lines) == 2) + " makes"
    is_mended = repair.is_whole and (len(lines) == 2 or not repair.needs_both)
    fact += " every public check pass." if is_mended else " more of the public cases pass."
    if lines[0] in suspects:
        fact = f"{progress} {fact}".strip()
    elif len(lines) == 1 and 0 < len(suspects) <= 3:
        # An edit can make up for a fault on another line.
        lines, fact = [*lines, suspects[0]], f"{fact} {_FIRST_ASTRAY}"
    return Location(lines, fact, repair.is_whole and not repair.needs_both)


def _progress(checkpoints: dict[str, Any], matched: dict[str, int]) -> tuple[str, bool]:
    """Name the checkpoints that the run reached and the first that it did not, and tell if there is one."""
    reached = [name for name, entry in checkpoints.items() if matched.get(name) == len(entry["values"])]
    # Right code may take another route, past one checkpoint to a later one.
    passed = {*reached, *(earlier for name in reached for earlier in checkpoints[name]["after"])}
    right = f"Your code gets {_listed(reached)} right. " if reached else ""
    missing = next((name for name in checkpoints if name not in passed), None)
    if missing is None:
        return right.strip(), False
    if matched.get(missing):
        return f"{right}Only some of your values for {missing} are right.", True
    return f"{right}The first expected value that your code never computes is {missing}.", True


def _sliced(seen: dict[str, Any], repair: Repair, is_one_missing: bool) -> list[Line]:
    """Return the two likeliest of the lines that led to no right value, if few enough are left."""
    lines, hints, usual = _lines(seen["suspects"]), Counter(repair.hints), _lines(seen["usual"])
    lines.sort(key=lambda line: (line in usual, -hints[line]))
    unusual = [line for line in lines if line not in usual]
    if len(unusual) <= 3 or is_one_missing:
        return lines[:2]
    return [line for line in lines if hints[line]][:2]


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
