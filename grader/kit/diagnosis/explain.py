"""The one account of a failed task, for pytest, the notebook and grading alike.

It shows at most two lines, chosen from the surest kind of evidence that there is.
"""

import contextlib
import linecache
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from torch import Tensor

from ..checks.account import Account, Place
from ..checks.attempt import Attempt
from ..checks.check import Check
from ..checks.failure import Failure, Overran, show
from ..checks.student import Ask, Student
from ..loader.findings import listed
from ..loader.outline import TaskOutline
from ..loader.text import printable, shorten
from . import facts, inspection
from .fingerprints import same_behaviour
from .matching import nothing_known
from .repair import Guide, Line, Repair, Search

# Gives the place of a file's line, in the definition of this name. It raises if there is no such line.
PlaceOf = Callable[[str, int, str], Place]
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


def _place_here(file: str, line: int, name: str) -> Place:
    """For code that runs in this process. Jupyter's names for cells mean nothing to a reader."""
    path = PurePath(file)
    label = path.name if path.suffix == ".py" and path.stem.isidentifier() else f"the cell of {name}"
    return Place(label, line, linecache.getline(file, line))


def explain(task: TaskOutline, made: Attempt, ask: Ask, recorded: dict[str, Any]) -> Account:
    """Give the account of a task that failed its public checks, from what a release recorded of it."""
    guide = Guide(
        lambda ask: Student(task, ask, lambda question, *_: recorded["answers"][question]),
        lambda check, index: recorded["known"].get(case_key(check, index)) or nothing_known(),
        recorded["others"],
        recorded["handed_out"],
    )
    alike = [known["says"] for known in recorded["mistakes"] if same_behaviour(made.trace, known["trace"])]
    check, failure = made.failures[0]
    account = failure.account(check.name)
    name_mistake(account, task, alike[0] if len(alike) == 1 else "")
    # The replies come from beside the student's code, and may be anything. What is known so far stands.
    with contextlib.suppress(Exception):
        add_clues(account, task, made, ask, guide, _place_here)
    return account


def case_key(check: Check, index: int) -> str:
    return f"{check.name}/{index}"


def name_mistake(account: Account, task: TaskOutline, says: str) -> None:
    if says:
        account.mistake = says
        account.revisit = task.revisit and f"{task.revisit[0].upper()}{task.revisit[1:]}."


def add_clues(
    account: Account,
    task: TaskOutline,
    made: Attempt,
    ask: Ask,
    guide: Guide,
    place_of: PlaceOf,
    searches: bool = True,
    quotes: bool = True,
) -> None:
    """Add the lines of the first failure of `made`, and what is known of them, as each is found.

    Without `quotes`, nothing but the lines' numbers is taken from where the code runs.
    """
    account.also_failing = _also_failing(task, made)
    code = ask(inspection.extent, {"others": guide.others})["value"]
    for location in _locations(task, made, ask, guide if searches else None, code):
        places = [place_of(*line, _definition_at(*line, code)) for line in location.lines]
        account.places = [Place(p.label, p.line, printable(shorten(p.code.strip(), 200))) for p in places]
        # A named mistake says it better, and may be about the very values that look right.
        sentences = [location.progress * (not account.mistake), location.fact, location.shapes * quotes]
        account.fact = " ".join(_worded(text, account.places) for text in sentences if text)
        if location.explains_all:
            account.also_failing = []


def may_search(task: TaskOutline) -> bool:
    """In a repair task, finding the line is the exercise. A check of form says nothing of what is right."""
    return not (task.planted or task.form_only or task.carried)


def _locations(
    task: TaskOutline, made: Attempt, ask: Ask, guide: Guide | None, code: dict[str, Any]
) -> Iterator[Location]:
    """Yield what is known without running anything, and then what a search adds."""
    failure = made.failures[0][1]
    if _signature_has_changed(task, code, failure) or failure is made.signature:
        fact = f"The signature has been changed. It must be {_signature(task)}."
        lines = [(file, first) for file, _, first, _ in code["spans"][:1]]
        yield Location(lines, fact.replace("{", "{{").replace("}", "}}"), explains_all=True)
        return
    if isinstance(failure, Overran) and len(code["open loops"]) == 1:
        ((file, line),) = code["open loops"]
        yield Location([(file, line)], "The loop on {0} is the only one with no fixed number of rounds.")
        return
    yield Location(raised_at := _raised_at(failure, code))
    # Steps judge a result by what it does, so the reference's values say nothing about its lines.
    is_beyond_search = made.stopped or failure.steps or failure.raised in _PLAIN_ERRORS
    if guide and may_search(task) and code["can_rerun"] and not is_beyond_search:
        yield _locate(made, ask, guide, raised_at)


def _signature(task: TaskOutline) -> str:
    defaults = dict.fromkeys(task.optional, "=...") | {k: f"={show(v)}" for k, v in task.defaults.items()}
    return f"{task.name}({', '.join(name + defaults.get(name, '') for name in task.parameters)})"


def _signature_has_changed(task: TaskOutline, code: dict[str, Any], failure: Failure) -> bool:
    """Other names for the same arguments are no change, since those are passed by position."""
    order, wanted = code["order"], task.parameters
    is_shuffled = set(order[: len(wanted)]) == set(wanted) and order[: len(wanted)] != wanted
    is_refused = failure.raised == "TypeError" and not _raised_at(failure, code)
    return is_shuffled or (is_refused and not code["fits"])


def _definition_at(file: str, line: int, code: dict[str, Any]) -> str:
    """Return the name of the task's own definition that holds a line, or nothing."""
    around = (name for path, name, first, last in code["spans"] if path == file and first <= line <= last)
    return next(around, "")


def _raised_at(failure: Failure, code: dict[str, Any]) -> list[Line]:
    """Return the innermost line of the task's own code. One in another task is that task's to answer for."""
    return [(file, line) for file, line in failure.frames if _definition_at(file, line, code)][-1:]


def _worded(fact: str, places: list[Place]) -> str:
    is_one_file = len({place.label for place in places}) < 2
    names = [f"line {place.line}" + f" of {place.label}" * (not is_one_file) for place in places]
    text = printable(shorten(fact.format(*names), 500))
    return text[:1].upper() + text[1:]


def _also_failing(task: TaskOutline, made: Attempt) -> list[str]:
    """Leave out each failure that would follow from one that is told of already."""
    told: list[tuple[Check, Failure]] = []
    for check, failure in made.failures:
        if not any(_follows(failure, earlier) for _, earlier in told):
            told.append((check, failure))
    others = [] if made.stopped else told[1:]
    # The checks of a task of form are separate questions, each with its own reason.
    return [printable(failure.seen if task.form_only else check.name) for check, failure in others]


def _follows(failure: Failure, earlier: Failure) -> bool:
    if failure.raised or earlier.raised:
        return failure.frames[-1:] == earlier.frames[-1:] or failure.error == earlier.error
    return failure.seen == earlier.seen or (failure.compares_values and earlier.compares_values)


def _locate(made: Attempt, ask: Ask, guide: Guide, raised_at: list[Line]) -> Location:
    """Find where the first failure of `made` comes from. `raised_at` is the line that raised, if one did."""
    failure = made.failures[0][1]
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
    shapes = f"The shapes there are {listed(named, len(named))}." if named else ""
    mends = [place for lines in repair.rounds for place in lines]
    others = [place for place in (mends or _lines(seen["source"])) if place != line]
    if not others:
        return Location([line], "The error is raised on {0}." * bool(named), repair.is_whole, shapes=shapes)
    fact = "A small change to {1} avoids the error" if mends else "A value from {1} goes into the error"
    return Location([line, others[0]], f"{fact}, which is raised on {{0}}.", repair.is_whole, shapes=shapes)


def _repaired(repair: Repair, astray: list[Line], suspects: list[Line]) -> Location:
    # Of several lines where an edit serves, one where the values first go astray is the one.
    telling = astray if repair.is_whole else []
    rounds = [[line for line in lines if line in telling] or lines for lines in repair.rounds]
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
    right = f"Your code gets {listed(reached, len(reached))} right. " if reached else ""
    missing = next((name for name in checkpoints if name not in passed), None)
    if missing is None:
        return right.strip()
    if matched.intersection(checkpoints[missing]["values"]):
        return f"{right}Only some of your values for {missing} are right."
    return f"{right}The first expected value that your code never computes is {missing}."
