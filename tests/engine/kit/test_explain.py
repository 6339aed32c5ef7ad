"""Each kind of evidence that explain() draws on, with the default lesson's public checks, in this process."""

import functools
import sys
import textwrap

import pytest
import torch

from grader.grading.suite import Suite
from grader.kit.checks.attempt import attempt
from grader.kit.checks.cases import exactly
from grader.kit.checks.check import Check
from grader.kit.diagnosis import repair
from grader.kit.diagnosis.explain import explain
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.lesson.catalogue import with_definition
from grader.release.recordings import recording


@pytest.fixture(scope="module")
def suite():
    return Suite(load_lesson(DEFAULT_LESSON))


@pytest.fixture(scope="module")
def deeper():
    return Suite(load_lesson(DEFAULT_LESSON, "deeper"))


@functools.cache
def recorded(suite, name):
    return recording(suite, next(task for task in suite.tasks if task.name == name))


class Answer:
    """A wrong answer, whose lines that should be shown end in `# here`."""

    def __init__(self, suite, name, code):
        self.task = task = next(task for task in suite.tasks if task.name == name)
        source = with_definition(suite.solutions[task.module], name, textwrap.dedent(code))
        self.marked = {number for number, line in enumerate(source.split("\n"), 1) if line.endswith("# here")}
        self.recorded = recorded(suite, name)
        self.work = suite.trusted_work(suite.sources() | {task.module: [(f"{task.module}.py", source)]})
        self.ask = suite.asker(self.work, task)
        checks, student = suite.checks_of(task, "public"), suite.student(task, self.ask, "public")
        self.made = attempt(checks, student, every_case=True)

    def explain(self):
        return explain(self.task, self.made, self.ask, self.recorded)

    def located(self):
        account = self.explain()
        assert {place.line for place in account.places} == self.marked, account.text()
        return account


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
        "shapes there are W (2, 2)",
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
            view = W.numpy()  # here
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
        "mends every case",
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
        "mends every case",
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
        "mends every case",
    ),
    "a write into a tensor that the backward pass needs": (
        "rnn_forward",
        """
        def rnn_forward(xs, W_xh, W_hh, b):
            H = torch.zeros(len(xs) + 1, len(b), dtype=xs.dtype)
            for t in range(len(xs)):
                H[t + 1] = torch.tanh(W_xh @ xs[t] + W_hh @ H[t] + b)  # here
            return H[-1]
        """,
        "backward() still needs",
    ),
    "a state that lacks its tanh, where it is made": (
        "rnn_forward",
        """
        def rnn_forward(xs, W_xh, W_hh, b):
            h = torch.zeros_like(b)
            for x in xs:
                h = W_xh @ x + W_hh @ h + b  # here
            return h
        """,
        "mends every case",
    ),
    "a value that is kept between calls": (
        "rnn_parameter_count",
        """
        total = 0

        def rnn_parameter_count(n_x, n_h):
            global total
            total += n_h * (n_x + n_h + 1)  # here
            return total
        """,
        "depends on the calls before it",
    ),
    "a seed for the global generator": (
        "memory_task",
        """
        def memory_task(length, n=2000, seed=0):
            torch.manual_seed(seed)  # here
            coin = torch.bernoulli(torch.full((n,), 0.5))
            first = torch.where(coin == 1, 1.0, -1.0).reshape(n, 1, 1)
            return torch.cat((first, torch.randn(n, length - 1, 1)), dim=1), coin
        """,
        "mends every case",
    ),
    "the only line that leads to no right value": (
        "lstm_cell",
        """
        def lstm_cell(x, h, c, W_f, W_i, W_c, W_o, b_f, b_i, b_c, b_o):
            v = torch.cat((h, x))
            c = (W_f @ v + b_f).sigmoid() * c + (W_i @ v + b_i).sigmoid() * (W_c @ v + b_c).tanh()
            h = (W_o @ v + b_o).sigmoid() * nn.functional.softsign(c)  # here
            return h, c
        """,
        "only line",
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
    account = answer.located()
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


def test_a_wrong_shape_in_a_returned_tuple_is_followed_back_to_where_it_is_made(deeper):
    code = """
    def rnn_step_backward(dh, x, h_prev, h, W_xh, W_hh):
        da = (dh * (1 - h**2))[None]
        db = da.sum(axis=0, keepdims=True)  # here
        return (da @ W_xh)[0], (da @ W_hh)[0], da.T @ x[None], da.T @ h_prev[None], db
    """
    Answer(deeper, "rnn_step_backward", code).located()


def test_an_argument_that_fails_inside_another_task_is_followed_back_from_the_call(deeper):
    code = """
    def lstm_last_states(xs, lengths, weights):
        rows = []
        for x, length in zip(xs, lengths):
            h = c = torch.zeros_like(weights["b_f"])
            for t in range(length):
                frame = x[t].squeeze()  # here
                h, c = lstm_cell(frame, h, c, **weights)  # here
            rows.append(h)
        return torch.stack(rows)
    """
    answer = Answer(deeper, "lstm_last_states", code)
    assert f"A small change to line {min(answer.marked)} avoids the error" in answer.located().fact


def test_two_faults_are_both_shown_on_weights_that_can_be_read(deeper):
    code = """
    def lstm_weights(cell):
        W = torch.cat([cell.weight_ih, cell.weight_hh], dim=1).chunk(4)  # here
        b = cell.bias_ih.chunk(4)  # here
        return dict(zip(["W_i", "W_f", "W_c", "W_o", "b_i", "b_f", "b_c", "b_o"], W + b))
    """
    account = Answer(deeper, "lstm_weights", code).located()
    assert list(account.inputs) == ["weight_ih", "weight_hh", "bias_ih", "bias_hh"] and not account.settings
    assert account.happened.startswith("W_f ")


def test_a_named_mistake_stands_without_a_clue_that_says_otherwise(suite):
    code = """
    def torch_eigenpairs(W):
        values, vectors = torch.linalg.eig(W)
        return list(zip(values.real.tolist(), vectors.real))  # here
    """
    account = Answer(suite, "torch_eigenpairs", code).located()
    assert "rows" in account.mistake
    assert "right" not in account.fact and "start looking" not in account.fact


def test_the_example_is_one_whose_difference_is_plain(suite):
    code = """
    def bptt_jacobian(hs, W_hh):
        J = torch.eye(len(W_hh))
        for h in hs:
            J = J @ (torch.diag(1 - h**2) @ W_hh)
        return J
    """
    made = Answer(suite, "bptt_jacobian", code).made
    first, shown = next(failure for _, _, failure in made.cases if failure), made.failures[0][1]
    gaps = [(item.got - item.expected).abs().max() / item.expected.abs().max() for item in (first, shown)]
    assert gaps[0] < 0.1 < gaps[1]


def test_the_call_that_is_shown_follows_the_signature_whatever_the_builders_order(suite):
    answer = Answer(suite, "is_eigenpair", "def is_eigenpair(W, lam, v, tol=1e-4):\n    return 1 / 0")
    student = suite.student(answer.task, answer.ask, "public")
    check = Check(answer.task.id, "", lambda student, case: student.run(case), exactly())
    failure = check.try_case(student, {"v": torch.ones(1), "lam": 2.0, "W": torch.ones(1, 1)})
    assert (failure.call, list(failure.inputs)) == ("is_eigenpair(W, lam, v)", ["W", "lam", "v"])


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
    Answer(suite, "spectral_radius", code).located()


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
        for known in recorded(suite, name)["known"].values():
            unmarked = set(range(len(known["values"])))
            unmarked -= {place for entry in known["checkpoints"].values() for place in entry["values"]}
            assert not len(known["results"]) and known["values"][sorted(unmarked)].isnan().all()
