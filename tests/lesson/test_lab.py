"""The experiments that students run, on tiny settings."""

import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch

from solutions import cells, ex2_rotation, ex3_memory, ex4_clipping, ex5_windows, forecasting, lab, spectral
from solutions.given import lesson_series
from solutions.lab import display, workers
from solutions.lab import runs as runner
from solutions.lab.experiments import clipping_runs, memory_runs, window_runs
from solutions.lab.fingerprint import fingerprint
from solutions.lab.runs import Outcome, Run
from solutions.lab.work import tuned_torch

SOLUTIONS = Path(ex3_memory.__file__).parent
TINY = {"length": 4, "n": 32, "steps": 3}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)


def notebook(*cells):
    """One namespace that holds the memory tasks, with no file behind it."""
    namespace = {"__name__": "__main__"}
    for module in ("memory", "ex3_memory"):
        source = (SOLUTIONS / f"{module}.py").read_text().partition('if __name__ == "__main__"')[0]
        exec(re.sub(r"^from \..*", "", source, flags=re.M), namespace)
    for cell in cells:
        exec(cell, namespace)
    return namespace


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the solutions under another name, as a function that edits it and imports it afresh."""
    shutil.copytree(SOLUTIONS, tmp_path / "mine", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "mine"]:
            del sys.modules[name]

    def edit(module="memory", old="", new=""):
        path = tmp_path / "mine" / f"{module}.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        forget()
        return vars(__import__("mine.ex3_memory").ex3_memory)

    yield edit
    forget()


@tuned_torch()
@pytest.mark.long
def test_workers_give_the_numbers_of_a_direct_call(tmp_path):
    series = lesson_series()[:130]
    runs = [
        *memory_runs(vars(ex3_memory), [0, 1], **TINY),
        *clipping_runs(vars(ex4_clipping), [3], **TINY),
        *window_runs(vars(ex5_windows), [2], series, epochs=1),
    ]
    results = runner.collect(runs, tmp_path, jobs=2)
    for kind in ("lstm", "lstm_open", "gru"):
        assert list(results[kind].values()) == ex3_memory.memory_accuracies(kind, [0, 1], **TINY)
    for arm, (accuracy,) in ex4_clipping.compare_clipping([3], **TINY).items():
        assert results[arm] == {3: accuracy}
    for window, error in ex5_windows.window_errors(series, seed=2, epochs=1).items():
        assert results[f"window_{window}"] == {2: pytest.approx(error, rel=1e-4)}
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    "experiment, module, settings, picture, shown",
    [
        (lab.memory_experiment, ex3_memory, {"seeds": 2, **TINY}, "memory", r"seed 1( +\d+\.\d%){3}\n"),
        (
            lab.clipping_experiment,
            ex4_clipping,
            {"seeds": 1, **TINY},
            "clipping",
            r"learned +\d of 1 +\d of 1",
        ),
        (lab.window_experiment, ex5_windows, {"seeds": 1, "epochs": 1}, "windows", r"0.0189 +0.0192 +0.0191"),
        (lab.forecast_experiment, forecasting, {"epochs": 1}, "forecast", r"last value +0.0192"),
        (lab.spectral_experiment, spectral, {"length": 5}, "spectral", r"\n0( +4.0e\+00){5}"),
        (lab.forget_bias_experiment, cells, {"length": 5}, "forget_bias", r"\n5( +\d.\de.\d\d){4}"),
        (lab.rotation_experiment, ex2_rotation, {}, "rotation", r"\n3 +\[-1.000,  2.000\] +2.2361"),
    ],
)
def test_each_experiment_ends_with_a_table_and_a_plot(experiment, module, settings, picture, shown, capsys):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    experiment(vars(module), **settings)
    assert re.search(shown, capsys.readouterr().out)
    assert Path(f"runs/{picture}.png").read_bytes().startswith(b"\x89PNG")
    assert torch.equal(state, torch.get_rng_state()) and threads == torch.get_num_threads()
    assert re.search(shown, Path(f"runs/{picture}.txt").read_text())
    assert f"lab.{experiment.__name__}" in Path(module.__file__).read_text().partition("lab.main(")[2]


def test_without_matplotlib_the_table_still_prints(no_matplotlib, capsys):
    lab.spectral_experiment(vars(spectral), length=2)
    shown = capsys.readouterr().out
    assert "radius 0.9" in shown and "pip install matplotlib" in shown
    assert [path.name for path in display.RUNS.iterdir()] == ["spectral.txt"]


def test_a_quick_run_replaces_the_kept_table_of_a_quick_run_alone(no_matplotlib):
    def kept_after(number, is_full):
        lab.present("trial", "A trial.", [["arm", "score"], ["only", number]], print, is_full=is_full)
        return Path("runs/trial.txt").read_text()

    assert kept_after("1", False) != kept_after("2", False) and display.QUICK in kept_after("3", False)
    full = kept_after("4", True)
    assert full == "A trial.\n\narm   score\n----  -----\nonly      4\n" == kept_after("5", False)
    assert kept_after("6", True) == full.replace("4", "6")


def test_a_stop_keeps_the_finished_runs_and_only_the_rest_are_run_again(tmp_path, monkeypatch, capsys):
    runs, started = memory_runs(vars(ex3_memory), [0], **TINY), []

    def stop_after_one(runs, jobs, listen, here):
        started.append(len(runs))

        def relay(index, news):
            listen(index, news)
            if isinstance(news, Outcome) and len(started) == 1:
                raise KeyboardInterrupt

        workers.perform_all(runs, jobs, relay)

    monkeypatch.setattr(runner, "perform_all", stop_after_one)
    with pytest.raises(runner.Stopped, match="1 of 3 runs are kept"):
        runner.collect(runs, tmp_path, jobs=1)
    assert not multiprocessing.active_children()
    results = runner.collect(runs, tmp_path)
    assert runner.collect(runs, tmp_path) == results
    next(tmp_path.glob("gru-*.json")).write_text("{")
    assert runner.collect(runs, tmp_path) == results
    assert started == [3, 2, 1]
    assert "1 of 3 runs are kept from before" in capsys.readouterr().out


def test_runs_that_cannot_be_kept_still_give_their_numbers(tmp_path, capsys):
    (tmp_path / "taken").touch()
    assert set(runner.collect(clipping_runs(vars(ex4_clipping), [0], **TINY), tmp_path / "taken")) == {
        "plain",
        "clipped",
    }
    assert "could not be kept" in capsys.readouterr().out


@pytest.mark.parametrize(
    "module, old, new, matters",
    [
        ("ex3_memory", '"learned": "some"', '"learned": "all"', False),
        ("ex3_memory", 'MEMORY_EXPLANATION = ""', 'MEMORY_EXPLANATION = """My\nown\nwords"""', False),
        ("ex3_memory", "score >= threshold", "score > threshold", False),
        ("memory", "Train `model` in place", "Train it", False),
        ("memory", "        loss.backward()", "        # a comment\n        loss.backward()", False),
        ("ex3_memory", "model.rnn, 3.0", "model.rnn, 2.0", True),
        ("memory", "lr: float = 0.005", "lr: float = 0.05", True),
        ("memory", "states[:, -1]", "states[:, 0]", True),
        ("memory", "parameters(), lr=lr", "parameters(), eps=lr", True),
        ("memory", "x: Tensor, target: Tensor) -> float", "target: Tensor, x: Tensor) -> float", True),
    ],
)
def test_only_an_edit_that_matters_outdates_the_kept_runs(package, module, old, new, matters):
    before = fingerprint(package()["memory_accuracies"])
    assert (fingerprint(package(module, old, new)["memory_accuracies"]) != before) == matters


@pytest.mark.parametrize(
    "top, body",
    [
        ("from . import memory", "memory.train_reader"),
        ("import mine.memory", "mine.memory.train_reader"),
        ("", "from .memory import train_reader as train; train"),
        ("", "from . import memory; memory.train_reader"),
        ("import functools; train = functools.partial(train_reader, lr=0.1)", "train"),
        ("train = torch.enable_grad()(train_reader)", "train"),
        ("import functools; train = functools.cache(train_reader)", "train"),
        ("from . import memory as m", "getattr(m, 'train_reader')"),
        ("class Loop:\n    run = staticmethod(train_reader)\nLOOP = Loop()", "LOOP.run"),
        ("LOOPS = {'plain': train_reader}", "LOOPS['plain']"),
    ],
)
def test_an_edit_is_seen_however_the_function_is_reached(package, top, body):
    package("ex3_memory", "train_reader(model,", f"{body}(model,")
    before = fingerprint(package("ex3_memory", "# In your own words", f"{top}\n#")["memory_accuracies"])
    assert fingerprint(package()["memory_accuracies"]) == before
    assert fingerprint(package("memory", "range(steps)", "range(steps + 1)")["memory_accuracies"]) != before


def test_what_cannot_be_read_counts_as_changed():
    unreadable = torch.empty(2, device="meta")
    assert fingerprint(unreadable) != fingerprint(unreadable)


@pytest.mark.parametrize("forks", [True, False])
def test_a_notebooks_functions_run_and_a_redefined_one_is_run_again(
    forks, monkeypatch, no_matplotlib, capsys
):
    if not forks:
        monkeypatch.setattr(workers, "can_fork", lambda: False)
    for value in (0.25, 0.75):
        namespace = notebook(
            f"SCORE = {value}", "def accuracy(*_): print('chatter'); return torch.tensor(SCORE)"
        )
        lab.memory_experiment(namespace, seeds=1, **TINY)
        shown = capsys.readouterr().out
        assert shown.count(f"{value:.1%}") == 9 and "chatter" not in shown
    assert {path.read_text() for path in display.RUNS.glob("*/*.txt")} == {"chatter\n"}


@pytest.mark.parametrize(
    "cell, message",
    [
        (
            "def accuracy(*_): raise NotImplementedError('memory.accuracy')",
            "^memory.accuracy is not started yet",
        ),
        ("def reliability(_): raise NotImplementedError", "^reliability is not started yet"),
        (
            "def accuracy(*_):\n  return 1 / 0",
            r"^accuracy raised ZeroDivisionError: .* \(its cell, line 2\). Run the tests: .* uses.$",
        ),
        ("def accuracy(*_): raise SystemExit", "^accuracy raised SystemExit"),
        ("def memory_accuracies(**_): pass", r"returned None, but result\[0\] must be a finite number"),
        ("def reliability(_): pass", "^The lab could not use reliability"),
        ("del memory_accuracies", "^memory_accuracies is not defined yet"),
    ],
)
def test_a_fault_is_one_line_and_comes_before_any_long_run(cell, message):
    with pytest.raises(lab.LabError, match=message) as caught:
        lab.memory_experiment(notebook(cell))
    assert "\n" not in str(caught.value) and not display.RUNS.exists()


@pytest.mark.skipif(not workers.can_fork(), reason="a notebook's functions reach a worker only by a fork")
@pytest.mark.parametrize(
    "fault, message", [("1 / 0", "raised ZeroDivisionError"), ("os._exit(9)", "memory_accuracies died")]
)
def test_a_fault_in_a_worker_ends_the_experiment(fault, message):
    namespace = notebook(
        "import os", f"def memory_accuracies(seeds, **_): return [0.5] if seeds == [0] else {fault}"
    )
    with pytest.raises(lab.LabError, match=message):
        lab.memory_experiment(namespace, seeds=2)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    "setting", [{"seeds": 0}, {"steps": 2.5}, {"jobs": -1}, {"n": "many"}, {"length": None}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(lab.LabError, match=f"^{next(iter(setting))} must be a whole number"):
        lab.memory_experiment(vars(ex3_memory), **setting)


def test_the_time_left_follows_the_cost_that_is_left(monkeypatch, capsys):
    clock = [100.0]
    monkeypatch.setattr(display.time, "monotonic", lambda: clock[0])
    bar = display.Progress([1, 3], kept=1)
    bar.update(0, 0.0)
    clock[0] += 60
    bar.update(0, 1.0, "done")
    clock[0] += 30
    bar.update(1, 1 / 3)
    assert capsys.readouterr().out.endswith("50%  2 of 3 runs  about 2 min left\n")


def test_each_result_is_shown_as_it_arrives_with_the_time_left(monkeypatch, capsys, tmp_path):
    clock, seen = [100.0], []
    monkeypatch.setattr(display, "time", SimpleNamespace(monotonic=lambda: clock[0]))

    def one_a_minute(runs, jobs, listen, here):
        for index in range(len(runs)):
            listen(index, 0.0)
            clock[0] += 60
            listen(index, Outcome({"plain": 0.5, "clipped": 1.0}, ""))
            seen.append(" ".join(capsys.readouterr().out.splitlines()[-1].split()))

    monkeypatch.setattr(runner, "perform_all", one_a_minute)
    runner.collect(clipping_runs(vars(ex4_clipping), range(3)), tmp_path)
    results = "plain 50.0%, clipped 100.0%"
    assert seen == [
        f"seed 0: {results} about 2 min left",
        f"seed 1: {results} about 60 s left",
        f"seed 2: {results}",
    ]


def test_an_experiment_declared_elsewhere_gets_an_option_for_each_keyword(monkeypatch):
    given = {}

    def experiment(namespace, *, seeds=5, top_heat=1.0, device="cpu", quick=False):
        given.update(seeds=seeds, top_heat=top_heat, device=device, quick=quick)

    monkeypatch.setattr(sys, "argv", ["module", "--top-heat", "0.5", "--device", "cuda", "--quick"])
    lab.main(experiment, {})
    assert given == {"seeds": 5, "top_heat": 0.5, "device": "cuda", "quick": True}


@pytest.mark.parametrize(
    "arguments, wanted",
    [
        ([], [("first", 3), ("second", 7, 0)]),
        (["second", "--seed=1"], [("second", 7, 1)]),
        (["--length=2"], [("first", 2), ("second", 2, 0)]),
    ],
)
def test_a_file_runs_each_of_its_experiments_though_one_cannot_run(arguments, wanted, monkeypatch, capsys):
    ran = []

    def first_experiment(namespace, *, length=3):
        ran.append(("first", length))
        raise lab.LabError("Not started.")

    def second_experiment(namespace, *, length=7, seed=0):
        ran.append(("second", length, seed))

    monkeypatch.setattr(sys, "argv", ["module", *arguments])
    with pytest.raises(SystemExit, match="1") if len(wanted) == 2 else nullcontext():
        lab.main([first_experiment, second_experiment], {})
    assert ran == wanted


@pytest.mark.skipif(not workers.can_fork(), reason="a notebook's functions reach a worker only by a fork")
def test_a_kill_loses_no_finished_run_and_leaves_no_worker(tmp_path):
    def train(seed):
        if seed:
            (tmp_path / "worker").write_text(str(os.getpid()))
            time.sleep(600)
        return 0.5

    runs = [Run("train", train, {"seed": seed}, seed, {"arm": ()}, updates=1, cost=1) for seed in (0, 1)]
    parent = multiprocessing.get_context("fork").Process(target=runner.collect, args=(runs, tmp_path, 1))
    parent.start()
    while parent.is_alive() and not (list(tmp_path.glob("*.json")) and (tmp_path / "worker").exists()):
        time.sleep(0.05)
    (worker,) = psutil.Process(parent.pid).children()
    parent.kill()
    parent.join()
    with suppress(psutil.NoSuchProcess):
        for _ in range(1200):
            if worker.status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(0.05)
        assert worker.status() == psutil.STATUS_ZOMBIE
    assert runner.Store(tmp_path).load(runner.Store(tmp_path).place(runs[0]), runs[0]) == {"arm": 0.5}


@pytest.mark.long
def test_the_command_works_with_spawned_workers_and_no_matplotlib(package, tmp_path):
    package("lab/workers", 'sys.platform == "linux"', "False")
    package("ex3_memory", "    accuracies = []\n", "    accuracies = []\n    print(__name__)\n")
    (tmp_path / "matplotlib.py").write_text("raise ImportError")
    options = ["--seeds=1", "--steps=2", "--length=3", "--n=8", "--jobs=1", "--torch-layers"]
    done = subprocess.run([sys.executable, "-m", "mine.ex3_memory", *options], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "3 of 3 runs" in done.stdout and "reliability" in done.stdout
    assert {path.read_text() for path in display.RUNS.glob("*/*.txt")} == {"__mp_main__\n"}


def test_the_command_reports_a_fault_without_a_traceback(package, monkeypatch, capsys):
    namespace = package("memory", "loss.backward()", "loss.backwards()")
    monkeypatch.setattr(sys, "argv", ["ex3_memory"])
    with pytest.raises(SystemExit) as caught:
        lab.main(lab.memory_experiment, namespace)
    assert caught.value.code == 1
    assert re.fullmatch(
        r"train_reader raised AttributeError: .* \(memory.py, line \d+\). Run the tests: .* uses.\n",
        capsys.readouterr().err,
    )
