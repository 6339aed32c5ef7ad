"""What is given, and what is to be shown."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Theorem:
    """Given value(0) = start, value(t) = gate(t)*value(t-1) and low <= gate(t) <= high, show `goal`.

    `value` and `gate` are the letters that a proof uses. `horizon` is the largest index in the goal.
    """

    goal: str
    horizon: int
    value: str
    gate: str
    start: Fraction
    low: Fraction
    high: Fraction

    def __post_init__(self) -> None:
        # Every rule of inference leans on gates and values never being negative.
        if self.start < 0 or not 0 <= self.low <= self.high:
            raise ValueError("A theorem needs start >= 0 and 0 <= low <= high.")

    @property
    def numbers(self) -> tuple[Fraction | int, ...]:
        return 0, 1, self.start, self.low, self.high, self.horizon


CELL_PATH = Theorem(
    goal="g(50) <= 0.9^50",
    horizon=50,
    value="g",
    gate="f",
    start=Fraction(1),
    low=Fraction(0),
    high=Fraction(9, 10),
)
