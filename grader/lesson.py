"""A lesson: a folder with a lesson.toml, solutions and tests."""

import hashlib
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from .errors import InputError

FORMAT = 1
PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries the default lesson inside the package; a checkout is that lesson's folder.
DEFAULT_LESSON = PACKAGE_DIR / "rnn" if (PACKAGE_DIR / "rnn").is_dir() else PACKAGE_DIR.parent
# The small lesson that `grader new` starts from.
TEMPLATE = PACKAGE_DIR / "template"
PARTS = ("lesson.toml", "solutions", "prose", "tests/__init__.py", "tests/public", "tests/hidden")

Feedback = Literal["score", "diagnosis", "input"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Count = Annotated[int, Meta(gt=0)]
DottedName = Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*\.[A-Za-z_]\w*$")]


class _Table(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class _Named(_Table, kw_only=True):
    id: DottedName

    @property
    def module(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        return self.id.partition(".")[2]


class Task(_Named, kw_only=True):
    points: Positive
    hints: Annotated[list[str], Meta(min_length=1)]
    # The idea to go back to; it ends every diagnosis.
    revisit: str = ""
    # Earlier tasks that this one's tests call. Those that a student's code calls are found unaided.
    needs: list[str] = []
    # Replaces the lesson's limit for this task.
    cpu_seconds: Positive | None = None


class Explanation(_Named, kw_only=True):
    manual_points: Annotated[float, Meta(ge=0, le=1e9)] = 0


class Limits(_Table, kw_only=True):
    """docs/sandbox.md gives the reason for each default."""

    cpu_seconds: Positive = 6
    overruns: Count = 3
    cpu_seconds_after_overruns: Positive = 2
    wall_factor: Positive = 20
    statement_seconds: Positive = 1
    import_seconds: Positive = 10
    load_seconds: Positive = 30
    submission_seconds: Positive = 240
    full_cpu_seconds: Positive = 7200
    memory_mb: Count = 1024
    full_memory_mb: Count = 4096
    output_mb: Count = 16
    reply_mb: Count = 16
    disk_mb: Count = 32
    files: Count = 1000
    threads: Count = 64


class Manifest(_Table, kw_only=True):
    format: int = FORMAT
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
    title: str
    # Files and folders of solutions/ that hold no task, and that students get as they are.
    given: list[str] = []
    feedback: Feedback = "input"
    # Decides the hidden tests' inputs.
    seed: Annotated[int, Meta(ge=0)] = 0
    limits: Limits = msgspec.field(default_factory=Limits)
    explanations: list[Explanation] = []
    tasks: Annotated[list[Task], Meta(min_length=1)]


class Lesson(Manifest, kw_only=True):
    root: Path

    @property
    def modules(self) -> list[str]:
        """The modules that students fill in, in the order of work."""
        return list(dict.fromkeys(task.module for task in self.tasks))

    @property
    def max_score(self) -> float:
        return round(sum(task.points for task in self.tasks), 2)

    def task(self, name: str) -> Task:
        """Find a task by its id or its bare name."""
        for task in self.tasks:
            if name in (task.id, task.name):
                return task
        raise InputError(f"{self.root / 'lesson.toml'} lists no task {name!r}.")

    def files(self, *parts: str) -> list[Path]:
        """Every file at or below the given paths; by default, every file that makes up the lesson."""
        tops = [self.root / part for part in parts or PARTS]
        found = (path for top in tops for path in (top, *sorted(top.rglob("*"))))
        return [path for path in found if path.is_file() and not self._is_litter(path)]

    def _is_litter(self, path: Path) -> bool:
        return any(part.startswith((".", "__pycache__")) for part in path.relative_to(self.root).parts)

    def given_files(self) -> list[Path]:
        return self.files(*(f"solutions/{name}" for name in ["__init__.py", *self.given]))

    def digest(self) -> str:
        """Identify the lesson and the engine, wherever they are installed."""
        lessons = {path.parent for path in PACKAGE_DIR.glob("*/lesson.toml")}
        engine = [path for path in sorted(PACKAGE_DIR.rglob("*.py")) if lessons.isdisjoint(path.parents)]
        digest = hashlib.sha256()
        for path in [*self.files("lesson.toml", "solutions", "tests/public", "tests/hidden"), *engine]:
            digest.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()


def read_text(path: Path) -> str:
    """Read a file that an author edits."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(f"{path}:{line[1] if line else read_text(path).count(chr(10))}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: its values are nested too deeply.") from None


def load_lesson(folder: Path | None = None) -> Lesson:
    root = (folder or DEFAULT_LESSON).resolve()
    path = root / "lesson.toml"
    if not path.is_file():
        raise InputError(f"{root} holds no lesson.toml. `grader new DIR` starts a lesson.")
    table = read_toml(path)
    try:
        if table.get("format", FORMAT) != FORMAT:
            raise msgspec.ValidationError(f"This grader reads format {FORMAT} only - at `$.format`")
        manifest = msgspec.convert(table, Manifest)
        lesson = Lesson(root=root, **msgspec.structs.asdict(manifest))
        _check_references(lesson)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}:{_line_of(str(error), read_text(path))}: {error}") from None
    return lesson


def _check_references(lesson: Lesson) -> None:
    def refuse(cause: str, place: str) -> None:
        raise msgspec.ValidationError(f"{cause} - at `$.{place}`")

    for index, task in enumerate(lesson.tasks):
        earlier = lesson.tasks[:index]
        if any(other.name == task.name for other in earlier):
            refuse(f"Two tasks are named {task.name}, and a notebook has one namespace", f"tasks[{index}].id")
        if not (lesson.root / "solutions" / f"{task.module}.py").is_file():
            refuse(f"There is no solutions/{task.module}.py", f"tasks[{index}].id")
        for need in task.needs:
            if all(other.id != need for other in earlier):
                refuse(f"{need} is not the id of an earlier task", f"tasks[{index}].needs")
    for index, explanation in enumerate(lesson.explanations):
        if explanation.module not in lesson.modules:
            refuse(f"No task is in the module {explanation.module}", f"explanations[{index}].id")
    for name in lesson.given:
        if ".." in Path(name).parts or Path(name).is_absolute() or not lesson.files(f"solutions/{name}"):
            refuse(f"There is no {name} in solutions/", "given")
        if any(
            path.stem in lesson.modules and path.parent.name == "solutions" for path in lesson.given_files()
        ):
            refuse("A module with tasks cannot be given: students would get its solutions", "given")


def _line_of(complaint: str, text: str) -> int:
    """Find the line that a complaint ending in a path such as `$.tasks[3].points` is about."""
    place = re.search(r"`\$([^`]*)`$", complaint)
    steps = re.findall(r"\.(\w+)(?:\[(\d+)\])?", place[1] if place else "")
    steps += [(key, "") for key in re.findall(r"unknown field `([^`]*)`", complaint)]
    lines, at = text.splitlines(), 0
    for key, index in steps:
        opens = re.compile(rf"\s*\[*\s*{re.escape(key)}\s*[\]=]")
        found = [number for number in range(at, len(lines)) if opens.match(lines[number])]
        if found:
            is_table = lines[found[0]].lstrip().startswith("[[")
            at = found[min(int(index or 0), len(found) - 1) if is_table else 0]
    return at + 1
