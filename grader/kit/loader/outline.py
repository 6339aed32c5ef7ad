"""What everybody may know of a lesson: nothing here is an answer."""

from dataclasses import dataclass, field
from typing import Any

PACKAGE = "exercises"
NOTEBOOK = "__notebook__"


@dataclass
class TaskOutline:
    id: str
    parameters: list[str] = field(default_factory=list)
    defaults: dict[str, Any] = field(default_factory=dict)
    needs: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    revisit: str = ""
    form_only: bool = False
    # The strings in the task's module that students fill with their own words.
    explanations: list[str] = field(default_factory=list)
    points: float = 0
    # A task of another part, which students copy in. It earns nothing here.
    carried: bool = False
    # The definition as it is handed out, if that holds code: a faulty program, or one with gaps.
    starter: str = ""
    # The starter is a faulty program, and finding the fault is the task.
    planted: bool = False
    # It gets NumPy arrays where other tasks get tensors.
    numpy: bool = False
    # The arguments that it must change in place.
    updates: list[str] = field(default_factory=list)
    # Those that its docstring says to leave unchanged.
    kept: list[str] = field(default_factory=list)
    # Where the lesson asks for it: the share that it costs to change any other argument, or the signature.
    rule_cost: float = 0
    # Parameters that are passed by name, but have no default plain enough to compare.
    optional: list[str] = field(default_factory=list)
    # The earlier tasks that its ordinary tests run, as found on the solutions.
    reaches: list[str] = field(default_factory=list)
    # Its answer is a value, and no function or class.
    is_variable: bool = False
    # For a task of an nbgrader notebook: that notebook's name among the sources, and the id of its cell.
    notebook: str = ""
    cell: str = ""

    @property
    def module(self) -> str:
        """Its file in the package, without the ending."""
        return self.id.partition(".")[0]

    @property
    def home(self) -> str:
        """Its module, as that is imported."""
        return self.module.replace("/", ".")

    @property
    def name(self) -> str:
        """A function's or a class's name, or `Class.method`."""
        return self.id.partition(".")[2]

    @property
    def owner(self) -> str:
        """The top-level name that holds it: its own, or for a method that of its class."""
        return self.name.partition(".")[0]

    @property
    def tested_names(self) -> list[str]:
        """Its own name, and those of the tasks that its tests need."""
        return [id.partition(".")[2] for id in [self.id, *self.needs]]

    @property
    def required(self) -> list[str]:
        return [name for name in self.parameters if name not in self.defaults and name not in self.optional]


def builds_on(task: TaskOutline, tasks: list[TaskOutline], uses: dict[str, list[str]]) -> list[TaskOutline]:
    """Return the earlier tasks that a task's tests need, or that its code reaches by `uses`.

    Earlier ones only: two tasks that each hand the work to the other must not both be excused.
    """
    needed = [need.partition(".")[2] for need in [*task.needs, *task.reaches]]
    reached = {*needed, *(name for start in [task.name, *needed] for name in uses.get(start, []))}
    return [other for other in tasks[: tasks.index(task)] if other.name in reached]
