"""The one seam between a test and the code it judges."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from ..loader.outline import TaskOutline
from ..loader.text import shorten
from . import probes
from .cases import Case
from .compare import ATOL, RTOL, expect
from .failure import Failure, Stopped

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
        # The first call that changed one of its arguments.
        self.changed: Failure | None = None
        self._ask = ask
        self._oracle = oracle
        self.begin(None)

    def begin(self, place: str | None) -> None:
        self._place = place
        self._questions = 0
        self._last: tuple[Probe, Case] | None = None

    def run(self, case: Case | None = None, probe: Probe = probes.call) -> Any:
        """Call the student's code with the case's arguments, or run a probe on them; return plain data."""
        self._last = (probe, case or {})
        match self._ask(*self._last):
            case {"value": value, "changed": list(changed)}:
                self._note_changes([name for name in self._last[1] if name in changed])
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
        return self._oracle(self._place and f"{self._place}/{self._questions}", probe, case or {})

    def agrees(
        self, case: Case | None = None, probe: Probe = probes.call, *, rtol: float = RTOL, atol: float = ATOL
    ) -> None:
        """Require the same answer from the student's code as from the reference."""
        got = self.run(case, probe)
        try:
            expect(got).close_to(self.expected(case, probe), rtol, atol)
        except Failure as failure:
            failure.fingerprint = [got]
            raise

    def avoids(self, case: Case, forbidden: Sequence[str], probe: Probe = probes.call) -> None:
        """Require that no function of torch whose name matches a `forbidden` pattern runs."""
        watched = {"probe": probes.name_of(probe), "case": case, "forbidden": list(forbidden)}
        used = self.run(watched, probes.ready_made)
        self._last = (probe, case)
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
            summary = (probe.__doc__ or "TASK").splitlines()[0]
            failure.call = summary.replace("TASK", self.task.name).replace(
                "ARGUMENTS", ", ".join(failure.inputs)
            )
            passed = re.findall(r"\w+", " ".join(re.findall(r"\((.*?)\)", failure.call)))
            failure.settings = [
                name
                for name, value in failure.inputs.items()
                if isinstance(value, int | float) and name not in (*passed, *self.task.parameters)
            ]

    def _note_changes(self, names: list[str]) -> None:
        if names and not self.changed:
            self.changed = Failure(
                f"The call changed its argument {' and '.join(names)}. Operations such as +=, *=, mul_ "
                "and x[i] = ... write into the caller's data.",
                fingerprint=names,
            )
            self.annotate(self.changed)
