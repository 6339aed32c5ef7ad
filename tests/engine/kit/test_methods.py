"""Loading tasks that are methods of one class."""

import pytest

from grader.kit.loader.outline import TaskOutline
from grader.kit.loader.work import Options, Work

CLASS = '''
class Box(dict):
    def __init__(self, size):
        self.size = size

    def double(self):
        {double}

    @property
    def area(self):
        """The area."""
        side = self.double().size
        {area}
'''
GAP = 'raise NotImplementedError("shapes.Box.area")'
DOUBLE, AREA = "return Box(2 * self.size + super().__len__())", "return side**2"
TASKS = [
    TaskOutline("shapes.Box.double"),
    TaskOutline("shapes.Box.area", starter=CLASS[CLASS.index("    @property") :].format(area=GAP)),
]


def work(double=GAP, area=GAP, more="", module="shapes", **options):
    source = CLASS.format(double=double, area=area) + more
    return Work({module: [("shapes.py", source)]}, TASKS, Options(**options))


def started(loaded):
    return [task.name for task in TASKS if loaded.is_started(task.name)]


@pytest.mark.parametrize("module", ["shapes", "__notebook__"])
def test_each_method_is_started_on_its_own(module):
    assert started(work(area="raise NotImplementedError()", module=module)) == []
    assert started(work(double=DOUBLE, module=module)) == ["Box.double"]
    assert started(work(area=AREA, module=module)) == ["Box.area"]


def test_a_method_can_be_added_to_the_class_later():
    assert started(work(more="Box.double = lambda self: Box(2 * self.size)\n")) == ["Box.double"]


def test_a_spare_copy_of_the_stub_does_not_undo_the_work():
    assert started(work(double=DOUBLE, more=CLASS.format(double=GAP, area=GAP))) == ["Box.double"]


@pytest.mark.parametrize(("broken", "kept", "line"), [("double", "area", 7), ("area", "double", 13)])
def test_a_syntax_error_costs_its_own_method_only(broken, kept, line):
    loaded = work(**{"double": DOUBLE, "area": AREA, broken: "return 2 +"})
    assert started(loaded) == [f"Box.{kept}"]
    assert f"shapes.py, line {line}" in str(loaded.obstacle(f"Box.{broken}"))


def test_a_stand_in_builds_objects_of_the_students_class():
    stand_in = work(double=DOUBLE).find("Box.double")
    box = work(double="return None", area=AREA, stand_ins={"Box.double": stand_in}).find("Box")
    assert type(box(3).double()) is box
    assert box(3).area == 36


def test_a_class_that_is_missing_comes_with_its_stand_in():
    options = Options(stand_ins={"Box.double": work(double=DOUBLE).find("Box.double")})
    source = "from .shapes import Box\ndef size():\n    return Box(2).double().size"
    user = Work({"use": [("use.py", source)]}, TASKS, options)
    assert user.find("size")() == 4


def test_a_method_that_slipped_out_of_its_class_is_noticed():
    loaded = work(more="def double(self):\n    return self\n")
    assert list(loaded.strays(["Box.double", "Box.area"])) == ["Box.double"]
