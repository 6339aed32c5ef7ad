"""The second homework's findings follow from what was measured, and its experiments run."""

import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.lesson.selection import select
from solutions import deeper_lab, eigenbasis, ex7_temperature, ex8_directions, limits, repairs
from solutions.language import CharModel, generate, next_token_loss
from solutions.reviews import PLACES
from solutions.sentences import ALPHABET, decode, is_sentence, training_text
from tests.hidden import measure_deeper
from tests.hidden.deeper_findings import KEY, REASONS
from tests.public.properties import questions

LESSON = load_lesson(None, "deeper")
TABLE = json.loads((DEFAULT_LESSON / "tests/hidden/measured_deeper.json").read_text(encoding="utf-8"))
FIVES = np.array(list(itertools.combinations(measure_deeper.SEEDS, 5)))


def by_student(arm):
    """One row for each student who could have drawn five of the measured seeds."""
    return np.array(TABLE["arms"][arm]["values"])[FIVES]


def test_the_table_was_measured_on_the_protocol_that_students_run():
    assert TABLE["protocol"] == measure_deeper.PROTOCOL
    writing = deeper_lab.temperature_runs(vars(ex7_temperature), [0])[0].arguments
    reading = deeper_lab.direction_runs(vars(ex8_directions), [0])[0].arguments
    used = [writing["steps"], writing["count"], reading["length"], reading["n"], reading["steps"]]
    assert used == list(TABLE["protocol"].values())


def test_any_five_seeds_lead_to_the_key_on_temperature():
    assert (by_student("varied_0.0") * TABLE["protocol"]["sentences"] == 1).all()
    # The question's borders are a drop of 20 points, and half of the sentences.
    assert (by_student("correct_1.0").mean(1) - by_student("correct_2.0").mean(1)).min() > 0.5
    assert by_student("varied_2.0").mean(1).min() > 0.9
    assert [KEY["temperature_findings"][question] for question in ("cold", "hot")] == [
        [{"one"}],
        [{"broken"}],
    ]


@pytest.mark.parametrize("model", ["one_way", "two_way"])
def test_any_five_seeds_lead_to_the_key_on_directions(model):
    learned = np.stack([np.median(by_student(f"{model}_{place}"), axis=1) >= 0.9 for place in PLACES], axis=1)
    shown = [set(itertools.compress(PLACES, row)) for row in np.unique(learned, axis=0)]
    assert shown == KEY["direction_findings"][model]


@pytest.mark.parametrize(
    "task", [ex7_temperature.temperature_findings, ex8_directions.direction_findings, limits.limits_findings]
)
def test_every_option_is_in_the_key_or_has_a_reason_against_it(task):
    asked = questions(SimpleNamespace(expected=lambda probe: task.__doc__))
    assert list(asked) == list(KEY[task.__name__]) == list(REASONS[task.__name__])
    for question, (options, _) in asked.items():
        (right,), reasons = KEY[task.__name__][question], REASONS[task.__name__][question]
        assert right < set(options)
        assert isinstance(reasons, str) or reasons.keys() == set(options) - right


@pytest.mark.long
def test_the_eigenbasis_experiment_shows_the_largest_eigenvalue_winning(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    deeper_lab.eigenbasis_experiment(vars(eigenbasis))
    assert ["40", "0.6%", "99.4%", "0.0%"] in [line.split() for line in capsys.readouterr().out.splitlines()]
    assert (tmp_path / "runs/eigenbasis.png").is_file()


@pytest.mark.long
@pytest.mark.parametrize("seed", range(5))
def test_every_planted_program_learns_badly_and_every_mended_one_well(seed):
    planted = {"__name__": "repairs"}
    exec(select(LESSON).solutions["repairs"].source(), planted)
    assert min(curve[-1] for curve in deeper_lab.repair_losses(planted, seed).values()) > deeper_lab.MENDED
    assert (
        max(curve[-1] for curve in deeper_lab.repair_losses(vars(repairs), seed).values()) < deeper_lab.MENDED
    )


@pytest.mark.long
@pytest.mark.parametrize(
    ("experiment", "module", "plot"),
    [
        (deeper_lab.temperature_experiment, ex7_temperature, "temperature"),
        (deeper_lab.direction_experiment, ex8_directions, "directions"),
    ],
)
def test_a_short_experiment_ends_with_a_plot_and_a_warning(
    experiment, module, plot, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    experiment(vars(module), seeds=1, steps=2, jobs=1)
    assert "not the exercise's settings" in capsys.readouterr().out
    assert (tmp_path / f"runs/{plot}.png").is_file()


@pytest.mark.long
def test_a_two_way_character_model_copies_and_cannot_write():
    """The key to `forecasting` in limits_findings."""
    torch.manual_seed(0)
    model = CharModel(len(ALPHABET))
    model.lstm, model.head = (
        nn.LSTM(16, 64, batch_first=True, bidirectional=True),
        nn.Linear(128, len(ALPHABET)),
    )
    adam = torch.optim.Adam(model.parameters(), lr=0.02)
    for ids in training_text(32 * 300, seed=0).split(32):
        model.zero_grad()
        (loss := next_token_loss(model(ids), ids)).backward()
        adam.step()
    written = [decode(generate(model, [0], 40, 1.0)).split("\n")[0] for _ in range(20)]
    assert loss < 0.01
    assert sum(map(is_sentence, written)) < 10
