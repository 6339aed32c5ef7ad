"""What intake needs to know of a lesson, worked out once for a class."""

import json
import os
import re
from collections.abc import Iterable

from ..kit.loader.outline import PACKAGE
from ..lesson import PACKAGE_DIR, Explanation, Lesson, Task
from ..lesson.notebooks import handout_of
from ..lesson.selection import select
from . import names, source


def _part_of(task: Task, lesson: Lesson) -> str:
    """Name a part that grades a task. The default part's name is empty."""
    listing = (name for name, part in lesson.parts.items() if task.names & set(part.tasks))
    return lesson.home_of(task) or next(listing, "")


class Wanted:
    def __init__(self, lesson: Lesson) -> None:
        tasks = [*lesson.tasks, *lesson.carried]
        self.part = lesson.part
        homes = [*(task.module for task in tasks), *(id.partition(".")[0] for id in lesson.helpers)]
        self.modules = {module.casefold(): module.replace("/", ".") for module in homes}
        # For a lesson of nbgrader notebooks: each one's name among the modules, and its cells as handed out.
        self.notebooks = {
            lesson.key_of(module): (name, json.loads(handout_of(lesson.path_of(module)))["cells"])
            for module, name in zip(lesson.notebook_modules, lesson.notebooks, strict=True)
        }
        answers: list[Task | Explanation] = [*tasks, *lesson.explanations]
        self.in_cells = [(lesson.key_of(item.module), item) for item in answers]
        # Each task's module, in the lesson's order. A method goes by its class.
        self.tasks = {task.owner: task.module.replace("/", ".") for task in tasks}
        self.scored = {task.owner for task in lesson.tasks}
        # The part that each other task is graded in. A handed-out program says nothing of who worked on it.
        self.other_parts = {
            task.owner: _part_of(task, lesson)
            for task in lesson.other_tasks
            if task.owner not in self.tasks and not (task.planted or task.gaps)
        }
        self.explanations = [item.name for item in lesson.explanations if not item.cell]
        self._mention = re.compile("|".join(sorted([*self.tasks, *self.other_parts])))
        # The modules that go out with code in a task's definition, which is nobody's answer.
        with_code = {task.module for task in tasks if task.planted or task.gaps or task.owner != task.name}
        with_code |= {task.module for task in tasks if (lesson.root / "starter").is_dir()}
        solutions = select(lesson).solutions if with_code else {}
        self._starters = set(source.definitions(solutions[module].source() for module in with_code))
        self.given_files = lesson.given_files()
        self.given = {
            name[:-3].replace("/", "."): source.decode(path.read_bytes()).strip()
            for name, path in self.given_files.items()
            if path.suffix == ".py"
        }
        self.given[PACKAGE] = (PACKAGE_DIR / "kit/runner/run_button.py").read_text("utf-8").strip()
        prose = "\n".join(path.read_text("utf-8", "replace") for path in lesson.files("prose"))
        self.prose = {line.strip() for line in prose.splitlines()} - {""}

    def module_of(self, path: tuple[str, ...]) -> str | None:
        """The lesson's module that a file is a copy of. Its folders choose among modules of one name."""
        if not names.is_python(path[-1]):
            return None
        parts = [part.casefold() for part in [*path[:-1], names.identifier(names.split_copy(path[-1])[0])]]
        shared = {
            module: len(os.path.commonprefix([name.split("/")[::-1], parts[::-1]]))
            for name, module in self.modules.items()
        }
        return max((module for module in shared if shared[module]), key=shared.__getitem__, default=None)

    def tasks_of(self, module: str | None) -> list[str]:
        """Without a module, all of them."""
        return [name for name, home in self.tasks.items() if module in (home, None)]

    def definitions(self, texts: Iterable[str]) -> dict[str, str]:
        """Map each task of any part that the texts define to its last answer's code, or to "" for a stub."""
        found: dict[str, str] = {}
        for name, code in source.definitions(text for text in texts if self._mention.search(text)):
            if name in self.tasks or name in self.other_parts:
                is_answer = source.is_started(code) and (name, code) not in self._starters
                # A later `name = name(...)` is a leftover, and a spare stub undoes nothing.
                is_leftover = name in found and not code.startswith(("def", "class"))
                found[name] = code if is_answer and not (is_leftover and found[name]) else found.get(name, "")
        return found

    def answered_in(self, text: str) -> list[str]:
        """Return the tasks that are answered somewhere in a text that is not a program."""
        starts = re.finditer(r"^([ \t>]*)(?:def|class) +(\w+)", text, re.MULTILINE)
        first = {start[2]: start for start in reversed(list(starts)) if start[2] in self.tasks}
        answered = []
        for name, start in first.items():
            lines = (line.removeprefix(start[1]) for line in text[start.start() :][:20_000].split("\n"))
            if self.definitions(["\n".join(lines)]).get(name):
                answered.append(name)
        return answered[::-1]
