"""One check for each question of a findings task."""

from grader.kit.api import Failure, check

from ..public.properties import chosen
from .findings_key import KEY
from .findings_reasons import REASONS


def why_not(reasons, wrong):
    """Say why the `wrong` options are wrong. Only the key's own words are used, never the student's."""
    if isinstance(reasons, str):
        return reasons
    if not wrong:
        return "No option that you chose is wrong, but not every one that holds is chosen."
    told = [f"{option}: {reason}" for option, reason in reasons.items() if option in wrong]
    return " ".join(told) or "It names an option that the question does not have."


def question_checks(task_id):
    """Return pytest functions by name, for a test module to take into its globals."""

    def make(question, accepted):
        def test(student):
            picked = chosen(student.run(), question)
            if picked not in accepted:
                reason = why_not(REASONS[name][question], picked - set().union(*accepted))
                raise Failure(
                    f"The answer to {question!r} is not right. {reason}", fingerprint=sorted(picked)
                )

        test.__doc__ = f"answers the question {question}"
        return check(task_id)(test)

    name = task_id.partition(".")[2]
    return {f"test_{name}_{question}": make(question, accepted) for question, accepted in KEY[name].items()}
