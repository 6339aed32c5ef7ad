"""What a download says of one student, before any of their files is read."""

from dataclasses import dataclass, field
from datetime import datetime

from ..grades.results import Origin
from .tree import Item


@dataclass
class Attempt:
    items: list[Item] = field(default_factory=list)
    time: datetime | None = None


@dataclass
class HandIn:
    student: str
    origin: Origin
    # The newest first.
    attempts: list[Attempt]
    notes: list[str] = field(default_factory=list)
