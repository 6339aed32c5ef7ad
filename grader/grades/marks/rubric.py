"""rubrics.toml: for each question that a person marks, the items that a mark is made of."""

import tomllib
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import msgspec
import tomlkit
from msgspec import Meta

from ...errors import InputError
from ...files import write_atomically
from ..tables import read_text

FILE = "rubrics.toml"
# The lesson's own, as they were when the class was graded.
FROM_LESSON = Path("marks", "lesson-rubrics.toml")
Points = Annotated[float, Meta(ge=-1e6, le=1e6)]

_HEADER = """\
# The rubrics for this class. Change an item's points or words here and run `grader report`:
# every grade that uses the item follows. Marks refer to an item by the name before its `=`.
"""


class Item(msgspec.Struct, forbid_unknown_fields=True):
    points: Points
    # The student reads this.
    says: Annotated[str, Meta(pattern=r"\S")]


class Rubric(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    question: str = ""
    # For the markers alone.
    guide: str = ""
    # The items' points are scaled from this to what the question is worth. Without it they count as written.
    out_of: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    items: dict[str, Item] = {}

    def scaled(self, worth: float) -> dict[str, Item]:
        factor = worth / self.out_of if self.out_of else 1
        return {id: Item(item.points * factor, item.says) for id, item in self.items.items()}


# For a question that has no rubric.
PLAIN = Rubric(out_of=1, items={"full": Item(1, "Accepted."), "none": Item(0, "Not accepted.")})


def keep_lesson_rubrics(out: Path, lesson_folder: Path) -> None:
    """So that marking needs the output folder alone."""
    source, copy = lesson_folder / FILE, out / FROM_LESSON
    if source.is_file():
        write_atomically(copy, source.read_bytes())


def read_rubrics(path: Path) -> dict[str, Rubric]:
    """The rubrics by the bare name of a task or an explanation. A missing file has none."""
    if not path.is_file():
        return {}
    try:
        tables = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML. {error}.") from None
    rubrics = {}
    for name, table in tables.items():
        try:
            rubrics[name.rpartition(".")[2]] = msgspec.convert(table, Rubric)
        except msgspec.ValidationError as error:
            raise InputError(
                f"{path}: in [{name}]: {error}. A rubric is a table [NAME], without the module, and "
                'under [NAME.items] each line reads: id = { points = 1, says = "Words for the student." }'
            ) from None
    return rubrics


def misnamed(rubrics: Collection[str], questions: Iterable[str], is_lessons: bool = False) -> list[str]:
    """A sentence on each rubric that fits no question. The lesson's may be those of another part."""
    names, file = {id.rpartition(".")[2] for id in questions}, f"The lesson's {FILE}" if is_lessons else FILE
    bare = {name.casefold(): name for name in names if name not in rubrics}
    near = {name: get_close_matches(name.casefold(), bare, 1, 0.85) for name in rubrics if name not in names}
    return [
        f"{file} has [{name}], which is no task or explanation here."
        + "".join(f" Did you mean [{bare[each]}]?" for each in meant)
        for name, meant in near.items()
        if meant or not is_lessons
    ]


def adopt_rubrics(out: Path, lesson: dict[str, Rubric], worths: dict[str, float]) -> dict[str, Rubric]:
    """Copy the lesson's rubrics for these questions into the output folder, in their real points.

    A rubric that is there already is the instructor's, and stays as it is. Returns all that are there.
    """
    path = out / FILE
    present = read_rubrics(path)
    new = (name for name in worths if name in lesson and name not in present)
    if text := "".join(_as_toml(name, lesson[name], worths[name]) for name in new):
        write_atomically(path, (read_text(path) if path.exists() else _HEADER) + text)
    return read_rubrics(path)


def _as_toml(name: str, rubric: Rubric, worth: float) -> str:
    table: dict[str, Any] = {"question": rubric.question, "guide": rubric.guide}
    if out_of := worth or rubric.out_of:
        table["out_of"] = out_of
    table["items"] = {
        id: tomlkit.value(f"{{ points = {item.points:g}, says = {tomlkit.string(item.says).as_string()} }}")
        for id, item in rubric.scaled(out_of or 0).items()
    }
    return "\n" + tomlkit.dumps({name: table})
