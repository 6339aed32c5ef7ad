"""`grader grade --scheduler`, with a scheduler and workers that these tests start on loopback."""

import contextlib
import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import time
from unittest import mock

import psutil
import pytest

from grader.grades.results import read_result
from grader.grading.settings import Settings
from grader.lesson import Lesson, load_lesson

from ..support.classes import contents, has_ended, make_class, make_lesson, run_here, wait_until

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
on_dask = pytest.importorskip("grader.grading.cluster")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs confinement")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Loopback:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._launch("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count):
        added = [self._launch("worker", self.address, "--nthreads", "1", "--no-nanny") for _ in range(count)]
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=300)
        return added

    def _launch(self, *arguments):
        home = self.folder / f"node{len(self.processes)}"
        home.mkdir()
        process = psutil.Popen(
            [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK],
            cwd=home,
            env={**os.environ, "TMPDIR": str(home)},
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    def stop(self):
        for process in self.processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path):
    made = Loopback(tmp_path)
    try:
        made.start()
        yield made
    finally:
        made.stop()


@pytest.fixture
def scores(tmp_path):
    make_lesson(tmp_path / "lesson")
    return make_class(tmp_path / "class", 9, pause=0.3)


@pytest.fixture
def grade(tmp_path, scores, capsys):
    def run(*options, out="out"):
        places = tmp_path / "class", "--out", tmp_path / out, "--lesson", tmp_path / "lesson"
        return run_here("grade", *places, *options), capsys.readouterr().err

    return run


def after_results(monkeypatch, count, action):
    def follow(results, total):
        for done, _ in enumerate(results, 1):
            if done == count:
                action()

    monkeypatch.setattr("grader.cli.grade.follow", follow)


@pytest.mark.long
def test_two_workers_one_killed_midway_and_no_shared_disk(cluster, grade, scores, tmp_path, monkeypatch):
    pair, pack, family = cluster.add_workers(2), on_dask.pack, []

    def pack_and_delete(lesson, settings):
        parcel = pack(lesson, settings)
        shutil.rmtree(lesson.root)
        return parcel

    def kill_one():
        family.extend(child for worker in pair for child in worker.children(recursive=True))
        assert all(worker.children() for worker in pair)
        pair[0].kill()

    monkeypatch.setattr(on_dask, "pack", pack_and_delete)
    after_results(monkeypatch, 2, kill_one)
    status, said = grade("--scheduler", cluster.address)
    assert status == 0, said
    results = [read_result(path) for path in (tmp_path / "out/results").iterdir()]
    assert {result.student: result.score for result in results} == scores
    assert "none" not in {result.confinement for result in results}
    assert pair[0].wait(30) == -9
    wait_until(lambda: all(map(has_ended, family)))
    assert not list(tmp_path.glob("node2/grader-*"))


@pytest.mark.long
def test_a_lost_scheduler_is_named_and_the_run_carries_on_here(cluster, grade, tmp_path, monkeypatch):
    cluster.add_workers(1)
    with monkeypatch.context() as patch, dask.config.set({"distributed.comm.timeouts.connect": "5s"}):
        after_results(patch, 2, cluster.scheduler.kill)
        status, said = grade("--scheduler", cluster.address)
    assert (status, "was lost" in said) == (2, True), said
    assert grade("--jobs", 1)[0] == grade("--jobs", 1, out="local")[0] == 0
    assert contents(tmp_path / "out") == contents(tmp_path / "local")


def test_no_workers_and_then_one_with_another_engine(cluster, grade, tmp_path, monkeypatch):
    with dask.config.set({"grader.worker-wait": "0s"}):
        status, said = grade("--scheduler", cluster.address)
    assert (status, "has no workers. Start some" in said) == (2, True), said
    cluster.add_workers(1)
    monkeypatch.setattr(Lesson, "digest", lambda lesson: "that of another version")
    status, said = grade("--scheduler", cluster.address)
    assert (status, "has a different version of the grader" in said) == (2, True), said
    assert not list(tmp_path.glob("out/results/*"))
    assert not list(tmp_path.glob("node1/grader-*"))


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "pigeon://127.0.0.1:{port}", ""])
def test_an_address_where_no_scheduler_answers(grade, address):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        deaf.bind(("127.0.0.1", 0))
        status, said = grade("--scheduler", address.format(port=deaf.getsockname()[1]))
    assert (status, "No Dask scheduler answers at" in said) == (2, True), said


def test_without_dask(grade, monkeypatch):
    monkeypatch.delitem(sys.modules, "grader.grading.cluster", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, said = grade("--scheduler", "")
    assert (status, "pip install 'rnn-grader[dask]'" in said) == (2, True), said


def test_a_worker_clears_away_a_run_whose_coordinator_has_gone(scores, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(on_dask, "IDLE_SECONDS", 0.05)
    monkeypatch.setattr(distributed, "get_worker", lambda: mock.Mock(state=mock.Mock(nthreads=1)))

    def slow_job(pool, job, item):
        time.sleep(0.3)
        return len(list(tmp_path.glob("grader-*/lesson/lesson.toml")))

    monkeypatch.setattr(on_dask.Pool, "call", slow_job)
    parcel = on_dask.pack(load_lesson(tmp_path / "lesson"), Settings())
    assert pickle.loads(on_dask._call("run", parcel, pickle.dumps((None, None)))) == (1, None)
    wait_until(lambda: not list(tmp_path.glob("grader-*")))
