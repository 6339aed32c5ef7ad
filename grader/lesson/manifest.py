"""A lesson: a folder with a lesson.toml, solutions and tests."""

import difflib
import hashlib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from ..errors import InputError

FORMAT = 1
PACKAGE_DIR = Path(__file__).resolve().parents[1]
# A wheel carries the default lesson inside the package; a checkout is that lesson's folder.
DEFAULT_LESSON = PACKAGE_DIR / "rnn" if (PACKAGE_DIR / "rnn").is_dir() else PACKAGE_DIR.parent
# The small lesson that `grader new` starts from.
TEMPLATE = PACKAGE_DIR / "template"
PARTS = ("lesson.toml", "solutions", "prose", "tests/__init__.py", "tests/public", "tests/hidden")

Feedback = Literal["score", "diagnosis", "input"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Count = Annotated[int, Meta(gt=0)]
_DOTTED, _WORD, _TEXT = r"^[A-Za-z_]\w*\.[A-Za-z_]\w*\Z", r"^[A-Za-z0-9][A-Za-z0-9_-]*\Z", r"\S"
_PATTERNS_IN_WORDS = {
    _DOTTED: "an id of the form module.name",
    _WORD: "letters, digits, - and _ only",
    _TEXT: "some text",
}
DottedName = Annotated[str, Meta(pattern=_DOTTED)]
Text = Annotated[str, Meta(pattern=_TEXT)]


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
    # Scores are kept to hundredths.
    points: Annotated[float, Meta(ge=0.01, le=1e9)]
    hints: Annotated[list[Text], Meta(min_length=1)]
    # The idea to go back to; it ends every diagnosis.
    revisit: str = ""
    # Earlier tasks that this one's tests call. Those that a student's code calls are found unaided.
    needs: list[DottedName] = []
    # The public tests cannot tell a right answer from a wrong one, and students are told so.
    form_only: bool = False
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
    name: Annotated[str, Meta(pattern=_WORD)]
    title: Text
    # Files and folders of solutions/ that hold no task, and that students get as they are.
    given: list[str] = []
    feedback: Feedback = "input"
    # Decides the hidden tests' inputs.
    seed: Annotated[int, Meta(ge=0, le=2**30)] = 0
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

    def describe_points(self) -> str:
        by_hand = sum(item.manual_points for item in self.explanations)
        extra = f", plus {by_hand:g} for explanations that you mark by hand" if by_hand else ""
        return f"Tasks: {len(self.tasks)}. Points: {self.max_score:g}{extra}."

    def task(self, name: str) -> Task:
        """Find a task by its id or its bare name."""
        for task in self.tasks:
            if name in (task.id, task.name):
                return task
        advice = suggestion(name, (task.name for task in self.tasks))
        raise InputError(f"{self.root / 'lesson.toml'} lists no task {name!r}.{advice}")

    def where(self, place: str) -> str:
        """Return the file and line of a place in lesson.toml, such as `tasks[3].needs`."""
        return _where(self.root / "lesson.toml", place)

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


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence to append to a message, if `word` looks like a misspelling."""
    return "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(word, list(known), 1))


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
        lines = read_text(path).rstrip().split("\n")
        found = re.search(r"at line (\d+)", str(error))
        number = min(int(found[1]), len(lines)) if found else len(lines)
        # repr shows what cannot be seen, such as a no-break space.
        raise InputError(f"{path}:{number}: not valid TOML. {error}: {lines[number - 1][:100]!r}") from None
    except RecursionError:
        raise InputError(f"{path}: its values are nested too deeply.") from None


def load_lesson(folder: Path | None = None) -> Lesson:
    root = (folder or DEFAULT_LESSON).resolve()
    path = root / "lesson.toml"
    if not path.is_file():
        advice = "Give the lesson's folder." if root.is_file() else "`grader new DIR` starts a lesson."
        raise InputError(f"{root} holds no lesson.toml. {advice}")
    table = read_toml(path)
    if (found := table.get("format", FORMAT)) != FORMAT:
        raise InputError(
            f"{_where(path, 'format')}: this grader reads `format = {FORMAT}` only, not {found!r}."
        )
    try:
        lesson = Lesson(root=root, **msgspec.structs.asdict(msgspec.convert(table, Manifest)))
    except msgspec.ValidationError as error:
        raise InputError(_explain(path, str(error))) from None
    _check_tasks(lesson)
    _check_explanations(lesson)
    _check_given(lesson)
    # An explanation goes with its module's tasks.
    lesson.explanations = [item for item in lesson.explanations if item.module in lesson.modules]
    return lesson


def _explain(path: Path, complaint: str) -> str:
    """Reword one of msgspec's complaints, which end in a place such as `$.tasks[3].points`."""
    cause, _, place = complaint.partition(" - at `$.")
    place = place.rstrip("`")
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        key, tables = unknown[1], {"tasks": Task, "explanations": Explanation, "limits": Limits}
        advice = suggestion(key, tables.get(place.partition("[")[0], Manifest).__struct_fields__)
        if key in Manifest.__struct_fields__:
            advice = " It belongs at the top of the file, above every [table]."
        return f"{_where(path, f'{place}.{key}')}: there is no key `{key}` here.{advice}"
    for pattern, words in _PATTERNS_IN_WORDS.items():
        cause = cause.replace(f"`str` matching regex {pattern!r}", words)
    cause = cause.replace("Object missing required field", "Missing the key")
    if place == "feedback":
        cause += f". Write one of {', '.join(get_args(Feedback))}"
    if place in ("tasks", "explanations") and cause.endswith("got `object`"):
        cause = f"Write [[{place}]], with two brackets"
    return f"{_where(path, place)}: {f'{place}: ' if place else ''}{cause}."


def _where(path: Path, place: str) -> str:
    lines, at = read_text(path).split("\n"), 0
    for key, index in re.findall(r"([^.\[\]]+)(?:\[(\d+)\])?", place):
        opens = re.compile(rf"\s*\[*\s*[\"']?{re.escape(key)}[\"']?\s*[\]=]")
        found = [number for number in range(at, len(lines)) if opens.match(lines[number])]
        if found:
            is_table = lines[found[0]].lstrip().startswith("[[")
            at = found[min(int(index or 0), len(found) - 1) if is_table else 0]
    return f"{path}:{at + 1}"


def _require_defined(lesson: Lesson, id: str, pattern: str, place: str) -> None:
    """Require that a line of the id's module starts with `pattern`, with the name as its group."""
    module, _, name = id.partition(".")
    # Listed, not opened: some file systems would open Cells.py for cells.py.
    modules = {path.stem: path for path in (lesson.root / "solutions").glob("*.py") if path.is_file()}
    if module not in modules:
        raise InputError(
            f"{lesson.where(place)}: there is no solutions/{module}.py.{suggestion(module, modules)}"
        )
    if name not in (names := re.findall(pattern, read_text(modules[module]), re.MULTILINE)):
        raise InputError(
            f"{lesson.where(place)}: solutions/{module}.py does not define {name}.{suggestion(name, names)}"
        )


def _check_tasks(lesson: Lesson) -> None:
    definition = r"^(?:def|class)\s+(\w+)"
    for index, task in enumerate(lesson.tasks):
        place = f"tasks[{index}]"
        if any(other.name == task.name for other in lesson.tasks[:index]):
            raise InputError(
                f"{lesson.where(f'{place}.id')}: two tasks are named {task.name}, "
                "and a notebook has one namespace."
            )
        if task.name.lower() == "outline":
            raise InputError(
                f"{lesson.where(f'{place}.id')}: the release uses the name outline. Choose another."
            )
        _require_defined(lesson, task.id, definition, f"{place}.id")
        for need in task.needs:
            # It may be one that is left out.
            _require_defined(lesson, need, definition, f"{place}.needs")
            if any(other.id == need for other in lesson.tasks[index:]):
                raise InputError(f"{lesson.where(f'{place}.needs')}: {need} is not an earlier task.")


def _check_explanations(lesson: Lesson) -> None:
    for index, explanation in enumerate(lesson.explanations):
        place = f"explanations[{index}].id"
        _require_defined(lesson, explanation.id, r"^(\w+)\s*[:=]", place)
        if any(other.name == explanation.name for other in lesson.explanations[:index]):
            raise InputError(f"{lesson.where(place)}: two explanations are named {explanation.name}.")


def _check_given(lesson: Lesson) -> None:
    for name in lesson.given:
        if ".." in Path(name).parts or Path(name).is_absolute() or not lesson.files(f"solutions/{name}"):
            raise InputError(f"{lesson.where('given')}: there is no {name} in solutions/.")
    given = lesson.given_files()
    for module in lesson.modules:
        if lesson.root / "solutions" / f"{module}.py" in given:
            raise InputError(
                f"{lesson.where('given')}: {module}.py has tasks, so it cannot be given: "
                "its solutions would go out."
            )
