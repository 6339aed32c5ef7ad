"""How much a proof may ask of the checker, which runs in the trusted grading process."""

from .verdict import Refusal

MAX_CHARACTERS = 20_000
MAX_NESTING = 20
MAX_DIGITS = 120
MAX_BITS = 4_096  # of a numerator or a denominator
MAX_EXPONENT = 1_000
MAX_INDEX = 500
MAX_FACTORS = 500  # in one product or one term
MAX_WORK = 160_000  # units of a few microseconds; counted, not timed, so that verdicts repeat


def too_large(what: str) -> Refusal:
    return Refusal("too-large", f"This is too large to check: {what}.")


class Budget:
    """The work left for one proof."""

    def __init__(self) -> None:
        self.left = MAX_WORK

    def spend(self, units: int) -> None:
        self.left -= units
        if self.left < 0:
            raise too_large("the proof takes far more algebra than the exercise needs")
