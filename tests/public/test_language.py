from grader.kit.api import check, gradients, listed, rule

from . import deeper_inputs, deeper_sampling, inputs, probes, protocols

MODEL, LOSS, GENERATE = "language.CharModel", "language.next_token_loss", "language.generate"
SMALL = listed(inputs.sentiment, N=[2], T=[3], vocab_size=[5], embed_dim=[3], hidden=[2])
GUESSES = listed(deeper_inputs.guesses, N=[1, 1, 2, 3], T=[2, 3, 4, 3], vocab_size=[2, 3, 3, 4])


@rule(MODEL, listed(inputs.sentiment, N=[1], T=[1], vocab_size=[5], embed_dim=[3, None], hidden=[2, None]))
def test_charmodel_has_the_layers_asked_for(student, case):
    student.agrees(case, probes.layers)


@check(
    MODEL, listed(inputs.sentiment, N=[1, 2, 3, 2], T=[2, 3, 3, 1], vocab_size=[3], embed_dim=[2], hidden=[4])
)
def test_charmodel_gives_logits_at_every_position(student, case):
    student.agrees(case, probes.forward)


@rule(MODEL, SMALL)
def test_charmodel_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@check(MODEL, SMALL)
def test_charmodel_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)


@check(LOSS, GUESSES)
def test_next_token_loss_holds_each_position_to_the_next_id(student, case):
    student.agrees(case)


@check(LOSS, GUESSES)
def test_next_token_loss_gives_the_logits_their_gradient(student, case):
    student.agrees(case, gradients)


@check(
    GENERATE,
    listed(
        deeper_inputs.writing,
        vocab_size=[3, 4, 5, 5],
        start=[1, 2, 3, 70],
        length=[1, 4, 16, 8],
        temperature=[0.0, None],
    ),
)
def test_generate_takes_the_likeliest_id_at_temperature_0(student, case):
    deeper_sampling.writes_the_likeliest(student, case)


@check(
    GENERATE,
    listed(deeper_inputs.sampling, vocab_size=[4, 24], temperature=[0.005, 4.0], length=[6], calls=[70]),
)
def test_generate_draws_from_the_softmax(student, case):
    deeper_sampling.draws_from_the_softmax(student, case)
