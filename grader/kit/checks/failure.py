"""A failed check, and the way it is shown."""

import textwrap
from typing import Any

from torch import Tensor

from ..loader.text import printable, shorten
from .values import Opaque

_ABSENT: Any = object()
_WIDTH = 100
_LABEL = 16


class Failure(AssertionError):
    """The student's code broke the contract.

    `seen` says what can be seen. `mark` is the behaviour as plain data that does not depend on how
    the code is written: a known mistake is recognised by leaving the same marks.
    """

    def __init__(
        self, seen: str, *, got: Any = _ABSENT, expected: Any = _ABSENT, mark: Any = _ABSENT
    ) -> None:
        super().__init__(seen)
        self.seen = seen
        self.got = got
        self.expected = expected
        self.mark = [seen] if mark is _ABSENT else [mark]
        self.call = ""
        self.inputs: dict[str, Any] = {}
        # Those of the inputs that the test builds its objects from, and that the student's code never sees.
        self.settings: list[str] = []
        # What the student's exception said, and the line of theirs that it came from.
        self.error = ""
        self.where = ""

    def __str__(self) -> str:
        return self.describe()

    def describe(self, *, values: bool = True, diagnosis: str = "", revisit: str = "") -> str:
        """Lay the failure out. Without `values`, nothing shows the input."""
        rows = [("Called", self.call)]
        if values:
            shown = {name: f"{name} = {show(value)}" for name, value in self.inputs.items()}
            rows.append(("Input", "\n".join(shown[name] for name in shown if name not in self.settings)))
            rows.append(("Test's set-up", ", ".join(shown[name] for name in shown if name in self.settings)))
            pairs = [("Got", self.got), ("Expected", self.expected)]
            rows += [(label, show(value)) for label, value in pairs if value is not _ABSENT]
        rows += [
            ("What happened", self.seen),
            ("Its message", self.error if values else ""),
            ("Your line", self.where),
            ("Likely mistake", diagnosis),
            ("Revisit", revisit[:1].upper() + revisit[1:] + "." if revisit else ""),
        ]
        return printable("\n".join(row(label, text) for label, text in rows if text))


class Stopped(Failure):
    """The student's code crashed or ran into a limit, so nothing more can be asked of it in this task."""


class Overran(Stopped):
    """The limit was one of time."""


class NeedsReview(Failure):
    """An answer that only a person can judge."""

    def __init__(self, seen: str, answer: str) -> None:
        super().__init__(seen)
        self.answer = answer


def require(condition: object, seen: str, mark: Any = _ABSENT) -> None:
    """Fail with the sentence `seen` unless `condition` holds. Give a `mark` if the sentence varies."""
    if not condition:
        raise Failure(seen, mark=mark)


def row(label: str, text: str) -> str:
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, _WIDTH - _LABEL - 2)]
    return f"  {label:<{_LABEL}}" + ("\n" + " " * (_LABEL + 2)).join(lines)


def show(value: Any) -> str:
    """Write a plain value briefly."""
    return shorten(_show(value), 400)


def _show(value: Any) -> str:
    if isinstance(value, Tensor):
        if 0 < value.numel() <= 36:
            return _show(value.tolist())
        start = ", ".join(map(_show, value.flatten()[:6].tolist()))
        return f"a tensor of shape {tuple(value.shape)}" + (f" that starts {start}" if start else "")
    if isinstance(value, list):
        return "[" + ", ".join(map(_show, value[:36])) + (", ...]" if len(value) > 36 else "]")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_show(item)}" for key, item in list(value.items())[:36]) + "}"
    if isinstance(value, float):
        return repr(float(f"{value:.5g}") + 0.0)
    if isinstance(value, complex):
        return f"{value:.5g}"
    return f"<{value.kind}>" if isinstance(value, Opaque) else repr(value)
