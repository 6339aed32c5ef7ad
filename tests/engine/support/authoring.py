"""Editing a copy of the small lesson as its author would."""

import re
import shutil

import pytest

from grader.errors import InputError
from grader.lesson import DEFAULT_LESSON, load_lesson

SMALL = DEFAULT_LESSON / "examples/vectors"


class Draft:
    def __init__(self, root, source=SMALL):
        self.root = root.resolve()
        if source:
            shutil.copytree(source, root, ignore=shutil.ignore_patterns("__pycache__"))

    def load(self):
        return load_lesson(self.root)

    def read(self, name):
        return (self.root / name).read_text()

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def append(self, name, text):
        self.write(name, self.read(name) + text)

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    def leave_out(self, *names):
        """Delete the [[tasks]] blocks of these tasks or modules."""
        blocks = re.split(r"^(?=\[)", self.read("lesson.toml"), flags=re.MULTILINE)
        unwanted = re.compile(rf'\[\[tasks]]\nid = "(\w+\.)?({"|".join(names)})[".]')
        kept = [block for block in blocks if not unwanted.match(block)]
        assert len(kept) < len(blocks)
        self.write("lesson.toml", "".join(kept))

    def refusal(self, read, name, line_with):
        """Return the cause that `read(lesson)` gives, which must point at the last line with this text."""
        with pytest.raises(InputError) as raised:
            read(self.load())
        number = max(n for n, line in enumerate(self.read(name).split("\n"), 1) if line_with in line)
        place, _, cause = str(raised.value).partition(": ")
        assert place == f"{self.root / name}:{number}", raised.value
        return cause
