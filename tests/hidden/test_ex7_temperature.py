from grader.drawing import drawn
from grader.kit.api import check, listed

from ..public import deeper_inputs, deeper_probes, deeper_sampling, protocols
from .deeper_findings import question_checks

SENTENCES = "ex7_temperature.sample_sentences"


@check(
    SENTENCES,
    drawn(
        deeper_inputs.likeliest_sentences,
        count=[3, 2, None, 1, 1],
        longest=[10, 5, 2, None, 6],
        ends_after=[5, 6, 0, None, 5],
        examples=0,
    ),
)
def test_sample_sentences_cuts_each_text_at_its_first_line_break(student, case):
    student.agrees(case, deeper_probes.write)


@check(SENTENCES, listed(deeper_inputs.sampled_sentences, temperature=[0.25, 3.0], count=[200]))
def test_sample_sentences_draws_each_afresh_at_the_temperature(student, case):
    deeper_sampling.samples_each_sentence(student, case)


@check(
    "ex7_temperature.text_scores",
    drawn(
        deeper_inputs.texts,
        right=[(3, 1, 2, 1), (1,), (), (4,), (1, 1)],
        wrong=[(2, 1, 1, 1, 1), (), (1, 2), (), (1, 3, 1)],
        examples=0,
    ),
)
def test_text_scores_counts_correct_and_different_sentences(student, case):
    protocols.has_the_same_parts(student, case, "the correct share", "the varied share")


globals().update(question_checks("ex7_temperature.temperature_findings"))
