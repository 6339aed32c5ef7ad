"""How long a student waits, against a bare `python -c "import torch"` in the same run."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import publish, spread, table

from grader.lesson import DEFAULT_LESSON

ROUNDS = 3
# The slowest tasks that need no optimiser, and a typical one.
TASKS = ["rnn_forward", "lstm_cell", "Reader", "proof"]


def seconds(*command, cwd):
    started = time.perf_counter()
    subprocess.run([sys.executable, *command], cwd=cwd, check=True, capture_output=True)
    return time.perf_counter() - started


def watch_seconds(folder, task, module):
    command = [sys.executable, "-m", "pytest", "--watch", "--task", task]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as watcher:
        waits = []
        for _ in range(ROUNDS + 1):
            started = time.perf_counter()
            next(line for line in watcher.stdout if line.startswith("Watching"))
            waits.append(time.perf_counter() - started)
            (folder / f"exercises/{module}.py").touch()
        watcher.kill()
    return waits[1:]


with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary) / "release"
    seconds("-m", "grader", "release", folder, cwd=temporary)
    shutil.copytree(DEFAULT_LESSON / "solutions", folder / "exercises", dirs_exist_ok=True)
    # A student's environment has none of the kit's pytest plugins.
    pytest = ["-m", "pytest", "--disable-plugin-autoload", "--task"]
    # The students' conftest.py imports torch with garbage collection off, so the yardstick does too.
    commands = {"import torch": ["-c", "import gc; gc.disable(); import torch; gc.freeze()"]} | {
        f"pytest --task {task}": [*pytest, task] for task in TASKS
    }
    rounds = [
        {name: seconds(*command, cwd=folder) for name, command in commands.items()} for _ in range(ROUNDS)
    ]
    times = {name: [row[name] for row in rounds] for name in commands}
    for task, module in [("lstm_cell", "cells"), ("compare_clipping", "ex4_clipping")]:
        times[f"--watch, after a save, on {task}"] = watch_seconds(folder, task, module)
rows = [
    [
        name,
        spread(values),
        spread([value / bare for value, bare in zip(values, times["import torch"], strict=True)]),
    ]
    for name, values in times.items()
]
publish("student", table(["", "seconds", "times `import torch`"], *rows), times)
