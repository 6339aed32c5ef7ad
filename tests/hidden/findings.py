"""One check for each question of a findings task."""

from grader.kit.api import check, require

from ..public.properties import chosen
from .findings_key import KEY


def question_checks(task_id):
    """Return pytest functions by name, for a test module to take into its globals."""

    def make(question, accepted):
        def test(student):
            picked = chosen(student.run(), question)
            require(picked in accepted, f"The answer to {question!r} is not right.", sorted(picked))

        test.__doc__ = f"answers the question {question}"
        return check(task_id)(test)

    name = task_id.partition(".")[2]
    return {f"test_{name}_{question}": make(question, accepted) for question, accepted in KEY[name].items()}
