"""Clones from a git classroom, made with real git. All the people are synthetic."""

import json
import os
import shutil
import subprocess

import pytest

from ..support.teaching import LATE, WORK
from ..support.teaching import real_teacher as real_teacher
from ..support.teaching import teacher as teacher

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def clone(teacher, name, score=10, day=5, files=None, packed=False):
    folder, time = (
        teacher.write(f"class/{name}", WORK[score] | (files or {})),
        f"2025-10-{day:02}T12:00:00+00:00",
    )
    env = os.environ | {"GIT_COMMITTER_DATE": time, "GIT_CONFIG_GLOBAL": os.devnull}
    who = ["-c", "user.name=A", "-c", "user.email=a@example.edu"]
    for command in [["init"], ["add", "."], [*who, "commit", "-m", "Work"], *[["gc"]] * packed]:
        subprocess.run(["git", *command], cwd=folder, env=env, check=True, capture_output=True)


def upload(teacher, *rows):
    header = '"Last Name","First Name","Username","Email","Lab [Total Pts: 10 Score] |1"'
    teacher.write(".", {"book.csv": "\n".join([header, *rows])})
    return teacher.upload("book.csv", to="blackboard", column="Lab [Total Pts: 10 Score] |1")


@pytest.mark.parametrize("as_zip", [False, True])
def test_the_last_commit_gives_the_time(teacher, as_zip):
    clone(teacher, "ml-rnn-ada", day=10, packed=True)
    clone(teacher, "ml-rnn-bo")
    teacher.grade(shutil.make_archive("class", "zip", "class") if as_zip else "class", *LATE)
    assert teacher.scores() == {"ml-rnn-ada": 5, "ml-rnn-bo": 10}
    assert "last commit, which a student can set" in (teacher.root / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("prefix", "users", "files"),
    [
        ("ml-rnn", ["ada-q", "ada-r"], {}),
        ("ml-rnn", ["ada-quill", "ada-reed"], {}),
        (
            "ml-26-rnn-lab",
            ["ada-q", "ada-r"],
            {".classroom50.yaml": "classroom: ml-26\nassignment: 'rnn-lab'\n"},
        ),
    ],
)
def test_usernames_may_start_alike(teacher, prefix, users, files):
    for user, score in zip(users, (10, 7), strict=True):
        clone(teacher, f"{prefix}-{user}", score, files=files)
    teacher.grade("class")
    assert upload(teacher, *(f",,{user},," for user in [*users, "q"])) == [10, 7, None]


def test_classroom_50_names_the_people_and_the_groups(teacher):
    clone(teacher, "ml-rnn-octo", 7)
    clone(teacher, "ml-rnn-group-1", files={"result.json": json.dumps({"member_usernames": ["dee", "octo"]})})
    rows = ["username,first_name,last_name,email,review_url", "octo,Ada,Quill,a@example.edu,"]
    rows += [
        f"{u},,,{u[0]}@example.edu,https://git.example/org/ml-rnn-group-1/compare/a...b"
        for u in ("bee", "cee")
    ]
    teacher.write("class", {"scores.csv": "\n".join([*rows, "dee,,,d@example.edu,", "eee,,,e@example.edu,"])})
    teacher.grade("class")
    assert upload(teacher, *(f",,u{n},{letter}@example.edu," for n, letter in enumerate("abcde"))) == [
        7,
        10,
        10,
        10,
        None,
    ]
