"""Grade ROOT/submission into ROOT/results/results.json, which is valid whenever this process is killed."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import msgspec

from ...errors import InputError, KitError
from ...files import write_atomically
from ...grades.lateness import judge
from ...grades.policy import Policy
from ...grades.results import Origin, Result
from ...grades.values import hundredths, parse_time
from ...grading.opening import open_grader
from ...grading.settings import Settings
from ...intake import read_submission
from ...lesson import load_lesson
from ...sandbox.routes import SandboxFault
from .. import LAYOUTS
from . import Visibility
from .results import for_gradescope, for_staff


class _Results:
    """The file, kept up to date with the furthest that grading has come."""

    def __init__(self, root: Path, visibility: Visibility, policy: Policy) -> None:
        self._path, self._visibility = root / "results/results.json", visibility
        self._started = time.monotonic()
        self._first: Result | None = None
        self.latest: tuple[Result, list[str]] | None = None
        path = root / "submission_metadata.json"
        about = json.loads(path.read_bytes()) if path.exists() else {}
        # A student who has an extension has an assignment of their own. The latest deadline counts.
        assignments = [each.get("assignment") or {} for each in (about, *about.get("users", []))]
        self._deadlines = [parse_time(each["due_date"]) for each in assignments if each.get("due_date")]
        origin = Origin(submitted_at=parse_time(about["created_at"]) if about.get("created_at") else None)
        self._lateness = judge(origin, policy, [*self._deadlines], None)

    def save(self, result: Result, unfinished: list[str]) -> None:
        if self.latest and len(unfinished) > len(self.latest[1]):
            return  # a second try has yet to catch up with the first
        self._first, self.latest = self._first or result, (result, unfinished)
        results = for_gradescope(result, self._visibility, self._first, unfinished)
        results["extra_data"]["deadline"] = max(self._deadlines).isoformat() if self._deadlines else None
        if self._lateness.state == "late":
            penalty = hundredths(result.score * self._lateness.percent / 100)
            results["score"] = hundredths(result.score - penalty)
            results["output"] += f"\n{self._lateness.account}"
        results["execution_time"] = round(time.monotonic() - self._started)
        write_atomically(self._path, json.dumps(results, indent=1))


def run(root: Path) -> None:
    options = json.loads((root / "source/options.json").read_bytes())
    policy = msgspec.convert(options.get("policy", {}), Policy)
    results = _Results(root, Visibility(options["visibility"]), policy)
    lesson = load_lesson(root / "source/lesson", options.get("part"))
    submission = read_submission(root / "submission", lesson, LAYOUTS)
    is_user = os.environ.get("AUTOGRADER_CONFINEMENT") == "user"
    settings = Settings(confinement="user" if is_user else "best", secrets=(str(root),))

    def grade() -> None:
        # In this process and not in a worker: memory is what the container is short of.
        with open_grader(lesson, settings) as grader:
            results.save(grader.grade(submission, on_progress=results.save), [])

    try:
        grade()
    except SandboxFault:
        grade()
    finally:
        if results.latest:
            print(for_staff(*results.latest), flush=True)


def main() -> None:
    # When the time is up, the sandbox is still closed and the staff are still told what was found.
    signal.signal(signal.SIGTERM, _stop)
    try:
        run(Path(sys.argv[1]))
    except (InputError, KitError, OSError) as error:
        sys.exit(f"grader: {error}")
    except KeyboardInterrupt:
        sys.exit("grader: stopped, as the time was up.")


def _stop(*_: object) -> None:
    # `timeout` signals the process and then its group.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
