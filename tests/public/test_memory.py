import torch

from grader.kit.api import check, exactly, listed, rule

from . import inputs, probes, properties, protocols

MEMORY_TASK, READER = "memory.memory_task", "memory.Reader"
CELLS = ["RNN", "LSTM", "GRU"]


@check(MEMORY_TASK, exactly({"length": 3, "n": 20}, {"length": 1, "n": 5}, {"length": 4, "n": 1}))
def test_memory_task_puts_the_target_in_the_first_step(student, case):
    properties.memory_data(student, seed=0, **case)


@check(MEMORY_TASK)
def test_memory_task_draws_fair_signs(student):
    properties.has_fair_signs(student, seed=0)


@check(MEMORY_TASK)
def test_memory_task_fills_the_rest_with_standard_normal_noise(student):
    properties.has_normal_noise(student, seed=0)


@check(MEMORY_TASK)
def test_memory_task_follows_its_seed(student):
    properties.follows_its_seed(student, [0, 1, 2])


@rule(MEMORY_TASK)
def test_memory_task_leaves_the_global_random_state_alone(student):
    properties.leaves_global_state_alone(student, seed=0)


@rule(MEMORY_TASK)
def test_memory_task_has_the_stubs_defaults(student):
    protocols.has_default_data(student)


@rule(READER, listed(inputs.reader, N=[1], T=[1], hidden=[3, None, 2], cell=CELLS))
def test_reader_has_the_layers_asked_for(student, case):
    student.agrees(case, probes.layers)


@check(
    READER, listed(inputs.reader, N=[2, 3, 2, 1, 2], T=[3, 3, 4, 2, 1], hidden=[2, 4, 3, 2, 1], cell=CELLS)
)
def test_reader_gives_logits_from_the_last_hidden_state(student, case):
    student.agrees(case, probes.forward)


@rule(READER, listed(inputs.reader, N=[2], T=[3], hidden=[2], cell=CELLS))
def test_reader_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@check(READER, listed(inputs.reader, N=[2], T=[3], hidden=[2], cell=CELLS))
def test_reader_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)


@rule(READER, listed(inputs.reader, N=[1], T=[205], hidden=[1], cell=["RNN"]))
def test_reader_lets_the_gradient_reach_every_step(student, case):
    student.agrees(case, probes.connected_steps)


@check("memory.accuracy", listed(inputs.logits, N=[4, 7, 1, 301], low=[-2, -0.4], high=[2, 0.4]))
def test_accuracy_is_the_share_of_right_signs(student, case):
    student.agrees(case, probes.score)


@rule("memory.accuracy", exactly({"x": torch.zeros(3, 1, 1), "target": torch.tensor([0.0, 0.0, 1.0])}))
def test_accuracy_reads_a_logit_of_zero_as_no(student, case):
    student.agrees(case, probes.score)


@check(
    "memory.train_reader",
    listed(
        inputs.reader_training, N=[4, 5, 70, 1100], T=[2], steps=[3], lr=[0.1, None, 0.05], size=[1, 1, 50]
    ),
)
def test_train_reader_takes_full_batch_adam_steps(student, case):
    protocols.takes_the_same_steps(student, case)


@rule("memory.train_reader", listed(inputs.nothing_to_learn, steps=[25]))
def test_train_reader_does_not_stop_early_or_go_back(student, case):
    protocols.runs_to_the_end(student, case)
