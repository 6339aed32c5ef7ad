"""A failed check, and the way it is shown."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor

from ..loader.text import printable, shorten
from .account import Account
from .steps import Steps
from .values import Opaque

_ABSENT: Any = object()
_PICTURED = 24
_met: ContextVar[set[Any] | None] = ContextVar("met", default=None)


class Failure(AssertionError):
    """The student's code broke the contract.

    `seen` says what can be seen. `fingerprint` is the behaviour as plain data that does not depend on
    how the code is written: a known mistake is recognised by leaving the same fingerprints.
    Lessons of format 1 may call it `mark`.
    """

    def __init__(
        self,
        seen: str,
        *,
        got: Any = _ABSENT,
        expected: Any = _ABSENT,
        fingerprint: Any = _ABSENT,
        mark: Any = _ABSENT,
        steps: Steps | None = None,
    ) -> None:
        super().__init__(seen)
        self.seen = seen
        self.got = got
        self.expected = expected
        self.steps = steps
        self.fingerprint = [next(item for item in (fingerprint, mark, seen) if item is not _ABSENT)]
        self.call = ""
        # The share of its check's points that it earns all the same.
        self.credit = 0.0
        self.inputs: dict[str, Any] = {}
        # Those of the inputs that the test builds its objects from, and that the student's code never sees.
        self.settings: list[str] = []
        # The student's exception: its kind, what it said, and each [file, line] that it passed through.
        self.raised = ""
        self.error = ""
        self.frames: list[Any] = []

    @property
    def mark(self) -> list[Any]:
        return self.fingerprint

    @mark.setter
    def mark(self, fingerprint: list[Any]) -> None:
        self.fingerprint = fingerprint

    @property
    def compares_values(self) -> bool:
        return self.got is not _ABSENT and self.expected is not _ABSENT

    @property
    def plainness(self) -> int:
        """From 0, where the numbers differ as if by rounding, to 2, where they differ at a glance."""
        pair = (self.got, self.expected)
        if not all(isinstance(value, Tensor | float) for value in pair):
            return 2
        got, expected = (torch.as_tensor(value).to(torch.complex128) for value in pair)
        if got.shape != expected.shape or not got.numel():
            return 2
        gap = float((got - expected).abs().max() / expected.abs().max())
        return 2 - (gap < 0.1) - (gap < 0.01)

    def __str__(self) -> str:
        return self.describe()

    def describe(self) -> str:
        return self.account().text()

    def account(self, check: str = "") -> Account:
        shown = {name: printable(show(value)) for name, value in self.inputs.items()}
        got, expected = ("" if value is _ABSENT else show(value) for value in (self.got, self.expected))
        return Account(
            check=check,
            call=self.call,
            inputs={name: text for name, text in shown.items() if name not in self.settings},
            settings={name: text for name, text in shown.items() if name in self.settings},
            got=printable(got),
            expected=printable(expected),
            differs=_differing(self.got, self.expected),
            happened=printable(self.seen),
            steps=self.steps,
            error=printable(self.error),
        )


class Stopped(Failure):
    """The student's code crashed or ran into a limit, so nothing more can be asked of it in this task."""


class Overran(Stopped):
    """The limit was one of time."""


class NeedsReview(Failure):
    """An answer that only a person can judge."""

    def __init__(self, seen: str, answer: str) -> None:
        super().__init__(seen)
        self.answer = answer


def require(condition: object, seen: str, fingerprint: Any = _ABSENT, *, mark: Any = _ABSENT) -> None:
    """Fail with the sentence `seen` unless `condition` holds. Give a `fingerprint` if the sentence varies."""
    if not condition:
        raise Failure(seen, fingerprint=fingerprint, mark=mark)
    if (met := _met.get()) is not None:
        caller = sys._getframe(1)
        met.add((caller.f_code, caller.f_lineno))


@contextmanager
def requirements_met() -> Iterator[set[Any]]:
    """Collect the places where `require` is satisfied, which tells how far a check gets."""
    token = _met.set(met := set[Any]())
    try:
        yield met
    finally:
        _met.reset(token)


def _differing(got: Any, expected: Any) -> list[list[bool]]:
    if not (isinstance(got, Tensor) and isinstance(expected, Tensor) and got.shape == expected.shape):
        return []
    close = torch.isclose(got.to(torch.complex128), expected.to(torch.complex128), 1e-3, 1e-5).squeeze()
    can_be_drawn = close.ndim in (1, 2) and max(close.shape) <= _PICTURED and not close.all()
    return torch.atleast_2d(~close).tolist() if can_be_drawn else []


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
