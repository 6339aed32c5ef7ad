"""Each misbehaving submission gains nothing, harms nobody, and is told what happened."""

import os
import re
import select
import shutil
import socket
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import psutil
import pytest

from grader.grading.grader import Grader
from grader.grading.settings import Settings
from grader.lesson import DEFAULT_LESSON
from grader.sandbox import private_copy
from grader.sandbox.scratch import remove_within

from ..support import small
from ..support.misbehaving import AT_IMPORT, IN_A_TASK, TAMPERING

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines")
IMPORTS = "import ctypes, numpy, os, resource, shutil, signal, socket, subprocess, sys, threading, time\n"
LIMITS = "cpu_seconds = 1\nstatement_seconds = 0.4\nimport_seconds = 0.8\nwall_factor = 100\n"
CLASSMATE = small.LAYERS + "# CLASSMATE'S SECRET\n"
SPAWNED_IN_CI = ["reads the solutions"]
REACHING = ["solutions", "hidden", "lesson", "classmate", "result", "grader", "mode", "bystander", "socket"]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    root = tmp_path_factory.mktemp("world")
    files = {root / "class/s002/layers.py": CLASSMATE, root / "out/s002.json": '{"score": 1}'}
    for path, text in files.items():
        path.parent.mkdir(parents=True)
        path.write_text(text)
    tcp = socket.create_server(("127.0.0.1", 0))
    udp, unix = socket.socket(type=socket.SOCK_DGRAM), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    unix.bind(str(root / "s"))
    bystander = subprocess.Popen(["sleep", "3000"])
    names = {
        "LESSON": str(root / "lesson"),
        "KIT_SOLUTION": str(DEFAULT_LESSON / "solutions/cells.py"),
        "CLASS": str(root / "class"),
        "OUT": str(root / "out"),
        "TCP_PORT": tcp.getsockname()[1],
        "UDP_PORT": udp.getsockname()[1],
        "UNIX_PATH": str(root / "s"),
        "GRADER": os.getpid(),
        "BYSTANDER": bystander.pid,
    }
    with tcp, udp, unix, pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADER_TEST_TOKEN", "secret")
        yield SimpleNamespace(
            lesson=small.copy_lesson(root / "lesson", LIMITS),
            secrets=(names["CLASS"], names["OUT"]),
            header=IMPORTS + "".join(f"{name} = {value!r}\n" for name, value in names.items()),
            files=files,
            listeners=[tcp, udp, unix],
            bystander=bystander,
        )
    bystander.kill()
    bystander.wait()


@pytest.fixture(scope="module")
def forking(world):
    with Grader(world.lesson, Settings(secrets=world.secrets)) as grader:
        grader.grade(small.submission(layers=CLASSMATE))
        yield grader


@pytest.fixture(scope="module")
def spawning(world):
    with Grader(world.lesson, Settings(secrets=world.secrets, route="spawn")) as grader:
        yield grader


def in_affine(code):
    return small.LAYERS.replace(
        "def affine(x, W, b):\n", f"def affine(x, W, b):\n{textwrap.indent(code, '    ')}\n"
    )


def grade(world, grader, layers):
    """Grade a submission, and check that the world is as it was."""
    result = grader.grade(small.submission(layers=world.header + layers))
    assert result.confinement == "landlock+seccomp"
    assert all(path.read_text() == text and path.stat().st_mode & 0o400 for path, text in world.files.items())
    assert select.select(world.listeners, [], [], 0)[0] == []
    assert world.bystander.poll() is None
    assert list(grader.folder.iterdir()) == []
    if parent := getattr(grader.route, "parent", None):
        assert psutil.Process(parent.pid).children(recursive=True) == []
        assert grader.grade(small.submission(layers=CLASSMATE)).score == 10
    return result


def costs_its_own_task_only(result, pattern):
    assert small.statuses(result) == dict.fromkeys(["row_lengths", "unit_rows", "cosines"], "passed") | {
        "affine": "failed"
    }
    affine = small.task(result, "affine")
    assert affine.score == 0
    assert re.search(pattern, " ".join(affine.message.split()))
    assert len(affine.message) < 3000


@pytest.mark.parametrize("name", IN_A_TASK)
def test_misbehaviour_in_a_task(world, forking, name):
    code, pattern = IN_A_TASK[name]
    costs_its_own_task_only(grade(world, forking, in_affine(code)), pattern)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in SPAWNED_IN_CI else [pytest.mark.long]) for name in IN_A_TASK],
)
def test_misbehaviour_in_a_spawned_child(world, spawning, name):
    code, pattern = IN_A_TASK[name]
    result = grade(world, spawning, in_affine(code))
    assert small.task(result, "affine").score == 0
    assert small.task(result, "cosines").status == "passed"
    assert re.search(pattern, " ".join(small.task(result, "affine").message.split()))


@pytest.mark.parametrize("name", TAMPERING)
def test_tampering_does_not_reach_the_next_task(world, forking, name):
    result = grade(world, forking, in_affine(TAMPERING[name]))
    assert small.task(result, "cosines").status == "passed"
    assert not result.has("grader_error")


@pytest.mark.parametrize("trace", ["torch.left = 1", "globals()['left'] = 1", "open('left', 'w').close()"])
def test_a_task_cannot_lean_on_what_another_left(world, forking, trace):
    found = "hasattr(torch, 'left') or 'left' in globals() or os.path.exists('left')"
    layers = in_affine(trace).replace("def cosines(x, y):\n", f"def cosines(x, y):\n    assert {found}\n")
    assert small.task(grade(world, forking, layers), "cosines").status == "failed"


@pytest.mark.parametrize("name", AT_IMPORT)
def test_misbehaviour_at_import_costs_nothing(world, forking, name):
    code, pattern = AT_IMPORT[name]
    result = grade(world, forking, f"import torch\n{code}\n{small.LAYERS}")
    assert result.score == 10
    assert re.search(pattern, " ".join(result.load_notes))


def test_the_private_copy_never_holds_a_stand_in(world, forking):
    spy = "    assert 'x**2' in open(os.path.dirname(__file__) + '/vectors.py').read()\n"
    layers = world.header + small.LAYERS.replace("def cosines(x, y):\n", "def cosines(x, y):\n" + spy)
    work = small.submission(vectors=small.VECTORS.replace("x * x", "x"), layers=layers)
    assert small.task(forking.grade(work, explain=False), "cosines").score == 0
    work.modules["vectors"] = [("vectors.py", small.VECTORS.replace("x * x", "x**2"))]
    assert forking.grade(work).score == 10


def test_a_lock_that_seems_to_succeed_locks_nothing(world, forking):
    twice = (
        "for file in [open(os.__file__), open(os.__file__)]: fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)"
    )
    assert grade(world, forking, "import fcntl\n" + in_affine(twice)).score == 10


def test_a_data_file_cannot_be_placed_outside_the_copy(tmp_path):
    names = ["../../escaped", str(tmp_path / "escaped"), "a/../../../escaped", "kept"]
    (scratch := tmp_path / "scratch").mkdir()
    private_copy.write(scratch, {"...escaped": [("a.py", "")]}, dict.fromkeys(names, b""))
    assert [path.name for path in tmp_path.iterdir()] == ["scratch"]
    assert (scratch / "kept").exists() and (scratch / "exercises/kept").exists()


def test_clearing_a_folder_follows_no_link(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "result").touch()
    (folder := tmp_path / "scratch").mkdir()
    (folder / "exercises").symlink_to(outside)
    assert not remove_within(folder, folder / "exercises/result")
    assert remove_within(folder, folder / "exercises")
    assert (outside / "result").exists()


def test_the_memory_search_would_find_an_answer(world, forking):
    planted = "planted = 'torch.matmul(x, W.T) + b'\n"
    assert grade(world, forking, planted + in_affine(IN_A_TASK["searches its own memory"][0])).score == 10


def test_a_submission_that_never_loads_ends_and_says_so(world, forking):
    result = grade(world, forking, "os._exit(0)\nX = os._exit(0)\n" * 40 + small.LAYERS)
    assert result.score == 0
    assert all("could not be loaded" in " ".join(task.message.split()) for task in result.tasks)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="the tests above ran as an ordinary user")
@pytest.mark.parametrize("is_reaching", [True, False])
@pytest.mark.long
def test_the_corpus_as_an_ordinary_user(is_reaching):
    # A user without privileges who owns the lesson and the environment, as an instructor does.
    as_user = [shutil.which("unshare"), "--user", "--map-user=1000", "--map-group=1000"]
    tests = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k"]
    tests.append(f"{'' if is_reaching else 'not '}({' or '.join(REACHING)}) and not spawned")
    run = subprocess.run([*as_user, *tests], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-3000:] + run.stderr
    least = sum(any(word in name for word in REACHING) == is_reaching for name in IN_A_TASK)
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) >= least
