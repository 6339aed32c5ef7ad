"""The one seam between a test and the code it judges."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from .. import probes
from ..loader.outline import TaskOutline
from ..loader.text import shorten
from .cases import Case
from .compare import ATOL, RTOL, expect
from .failure import Failure, Stopped, require
from .values import encode, leaves, plain, with_arrays

Probe = Callable[..., Any]
# Runs a probe on a case, beside somebody's code, and returns the reply that `run_probe.serve` describes.
Ask = Callable[[Probe, Case], Any]
# Returns the reference's answer. Its first argument names the question, or is None for a one-off.
Oracle = Callable[[str | None, Probe, Case], Any]

# Errors whose own words leave a beginner none the wiser.
_SLIPS = [
    (r"bitwise_xor|operand type\(s\) for \^", "In Python a power is written **, not ^."),
    (r"'(builtin_function_or_)?method'", "A method is used without being called: are its () missing?"),
    (r"leaf Variable that requires grad", "Change a parameter only inside `with torch.no_grad():`."),
]


class Student:
    """One task of one student's work."""

    def __init__(self, task: TaskOutline, ask: Ask, oracle: Oracle, seed: int = 0) -> None:
        self.task = task
        self.seed = seed
        # The first call that changed an argument against the rules, and whether any call changed one at all.
        self.changed: Failure | None = None
        self.has_changed = False
        # Gives the same task with the reference as the student, where the reference is at hand.
        self.reference: Callable[[], Student] | None = None
        self.asked: list[tuple[Probe, Case]] = []
        # The names that the probes used besides the task's own.
        self.looked_up: set[str] = set()
        self._ask = ask
        self._oracle = oracle
        self.begin(None)

    def begin(self, place: str | None) -> None:
        self._place = place
        self._questions = 0
        self._last: tuple[Probe, Case] | None = None
        # The last answer of each side, and whether the check got one without asking for its form first.
        self.result: Any = None
        self.wanted: Any = None
        self.report: Any = {}
        self.is_unchecked = False
        self._updated: list[tuple[Any, Any]] = []

    def end(self) -> None:
        """Undo the updates to the check's own values, which the next student's run may share."""
        while self._updated:
            _overwrite(*self._updated.pop())

    @property
    def inputs(self) -> Case:
        return self._last[1] if self._last else {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the task as if it were here: arrays come back as arrays, and what it updates is updated."""
        case = self.case_of(*args, **kwargs)
        result = self.run(case)
        self.is_unchecked = True
        given = dict(zip(self.task.parameters, args, strict=False)) | kwargs
        if updated := [name for name in self.task.updates if name in case]:
            parts = expect(result).mapping(*map(probes.after, updated), probes.RESULT)
            result = self.result = parts[probes.RESULT]
            for name in updated:
                self._updated.append((given[name], self.as_given(case[name])))
                _overwrite(given[name], self.as_given(parts[probes.after(name)]))
        return self.as_given(result)

    def script(self, code: str, /, **values: Any) -> Any:
        """Run a few lines beside the student's code, and return the value of the last. See `same.script`."""
        self.require_arrays(values)
        result = self.run(plain(probes.script_case(code, values)), probes.script)
        self.is_unchecked = True
        return self.as_given(result)

    def case_of(self, /, *args: Any, **kwargs: Any) -> Case:
        if len(args) > len(self.task.parameters):
            raise TypeError(
                f"{self.task.name} takes ({', '.join(self.task.parameters)}), not {len(args)} arguments"
            )
        case = dict(zip(self.task.parameters, args, strict=False)) | kwargs
        self.require_arrays(case)
        return plain(case)

    def as_given(self, value: Any) -> Any:
        return with_arrays(value) if self.task.numpy else value

    def run(self, case: Case | None = None, probe: Probe = probes.call) -> Any:
        """Call the student's code with the case's arguments, or run a probe on them; return plain data."""
        self._last = (probe, self._as_sent(case))
        self.asked.append(self._last)
        reply = self._ask(*self._last)
        self.report = reply.get("report", {}) if isinstance(reply, dict) else {}
        match reply:
            case {"looked up": list(names)}:
                self.looked_up.update(name for name in names if isinstance(name, str))
        match reply:
            case {"value": value, "changed": list(changed)}:
                # What a script changes is its author's business.
                kept = (
                    [] if probe is probes.script else [n for n in self.inputs if n not in self.task.updates]
                )
                self._note_changes([name for name in kept if name in changed])
                self.result = value
                return value
            case {"raised": str(kind), "message": str(message), "frames": list(frames)}:
                advice = next((text for pattern, text in _SLIPS if re.search(pattern, message[:500])), "")
                seen = f"Your code raised {shorten(kind, 40)}. {advice}".rstrip()
                failure = Failure(seen, fingerprint=[kind, message[:100]])
                failure.raised, failure.error, failure.frames = kind, shorten(message, 500), frames
                raise failure
            case {"refused": str(reason)}:
                raise Failure(shorten(reason, 300))
        raise Stopped("Your code sent the grader something that is not an answer.")

    def expected(self, case: Case | None = None, probe: Probe = probes.call) -> Any:
        """Return what `run` gives for the reference solution."""
        self._questions += 1
        self.wanted = self._oracle(
            self._place and f"{self._place}/{self._questions}", probe, self._as_sent(case)
        )
        return self.wanted

    def agrees(
        self, case: Case | None = None, probe: Probe = probes.call, *, rtol: float = RTOL, atol: float = ATOL
    ) -> None:
        """Require the same answer from the student's code as from the reference."""
        case = case or {}
        got = self.run(case, probe)
        try:
            expected = self.expected(case, probe)
            if probe is probes.call and case.keys() & self.task.updates:
                _compare_updates(case, got, expected, rtol, atol)
            else:
                expect(got).close_to(expected, rtol, atol)
        except Failure as failure:
            failure.fingerprint = [got]
            raise

    def avoids(self, case: Case, forbidden: Sequence[str], probe: Probe = probes.call) -> None:
        """Require that no function of torch whose name matches a `forbidden` pattern runs."""
        watched = {"probe": probes.name_of(probe), "case": case, "forbidden": list(forbidden)}
        used = self.run(watched, probes.ready_made)
        self._last = (probe, self._as_sent(case))
        require(used != probes.DIFFERENCES, "This is there to be derived, but it differentiates numerically.")
        if used:
            raise Failure(
                f"This task is there to be written out, but it ran torch's own {shorten(str(used), 60)}.",
                fingerprint="ready-made",
            )

    def annotate(self, failure: Failure) -> None:
        """Attach the call that led to a failure."""
        if self._last and not failure.call:
            probe, failure.inputs = self._last
            if probe is probes.ready_made:
                probe, failure.inputs = probes.call, failure.inputs["case"]
            if probe is probes.script:
                failure.inputs = dict(failure.inputs)
                failure.call = failure.inputs.pop(probes.SCRIPT)
                return
            order = [name for name in self.task.parameters if name in failure.inputs]
            failure.inputs = {name: failure.inputs[name] for name in order} | failure.inputs
            # After an argument that is left out, the others must be named.
            words = [
                name if self.task.parameters[at : at + 1] == [name] else f"{name}={name}"
                for at, name in enumerate(failure.inputs)
            ]
            summary = (probe.__doc__ or "TASK").splitlines()[0]
            failure.call = summary.replace("TASK", self.task.name).replace("ARGUMENTS", ", ".join(words))
            passed = re.findall(r"\w+", " ".join(re.findall(r"\((.*?)\)", failure.call)))
            failure.settings = [
                name
                for name, value in failure.inputs.items()
                if isinstance(value, int | float) and name not in (*passed, *self.task.parameters)
            ]

    def require_arrays(self, case: Case) -> None:
        if not self.task.numpy and any(isinstance(item, np.ndarray) for item in leaves(case)):
            raise TypeError(
                f'{self.task.name} would get tensors. For arrays, lesson.toml needs arrays = "numpy"'
            )

    def _as_sent(self, case: Case | None) -> Case:
        return plain(case or {}) if self.task.numpy else case or {}

    def _note_changes(self, names: list[str]) -> None:
        self.has_changed |= bool(names)
        names = [name for name in names if self.task.rule_cost or name in self.task.kept]
        if names and not self.changed:
            self.changed = Failure(
                f"The call changed its argument {' and '.join(names)}. Operations such as +=, *=, mul_ "
                "and x[i] = ... write into the caller's data.",
                fingerprint=names,
            )
            self.annotate(self.changed)


def _compare_updates(case: Case, got: Any, expected: dict[str, Any], rtol: float, atol: float) -> None:
    parts = expect(got).mapping(*expected)
    before = {probes.after(name): name for name in case}
    for label, wanted in expected.items():
        # Where no result is asked for, returning one anyway does no harm.
        if label == probes.RESULT and wanted is None:
            continue
        try:
            expect(parts[label], label).close_to(wanted, rtol, atol)
        except Failure as failure:
            if (name := before.get(label)) and encode(parts[label]) == encode(plain(case[name])):
                failure.seen = (
                    f"The call left {name} as it was. `{name} = ...` gives the name to a new value; "
                    f"`{name} += ...` and `{name}[:] = ...` change the caller's."
                )
            raise


def _overwrite(target: Any, value: Any) -> None:
    if isinstance(target, dict):
        target.clear()
        target.update(value)
    else:
        with torch.no_grad():
            target[:] = value
