"""Grade ROOT/submission, and write ROOT/results/results.json. If this fails, run_autograder's stays."""

import json
import os
import sys
import time
from pathlib import Path

from ...errors import InputError, KitError
from ...files import write_atomically
from ...intake import read_submission
from ...lesson import load_lesson
from ..opening import open_grader
from ..settings import Settings
from . import Visibility
from .results import for_gradescope, for_staff


def run(root: Path) -> None:
    started = time.monotonic()
    options = json.loads((root / "source/options.json").read_bytes())
    visibility = Visibility(options["visibility"])
    lesson = load_lesson(root / "source/lesson", options.get("part"))
    submission = read_submission(root / "submission", lesson)
    settings = Settings(
        confinement="user" if os.environ.get("AUTOGRADER_CONFINEMENT") == "user" else "best",
        secrets=(str(root),),
    )
    # In this process and not in a worker: memory is what the container is short of.
    with open_grader(lesson, settings) as grader:
        result = grader.grade(submission)
    results = for_gradescope(result, visibility) | {"execution_time": round(time.monotonic() - started)}
    write_atomically(root / "results/results.json", json.dumps(results, indent=1))
    print(for_staff(result))


def main() -> None:
    try:
        run(Path(sys.argv[1]))
    except (InputError, KitError, OSError) as error:
        sys.exit(f"grader: {error}")
