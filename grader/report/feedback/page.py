"""The feedback page and its fragments. They hold no script and fetch nothing."""

from typing import Any

from markupsafe import Markup

from ...grades.arithmetic import WHOLE, Grade, make_grade
from ...grades.policy import Policy
from ...grades.results import Result
from ..listing import whole_file
from ..templating import asset, template
from .cards import cards_of

# Points that a person gave in the other system, by the id of the task.
Scores = dict[str, float]


def feedback_page(grade: Grade) -> str:
    files = [(label, *whole_file(source)) for label, source in grade.code if source.strip()]
    return template("feedback.html").render(grade=grade, cards=cards_of(grade), files=files, WHOLE=WHOLE)


def feedback_fragment(result: Result, *, tasks: bool = True, scores: Scores | None = None) -> str:
    """The notices, the tasks in the order to mend them, and the notes, as one <div>.

    It reads well bare, for a system that strips styles, and looks like the page under `fragment_style()`.
    """
    grade = _grade(result, scores)
    return str(_parts().fragment(grade, cards_of(grade) if tasks else None))


def task_fragments(result: Result, *, scores: Scores | None = None) -> dict[str, str]:
    """By id, what the page says under each task's heading. Empty where the status says it all."""
    cards = cards_of(_grade(result, scores)).all
    return {card.task.id: str(_parts().task_fragment(card)) if card.has_body else "" for card in cards}


def fragment_style() -> str:
    """A <style> element whose rules reach nothing outside the fragments."""
    return str(
        Markup("<style>{}\n.kit {{\n{}}}</style>").format(
            asset("colours.css"), asset("base.css", "tasks.css")
        )
    )


def _grade(result: Result, scores: Scores | None) -> Grade:
    grade = make_grade(result, [], Policy())
    grade.scores |= scores or {}
    return grade


def _parts() -> Any:
    return template("tasks.html").module
