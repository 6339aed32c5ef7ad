"""A regrade keeps the verdicts that cannot have changed, and gives what a whole new grading gives."""

import copy
import random

import pytest

from grader.grading.grader import Grader
from grader.lesson import load_lesson

from ..support import small

HIDDEN = "tests/hidden/test_vectors.py"
STRICTER = """

@check("vectors.row_lengths")
def test_row_lengths_of_huge_rows(student):
    import torch
    student.agrees({"x": torch.full((1, 2), 1000.0)})
"""
# What is appended to a file or replaced in it, and the tasks that a right submission must run again.
EVERY = {"row_lengths", "unit_rows", "affine", "cosines"}
EDITS = {
    "a test": (HIDDEN, "", STRICTER, {"row_lengths", "unit_rows"}),
    "points": ("lesson.toml", "points = 2", "points = 5", {"row_lengths"}),
    "a helper": ("tests/public/inputs.py", "", "# another word\n", EVERY),
    "the reference": ("solutions/layers.py", "", "# another word\n", EVERY),
    "the limits": ("lesson.toml", "", "\n[limits]\ncpu_seconds = 7\n", EVERY),
    "a test with side effects": (HIDDEN, "", "\nimport math\nmath.sqrt(4)\n", EVERY),
}
SLIPS = [
    ("torch.sqrt((x * x).sum(1))", "torch.sqrt((x * x).sum(1)).clamp(max=500)"),
    ("torch.sqrt(", "torch.abs("),
    ("x / row", "x * row"),
    ("W.T + b", "W.T - b"),
    ("unit_rows(y).T", "y.T"),
    ("def affine", "def unused"),
]


def edited(folder, name=None):
    small.copy_lesson(folder)
    manifest = folder / "lesson.toml"
    manifest.write_text(manifest.read_text().removesuffix("\n[limits]\n"))
    if name:
        file, old, new, _ = EDITS[name]
        text = (folder / file).read_text()
        (folder / file).write_text(text.replace(old, new, 1) if old else text + new)
    return Grader(load_lesson(folder))


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    with edited(tmp_path_factory.mktemp("before") / "lesson") as grader:
        yield grader


@pytest.fixture(scope="module")
def stricter(tmp_path_factory):
    with edited(tmp_path_factory.mktemp("stricter") / "lesson", "a test") as grader:
        yield grader


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_reaches_the_tasks_that_depend_on_it(before, tmp_path, name):
    with edited(tmp_path / "lesson", name) as after:
        changed = {id.partition(".")[2] for id, key in after.task_keys.items() if key != before.task_keys[id]}
    assert changed == EDITS[name][3]


def test_only_those_tasks_run_again(before, stricter):
    earlier = before.grade(small.submission())
    stricter.attempts.clear()
    stricter.grade(small.submission(), earlier=earlier)
    assert set(stricter.attempts) == {"vectors.row_lengths", "vectors.unit_rows"}


def work(slips):
    texts = [small.VECTORS, small.LAYERS]
    for old, new in slips:
        texts = [text.replace(old, new) for text in texts]
    return small.submission(*texts)


# Not drawn by hypothesis, which the grader itself is running.
@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(n, marks=pytest.mark.long) for n in range(5, 40))]
)
def test_a_partial_regrade_equals_a_full_one(before, stricter, seed):
    chance = random.Random(seed)
    slips, handed_in_again = chance.sample(SLIPS, chance.randint(1, 3)), chance.random() < 0.3
    earlier, now = before.grade(work(slips)), work(slips[1:] if handed_in_again else slips)
    assert stricter.grade(now, earlier=copy.deepcopy(earlier)) == stricter.grade(now)


def test_a_task_is_graded_again_when_one_that_it_builds_on_begins_to_fail(before, stricter):
    now = work(SLIPS[:1])
    earlier = before.grade(now)
    assert earlier.score == 10
    assert small.task(stricter.grade(now, earlier=earlier), "cosines").stand_ins == ["vectors.row_lengths"]


def test_a_check_in_a_new_file_reaches_its_own_task_alone(before, tmp_path):
    edited(tmp_path / "lesson").close()
    check = '"""One more."""\nimport torch\nfrom grader.kit.api import same\n'
    (tmp_path / "lesson/tests/hidden/test_more.py").write_text(
        check + 'same("vectors.unit_rows", torch.ones(1, 2), name="takes ones")\n'
    )
    with Grader(load_lesson(tmp_path / "lesson")) as after:
        assert [id for id, key in after.task_keys.items() if key != before.task_keys[id]] == [
            "vectors.unit_rows"
        ]


def test_a_file_of_checks_that_is_moved_among_the_hidden_ones_begins_to_count(tmp_path):
    root = small.copy_lesson(tmp_path / "lesson").root
    public, hidden, now = root / "tests/public", root / "tests/hidden", work(SLIPS[:1])
    # With these names, the files stay in the same order.
    (public / "test_vectors.py").rename(public / "test_y.py")
    (public / "test_x.py").write_text("from grader.kit.api import check\n" + STRICTER)
    with Grader(load_lesson(root)) as grader:
        earlier = grader.grade(now)
    (public / "test_x.py").rename(hidden / "test_x.py")
    with Grader(load_lesson(root)) as grader:
        assert grader.grade(now, earlier=earlier).score == grader.grade(now).score < earlier.score


def run_again(grader, first, second):
    """Return the tasks that are run for the second hand-in, whose result must be that of a first grading."""
    earlier = grader.grade(first)
    grader.attempts.clear()
    result = grader.grade(second, earlier=earlier)
    names = {id.partition(".")[2] for id in grader.attempts}
    assert result == grader.grade(second)
    return names


WRONG = small.LAYERS.replace("W.T + b", "W.T - b")
# `affine` hands its work to `shift`, in some way.
SHIFT = small.LAYERS.replace("x @ W.T + b", "{}(x @ W.T, b)") + "def shift(y, b):\n    return y + b\n{}\n"


@pytest.mark.parametrize(
    ("first", "second", "again"),
    [
        (work([]), work(SLIPS[3:4]), {"affine"}),
        (work([]), work(SLIPS[2:3]), {"unit_rows", "cosines"}),
        (work([]), small.submission(layers="# A note.\n\n" + small.LAYERS), set()),
        (work(SLIPS[3:4]), work(SLIPS[3:5]), {"cosines"}),
        (small.submission(layers=WRONG), small.submission(layers="\n" + WRONG), {"affine"}),
        (work([]), small.submission(layers=small.LAYERS + "torch.sqrt = torch.abs\n"), EVERY),
    ],
    ids=["one function", "its users", "a comment", "a kept failure", "moved lines", "top-level code"],
)
def test_a_resubmission_runs_only_what_its_change_can_reach(before, first, second, again):
    assert run_again(before, first, second) == again


@pytest.mark.parametrize(
    ("call", "tail"),
    [
        ("shift", ""),
        ("move", "move = shift"),
        ("move", "from .layers import shift as move"),
        ("globals()['sh' + 'ift']", ""),
        ("WAYS[0]", "WAYS = [shift]"),
        ("Ways().go", "class Ways:\n    def go(self, *both):\n        return shift(*both)"),
        ("move", "def move(y, b, way=shift):\n    return way(y, b)"),
        ("shi\ufb05", "def shist(*both):\n    return shift(*both)"),
    ],
)
def test_a_changed_helper_counts_however_it_is_reached(before, call, tail):
    right = SHIFT.format(call, tail)
    wrong = small.submission(layers=right.replace("y + b", "y - b"))
    assert before.grade(small.submission(layers=right)).score == 10
    assert "affine" in run_again(before, small.submission(layers=right), wrong)


@pytest.mark.parametrize("filler", ["a = 1; b = 2\n", "#" * 200_000 + "\n", "c = oops(\n"], ids=len)
def test_code_that_is_not_taken_apart_counts_for_every_task(before, filler):
    first, second = (small.submission(layers=layers + filler) for layers in (small.LAYERS, WRONG))
    assert run_again(before, first, second) == EVERY


def test_a_task_that_a_script_uses_counts_though_needs_leaves_it_out(tmp_path):
    edited(tmp_path / "lesson").close()
    (tmp_path / "lesson/tests/hidden/test_more.py").write_text(
        "from grader.kit.api import same, script\n"
        'same("layers.affine", script("row_lengths(affine(torch.ones(1, 2), torch.eye(2), torch.ones(2)))"))'
    )
    with Grader(load_lesson(tmp_path / "lesson")) as grader:
        assert "affine" in run_again(grader, work([]), work(SLIPS[1:2]))
