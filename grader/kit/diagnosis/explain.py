"""The one account of a failed task, for pytest, the notebook and grading alike."""

import linecache
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

from ..checks.account import Account, Place
from ..checks.attempt import Attempt
from ..checks.check import Check
from ..checks.failure import Failure, Overran, Stopped, show
from ..checks.student import Ask
from ..loader.outline import TaskOutline
from ..loader.text import printable, shorten
from . import inspection
from .fingerprints import same_behaviour
from .locating import Location, locate
from .repair import Line

# Gives the place of a file's line, in the definition of this name. It raises if there is no such line.
PlaceOf = Callable[[str, int, str], Place]


def place_here(file: str, line: int, name: str) -> Place:
    """For code that runs in this process. Jupyter's names for cells mean nothing to a reader."""
    path = PurePath(file)
    label = path.name if path.suffix == ".py" and path.stem.isidentifier() else f"the cell of {name}"
    return Place(label, line, linecache.getline(file, line))


def explain(
    task: TaskOutline,
    public: Attempt,
    ask: Ask,
    recorded: dict[str, Any],
    graded: Attempt | None = None,
    place_of: PlaceOf = place_here,
    on_error: Callable[[Exception], None] = lambda error: None,
) -> Account:
    """Give the account of a failed task.

    `public` is its attempt at every public case, and `recorded` its recording. In grading, the failure
    that is told of is that of `graded`, but only public cases are searched for the lines.
    """
    made = graded or public
    check, failure = made.failures[0]
    account, location = failure.account(check.name), Location()
    try:
        code = ask(inspection.extent, {"others": recorded["others"]})["value"]
        for location in _locations(task, public, made, ask, recorded, code):
            places = [place_of(*line, _definition_at(line, code)) for line in location.lines]
            account.places = [Place(p.label, p.line, printable(shorten(p.code.strip(), 200))) for p in places]
            account.fact = _worded(location.fact, account.places)
    except Stopped:
        pass
    except Exception as error:
        # The replies come from beside the student's code, and may be anything. What is known so far stands.
        on_error(error)
    account.also_failing = _also_failing(task, made, location.explains_all and made is public)
    alike = [known["says"] for known in recorded["mistakes"] if same_behaviour(public.trace, known["trace"])]
    if len(alike) == 1:
        name_mistake(account, task, alike[0])
    return account


def name_mistake(account: Account, task: TaskOutline, says: str) -> None:
    account.mistake = says
    account.revisit = task.revisit and f"{task.revisit[0].upper()}{task.revisit[1:]}."


def _locations(
    task: TaskOutline,
    public: Attempt,
    made: Attempt,
    ask: Ask,
    recorded: dict[str, Any],
    code: dict[str, Any],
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
    may_locate = recorded["may_locate"] and not failure.steps
    if public.failures and not public.stopped and may_locate and code["can_rerun"]:
        location = locate(task, public, ask, recorded, _raised_at(public.failures[0][1], code))
        if set(raised_at) <= set(location.lines):
            yield location
        elif location.lines:
            fact = "The error is raised on {0}. The public checks, which fail too, point to {1}."
            yield Location([*raised_at, location.lines[0]], fact)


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


def _also_failing(task: TaskOutline, made: Attempt, is_explained: bool) -> list[str]:
    """Leave out each failure that would follow from one that is told of already."""
    told: list[tuple[Check, Failure]] = []
    for check, failure in made.failures:
        if not any(_follows(failure, earlier) for _, earlier in told):
            told.append((check, failure))
    others = [] if made.stopped or is_explained else told[1:]
    # The checks of a task of form are separate questions, each with its own reason.
    return [printable(failure.seen if task.form_only else check.name) for check, failure in others]


def _follows(failure: Failure, earlier: Failure) -> bool:
    if failure.raised or earlier.raised:
        return failure.frames[-1:] == earlier.frames[-1:] or failure.error == earlier.error
    return failure.seen == earlier.seen or (failure.compares_values and earlier.compares_values)
