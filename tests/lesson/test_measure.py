"""`grader measure`, and the table that it wrote for this lesson."""

import json
import subprocess
import sys
from statistics import mean, median

import pytest

from tests.hidden import measure, table

MANIFEST = 'name = "toy"\ntitle = "Toy"\n[[tasks]]\nid = "sums.add"\npoints = 1\nhints = ["Add."]\n'
SOLUTION = """ANSWER = 0.25


def add(a, b):
    ### BEGIN SOLUTION
    return a + b
    ### END SOLUTION
"""


def run_on_a_toy_lesson(root, arms):
    for name in ("solutions/__init__.py", "tests/__init__.py", "tests/hidden/__init__.py"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("")
    (root / "solutions/sums.py").write_text(SOLUTION)
    (root / "lesson.toml").write_text(MANIFEST)
    if arms:
        (root / "tests/hidden/measure.py").write_text(arms)
    arguments = ["measure", "--lesson", str(root), "--jobs", "3"]
    return subprocess.run([sys.executable, "-m", "grader", *arguments], capture_output=True, text=True)


@pytest.mark.long
def test_the_command_writes_a_lessons_own_arms_with_versions_and_seeds(tmp_path):
    arms = """
from solutions.sums import ANSWER
PROTOCOL = {"size": 7}
def measure(folder, jobs):
    return {folder.name: {4: ANSWER, 9: jobs}}
"""
    done = run_on_a_toy_lesson(tmp_path, arms)
    assert done.returncode == 0, done.stderr
    written = json.loads((tmp_path / "tests/hidden/measured.json").read_text())
    assert written["arms"] == {"measure": {"seeds": [4, 9], "values": [0.25, 3]}}
    assert written["protocol"] == {"size": 7} and set(written["versions"]) == {"python", "torch", "numpy"}


@pytest.mark.parametrize(
    "arms, status, message",
    [
        (None, 2, "nothing to measure"),
        ("x = 1", 1, "must define measure(folder, jobs)"),
        ("def measure(*_): 1 / 0", 1, "measure.py: ZeroDivisionError"),
        ("def measure(*_): return {'arm': {0: float('nan')}}", 1, "finite numbers"),
        ("def measure(*_): raise KeyboardInterrupt", 130, "Finished runs are kept"),
    ],
)
def test_a_failure_is_one_line_and_writes_no_table(tmp_path, arms, status, message):
    done = run_on_a_toy_lesson(tmp_path, arms)
    assert done.returncode == status
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "tests/hidden/measured.json").exists()


def test_the_lessons_arms_run_and_resume(tmp_path, monkeypatch, capsys):
    tiny = {"n": 8, "steps": 1, "memory_length": 3, "clipping_length": 3, "epochs": 0}
    for name, value in {"PROTOCOL": tiny, "SEEDS": [5], "CHEAP_SEEDS": [5]}.items():
        monkeypatch.setattr(measure, name, value)
    results = measure.measure(tmp_path, jobs=1)
    assert list(results) == list(table.table()["arms"])
    assert results["naive_30"][0] == pytest.approx(table.by_seed("naive_30")[0], rel=1e-4)
    capsys.readouterr()
    assert measure.measure(tmp_path, jobs=1) == results
    assert capsys.readouterr().out.startswith("10 of 10 runs are kept")


def test_the_committed_table_has_the_full_protocol_and_ten_seeds_an_arm():
    assert table.table()["protocol"] == measure.PROTOCOL
    planned = {}
    for run in measure.all_runs():
        for arm in run.arms:
            planned.setdefault(arm, []).append(run.seed)
    for arm, seeds in planned.items():
        assert list(table.by_seed(arm)) == seeds and len(seeds) >= 10


def test_the_docs_quote_the_committed_table():
    docs = (table.PATH.parents[2] / "docs/lesson.md").read_text(encoding="utf-8")
    for arm in table.table()["arms"]:
        values = table.values(arm)
        if arm.startswith("naive"):
            cells = [f"{values[0]:.4f}"]
        elif arm.startswith("window"):
            cells = [f"`{arm}`", str(len(values)), *(f"{pick(values):.4f}" for pick in (min, mean, max))]
        else:
            count = f"{table.learned(arm)} of {len(values)}"
            cells = [f"`{arm}`", count, *(f"{pick(values):.1%}" for pick in (min, median, max))]
        assert " | ".join(cells) in docs
