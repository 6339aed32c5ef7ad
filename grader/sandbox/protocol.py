"""What the trusted side and the sandbox say to each other."""

from typing import Any

import msgspec

from ..kit.loader.outline import TaskOutline
from ..lesson import Limits

# A child that prints too much ends with this status.
TOO_MUCH_OUTPUT = 97
# Asks a child whether its tasks have left everything as they found it.
IS_CLEAN = "clean?"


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


class Loaded(msgspec.Struct):
    """A child's account of loading. A false one can only cost its author points."""

    started: list[str] = []
    obstacles: dict[str, str] = {}
    uses: dict[str, list[str]] = {}
    notes: list[str] = []
    explanations: dict[str, str] = {}
    slow: dict[str, str] = {}
    # Top-level code left threads running, so a copy without them has taken over.
    moved: bool = False


def as_message(struct: msgspec.Struct) -> Any:
    return msgspec.to_builtins(struct)
