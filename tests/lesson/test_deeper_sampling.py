"""The chance that a right sampler fails, worked out exactly for the counts that the hidden tests make."""

import pytest
import torch

from solutions.ex7_temperature import sample_sentences
from solutions.language import generate
from tests.hidden import test_ex7_temperature, test_language
from tests.public import deeper_sampling
from tests.public.deeper_probes import Lookup
from tests.public.deeper_sampling import RISK, is_plausible

CHECKS = [
    (test_language.test_generate_draws_every_id_afresh_from_the_softmax.check, generate),
    (test_language.test_generate_divides_the_logits_by_the_temperature.check, generate),
    (test_ex7_temperature.test_sample_sentences_draws_each_afresh_at_the_temperature.check, sample_sentences),
]


class InProcess:
    def __init__(self, function):
        self.function = function

    def run(self, case, probe):
        return probe(self.function, **case)


def chance_of_refusal(n, chance, true_chance):
    """The exact binomial probability of a count that is refused."""
    binomial = torch.distributions.Binomial(n, torch.tensor(true_chance, dtype=torch.float64))
    refused = [count for count in range(n + 1) if not is_plausible(count, n, chance)]
    return float(binomial.log_prob(torch.tensor(refused, dtype=torch.float64)).exp().sum())


@pytest.fixture(scope="module")
def counts():
    """(n, chance) of every count that the hidden tests make of a right answer."""
    made = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deeper_sampling, "is_plausible", lambda count, *rest: made.append(rest) or True)
        for check, function in CHECKS:
            for case in check.inputs(0):
                check.body(InProcess(function), case)
    return made


def test_a_right_answer_fails_less_than_once_in_a_million(counts):
    risks = [chance_of_refusal(n, chance, chance) for n, chance in counts]
    assert max(risks) <= 2 * RISK
    # The figures of docs/lesson.md.
    assert len(counts) == 57
    assert sum(risks) < 1e-8


def test_every_count_can_fail(counts):
    assert all(not is_plausible(n, n, chance) for n, chance in counts)


@pytest.mark.parametrize("factor", [1 / 1.5, 1.5])
def test_a_temperature_that_is_off_by_half_again_is_caught(factor):
    case = test_language.test_generate_divides_the_logits_by_the_temperature.check.inputs(0)[0]
    logits = case["table"][0].double() / case["temperature"]
    right, wrong = (float((logits / scale).softmax(0).max()) for scale in (1, factor))
    assert chance_of_refusal(case["calls"] * case["length"], right, wrong) > 0.9999


def test_every_row_of_a_table_holds_the_same_logits():
    """The counts are binomial only because of this."""
    for check, _ in CHECKS:
        for case in check.inputs(0):
            rows = case["table"].sort(dim=1)[0]
            assert (rows == rows[0]).all()
            assert (rows[0].diff() > 0).all()


def test_the_test_model_reads_only_the_ids_so_far():
    model, ids = Lookup(torch.randn(11, 4)), torch.tensor([[3, 0, 2, 2, 1]])
    assert torch.equal(model(ids)[:, :3], model(ids[:, :3]))
