import torch

from grader.drawing import drawn
from grader.kit.api import check, exactly, rule

from ..public import inputs, probes, properties, protocols
from . import extremes, short_runs

MEMORY_TASK, READER, ACCURACY, TRAIN = (
    f"memory.{name}" for name in ("memory_task", "Reader", "accuracy", "train_reader")
)
CELLS = ["RNN", "LSTM", "GRU"]
SIZES = range(1, 5)


def task_sizes(numbers, length, n):
    return {"length": length, "n": n, "seed": inputs.weights(numbers)}


@check(MEMORY_TASK, drawn(task_sizes, length=range(1, 8), n=range(1, 30), examples=0))
def test_memory_task_puts_a_fair_sign_first_and_makes_it_the_target(student, case):
    properties.memory_data(student, **case)
    if case["n"] == 1:
        properties.has_fair_signs(student, case["seed"])


@check(MEMORY_TASK)
def test_memory_task_fills_the_rest_with_standard_normal_noise(student):
    properties.has_normal_noise(student, student.seed + 11)


@check(MEMORY_TASK, exactly({"seeds": [0, 1, 2]}, {"seeds": [1234, 7, 234]}))
def test_memory_task_follows_its_seed(student, case):
    properties.follows_its_seed(student, **case)


@rule(MEMORY_TASK, exactly({"seed": 0}, {"seed": 5}))
def test_memory_task_leaves_the_global_random_state_alone(student, case):
    properties.leaves_global_state_alone(student, **case)


@rule(MEMORY_TASK)
def test_memory_task_makes_2000_rows_from_seed_0_by_default(student):
    protocols.has_default_data(student)


@rule(READER, drawn(inputs.reader, N=[1], T=[1], hidden=[5, None, 2], cell=CELLS, examples=0))
def test_reader_has_one_layer_of_the_given_class_and_a_linear_head(student, case):
    student.agrees(case, probes.layers)


@check(READER, drawn(inputs.reader, N=range(2, 5), T=SIZES, hidden=SIZES, cell=CELLS, examples=1), weight=2)
def test_reader_gives_logits_from_the_last_hidden_state(student, case):
    student.agrees(case, probes.forward)


@check(READER, drawn(inputs.reader, N=[1], T=[3, 1], hidden=[2, 4], cell=CELLS, examples=0))
def test_reader_takes_a_batch_of_one(student, case):
    student.agrees(case, probes.forward)


@rule(READER, drawn(inputs.reader, N=[3], T=[2], hidden=[4], cell=CELLS[::-1], examples=0))
def test_reader_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@rule(READER, drawn(inputs.reader, N=[3], T=[2], hidden=[4], cell=["GRU"], examples=0))
def test_reader_puts_no_cap_on_what_its_head_gives(student, case):
    protocols.has_no_cap(student, case)


@check(READER, drawn(inputs.reader, N=[3], T=[12, 4, 3], hidden=[2], cell=CELLS, examples=0))
def test_reader_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)


@rule(READER, drawn(inputs.reader, N=[1], T=[210], hidden=[1], cell=["RNN"], examples=0))
def test_reader_lets_the_gradient_reach_every_step_of_a_long_sequence(student, case):
    student.agrees(case, probes.connected_steps)


@check(
    ACCURACY,
    drawn(inputs.logits, N=[1, 2, 7, 45, 301, 1037], low=[-2, -0.4, -100], high=[2, 0.4, 100], examples=0),
)
def test_accuracy_is_the_share_of_rows_whose_sign_is_right(student, case):
    student.agrees(case, probes.score)


@rule(ACCURACY, exactly({"x": torch.zeros(4, 2, 1), "target": torch.tensor([0.0, 1.0, 0.0, 0.0])}))
def test_accuracy_reads_a_logit_of_zero_as_no(student, case):
    student.agrees(case, probes.score)


@check(
    TRAIN,
    drawn(
        inputs.reader_training,
        N=[5, 1, 2100],
        T=[3],
        steps=[4, 1, 2],
        lr=[0.07, None, 0.1],
        size=[50, 1, 1e5],
        examples=0,
    ),
    weight=2,
)
def test_train_reader_takes_full_batch_steps_of_one_adam_on_the_cross_entropy(student, case):
    protocols.takes_the_same_steps(student, case)


@check(TRAIN)
def test_train_reader_learns_a_short_memory_task(student):
    short_runs.learns_to_remember(student)


@rule(TRAIN, drawn(extremes.confident, logit=[-25.0, 15.0], examples=0))
def test_train_reader_learns_from_a_confident_wrong_answer(student, case):
    protocols.takes_the_same_steps(student, case)


@rule(TRAIN, drawn(inputs.nothing_to_learn, steps=[None], examples=0))
def test_train_reader_does_not_stop_early_or_go_back(student, case):
    protocols.runs_to_the_end(student, case)
