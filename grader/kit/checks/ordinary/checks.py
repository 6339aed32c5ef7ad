"""An ordinary test in the form of a check, so that it is scored and explained like any other."""

import shutil
import tempfile
import traceback
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ... import probes
from ..cases import exactly
from ..check import Check
from ..failure import Failure, NeedsReview
from ..student import Student
from .bench import Bench, Layout, Test
from .outcome import report

# In a student's folder, the file under which pytest lists what has no public file of its own.
OTHER_TASKS = "test_other_tasks.py"


def as_check(test: Test) -> Check:
    def body(student: Student, case: dict[str, Any]) -> None:
        try:
            if student.run(case, probes.ordinary_test) is True:
                return
            failure = Failure("The test fails.")
        except Failure as raised:
            failure = raised
        raise _with_report(failure, student.report)

    cases = exactly({"test": test.number})
    return Check(test.task, test.name, body, cases, test.points, module=test.home, is_ordinary=True)


def _with_report(failure: Failure, told: dict[str, Any]) -> Failure:
    if doubt := told.get("doubt"):
        return NeedsReview("The tests cannot judge this answer, so a person will.", doubt)
    if not failure.raised and "seen" in told:
        failure.seen, failure.error = told["seen"], told.get("error", "")
        failure.credit, failure.fingerprint = told["credit"], [told["seen"], told.get("error", "")]
    failure.call, failure.inputs = told.get("call") or "the test", told.get("inputs", {})
    if "got" in told:
        failure.got = told["got"]
    return failure


def beside_the_code(layout: Layout) -> Callable[[probes.Task, int], Any]:
    """Return what the probe `ordinary_test` calls where tests and code may share a process."""
    benches = weakref.WeakKeyDictionary[Any, Bench]()

    def run(task: probes.Task, number: int) -> Any:
        if task.work not in benches:
            benches[task.work] = Bench(layout, task.work.sources, weakref.proxy(task.work))
        bench, test = benches[task.work], layout.tests[number]
        outcome = bench.run(test)
        if outcome.passed:
            return True
        task.report = report(outcome, layout.is_test_file, test.is_hidden)
        for error in bench.causes(outcome, task.outline.cell):
            files = (frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__))
            is_a_stop = not isinstance(error, Exception) and not type(error).__module__.startswith("builtins")
            if is_a_stop or any(map(task.work.is_own_file, files)):
                raise error
        return False

    return run


def laid_out(files: Mapping[str, bytes], owner: object) -> Path:
    """Write files into a private folder that lasts as long as `owner`."""
    root = Path(tempfile.mkdtemp(prefix="lesson_tests_")).resolve()
    weakref.finalize(owner, shutil.rmtree, root, ignore_errors=True)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root
