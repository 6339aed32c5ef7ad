"""Parts of a lesson: what each holds, what it is worth, and what goes out with it."""

import pytest

from grader.errors import InputError
from grader.lesson import load_lesson
from grader.lesson.selection import select
from grader.release.stubs import left_out_notes, stub_files
from tests.engine.support.authoring import Draft

SECOND = '\n[parts.second]\ntitle = "Layers"\nseparate = true\ntasks = ["layers"]\ngiven = ["extra.py"]\n'


@pytest.fixture
def draft(tmp_path):
    draft = Draft(tmp_path / "lesson")
    draft.append("lesson.toml", SECOND)
    draft.write("solutions/extra.py", "SIZE = 3\n")
    return draft


def own_part(draft, text, name="week1"):
    path = draft.root.parent / f"{name}.toml"
    path.write_text(text)
    return load_lesson(draft.root, str(path))


def test_a_separate_part_leaves_no_trace_in_the_default_one(draft):
    lesson = draft.load()
    assert (lesson.part, lesson.modules, lesson.explanations) == ("", ["vectors"], [])
    assert sorted(stub_files(lesson)) == ["__init__.py", "vectors.py"]
    assert left_out_notes(select(lesson)) == []


def test_any_other_part_takes_nothing_from_the_default_one(draft):
    before = draft.load().tasks
    draft.append("lesson.toml", '\n[parts.week1]\ntasks = ["row_lengths"]\ntotal = 10\n')
    assert draft.load().tasks == before
    assert [(task.name, task.points) for task in load_lesson(draft.root, "week1").tasks] == [
        ("row_lengths", 10)
    ]


def test_what_a_part_builds_on_goes_out_as_stubs_and_earns_nothing(draft):
    lesson = load_lesson(draft.root, "second")
    assert (lesson.title, lesson.modules) == ("Layers", ["layers"])
    assert [task.name for task in lesson.carried] == ["row_lengths", "unit_rows"]
    files = stub_files(lesson)
    assert files["vectors.py"] == stub_files(draft.load())["vectors.py"]
    assert files["extra.py"] == b"SIZE = 3\n"


def test_a_part_can_hand_out_solved_what_it_builds_on(draft):
    lesson = own_part(draft, 'tasks = ["layers"]\nsupply = ["vectors"]\n')
    assert lesson.carried == []
    assert b"NotImplementedError" not in stub_files(lesson)["vectors.py"]
    assert "extra.py" in stub_files(lesson)


def test_scaled_points_add_up_exactly(draft):
    lesson = own_part(draft, 'tasks = ["vectors", "affine"]\ntotal = 10\n[points]\nvectors = 1\naffine = 1\n')
    assert [task.points for task in lesson.tasks] == [3.34, 3.33, 3.33]
    assert lesson.max_score == 10


def test_a_part_of_ones_own_travels_with_the_lesson(draft, tmp_path):
    lesson = own_part(draft, 'tasks = ["vectors"]\ntotal = 7\n')
    copy = Draft(tmp_path / "copy", source=None)
    for name, content in lesson.packed().items():
        copy.write(name, content.decode())
    assert load_lesson(copy.root, lesson.part).digest() == lesson.digest()
    other = own_part(draft, 'tasks = ["vectors"]\ntotal = 8\n')
    assert len({lesson.digest(), other.digest(), draft.load().digest()}) == 3


def test_a_part_finds_its_own_prose_and_never_the_default_handout(draft):
    assert not load_lesson(draft.root, "second").prose("handout").is_file()
    draft.write("prose/second/handout.md", "second")
    assert load_lesson(draft.root, "second").prose("handout").read_text() == "second"
    assert not own_part(draft, 'tasks = ["vectors"]').prose("handout").is_file()
    draft.write("../week1/handout.md", "mine")
    assert own_part(draft, 'tasks = ["vectors"]').prose("handout").read_text() == "mine"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('title = "x"\ntasks = ["vector"]', r"week1.toml:2: .*Did you mean vectors\?"),
        ('tasks = ["vectors"]\npoints = { affine = 2 }', "week1.toml:2: this part has no task"),
        ('tasks = ["vectors"]\ntotals = 3', r"week1.toml:2: .*Did you mean total\?"),
        ('tasks = ["vectors"]\ntotal = 0.01', "worth nothing"),
        ('tasks = ["vectors"]\nseparate = true', "only a part in lesson.toml"),
        ("tasks = []", "week1.toml:1: tasks"),
        ("", "Missing the key `tasks`"),
    ],
)
def test_a_fault_in_a_parts_file_is_named(draft, text, words):
    with pytest.raises(InputError, match=words):
        own_part(draft, text)


def test_an_unknown_part_or_a_task_of_another_is_named(draft):
    with pytest.raises(InputError, match=r"Did you mean second\?"):
        load_lesson(draft.root, "Second")
    with pytest.raises(InputError, match="Add --part second"):
        draft.load().task("affine")


def test_a_parts_tasks_can_be_deleted_from_lesson_toml_like_any_others(draft):
    draft.leave_out("layers")
    assert draft.load().modules == ["vectors"]
    with pytest.raises(InputError, match="none of this part's tasks"):
        load_lesson(draft.root, "second")
    draft.edit("lesson.toml", '["layers"]', '["layer"]')
    assert "no task or module 'layer'" in draft.refusal(select, "lesson.toml", '["layer"]')


def test_the_default_part_cannot_build_on_a_separate_one(draft):
    draft.edit("lesson.toml", 'tasks = ["layers"]', 'tasks = ["row_lengths"]')
    assert "cannot be in a separate part" in draft.refusal(
        select, "lesson.toml", 'id = "vectors.row_lengths"'
    )


def test_a_repair_task_goes_out_as_its_faulty_program(draft):
    draft.write(
        "solutions/mend.py", "def mean(xs):\n    # BEGIN SOLUTION\n    n = len(xs)  # checkpoint: n\n"
    )
    draft.append("solutions/mend.py", "    return sum(xs) / n\n    # END SOLUTION\n")
    draft.append("lesson.toml", '\n[[tasks]]\nid = "mend.mean"\npoints = 1\nplanted = [["/ n", "// n"]]\n')
    assert stub_files(draft.load())["mend.py"] == b"def mean(xs):\n    n = len(xs)\n    return sum(xs) // n\n"
    draft.edit("lesson.toml", '"/ n"', '"/ m"')
    assert "occurs 0 times" in draft.refusal(select, "lesson.toml", "planted")


def test_the_shipped_lessons_default_part_is_the_first_homework_alone():
    first, second = load_lesson(), load_lesson(part="deeper")
    assert (len(first.tasks), first.max_score, len(first.modules), second.max_score) == (42, 100, 13, 100)
    own = {f"{module}.py" for module in second.modules} | set(second.parts["deeper"].given)
    assert own.isdisjoint(stub_files(first))
