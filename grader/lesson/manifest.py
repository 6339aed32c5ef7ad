"""A lesson: a folder with a lesson.toml, solutions and tests."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ..errors import InputError
from ..kit.loader.outline import NOTEBOOK
from .reading import refusal, suggestion, where

FORMAT = 1
PACKAGE_DIR = Path(__file__).resolve().parents[1]
# A wheel carries the default lesson inside the package; a checkout is that lesson's folder.
DEFAULT_LESSON = PACKAGE_DIR / "rnn" if (PACKAGE_DIR / "rnn").is_dir() else PACKAGE_DIR.parent
# The small lesson that `grader new` starts from.
TEMPLATE = PACKAGE_DIR / "template"
# What a score depends on, and all that makes up a lesson.
GRADED = ("lesson.toml", "solutions", "starter", "tests/public", "tests/hidden")
_CONTENTS = (*GRADED, "tests/__init__.py", "prose", "parts", "rubrics.toml")

Feedback = Literal["score", "diagnosis", "input"]
Arrays = Literal["torch", "numpy"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Count = Annotated[int, Meta(gt=0)]
Points = Annotated[float, Meta(ge=0.01, le=1e9)]
ManualPoints = Annotated[float, Meta(ge=0, le=1e9)]
_ID = r"^([A-Za-z_]\w*/)*[A-Za-z_]\w*(\.[^\W\d]\w*){1,2}\Z"
Id = Annotated[str, Meta(pattern=_ID, description="an id of the form module.name, or module.Class.method")]
WORD = r"^[A-Za-z0-9][A-Za-z0-9_-]*\Z"
Word = Annotated[str, Meta(pattern=WORD, description="letters, digits, - and _ only")]
FOLDER = r"^(\.|[\w-]+(/[\w-]+)*)\Z"
Folder = Annotated[str, Meta(pattern=FOLDER, description="a folder's path, or .")]
Text = Annotated[str, Meta(pattern=r"\S", description="some text")]


class _Table(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class _Named(_Table, kw_only=True):
    id: Id

    @property
    def module(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        return self.id.partition(".")[2]

    @property
    def owner(self) -> str:
        """The top-level name that holds it: its own, or for a method that of its class."""
        return self.name.partition(".")[0]


class Task(_Named, kw_only=True):
    # Scores are kept to hundredths.
    points: Points
    hints: list[Text] = []
    # The idea to go back to; it ends every diagnosis.
    revisit: str = ""
    # Earlier tasks that this one's tests call. Those that a student's code calls are found unaided.
    needs: list[Id] = []
    # The public tests cannot tell a right answer from a wrong one, and students are told so.
    form_only: bool = False
    # Replaces the lesson's limit for this task.
    cpu_seconds: Positive | None = None
    # Its definition holds code outside the markers, which is meant to be handed out.
    gaps: bool = False
    # The arguments that it must change in place. All others must stay as they are.
    updates: list[str] = []
    # Replaces the lesson's `arrays` for this task.
    arrays: Arrays | None = None
    # For a repair task: the replacements that turn the solution into the faulty program which students get.
    planted: list[tuple[str, str]] = []
    # For a task of a notebook: the id of its answer's cell.
    cell: str = ""

    @property
    def names(self) -> set[str]:
        """The names by which a part or an option can choose it."""
        return {self.id, self.name, self.owner, self.module}


class Explanation(_Named, kw_only=True):
    manual_points: ManualPoints = 0
    # The text file in which its experiment leaves its results. It goes with the hand-in, for the marker.
    table: str = ""
    # For an explanation of a notebook: the id of its cell.
    cell: str = ""


class Limits(_Table, kw_only=True):
    """docs/machines.md says what each means."""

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


class Part(_Table, kw_only=True):
    """Some of a lesson's tasks, handed out and graded as an assignment of their own."""

    # Ids, bare names or whole modules, here and in `supply`.
    tasks: Annotated[list[str], Meta(min_length=1)]
    title: str = ""
    # Its tasks are no part of the default assignment.
    separate: bool = False
    # Other points for some tasks, by name, and then a sum to scale them all to.
    points: dict[str, Points] = {}
    total: Points | None = None
    # Beside the lesson's own `given`.
    given: list[str] = []
    # Those of the lesson's own `given` that this part does not use.
    without: list[str] = []
    # Tasks of other parts that go out solved, where this one builds on them.
    supply: list[str] = []
    # Other hints for some tasks, by name.
    hints: dict[str, list[Text]] = {}


class Manifest(_Table, kw_only=True):
    format: int = FORMAT
    name: Word
    title: Text
    # Files and folders of solutions/ that hold no task, and that students get as they are.
    given: list[str] = []
    # The nbgrader notebooks in solutions/. Each is a module, whose tests stand in its own cells.
    notebooks: list[str] = []
    # What students write that has no tests of its own, and is judged through the tasks that use it.
    helpers: list[Id] = []
    # Where ordinary tests expect to lie, from the folder of the modules, and those that do not count.
    tests_at: Folder = "tests"
    skipped: list[str] = []
    # What the tasks get their arrays as.
    arrays: Arrays = "torch"
    feedback: Feedback = "input"
    # What it costs to change an argument or the signature, where the docstrings forbid that.
    rule_cost: Annotated[float, Meta(ge=0, le=1)] = 0
    # Decides the hidden tests' inputs.
    seed: Annotated[int, Meta(ge=0, le=2**30)] = 0
    limits: Limits = msgspec.field(default_factory=Limits)
    # What each explanation is worth whose own `manual_points` is 0.
    explanation_points: ManualPoints = 0
    parts: dict[str, Part] = {}
    explanations: list[Explanation] = []
    tasks: Annotated[list[Task], Meta(min_length=1)]


class Lesson(Manifest, kw_only=True):
    """One part of a lesson. `title`, `given`, `tasks` and `explanations` are that part's."""

    root: Path
    # The part's name, which is empty for the default one, and its file if it has one of its own.
    part: str = ""
    part_file: Path | None = None
    # The tasks and the given files of all parts.
    all_tasks: list[Task] = []
    all_given: list[str] = []
    # Tasks of other parts that this one builds on. They go out as stubs, and earn nothing.
    carried: list[Task] = []

    @property
    def assignment(self) -> str:
        """A name that no other part of the lesson has."""
        return f"{self.name}-{self.part}" if self.part else self.name

    @property
    def other_tasks(self) -> list[Task]:
        own = {task.id for task in self.tasks}
        return [task for task in self.all_tasks if task.id not in own]

    @property
    def has_hidden_tests(self) -> bool:
        """Without any, work is graded by the public tests."""
        others = self.files("tests/public", *(f"solutions/{name}" for name in self.notebooks))
        is_marked = any(re.search(rb"(?i)begin[\s_-]*hidden", path.read_bytes()) for path in others)
        hidden = (path for path in self.files("tests/hidden") if path.name != "conftest.py")
        return is_marked or any(path.match("*test*.py") for path in hidden)

    def home_of(self, task: Task) -> str:
        """Return the name of the separate part that a task belongs to, or "" for the default part."""
        return next((name for name, p in self.parts.items() if p.separate and task.names & set(p.tasks)), "")

    @property
    def modules(self) -> list[str]:
        """The modules that students fill in, in the order of work."""
        return list(dict.fromkeys(task.module for task in self.tasks))

    @property
    def notebook_modules(self) -> list[str]:
        return [identifier(Path(name).stem) for name in self.notebooks]

    @property
    def notebook_keys(self) -> list[str]:
        return [NOTEBOOK + (str(at + 1) if at else "") for at in range(len(self.notebooks))]

    def key_of(self, module: str) -> str:
        """Return the name under which a submission holds one of the lesson's modules."""
        keys = dict(zip(self.notebook_modules, self.notebook_keys, strict=True))
        return keys.get(module, module.replace("/", "."))

    def label_of(self, module: str) -> str:
        """Return the file of a module, in solutions/."""
        return dict(zip(self.notebook_modules, self.notebooks, strict=True)).get(module, f"{module}.py")

    def path_of(self, module: str) -> Path:
        return self.root / "solutions" / self.label_of(module)

    @property
    def max_score(self) -> float:
        return round(sum(task.points for task in self.tasks), 2)

    def describe_points(self) -> str:
        by_hand = sum(item.manual_points for item in self.explanations)
        extra = f", plus {by_hand:g} for explanations that you mark by hand" if by_hand else ""
        return f"Tasks: {len(self.tasks)}. Points: {self.max_score:g}{extra}."

    def task(self, name: str) -> Task:
        """Find a task by its id or its bare name."""
        for task in [*self.tasks, *self.carried]:
            if name in (task.id, task.name):
                return task
        for task in self.other_tasks:
            if name in (task.id, task.name):
                advice = f"Add --part {home}." if (home := self.home_of(task)) else "Leave --part out."
                raise InputError(f"{task.id} belongs to another part of the lesson. {advice}")
        advice = suggestion(name, (task.name for task in self.tasks))
        raise InputError(f"{self.root / 'lesson.toml'} lists no task {name!r}.{advice}")

    def where(self, place: str) -> str:
        """Return the file and line of a place in lesson.toml, such as `tasks[3].needs`."""
        return where(self.root / "lesson.toml", place)

    def refusal(self, place: str, cause: str) -> InputError:
        return refusal(self.root / "lesson.toml", place, cause)

    def where_task(self, task_id: str, key: str = "id") -> str:
        return self.where(f"tasks[{[task.id for task in self.all_tasks].index(task_id)}].{key}")

    def prose(self, name: str) -> Path:
        """Return the place of the part's `handout`, its `intro`, or a module's prose. It may hold no file."""
        places = [self.part_file.with_suffix("")] if self.part_file else []
        places.append(self.root / "prose" / self.part)
        # The default part's opening words are not true of another.
        if name not in ("handout", "intro"):
            places.append(self.root / "prose")
        paths = [place / f"{name}.md" for place in places]
        return next((path for path in paths if path.is_file()), paths[-1])

    def files(self, *places: str) -> list[Path]:
        """Every file at or below the given paths; by default, every file that makes up the lesson."""
        tops = [self.root / place for place in places or _CONTENTS]
        found = (path for top in tops for path in (top, *sorted(top.rglob("*"))))
        return [path for path in found if path.is_file() and not _is_litter(path.relative_to(self.root))]

    def files_in(self, folder: str, *places: str) -> dict[str, Path]:
        """A folder's files, or those at some places in it, by their paths within it."""
        found = self.files(*(f"{folder}/{place}" for place in places or [""]))
        return {path.relative_to(self.root / folder).as_posix(): path for path in found}

    def python_modules(self) -> dict[str, Path]:
        return {name[:-3]: path for name, path in self.files_in("solutions").items() if path.suffix == ".py"}

    def given_files(self, of_all_parts: bool = False) -> dict[str, Path]:
        return self.files_in("solutions", "__init__.py", *(self.all_given if of_all_parts else self.given))

    def packed(self) -> dict[str, bytes]:
        """Return the files, by path, from which `load_lesson(folder, self.part)` gives this part again."""
        files = {path.relative_to(self.root).as_posix(): path.read_bytes() for path in self.files()}
        return files | ({f"parts/{self.part}.toml": self.part_file.read_bytes()} if self.part_file else {})

    def digest(self, *places: str) -> str:
        """Identify the lesson (or some `places` of it), the part and the engine, wherever they lie."""
        part = msgspec.json.encode([self.part, self.parts.get(self.part)])
        engine = _digest(PACKAGE_DIR, engine_files()).encode()
        return _digest(self.root, self.files(*places or GRADED), part + engine)

    def content_digest(self) -> str:
        """Identify the lesson alone, whatever the part and the engine."""
        return _digest(self.root, self.files(*GRADED))


def _is_litter(path: Path) -> bool:
    return any(part.startswith((".", "__pycache__")) for part in path.parts)


def engine_files() -> list[Path]:
    """The package's own code. It also holds lessons: the template, and in a wheel the default one."""
    lessons = {path.parent for path in PACKAGE_DIR.glob("*/lesson.toml")}
    return [path for path in sorted(PACKAGE_DIR.rglob("*.py")) if lessons.isdisjoint(path.parents)]


def identifier(text: str) -> str:
    """Make a module's or a task's name of a notebook's name or a cell's id."""
    return re.sub(r"\W+|^(?=\d)", "_", text, flags=re.ASCII)


def _digest(root: Path, paths: list[Path], start: bytes = b"") -> str:
    digest = hashlib.sha256(start)
    for path in paths:
        digest.update(bytes(path.relative_to(root)) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
