"""The one account of a failed task, for pytest, the notebook and grading alike."""

import contextlib
import linecache
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

from ..checks.account import Account, Place
from ..checks.attempt import Attempt
from ..checks.check import Check
from ..checks.failure import Failure, Overran, show
from ..checks.student import Ask, Student
from ..loader.outline import TaskOutline
from ..loader.text import printable, shorten
from . import inspection
from .fingerprints import same_behaviour
from .locating import Location, locate
from .matching import nothing_known
from .repair import Guide, Line

# Gives the place of a file's line, in the definition of this name. It raises if there is no such line.
PlaceOf = Callable[[str, int, str], Place]


def place_here(file: str, line: int, name: str) -> Place:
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
        add_clues(account, task, made, ask, guide, place_here)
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
        places = [place_of(*line, _definition_at(line, code)) for line in location.lines]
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
    if guide and may_search(task) and not (made.stopped or failure.steps) and code["can_rerun"]:
        yield locate(made, ask, guide, raised_at)


def _signature(task: TaskOutline) -> str:
    defaults = dict.fromkeys(task.optional, "=...") | {k: f"={show(v)}" for k, v in task.defaults.items()}
    return f"{task.name}({', '.join(name + defaults.get(name, '') for name in task.parameters)})"


def _signature_has_changed(task: TaskOutline, code: dict[str, Any], failure: Failure) -> bool:
    """Other names for the same arguments are no change, since those are passed by position."""
    order, wanted = code["order"], task.parameters
    is_shuffled = set(order[: len(wanted)]) == set(wanted) and order[: len(wanted)] != wanted
    is_refused = failure.raised == "TypeError" and not _raised_at(failure, code)
    return is_shuffled or (is_refused and not code["fits"])


def _definition_at(line: Line, code: dict[str, Any]) -> str:
    """Return the name of the task's own definition that holds a line, or nothing."""
    spans = code["spans"]
    return next(
        (name for file, name, first, last in spans if file == line[0] and first <= line[1] <= last), ""
    )


def _raised_at(failure: Failure, code: dict[str, Any]) -> list[Line]:
    """Return the innermost line of the task's own code. One in another task is that task's to answer for."""
    return [(file, line) for file, line in failure.frames if _definition_at((file, line), code)][-1:]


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
