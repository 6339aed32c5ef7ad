"""`grader grade` with real workers, stopped in every way. Only processes that a test started are killed."""

import os
import signal
import sys

import psutil
import pytest

from grader.grades.results import read_result
from grader.grading import workers
from grader.grading.settings import Settings
from grader.lesson import load_lesson

from ..support.classes import PATIENCE, contents, has_ended, make_class, make_lesson, start, wait_until
from ..support.small import submission

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and confinement")
SIZE = 9
TELL_IF_TORCH = (
    "import atexit, sys; atexit.register(lambda: print('torch imported:', 'torch' in sys.modules)); "
    "from grader.cli import main; main()"
)


class Run:
    def __init__(self, course, out, jobs=1, **options):
        self.out, self.temp = out, out.with_name("temp")
        self.temp.mkdir(exist_ok=True)
        arguments = course / "class", "--out", out, "--lesson", course / "lesson", "--jobs", jobs
        self.process = start("grade", *arguments, temp=self.temp, **options)

    def done(self):
        return len(list(self.out.glob("results/*.json")))

    def reach(self, count):
        """Wait for this many results, and return the processes below the coordinator."""
        wait_until(lambda: self.done() >= count or self.process.poll() is not None)
        assert self.process.poll() is None, self.process.communicate()
        return psutil.Process(self.process.pid).children(recursive=True)

    def end(self):
        self.said = "".join(self.process.communicate(timeout=PATIENCE))
        assert "Traceback" not in self.said
        return self.process.returncode


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    make_lesson(folder / "lesson")
    return folder


@pytest.fixture(scope="module")
def unbroken(course):
    scores = make_class(course / "class", SIZE, pause=0.3)
    handed_in = contents(course / "class")
    run = Run(course, course / "out", code=TELL_IF_TORCH)
    assert run.end() == 0, run.said
    return run, scores, handed_in


@pytest.mark.long
def test_an_unbroken_run(course, unbroken):
    run, scores, handed_in = unbroken
    assert {path.stem: read_result(path).score for path in run.out.glob("results/*")} == scores
    assert "torch imported: False" in run.said
    assert contents(course / "class") == handed_in
    assert list(run.temp.iterdir()) == []


@pytest.mark.parametrize(
    "stops",
    [(signal.SIGKILL, signal.SIGINT), pytest.param((signal.SIGTERM,), marks=pytest.mark.long)],
    ids=["kill-9-then-ctrl-c", "term"],
)
@pytest.mark.long
def test_a_stopped_run_leaves_nothing_running_and_carries_on(course, unbroken, tmp_path, stops):
    done = 0
    for stop in stops:
        run = Run(course, tmp_path / "out")
        family = run.reach(done + 1)
        run.process.send_signal(stop)
        if stop == signal.SIGKILL:
            assert run.end() == -stop
        else:
            assert run.end() == 128 + stop
            assert "the same command carries on" in run.said
        wait_until(lambda family=family: all(map(has_ended, family)))
        assert list(run.temp.iterdir()) == []
        assert (run.out / "UNFINISHED.txt").exists()
        done = run.done()
    run = Run(course, tmp_path / "out")
    assert run.end() == 0
    assert "Carrying on from a run that was stopped." in run.said
    assert contents(run.out) == contents(unbroken[0].out)


@pytest.mark.long
def test_a_killed_worker_and_a_killed_warm_parent_are_replaced(course, unbroken, tmp_path):
    run = Run(course, tmp_path / "out")
    family = run.reach(1)
    (worker,) = psutil.Process(run.process.pid).children()
    worker.kill()
    family += run.reach(run.done() + 2)
    (worker,) = psutil.Process(run.process.pid).children()
    (warm_parent,) = worker.children()
    warm_parent.kill()
    assert run.end() == 0
    assert contents(run.out) == contents(unbroken[0].out)
    wait_until(lambda: all(map(has_ended, family)))
    assert list(run.temp.iterdir()) == []


@pytest.mark.long
def test_two_cores_give_the_same_files(course, unbroken, tmp_path):
    run = Run(course, tmp_path / "out", jobs=2)
    assert run.end() == 0
    assert contents(run.out) == contents(unbroken[0].out)


def test_a_broken_lesson_stops_the_run_with_no_result(tmp_path):
    make_class(tmp_path / "class", 3)
    (make_lesson(tmp_path / "lesson") / "tests/hidden/test_layers.py").write_text("1 / 0\n")
    run = Run(tmp_path, tmp_path / "out")
    assert run.end() == 2
    assert "test_layers.py:1: ZeroDivisionError" in run.said
    assert not list(run.out.glob("results/*"))
    assert list(run.temp.iterdir()) == []


def die(grader, tally):
    with tally.open("a") as file:
        file.write("tried\n")
    os._exit(3)


@pytest.mark.long
def test_a_job_that_kills_its_worker_gets_two_tries_and_harms_no_other(course, tmp_path):
    with workers.Pool(load_lesson(course / "lesson"), Settings(), 1) as pool:
        with pytest.raises(workers.WorkerDied, match="exit status 3"):
            pool.call(die, tmp_path / "tally")
        assert (tmp_path / "tally").read_text() == "tried\n" * 2
        assert pool.call(workers.grade, submission()).score == 10


def test_a_worker_that_dies_as_it_starts_is_told_apart(course, monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    pool = workers.Pool(load_lesson(course / "lesson"), Settings(), 1)
    with pool, pytest.raises(workers.NeverStarted, match="exit status 1"):
        pool.call(workers.grade, submission())


def test_a_pool_takes_only_a_few_items_ahead(course, monkeypatch):
    monkeypatch.setattr(workers.Worker, "call", lambda self, job, item: item)
    taken = []
    with workers.Pool(load_lesson(course / "lesson"), Settings(), 2) as pool:
        items = (taken.append(number) or number for number in range(100))
        ahead = [len(taken) - done for done, _ in enumerate(pool.run(workers.grade, items))]
    assert (len(ahead), max(ahead)) == (100, 4)
