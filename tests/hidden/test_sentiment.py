from grader.drawing import drawn
from grader.kit.api import check, rule

from ..public import inputs, probes, protocols

SENTIMENT = "sentiment.SentimentRNN"
SIZES = range(1, 6)


def models(examples=0, **sizes):
    usual = {"N": [3], "T": [4], "vocab_size": [7], "embed_dim": [5], "hidden": [2]}
    return drawn(inputs.sentiment, examples, **usual | sizes)


@rule(SENTIMENT, models(embed_dim=[3, None], hidden=[4, None]))
def test_sentimentrnn_has_an_embedding_a_bidirectional_lstm_and_a_linear_head(student, case):
    student.agrees(case, probes.layers)


@check(SENTIMENT, models(T=[1], N=[3, 2]))
def test_sentimentrnn_joins_the_two_directions_forward_first(student, case):
    student.agrees(case, probes.forward)


@check(SENTIMENT, models(N=range(2, 6), T=range(2, 6), embed_dim=SIZES, hidden=SIZES, examples=1), weight=2)
def test_sentimentrnn_reads_each_direction_after_the_whole_review(student, case):
    student.agrees(case, probes.forward)


@check(SENTIMENT, models(N=[1], T=[3, 2]))
def test_sentimentrnn_takes_a_batch_of_one(student, case):
    student.agrees(case, probes.forward)


@rule(SENTIMENT, models())
def test_sentimentrnn_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@rule(SENTIMENT, models())
def test_sentimentrnn_puts_no_cap_on_what_its_head_gives(student, case):
    protocols.has_no_cap(student, case)


@check(SENTIMENT, models())
def test_sentimentrnn_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)
