from grader.drawing import drawn
from grader.kit.api import check, gradients, listed, rule

from ..public import deeper_inputs, inputs, probes, protocols
from ..public.deeper_sampling import draws_from_the_softmax, writes_the_likeliest
from . import extremes

MODEL, LOSS, GENERATE = "language.CharModel", "language.next_token_loss", "language.generate"
SIZES = range(1, 6)


def models(examples=0, **sizes):
    usual = {"N": [3], "T": [4], "vocab_size": [7], "embed_dim": [5], "hidden": [2]}
    return drawn(inputs.sentiment, examples, **usual | sizes)


@rule(MODEL, models(embed_dim=[3, None], hidden=[4, None]))
def test_charmodel_has_an_embedding_a_one_way_lstm_and_a_linear_head(student, case):
    student.agrees(case, probes.layers)


@check(MODEL, models(N=range(2, 6), T=range(2, 6), embed_dim=SIZES, hidden=SIZES, examples=1), weight=2)
def test_charmodel_gives_logits_at_every_position(student, case):
    student.agrees(case, probes.forward)


@check(MODEL, models(N=[1, 3, 1, 2], T=[3, 1, 1, 70], vocab_size=[7, 7, 1, 7]))
def test_charmodel_keeps_every_axis_at_any_size(student, case):
    student.agrees(case, probes.forward)


@rule(MODEL, models())
def test_charmodel_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@rule(MODEL, models())
def test_charmodel_puts_no_cap_on_what_its_head_gives(student, case):
    protocols.has_no_cap(student, case)


@check(MODEL, models())
def test_charmodel_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)


@check(LOSS, drawn(deeper_inputs.guesses, N=[1], T=range(2, 6), vocab_size=range(2, 7), examples=1))
def test_next_token_loss_holds_each_position_to_the_next_id(student, case):
    student.agrees(case)


@check(
    LOSS,
    drawn(deeper_inputs.guesses, N=range(2, 5), T=range(2, 6), vocab_size=[4, 3, 6], size=[2, 2, 15]),
    weight=2,
)
def test_next_token_loss_is_the_mean_over_all_rows_and_positions(student, case):
    student.agrees(case)


@check(LOSS, drawn(deeper_inputs.guesses, N=range(1, 4), T=range(2, 6), vocab_size=[4], examples=0))
def test_next_token_loss_gives_the_logits_their_gradient(student, case):
    student.agrees(case, gradients)


@rule(LOSS, drawn(extremes.guesses, examples=0))
def test_next_token_loss_charges_a_confident_wrong_guess_in_full(student, case):
    student.agrees(case)


@check(
    GENERATE,
    drawn(
        deeper_inputs.writing,
        vocab_size=[5, 3],
        start=range(1, 5),
        length=range(1, 15),
        temperature=[0.0, None, 0],
        gap=[1, 0.002],
        examples=2,
    ),
    weight=2,
)
def test_generate_takes_the_likeliest_id_at_temperature_0(student, case):
    writes_the_likeliest(student, case)


@check(GENERATE, drawn(deeper_inputs.writing, vocab_size=[6], start=[530, 2], length=[10, 140], examples=0))
def test_generate_gives_the_model_all_the_ids_so_far(student, case):
    writes_the_likeliest(student, case)


# These are `listed`, and so never shrunk: other numbers would make a count no easier to read.
@check(
    GENERATE, listed(deeper_inputs.sampling, vocab_size=[4, 64], temperature=[1.0], rows=[1, 11]), weight=2
)
def test_generate_draws_every_id_afresh_from_the_softmax(student, case):
    draws_from_the_softmax(student, case)


@check(
    GENERATE,
    listed(
        deeper_inputs.sampling,
        vocab_size=[100, 64],
        temperature=[0.005, 3.0, 0.05],
        shift=[40, -40, -40],
        start=[1, 4],
        length=[12],
        calls=[50],
    ),
    weight=2,
)
def test_generate_divides_the_logits_by_the_temperature(student, case):
    draws_from_the_softmax(student, case)


@rule(GENERATE, listed(extremes.one_sure_id))
def test_generate_never_draws_an_id_that_has_no_chance(student, case):
    draws_from_the_softmax(student, case)
