"""The gradebook of an assignment that was written for nbgrader, seen with one cell for each task."""

from dataclasses import replace
from typing import Any

from .cells import Cell, Places, Sheet
from .database import Database


class Folded(Database):
    def __init__(self, url: str, assignment: str, places: Places) -> None:
        super().__init__(url, assignment)
        # The gradebook's own cells, by the id of the one that stands for them.
        self._parts: dict[str, list[Cell]] = {}
        ours = {notebook for cells in places.values() for notebook, _ in cells}
        for student, sheets in self.sheets.items():
            whole = Sheet(late_penalty=sum(sheets[notebook].late_penalty for notebook in ours))
            for name, cells in places.items():
                if parts := [sheets[book].cells[cell] for book, cell in cells if cell in sheets[book].cells]:
                    self._parts[parts[0].id], whole.cells[name] = parts, _joined(parts)
                book, cell = cells[0]
                if cell in sheets[book].comments:
                    whole.comments[name] = sheets[book].comments[cell]
            self.sheets[student] = {"": whole}

    def write(self, changes: list[tuple[Cell, Cell]], *more: Any) -> None:
        split = {old.id: _split(self._parts[old.id], old, new) for old, new in changes}
        super().write([pair for pairs in split.values() for pair in pairs], *more)
        self._parts |= {id: [new for _, new in pairs] for id, pairs in split.items()}


def _joined(parts: list[Cell]) -> Cell:
    """A score that is typed for one test leaves the others as they were graded."""
    scores = [part.auto_score if part.score is None else part.score for part in parts]
    is_open = any(part.auto_score is None for part in parts)
    return replace(
        parts[0],
        worth=sum(part.worth for part in parts),
        auto_score=None if is_open else round(sum(part.auto_score or 0 for part in parts), 2),
        is_flagged=any(part.is_flagged for part in parts),
        score=sum(filter(None, scores))
        if any(p.score is not None for p in parts) and None not in scores
        else None,
        extra_credit=sum(part.extra_credit or 0 for part in parts) or None,
    )


def _split(parts: list[Cell], old: Cell, new: Cell) -> list[tuple[Cell, Cell]]:
    """Spread what has changed over a task's cells, filling each in turn."""
    pairs, before = [], 0.0
    for part in parts:
        changes: dict[str, Any] = {"is_flagged": new.is_flagged}
        for field in ("auto_score", "score"):
            if (total := getattr(new, field)) != getattr(old, field):
                left = None if total is None else max(total - before, 0)
                changes[field] = left if left is None or part is parts[-1] else min(left, part.worth)
        if new.extra_credit != old.extra_credit:
            changes["extra_credit"] = new.extra_credit if part is parts[0] else None
        pairs.append((part, replace(part, **changes, worth=part.worth if parts[1:] else new.worth)))
        before += part.worth
    return pairs
