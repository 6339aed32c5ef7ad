from grader.kit.api import check, listed

from . import deeper_inputs, deeper_probes, deeper_sampling, properties, protocols

SENTENCES = "ex7_temperature.sample_sentences"


@check(
    SENTENCES,
    listed(deeper_inputs.likeliest_sentences, count=[2, 3, 1], longest=[9, 3, 4], ends_after=[4, 5, 0]),
)
def test_sample_sentences_cuts_each_text_at_its_first_line_break(student, case):
    student.agrees(case, deeper_probes.write)


@check(SENTENCES, listed(deeper_inputs.sampled_sentences, temperature=[4.0], count=[200]))
def test_sample_sentences_draws_each_afresh_at_the_temperature(student, case):
    deeper_sampling.samples_each_sentence(student, case)


@check(
    "ex7_temperature.text_scores",
    listed(deeper_inputs.texts, right=[(1,), (3, 1), ()], wrong=[(1, 1), (2, 1), (3,)]),
)
def test_text_scores_counts_correct_and_different_sentences(student, case):
    protocols.has_the_same_parts(student, case, "the correct share", "the varied share")


@check("ex7_temperature.temperature_findings")
def test_temperature_findings_answers_every_question(student):
    properties.answers_every_question(student)
