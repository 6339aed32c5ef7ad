"""The manual: its links lead somewhere, and its commands work as they are printed."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sysconfig
import tempfile

import pytest
import typer

from grader.cli import make_app
from grader.lesson import DEFAULT_LESSON as ROOT

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "examples/README.md"]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
# test_installed.py does the installing, `make test` would run this file, and there is no Docker to run.
PREAMBLE = f"""
python3() {{ if [ "$2" = venv ]; then mkdir -p "$3/bin"; touch "$3/bin/activate"; else python "$@"; fi; }}
pip() {{ :; }}
docker() {{ :; }}
make() {{ command make --dry-run --directory '{ROOT}' "$@"; }}
"""


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def script(page):
    return "".join(text for kind, text in FENCED.findall(page.read_text(encoding="utf-8")) if kind == "sh")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_every_page_and_picture_is_linked_and_the_code_names_no_other():
    linked = {
        (page.parent / path).resolve() for page in PAGES for path in re.findall(r"\]\(([^)#]+)", prose(page))
    }
    assert {path for path in ROOT.glob("docs/**/*") if path.is_file()} <= linked
    code = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("grader/**/*.py"))
    assert {ROOT / name for name in re.findall(r"docs/\w+\.md", code)} <= set(MANUAL)


def test_every_command_that_is_named_has_its_options():
    """This also covers commands in the prose, and those that need a live service."""
    top, unknown = typer.main.get_command(make_app()), []
    for page in MANUAL:
        fenced = "".join(text for _, text in FENCED.findall(page.read_text(encoding="utf-8")))
        lines = re.findall(r"^(?:\$ )?grader ([^#\n]+)", fenced, re.M)
        for line in lines + re.findall(r"`grader\s([^`]+)`", prose(page)):
            command, words = top, line.split()
            while words and words[0] in getattr(command, "commands", ()):
                command = command.commands[words.pop(0)]
            options = {"--help"}.union(*(option.opts + option.secondary_opts for option in command.params))
            is_group = hasattr(command, "commands")
            unknown += [
                (page.name, line, word)
                for word in words
                if (is_group or word.startswith("--")) and word not in options
            ]
    assert unknown == []


def shell(text, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        text = text.replace(":8786", f":{free.getsockname()[1]}")
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryFile("w+") as said:
        bash = subprocess.Popen(
            ["bash", "-ex", "-c", PREAMBLE + text],
            cwd=folder,
            env=os.environ | {"PATH": path, "HOME": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=said,
            stderr=said,
            start_new_session=True,
        )
        try:
            bash.wait()
        finally:
            # A Dask worker that is asked to stop along with its scheduler may wait for it for ever.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(bash.pid, signal.SIGKILL)
        said.seek(0)
        assert bash.returncode == 0, said.read()[-3000:]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The files that the pages suppose an instructor to have."""
    folder = tmp_path_factory.mktemp("desk")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "examples/gradebook.csv", folder)
    for student in ("s001", "s003"):
        shutil.copytree(ROOT / "examples/class" / student, folder / "submissions" / student)
    shutil.make_archive(folder / "submissions", "zip", folder / "submissions")
    shell("grader grade submissions.zip --out graded", folder)
    return folder


@pytest.mark.long
@pytest.mark.parametrize(
    "page", [page for page in MANUAL if script(page) and page.stem != "students"], ids=lambda page: page.stem
)
def test_a_pages_commands_work_in_their_order(page, desk, tmp_path):
    shell(script(page), shutil.copytree(desk, tmp_path / "desk"))


@pytest.mark.long
def test_the_students_commands_work_in_a_handout(tmp_path):
    shell("grader release new", tmp_path)
    shutil.copytree(tmp_path / "new", tmp_path / "old")
    solved = [ROOT / "solutions" / stub.name for stub in ROOT.glob("exercises/[a-z]*.py")]
    for path in solved:
        shutil.copy(path, tmp_path / "old/exercises")
    *working, taking = script(ROOT / "docs/students.md").splitlines()
    shell("\n".join(working), tmp_path / "old")
    shell(f"{taking}\npytest --task lstm_cell", tmp_path / "new")
