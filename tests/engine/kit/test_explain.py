"""Each kind of evidence that explain() draws on, with the default lesson's public checks, in this process."""

import sys
import textwrap

import pytest
import torch

from grader.grading.recording import recording
from grader.grading.suite import Suite
from grader.kit.checks.attempt import Attempt, attempt
from grader.kit.diagnosis import repair
from grader.kit.diagnosis.explain import explain
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.lesson.catalogue import with_definition


@pytest.fixture(scope="module")
def suite():
    return Suite(load_lesson(DEFAULT_LESSON))


def fail(error):
    raise error


class Answer:
    """A wrong answer, whose lines that should be shown end in `# here`."""

    def __init__(self, suite, name, code):
        self.task = task = next(task for task in suite.tasks if task.name == name)
        source = with_definition(suite.solutions[task.module], name, textwrap.dedent(code))
        self.marked = {number for number, line in enumerate(source.split("\n"), 1) if line.endswith("# here")}
        self.recorded = recording(suite, task)
        self.work = suite.trusted_work(suite.sources() | {task.module: [(f"{task.module}.py", source)]})
        self.ask = suite.asker(self.work, task)
        checks, student = suite.checks_of(task, "public"), suite.student(task, self.ask, "public")
        self.made = attempt(checks, student, every_case=True)

    def explain(self):
        return explain(self.task, self.made, self.ask, self.recorded, on_error=fail)


LSTM = """
def lstm_cell(x, h, c, W_f, W_i, W_c, W_o, b_f, b_i, b_c, b_o):
    v = torch.cat((h, x))
    keep, admit = (W_f @ v + b_f).sigmoid(), (W_i @ v + b_i).sigmoid()
    new = torch.nn.functional.softsign(W_c @ v + b_c)  # here
    c = keep * c + admit * new
    return (W_o @ v + b_o).sigmoid() * c.tanh(), c
"""
TRAINING = """
def train_reader(model, x, target, steps=400, lr=0.005):
    adam = torch.optim.Adam(model.parameters(), lr=lr)
    for _ in range(steps):
        loss = nn.functional.binary_cross_entropy_with_logits(model(x), target){}
        adam.step()
        loss.item()
"""
CASES = {
    "an error, with shapes and the line that causes it": (
        "rnn_forward",
        """
        def rnn_forward(xs, W_xh, W_hh, b):
            h = torch.zeros(xs.shape[1])  # here
            for x in xs:
                h = torch.tanh(W_xh @ x + W_hh @ h + b)  # here
            return h
        """,
        "W_hh (2, 2) and h (1,)",
    ),
    "an error inside a task that passes": (
        "with_spectral_radius",
        """
        def with_spectral_radius(W, radius):
            return W * radius / spectral_radius(W[0])  # here
        """,
        "with the shapes W (2, 2)",
    ),
    "the first NaN": (
        "gradient_after",
        """
        def gradient_after(W, steps):
            g = torch.linalg.matrix_power(W.T, steps).sum(1)
            root = torch.sqrt(-(g**2).sum())  # here
            return float(root * 2)
        """,
        "first NaN",
    ),
    "a cut gradient": (
        "gru_cell",
        """
        def gru_cell(x, h, W_z, W_r, W_h):
            z, r = torch.sigmoid(W_z @ torch.cat([h, x])), torch.sigmoid(W_r @ torch.cat([h, x]))
            new = torch.tensor((W_h @ torch.cat([r * h, x])).tolist())  # here
            return (1 - z) * h + z * new.tanh()
        """,
        "gradient is cut",
    ),
    "an argument changed through NumPy": (
        "with_spectral_radius",
        """
        def with_spectral_radius(W, radius):
            view = W.numpy()
            view *= radius / spectral_radius(W)  # here
            return W.clone()
        """,
        "writes into an argument",
    ),
    "a forbidden function under another name": (
        "clip_gradients",
        """
        def clip_gradients(parameters, max_norm):
            helper = torch.nn.utils.clip_grad_norm_
            norm = helper(list(parameters), max_norm)  # here
            return float(norm)
        """,
        "ready-made",
    ),
    "gradients that are never cleared": (
        "train_reader",
        TRAINING.format("  # here\n        loss.backward()  # here"),
        "still there",
    ),
    "gradients that are cleared too soon": (
        "train_reader",
        TRAINING.format("\n        loss.backward()\n        model.zero_grad()  # here"),
        "clears the gradients after backward()",
    ),
    "a repair in a helper": (
        "rotation",
        """
        def turned(degrees):
            return degrees * math.pi / 360  # here

        def rotation(degrees):
            z = complex(math.cos(turned(degrees)), math.sin(turned(degrees)))
            return torch.tensor([[z.real, -z.imag], [z.imag, z.real]])
        """,
        "makes every public check pass",
    ),
    "a repair of a class that calls super()": (
        "Forecaster",
        """
        class Forecaster(nn.Module):
            def __init__(self, hidden=32):
                super().__init__()
                self.lstm = nn.LSTM(1, hidden, batch_first=True)
                self.head = nn.Linear(hidden, 1)

            def forward(self, X):
                return self.head(self.lstm(X)[0][:, 0])  # here
        """,
        "makes every public check pass",
    ),
    "a repair among edits that never end": (
        "bound",
        """
        def bound(max_gate, steps):
            product, done = 1.0, 0
            while done < steps:
                product = product + max_gate  # here
                done += 1
            return product
        """,
        "makes every public check pass",
    ),
    "a changed signature": (
        "is_eigenpair",
        """
        def is_eigenpair(W, v):  # here
            return True
        """,
        "It must be is_eigenpair(W, lam, v, tol=0.0001).",
    ),
    "arguments in another order": (
        "rnn_parameter_count",
        """
        def rnn_parameter_count(n_h, n_x):  # here
            return n_h * (n_x + n_h + 1)
        """,
        "It must be rnn_parameter_count(n_x, n_h).",
    ),
}


@pytest.mark.parametrize(("name", "code", "fact"), CASES.values(), ids=CASES)
def test_the_marked_lines_are_shown_with_their_fact(suite, name, code, fact):
    answer = Answer(suite, name, code)
    account = answer.explain()
    assert {place.line for place in account.places} == answer.marked
    assert {place.label for place in account.places} == {f"{answer.task.module}.py"}
    assert fact in account.fact


def test_checkpoints_are_matched_by_value_and_name_the_step_that_no_edit_mends(suite):
    answer = Answer(suite, "lstm_cell", LSTM)
    account = answer.explain()
    assert account.places[0].line in answer.marked
    assert "the forget gate, the input gate and the output gate right" in account.fact
    assert "never computes is the candidate." in account.fact
    # The gradients are wrong only because the values are.
    assert len(answer.made.failures) == 2 and account.also_failing == []


def test_a_graded_failure_that_raises_is_shown_beside_what_the_public_cases_say(suite):
    code = """
    def sliding_windows(series, window):
        rows = []
        for start in range(len(series) - window - 1):  # here
            rows.append(series[start : start + window + 1, None])
        table = torch.stack(rows)  # here
        return table[:, :-1], table[:, -1]
    """
    answer = Answer(suite, "sliding_windows", code)
    task = answer.task
    check, student = suite.checks_of(task, "hidden")[0], suite.student(task, answer.ask, "hidden")
    graded = Attempt([(check, check.try_case(student, {"series": torch.arange(3.0), "window": 2}))])
    assert graded.failures[0][1].raised and not answer.made.failures[0][1].raised
    account = explain(task, answer.made, answer.ask, answer.recorded, graded, on_error=fail)
    assert {place.line for place in account.places} == answer.marked


def test_a_second_fault_is_still_listed(suite):
    code = """
    def with_spectral_radius(W, radius):
        W *= radius
        return W
    """
    assert Answer(suite, "with_spectral_radius", code).explain().also_failing == [
        "leaves its arguments unchanged"
    ]


def test_nothing_is_shown_where_many_lines_are_equally_suspect(suite):
    code = """
    def spectral_radius(W):
        a = W.diagonal().cumsum(0)
        b = a.sort().values.exp()
        c = torch.outer(b, a).trace()
        d = torch.atan(c) + W.det()
        return float(torch.hypot(d, c))
    """
    assert Answer(suite, "spectral_radius", code).explain().places == []


def test_the_search_leaves_the_code_its_data_and_the_tracing_as_they_were(suite, capsys):
    code = """
    START = torch.ones(2)

    def length_after(x, degrees, n):
        print("called")
        total = START
        total = total * x.abs().max()
        return float(total.mul(n).prod())
    """
    answer = Answer(suite, "length_after", code)
    function, tracing = answer.work.find("length_after"), sys.gettrace()
    before = function.__code__, set(function.__globals__)
    capsys.readouterr()
    answer.explain()
    assert (function.__code__, set(function.__globals__)) == before and sys.gettrace() is tracing
    assert torch.equal(function.__globals__["START"], torch.ones(2))
    assert capsys.readouterr().out == ""


def test_an_edit_that_hands_lapack_a_nan_does_not_crash_the_process(suite):
    code = """
    def spectral_radius(W):
        return torch.linalg.eigvals(W).abs().median().atan().item()  # here
    """
    answer = Answer(suite, "spectral_radius", code)
    assert {place.line for place in answer.explain().places} == answer.marked


def test_code_that_writes_files_is_not_run_again(suite, tmp_path):
    code = f"""
    def rnn_parameter_count(n_x, n_h):
        with open({str(tmp_path / "calls")!r}, "a") as log:
            log.write("x")
        return n_h * (n_x + n_h)
    """
    answer = Answer(suite, "rnn_parameter_count", code)
    calls = (tmp_path / "calls").read_text()
    assert answer.explain().places == [] and (tmp_path / "calls").read_text() == calls


def test_the_search_is_bounded_by_a_count_and_so_always_asks_the_same(suite, monkeypatch):
    answer, counts = Answer(suite, "lstm_cell", LSTM), []
    ask = answer.ask
    for budget in (10_000, 10_000, 40_000):
        monkeypatch.setattr(repair, "BUDGET", budget)
        asked = []
        answer.ask = lambda probe, case, asked=asked: asked.append(probe) or ask(probe, case)
        answer.explain()
        counts.append(len(asked))
    assert counts[0] == counts[1] < counts[2]


def test_a_recording_holds_no_value_that_its_check_keeps_back(suite):
    for name in ("eigenpairs", "characteristic_polynomial", "tenth_power", "rotation_findings"):
        task = next(task for task in suite.tasks if task.name == name)
        assert recording(suite, task)["calls"] == {}
