"""What the trusted side and the sandbox say to each other."""

from typing import Any

import msgspec

from ..kit.loader.findings import Finding
from ..kit.loader.outline import TaskOutline
from ..lesson import Limits

# A child that prints too much ends with this status.
TOO_MUCH_OUTPUT = 97
# Asks a child whether its tasks have left everything as they found it.
IS_CLEAN = "clean?"
NOTES = 100


class Setup(msgspec.Struct):
    """All that the warm parent is told. It holds no answer and nobody's work."""

    tasks: list[TaskOutline]
    explanations: list[str]
    prelude: str
    probe_files: list[str]
    limits: Limits
    # Paths that no child may read, and a file in each that it proves this on.
    secrets: list[str]
    witnesses: list[str]
    # "best", "user" (as where Landlock is missing) or "none".
    confinement: str
    # The names of the tasks that are handed out as working code, and the handout that holds them.
    supplied: list[str] = []
    handout: dict[str, list[tuple[str, str]]] = {}


class Load(msgspec.Struct):
    scratch: str
    sources: dict[str, list[tuple[str, str]]]
    wanted: list[str]
    skip: dict[str, str] = {}
    definitions_only: bool = False
    stand_ins: list[str] = []
    stand_in_sources: dict[str, list[tuple[str, str]]] = {}
    # Data files, named as in `Submission.files`.
    files: dict[str, bytes] = {}
    # Load a notebook as it stood after the cell of this task.
    after: str = ""


class Loaded(msgspec.Struct, kw_only=True):
    """A child's account of loading. A false one can only cost its author points."""

    started: list[str] = []
    # Those of the started tasks that look like starter code all the same.
    blank: list[str] = []
    obstacles: dict[str, Finding] = {}
    uses: dict[str, list[str]] = {}
    # At most NOTES of `note_count`, first those that bear on a task.
    notes: list[Finding] = []
    note_count: int = 0
    explanations: dict[str, str] = {}
    # What may call for a person.
    findings: list[Finding] = []
    # For each task of a notebook, the names that later cells changed under it, each with the place.
    rebound: dict[str, dict[str, str]] = {}
    slow: dict[str, str] = {}
    # Top-level code left threads running, so a copy without them has taken over.
    moved: bool = False


def as_message(struct: msgspec.Struct) -> Any:
    return msgspec.to_builtins(struct)
