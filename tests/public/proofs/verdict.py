"""What the checker answers."""

from dataclasses import dataclass
from typing import Literal, get_args

Fault = Literal[
    "empty",
    "unreadable",
    "too-large",
    "restates-claim",
    "circular-step",
    "missing-step",
    "false-link",
    "index-off-by-one",
    "strict-inequality",
    "reversed-inequality",
    "mixed-inequalities",
    "division-by-zero",
    "wrong-ends",
    "weak-claim",
    "missing-claim",
    "missing-base",
    "missing-induction-step",
]
FAULTS: tuple[str, ...] = get_args(Fault)


@dataclass(frozen=True)
class Verdict:
    """`fault` is one of FAULTS for a refused proof, and "" for an accepted one or for prose."""

    outcome: Literal["accepted", "refused", "prose"]
    fault: str
    message: str


class Refusal(Exception):
    """Ends the check at the first fault. It `is_certain` if no words elsewhere could make up for it."""

    def __init__(self, fault: Fault, message: str, is_certain: bool = False) -> None:
        super().__init__(message)
        self.fault = fault
        self.message = message
        self.is_certain = is_certain


def quote(text: str, width: int = 90) -> str:
    """Return the student's text in a form that is short and safe to print."""
    text = text.strip()
    if len(text) > width:
        text = f"{text[: width // 2]} [...] {text[-width // 2 :]}"
    return "`" + "".join(c if c.isprintable() else "?" for c in text) + "`"
