"""A lesson of the shape that many courses have: a forward pass hands a cache to a backward pass.

Every submission here is synthetic.
"""

import textwrap

import pytest

from grader.grades.arithmetic import make_grade
from grader.grades.policy import Policy
from grader.grading.grader import Grader
from grader.intake.submission import Submission
from grader.kit.loader.definitions import definitions_in
from grader.report.summary import Summary
from grader.verify.trials import Trial, run_trial

from ..support.authoring import Draft
from ..support.small import statuses, task

NEEDS = 'needs = ["net.forward"]'
LESSON = {
    "lesson.toml": f"""
        name = "net"
        title = "Net"
        arrays = "numpy"
        tasks = [
            {{ id = "net.forward", points = 2 }},
            {{ id = "net.backward", points = 2, {NEEDS} }},
            {{ id = "net.input_gradient", points = 2 }},
            {{ id = "net.Square.apply", points = 1 }},
            {{ id = "net.Square.slope", points = 1 }},
        ]
    """,
    "solutions/net.py": """
        import numpy as np

        def forward(x, W, b):
            # BEGIN SOLUTION
            return x @ W + b, (x, W)
            # END SOLUTION

        def backward(dout, cache):
            # BEGIN SOLUTION
            x, W = cache
            return dout @ W.T, x.T @ dout
            # END SOLUTION

        def input_gradient(x, W, b):
            "Leave x unchanged."
            # BEGIN SOLUTION
            out, cache = forward(x, W, b)
            return backward(out, cache)[0]
            # END SOLUTION

        class Square:
            def apply(self, x):
                # BEGIN SOLUTION
                self.x = x
                return x * x
                # END SOLUTION

            def slope(self):
                # BEGIN SOLUTION
                return 2 * self.x
                # END SOLUTION
    """,
    "tests/public/probes.py": """
        import numpy as np

        def both(task, x, W, b):
            out, cache = task["forward"](x, W, b)
            return task(np.cos(np.arange(out.size)).reshape(out.shape), cache)
    """,
    **{
        f"tests/{side}/test_net.py": f"""
            from grader.kit.api import check, listed, same, script
            from ..public import probes

            def layer(numbers, n):
                return {{"x": numbers(n, 3), "W": numbers(3, 2), "b": numbers(2)}}

            CASES = listed(layer, n={rows})

            @check("net.forward", CASES)
            def test_forward_gives_the_output(student, case):
                assert abs(student(**case)[0] - (case["x"] @ case["W"] + case["b"])).max() < 1e-5

            @check("net.backward", CASES)
            def test_backward_gives_the_gradients(student, case):
                student.agrees(case, probes.both)

            same("net.input_gradient", CASES)
            same("net.Square.apply", script("Square().apply(x)", x={rows}[0] + 2.5))
            same("net.Square.slope", script("s = Square(); s.apply(x); s.slope()", x={rows}[0] + 2.5))
        """
        for side, rows in {"public": [1, 2], "hidden": [4, 5]}.items()
    },
}
PARTS = {
    "out": "x @ W + b",
    "cache": '{"W": W, "x": x}',
    "unpack": 'x, W = cache["x"], cache["W"]',
    "dW": "x.T @ dout",
    "keep": "self.kept = x",
    "square": "x * x",
    "slope": "2 * self.kept",
}
WORK = """import numpy as np
def forward(x, W, b):
    out = {out}
    return out, {cache}
def backward(dout, cache):
    {unpack}
    return dout @ W.T, {dW}
def input_gradient(x, W, b):
    return backward(*forward(x, W, b))[0]
class Square:
    def apply(self, x):
        {keep}
        return {square}
    def slope(self):
        return {slope}
"""


def write_lesson(root):
    draft = Draft(root, source=None)
    for name, text in LESSON.items():
        draft.write(name, textwrap.dedent(text))
    return draft


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with Grader(write_lesson(tmp_path_factory.mktemp("net") / "lesson").load()) as opened:
        yield opened


@pytest.fixture
def grade(grader):
    def run(after="", student="s1", **parts):
        text = WORK.format(**PARTS | parts) + after
        return grader.grade(Submission(student=student, modules={"net": [("net.py", text)]}), explain=False)

    return run


def unpassed(result):
    return {name: status for name, status in statuses(result).items() if status != "passed"}


def is_blank(result):
    return make_grade(result, [], Policy()).final is None


MINUS = {"out": "x @ W - b"}
VERDICTS = {
    "right, in a form of its own": ({}, {}),
    "a wrong output beside a sound cache": (MINUS, {"forward": "failed"}),
    "a wrong backward pass": ({"dW": "-x.T @ dout"}, {"backward": "failed"}),
    "both wrong": (MINUS | {"dW": "-x.T @ dout"}, {"forward": "failed", "backward": "failed"}),
    "a fault that reaches a cache of the reference's form": (
        MINUS | {"cache": "(-x, W)", "unpack": "x, W = cache"},
        {"forward": "failed"},
    ),
    "a fault that reaches a cache of its own form": (
        MINUS | {"cache": '{"W": W, "x": -x}'},
        {"forward": "failed", "backward": "needs_review"},
    ),
    "a wrong method that keeps its own attribute": ({"square": "x + x"}, {"Square.apply": "failed"}),
    "two wrong methods": (
        {"square": "x + x", "slope": "self.kept"},
        {"Square.apply": "failed", "Square.slope": "failed"},
    ),
    "a fault that reaches an attribute": (
        {"keep": "x = self.kept = x + 1"},
        {"Square.apply": "failed", "Square.slope": "needs_review"},
    ),
    "right on the hidden inputs alone": ({"out": "x @ W + b * (len(x) > 1)"}, {"forward": "failed"}),
}


@pytest.mark.parametrize("case", VERDICTS)
def test_a_fault_costs_its_own_task_or_a_person_is_asked(grade, case):
    parts, wanted = VERDICTS[case]
    result = grade(**parts)
    assert unpassed(result) == wanted
    assert result.score < result.max_score or not wanted
    is_held = "needs_review" in wanted.values()
    assert ["cannot be judged apart" in sentence for sentence in result.attention] == [True] * is_held
    assert is_blank(result) == is_held


def test_one_students_failure_does_not_change_what_the_next_is_held_to(grader, grade):
    for answers in grader.suite.answers.values():
        answers.clear()
    assert unpassed(grade(**MINUS, dW="dout @ dout")) == {"forward": "failed", "backward": "failed"}
    assert unpassed(grade()) == {}


def test_a_pair_that_cannot_run_loses_points(grade):
    result = grade(cache="None", unpack="x, W = cache")
    assert (unpassed(result), task(result, "backward").score) == ({"backward": "failed"}, 0)
    assert "The fault may lie in either" in result.attention[0]


def test_a_fault_in_the_output_does_not_excuse_a_pair_that_cannot_run(grade):
    result = grade(**MINUS, cache="(x, W, b)", unpack="x, W = cache")
    assert unpassed(result) == {"forward": "failed", "backward": "needs_review"}


def test_a_cache_of_the_references_form_is_wrong_for_a_backward_pass_with_its_own(grade):
    result = grade("def input_gradient(x, W, b):\n    return backward(x @ W + b, (x, W))[0]")
    assert unpassed(result) == {"input_gradient": "failed"}


def test_a_rule_that_the_lesson_does_not_ask_for_is_a_note(grade):
    result = grade(out="x @ W + b; b += 1")
    assert result.score == result.max_score
    assert "leaves its arguments unchanged" in task(result, "forward").message


def test_a_rule_that_the_docstring_states_costs_a_quarter(grade):
    again = "def input_gradient(x, W, b):\n    dx = (x @ W + b) @ W.T\n    {} += 1\n    return dx"
    assert [task(grade(again.format(name)), "input_gradient").score for name in "xW"] == [1.5, 2]


def test_a_misspelt_def_does_not_cost_the_function_above_it(grade):
    assert unpassed(grade(dW="x.T @ dout\ndf helper(x):\n    return x")) == {}


def test_a_courses_own_starter_is_not_started(grade):
    result = grade("def backward(dout, cache):\n    dx = dW = None\n    pass\n    return dx, dW\n")
    assert unpassed(result) == {}, "a spare copy of the starter undoes nothing"
    assert unpassed(grade(out="cache = None; pass", cache="cache", unpack="x, W = cache")) == {
        "forward": "not_started"
    }


BLANK = [
    "pass",
    "...",
    "return",
    "return NotImplemented",
    "return ''",
    "raise Exception('to do')",
    "assert False, 'write me'",
    "'*** YOUR CODE HERE ***'; util.raiseNotDefined()",
    "out = None; pass; cache = (x, w); return out, cache",
    "a, b = x; dx, dw = None, None; return dx, dw",
    "loss = 0.0; dW = np.zeros_like(w); pass; return loss, dW",
    "n = x.shape[0]; y = ...; return y",
    "return 0  # TODO",
    "return x  # replace this line",
    "### START CODE HERE ###\n    return A",
    "eps = w.get('eps', 1e-5); out = None\n    if w['mode'] == 'train':\n        pass\n    return out",
]
ATTEMPTS = [
    "return 0",
    "return x",
    "return 76  # TODO",
    "x @ w",
    "out = None; pass; out = x[::-1]; return out, None",
    "dx = None; dw = x.T.dot(w); return dx, dw",
    "out = np.zeros(2); out[0] = x; return out  # TODO",
    "x[0] = w",
]


@pytest.mark.parametrize("body", BLANK + ATTEMPTS)
def test_starter_code_is_told_from_an_attempt(body):
    [found] = definitions_in("a.py", f"def f(x, w):\n    'Fill this in.'\n    {body}\n")
    assert found.is_blank() == (body in BLANK)


@pytest.mark.parametrize(
    "line, words",
    [
        ("list(xrange(3))", "Python 2 or an older library (xrange)"),
        ("np.product(x)", "older library (product)"),
        ("__import__('torch').ones(1).to('mps')", "a GPU"),
        ("__import__('torch').ones(1, device='cuda')", "a GPU"),
        ("print 'W'", "Python 2"),
        ("np.zeros(4 / 2); list(xrange(3))", "Python 2"),
    ],
)
def test_what_this_machine_lacks_holds_the_task(grade, line, words):
    result = grade(keep=f"self.kept = x; {line}")
    assert words in result.attention[-1]
    assert (task(result, "Square.apply").status, is_blank(result)) == ("needs_review", True)


def test_an_error_that_many_share_is_one_entry(grade, tmp_path):
    summary = Summary(tmp_path, Policy())
    for error in ["xrange(2)", "helper(x)", "np.ones(2) @ np.ones(3)"]:
        result = grade(slope=error)
        for number in range(3):
            result.student = f"{error[0]}{number}"
            own = make_grade(result, [], Policy())
            own.owner = result.student
            summary.add(own)
    summary.share_errors()
    old, missing = summary.attention.pop("shared error")
    assert "(xrange) (x0, x1, x2)" in old.text and old.settle.count("net.Square.slope") == 3
    assert "name 'helper' is not defined (h0, h1, h2)" in missing.text
    assert not summary.attention


def test_verify_asks_for_what_a_probe_needs(grader, tmp_path):
    assert run_trial(grader, Trial("reference")).misses == []
    draft = write_lesson(tmp_path / "lesson")
    draft.edit("lesson.toml", f", {NEEDS}", "")
    with Grader(draft.load()) as careless:
        [miss] = run_trial(careless, Trial("reference")).misses
    assert NEEDS in miss
