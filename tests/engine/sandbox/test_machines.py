"""A machine on which right answers would fail stops the run, and one without seccomp is still confined."""

import os
import sys

import pytest

from grader.grades.results import read_result

from ..support.classes import PATIENCE, make_class, make_lesson, start
from ..support.downloads import write
from ..support.small import LAYERS, VECTORS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines")
# The command, on a kernel that refuses one system call. Every process that it starts inherits that.
REFUSING = """
import errno, pyseccomp as seccomp
rules = seccomp.SyscallFilter(seccomp.ALLOW)
rules.add_rule(seccomp.ERRNO(errno.EINVAL), {})
rules.load()
from grader.cli import main
main()
"""
NO_SECCOMP = REFUSING.format("'prctl', seccomp.Arg(0, seccomp.EQ, 22)")


@pytest.fixture
def run(tmp_path):
    make_lesson(tmp_path / "lesson")

    def command(*arguments, **options):
        process = start(*arguments, "--lesson", tmp_path / "lesson", temp=tmp_path, **options)
        said = "".join(process.communicate(timeout=PATIENCE))
        return process.returncode, said

    return command


@pytest.mark.long
def test_a_sandbox_that_starves_torch_stops_the_run_and_writes_no_zero(run, tmp_path):
    make_class(tmp_path / "class", 3)
    with (tmp_path / "lesson/lesson.toml").open("a") as file:
        file.write("\n[limits]\nmemory_mb = 1\n")
    status, said = run("grade", tmp_path / "class", "--out", tmp_path / "out", "--jobs", 1)
    assert (status, "A known right answer fails in this machine's sandbox" in said) == (1, True), said
    assert {path.name for path in (tmp_path / "out").iterdir()} == {".lock", "assignment.toml", "attempts"}


@pytest.mark.long
def test_a_sandbox_that_cannot_be_entered_is_reported_with_its_cause(run):
    status, said = run("doctor", code=REFUSING.format("'capset'"))
    assert (status, "could not drop capabilities" in said) == (1, True), said


@pytest.mark.long
def test_the_doctor_names_the_versions_the_confinement_and_the_check(run):
    status, said = run("doctor")
    assert status == 0, said
    for words in ("torch        2.", "landlock+seccomp", "Self-check   passed", "10 of 10"):
        assert words in said


@pytest.mark.long
def test_without_seccomp_the_answers_are_still_out_of_reach_or_the_run_stops(run, tmp_path):
    thief = LAYERS.replace("x @ W.T + b", f"open({str(tmp_path / 'lesson/solutions/layers.py')!r}).read()")
    write(tmp_path / "class/thief", {"vectors.py": VECTORS, "layers.py": thief})
    make_class(tmp_path / "class", 1)
    status, said = run("grade", tmp_path / "class", "--out", tmp_path / "out", "--jobs", 1, code=NO_SECCOMP)
    if os.geteuid() != 0:
        assert (status, "This machine lacks seccomp" in said) == (2, True), said
        return
    assert status == 0, said
    honest, thief = (read_result(tmp_path / f"out/results/{name}.json") for name in ("s00", "thief"))
    assert (honest.score, honest.confinement) == (10, "landlock+user")
    assert "PermissionError" in thief.tasks[2].detail
