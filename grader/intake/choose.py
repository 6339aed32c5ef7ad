"""Which of a submission's files are graded, and under what names. docs/reference.md states these rules."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..kit.loader.definitions import words_after
from ..kit.loader.outline import NOTEBOOK
from ..lesson.manifest import identifier
from . import names, source
from .code import Code
from .wanted import Wanted

# The first rule that tells two rivals apart decides; the lower value wins.
_RULES: list[tuple[str, Callable[[Code], Any]]] = [
    ("it has more tasks started", lambda code: not code.started),
    ("it comes from a later attempt", lambda code: code.age),
    ("it has more tasks started", lambda code: -len(code.started)),
    ("it defines tasks", lambda code: not code.tasks),
    ("the other is named as a backup", lambda code: names.is_backup(code.path)),
    ("it has fewer stubs left", lambda code: len(code.tasks - code.started)),
    ("it has the plain name", lambda code: (code.copy > 0, code.module not in (None, code.stem))),
    ("it is the later copy", lambda code: -code.copy),
    ("it lies nearer the top", lambda code: len(code.folder)),
    ("its path sorts first", lambda code: code.path),
]


def _rank(code: Code) -> list[Any]:
    return [rule(code) for _, rule in _RULES]


class Choice:
    def __init__(self, codes: list[Code], wanted: Wanted) -> None:
        # The lesson's modules, the notebooks, other files with tasks (the best first), then helpers.
        self.chosen: dict[str, Code] = {}
        self.notes: list[str] = []
        self._wanted, self._codes = wanted, [code for code in codes if not _is_superseded(code, codes)]
        self._imported = source.import_words("\n".join(code.text for code in self._codes))
        own = [code for code in self._codes if code.module and not self._is_namesake(code)]
        for module in dict.fromkeys(wanted.modules.values()):
            if copies := [code for code in own if code.module == module]:
                self.chosen[module] = self._pick(copies)
        notebooks = [code for code in self._codes if names.is_notebook(code.name) and code.pieces]
        if wanted.notebooks:
            self._take_nbgrader_notebooks(notebooks)
        elif notebooks:
            self._take_notebooks(*sorted(notebooks, key=_rank))
        self._take_other_files()

    def _is_namesake(self, code: Code) -> bool:
        """A helper package may hold a file that only shares its name with one of the lesson's."""
        is_packaged = any(name in self._imported and name not in names.PACKAGES for name in code.folder[-1:])
        return is_packaged and not code.tasks and "." not in (code.module or "")

    def _take_notebooks(self, best: Code, *rest: Code) -> None:
        """Take the best notebook, each other that answers something more, and any that is run as a helper."""
        chosen, answered, dropped = {NOTEBOOK: best}, self._answered(best) if rest else set(), []
        for code in rest:
            is_replaced = code.age > best.age and code.stem == best.stem
            if (more := self._answered(code) - answered) and not is_replaced:
                answered |= more
                self.notes.append(f"{code.shown} is graded too, for {', '.join(sorted(more))}.")
                code.name_in_labels()
                chosen[f"{NOTEBOOK}{len(chosen) + 1}"] = code
            elif code.stem not in self._imported:
                dropped.append(code)
            elif code.stem.isidentifier():
                code.pieces = [(names.printable(code.name), code.text)]
                chosen[code.stem] = code
        self._pick([best, *dropped])
        self.chosen |= chosen

    def _answered(self, code: Code) -> set[str]:
        """The tasks that it has started, and the explanations that seem to be written in it."""
        pairs = ((n, text) for n in self._wanted.explanations for _, text in code.pieces if n in text)
        return code.started | {name for name, text in pairs if words_after(name, text)}

    def _take_nbgrader_notebooks(self, notebooks: list[Code]) -> None:
        """Take the best copy of each of the lesson's notebooks, or else a script that was made from it."""
        for key, (name, _) in self._wanted.notebooks.items():
            script = self.chosen.pop(identifier(Path(name).stem), None)
            if copies := [code for code in notebooks if code.notebook == key]:
                self.chosen[key] = self._pick(copies)
                if key != NOTEBOOK:
                    self.chosen[key].name_in_labels()
            elif script:
                self.chosen[key] = script

    def _take_other_files(self) -> None:
        files = [c for c in self._codes if names.is_python(c.name) and c not in self.chosen.values()]
        holders = sorted((code for code in files if not code.module and code.tasks), key=_rank)
        homes = {code.home for code in [*self.chosen.values(), *holders] or files[:1]}
        others: dict[str, list[Code]] = defaultdict(list)
        for code in dict.fromkeys([*holders, *files]):
            if (name := self._name_beside(code, homes)) and self._wanted.given.get(name) != code.text.strip():
                # part-1.py and part-2.py are no copies of each other if they hold different tasks.
                while others[name] and code.started and code.started.isdisjoint(others[name][0].started):
                    name += "_"
                others[name].append(code)
        for name, group in others.items():
            # Of helpers with one name, the one beside the work is the one that it imports.
            self.chosen[name] = code = self._pick([each for each in group if each.folder in homes] or group)
            if code.started:
                self.notes.append(
                    f"{code.shown} is none of the lesson's files, but defines tasks. "
                    "It counts for those that are not started elsewhere."
                )

    def _name_beside(self, code: Code, homes: set[tuple[str, ...]]) -> str | None:
        """Name a file that is not one of the lesson's own, or return None to leave it out."""
        stem = names.identifier(code.stem)
        stem += "file" * stem.startswith(NOTEBOOK)
        # The way down to the file from each folder of work above it, the longest first.
        ways = [code.folder[at:] for at in range(len(code.path)) if code.folder[:at] in homes]
        packages = [w for w in ways if w and w[0] not in names.PACKAGES and all(map(str.isidentifier, w))]
        own = {module.partition(".")[0] for module in self._wanted.modules.values() if "." in module}
        if used := [way for way in packages if way[0] in self._imported | own]:
            return ".".join([*used[0], stem])
        if code.module or stem == "conftest":
            return None
        if code.tasks:
            return stem
        if () in ways:
            is_test = stem.startswith("test_") and stem not in self._imported
            return None if is_test or (stem == "__init__" and not code.text.strip()) else stem
        if packages and not names.is_backup(packages[-1]):
            return ".".join([*packages[-1], stem])
        return stem if stem in self._imported else None

    def _pick(self, rivals: list[Code]) -> Code:
        best, *rest = sorted(rivals, key=_rank)
        for other in rest:
            if other.text != best.text and not (other.age > best.age and other.started <= best.started):
                reasons = (why for why, rule in _RULES if rule(best) != rule(other))
                reason = next(reasons, "it was listed first")
                note = f"{best.beside(other.age)} is graded, not {other.beside(best.age)}: {reason}."
                lost = ", ".join(sorted(other.started - best.started))
                self.notes.append(f"{note} Only the latter has started {lost}." if lost else note)
        return best


def _is_superseded(code: Code, codes: list[Code]) -> bool:
    """An earlier attempt's file goes once later attempts have all its work, under whatever name."""
    later = {task for other in codes if other.age < code.age for task in other.started}
    return bool(code.tasks and later) and code.started <= later
