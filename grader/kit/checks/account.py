"""All that is said of a failure, as fields. Nothing here imports torch, so that reports can read it."""

import dataclasses
import textwrap
from dataclasses import dataclass, field

from ..loader.text import printable
from .steps import Steps

_WIDTH = 100
_LABEL = 16


@dataclass
class Place:
    """A line of the student's own code, counted from 1 in the file or cell that `label` names."""

    label: str
    line: int
    code: str

    def __str__(self) -> str:
        return f"{self.label}, line {self.line}: {self.code}"


@dataclass
class Account:
    """No field is wrapped or marked up, and any may be empty."""

    check: str = ""
    call: str = ""
    inputs: dict[str, str] = field(default_factory=dict)
    # What the test builds its objects from, which the student's code never sees.
    settings: dict[str, str] = field(default_factory=dict)
    got: str = ""
    expected: str = ""
    # For a small vector (one row) or matrix: which entries of `got` are wrong.
    differs: list[list[bool]] = field(default_factory=list)
    happened: str = ""
    steps: Steps | None = None
    # What the student's exception said.
    error: str = ""
    # Two at most, and none when unsure.
    places: list[Place] = field(default_factory=list)
    # What is known of those places.
    fact: str = ""
    mistake: str = ""
    revisit: str = ""
    # Other failed checks, but for those that merely follow from this one.
    also_failing: list[str] = field(default_factory=list)

    def without_values(self) -> "Account":
        """Leave out whatever shows the input."""
        return dataclasses.replace(
            self, inputs={}, settings={}, got="", expected="", differs=[], steps=None, error=""
        )

    def text(self) -> str:
        """Lay it out for a terminal."""
        rows = [
            ("Check", self.check),
            ("Called", self.call),
            ("Input", "\n".join(f"{name} = {value}" for name, value in self.inputs.items())),
            ("Test's set-up", ", ".join(f"{name} = {value}" for name, value in self.settings.items())),
            ("Got", self.got),
            ("Expected", self.expected),
            ("What happened", self.happened),
            ("Its message", self.error),
            ("Your lines" if len(self.places) > 1 else "Your line", "\n".join(map(str, self.places))),
            ("Clue", self.fact),
            ("Likely mistake", self.mistake),
            ("Revisit", self.revisit),
            ("Also failing", "\n".join(self.also_failing)),
        ]
        table = ["", self.steps.text()] if self.steps else []
        return printable("\n".join([*(row(label, text) for label, text in rows if text), *table]))


def row(label: str, text: str) -> str:
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, _WIDTH - _LABEL - 2)]
    return f"  {label:<{_LABEL}}" + ("\n" + " " * (_LABEL + 2)).join(lines)
