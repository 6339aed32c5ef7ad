"""The pictures from a student's own cells: they are true of those cells, and say when they show nothing."""

import re
from pathlib import Path

import pytest
import torch

from solutions import bptt, cells, clipping, deeper_lab, lab, memory, recurrence
from solutions.lab import display, inside

DOUBT = "This run does not show that."
PICTURES = [
    (lab.gates_experiment, "gates", "lstm_cell", {"length": 1}),
    (lab.gradient_experiment, "gradient", "gru_cell", {"length": 1}),
    (lab.eigenvalue_experiment, "eigenvalues", "bptt_jacobian", {"length": 1}),
    (lab.spikes_experiment, "spikes", "clip_gradients", {"length": 1}),
    (lab.length_experiment, "lengths", "train_reader", {"seeds": 1, "n": 4}),
    (deeper_lab.backward_experiment, "backward", "rnn_backward", {}),
]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_plot(monkeypatch):
    monkeypatch.setattr(display, "_plot", lambda *_: None)


def work(**changed):
    return vars(cells) | changed


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("experiment, name, task, settings", PICTURES)
def test_a_run_too_short_to_show_anything_draws_its_picture_and_says_so(
    experiment, name, task, settings, capsys
):
    state = torch.get_rng_state()
    experiment(work(), steps=1, **settings)
    assert re.search(f"What to look for: .*{DOUBT}", capsys.readouterr().out, re.S)
    assert Path(f"runs/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("experiment, name, task, settings", PICTURES)
def test_an_unfinished_task_is_named_in_one_line(experiment, name, task, settings):
    def stub(*_, **__):
        raise NotImplementedError(task)

    for answer, words in [(stub, "is not started yet"), (lambda *_, **__: None, "Do its tests pass")]:
        with pytest.raises(lab.LabError, match=f"^[^\n]*{task}[^\n]* {words}[^\n]*$"):
            experiment(work(**{task: answer}), steps=2, **settings)


@pytest.mark.parametrize("kind", inside.CELLS)
def test_copies_side_by_side_give_what_the_cell_gives_on_each_sequence(kind):
    torch.manual_seed(0)
    network, xs = inside.Network(work(), kind, units=3, inputs=2), torch.randn(5, 4, 2)
    weights, last = list(network.weights.values()), []
    for row in xs.unbind(1):
        h = c = torch.zeros(3)
        if kind == "RNN":
            h = recurrence.rnn_forward(row, weights[0][:, 3:], weights[0][:, :3], weights[1])
        for x in row if kind != "RNN" else []:
            h, c = (
                cells.lstm_cell(x, h, c, *weights) if kind == "LSTM" else (cells.gru_cell(x, h, *weights), c)
            )
        last.append(h)
    torch.testing.assert_close(network.answers(xs)[-1], torch.stack(last) @ network.head)
    if kind == "RNN":
        torch.testing.assert_close(network.recurrence(xs), torch.stack(last))


def test_the_gates_that_are_read_from_outside_are_the_cells_own():
    torch.manual_seed(0)
    network, xs = inside.Network(work(), "LSTM", units=1, inputs=2), torch.randn(2, 2)
    w, seen = network.weights, inside._watch(network, xs)
    h, _ = cells.lstm_cell(xs[0], torch.zeros(1), torch.zeros(1), **w)
    for gate in ("forget", "input", "output"):
        wanted = torch.sigmoid(w[f"W_{gate[0]}"] @ torch.cat([h, xs[1]]) + w[f"b_{gate[0]}"])
        assert seen[f"{gate} gate"][1] == pytest.approx(wanted.item(), abs=1e-6)


def test_right_answers_in_float64_or_numpy_run(no_plot, capsys):
    def doubled(*arguments):
        return [state.double() for state in cells.lstm_cell(*arguments)]

    def with_arrays(*arguments):
        return [gradient.double().numpy() for gradient in bptt.rnn_backward(*arguments)]

    lab.gates_experiment(work(lstm_cell=doubled), steps=2, length=4)
    deeper_lab.backward_experiment(work(rnn_backward=with_arrays), steps=2)
    assert capsys.readouterr().out.count("What to look for") == 2


def test_a_cell_that_cuts_the_gradient_is_told_so():
    def detached(*arguments):
        return [state.detach() for state in cells.lstm_cell(*arguments)]

    with pytest.raises(lab.LabError, match="no finite gradient through lstm_cell"):
        lab.gates_experiment(work(lstm_cell=detached))


@pytest.mark.long
@pytest.mark.parametrize("experiment, name, task, settings", PICTURES)
def test_the_default_run_shows_what_its_sentence_says(experiment, name, task, settings, no_plot, capsys):
    experiment(work())
    assert DOUBT not in capsys.readouterr().out


@pytest.mark.long
@pytest.mark.parametrize(
    "experiment, module, task, old, new",
    [
        (lab.gates_experiment, cells, "lstm_cell", "f * c + i", "f * c / 2 + i"),
        (lab.gradient_experiment, cells, "gru_cell", "(1 - z) * h + z * candidate", "z * candidate"),
        (lab.eigenvalue_experiment, recurrence, "bptt_jacobian", "torch.diag(1 - h**2) @ ", ""),
        (lab.spikes_experiment, clipping, "clip_gradients", "if norm > max_norm", "if norm"),
        (lab.length_experiment, memory, "train_reader", "loss.backward()", "(-loss).backward()"),
        (deeper_lab.backward_experiment, bptt, "rnn_backward", "dhs[t] + from_later", "dhs[t]"),
    ],
)
def test_a_wrong_answer_gives_a_picture_that_is_doubted(experiment, module, task, old, new, no_plot, capsys):
    source, names = Path(module.__file__).read_text(), {"__name__": "yours"}
    assert old in source
    exec(source.replace(old, new), names)
    experiment(work(**{task: names[task]}))
    assert DOUBT in capsys.readouterr().out
