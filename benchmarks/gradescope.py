"""Run the real run_autograder in a temporary root, and print its peak memory and its CPU time.

python benchmarks/gradescope.py AUTOGRADER_ZIP SUBMISSION_FOLDER

In place of the folder, a number gives a synthetic submission with that many wrong tasks.
"""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import psutil
from synthetic import students

from grader.lesson import load_lesson


def measure(bundle: Path, submission: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        zipfile.ZipFile(bundle).extractall(root / "source")
        if submission.name.isdecimal():
            write_wrong_answers(root / "submission", int(submission.name))
        else:
            shutil.copytree(submission, root / "submission")
        variables = {"AUTOGRADER_PYTHON": sys.executable, **os.environ, "AUTOGRADER_ROOT": name}
        script = ["bash", root / "source/run_autograder"]
        run = subprocess.Popen(script, cwd=root, env=variables, stdout=subprocess.DEVNULL)
        top, peak, alone = psutil.Process(run.pid), 0, 0
        while run.poll() is None:
            sizes = []
            with contextlib.suppress(psutil.Error):
                sizes = [found for child in top.children(recursive=True) if (found := memory_of(child.pid))]
            peak = max(peak, sum(size["Pss"] for size in sizes))
            # Other programs that have torch loaded take a share of its files' PSS; in a container none does.
            files = max((size["Rss"] - size["Anonymous"] for size in sizes), default=0)
            alone = max(alone, sum(size["Pss_Anon"] for size in sizes) + files)
            time.sleep(0.1)
        results, times = json.loads((root / "results/results.json").read_bytes()), os.times()
    print(
        f"score {results['score']:g}, confinement {results['extra_data'].get('confinement')}, "
        f"peak PSS {peak / 1024:.0f} MB ({alone / 1024:.0f} MB with libraries counted in full), "
        f"CPU {times.children_user + times.children_system:.1f} s"
    )


def write_wrong_answers(folder: Path, count: int) -> None:
    # The second student of a synthetic class is the first with mistakes.
    work = next(itertools.islice(students(load_lesson(), mistakes=count), 1, None))
    folder.mkdir()
    for module, source in work.modules.items():
        (folder / f"{module}.py").write_text(source, encoding="utf-8")


def memory_of(pid: int) -> dict[str, int]:
    """Sizes in kB; none for a process that has just ended."""
    try:
        rows = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()[1:]
    except OSError:
        return {}
    return {row.split(":")[0]: int(row.split()[1]) for row in rows}


if __name__ == "__main__":
    measure(Path(sys.argv[1]), Path(sys.argv[2]))
