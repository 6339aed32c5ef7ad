from grader.kit.api import check, listed, rule

from . import inputs, probes, protocols

SENTIMENT = "sentiment.SentimentRNN"
SMALL = listed(inputs.sentiment, N=[2], T=[3], vocab_size=[5], embed_dim=[3], hidden=[2])


@rule(
    SENTIMENT, listed(inputs.sentiment, N=[1], T=[1], vocab_size=[5], embed_dim=[3, None], hidden=[2, None])
)
def test_sentimentrnn_has_the_layers_asked_for(student, case):
    student.agrees(case, probes.layers)


@check(
    SENTIMENT,
    listed(
        inputs.sentiment,
        N=[2, 1, 3, 2],
        T=[3, 2, 3, 1],
        vocab_size=[5, 7],
        embed_dim=[3, 2],
        hidden=[2, 3, 2, 1],
    ),
)
def test_sentimentrnn_reads_the_final_state_of_each_direction(student, case):
    student.agrees(case, probes.forward)


@rule(SENTIMENT, SMALL)
def test_sentimentrnn_keeps_no_state_between_calls(student, case):
    protocols.keeps_no_state(student, case)


@check(SENTIMENT, SMALL)
def test_sentimentrnn_gives_every_layer_its_gradient(student, case):
    student.agrees(case, probes.backward)
