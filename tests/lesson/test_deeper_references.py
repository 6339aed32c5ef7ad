"""The second homework's solutions and given code, held against torch's own versions and plain counting."""

import itertools
import random

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from solutions import bptt, sentences
from solutions.eigenbasis import power_from_eigenpairs
from solutions.language import CharModel, generate, next_token_loss
from solutions.reviews import PLACES, WORDS, make_reviews
from solutions.sequences import forecast_ahead, gru_parameter_count, lstm_last_states, lstm_weights
from tests.public import deeper_probes


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_forward_and_backward_passes_are_those_of_torchs_rnn():
    rnn, head, xs = nn.RNN(2, 3), nn.Linear(3, 4), torch.randn(6, 2, requires_grad=True)
    states, dhs = rnn(xs)[0], torch.randn(6, 3)
    states.backward(dhs)
    W_xh, W_hh, b_ih, b_hh = rnn.parameters()
    with torch.no_grad():
        hs = bptt.rnn_states(xs, W_xh, W_hh, b_ih + b_hh)
        assert_close(bptt.rnn_outputs(hs, head.weight, head.bias), head(states))
        assert_close(bptt.rnn_backward(dhs, xs, hs, W_xh, W_hh), (xs.grad, W_xh.grad, W_hh.grad, b_ih.grad))


def test_a_power_from_eigenpairs_is_the_matrix_power():
    W, x = torch.tensor([[1.0, 2, 0], [0, -1.5, 1], [0, 0, 0.5]]), torch.randn(3)
    lams, V = (part.real for part in torch.linalg.eig(W))
    assert_close(power_from_eigenpairs(lams, V, x, 5), W.matrix_power(5) @ x, rtol=1e-4, atol=1e-4)


def test_the_gru_has_as_many_numbers_as_torchs_without_biases():
    assert gru_parameter_count(5, 7) == sum(p.numel() for p in nn.GRUCell(5, 7, bias=False).parameters())


def test_the_own_cell_on_torchs_weights_reads_a_padded_batch_as_torch_does():
    lstm, cell, xs, lengths = (
        nn.LSTM(2, 3),
        nn.LSTMCell(2, 3),
        torch.randn(4, 5, 2),
        torch.tensor([2, 5, 1, 3]),
    )
    cell.load_state_dict({name.removesuffix("_l0"): value for name, value in lstm.state_dict().items()})
    packed = nn.utils.rnn.pack_padded_sequence(xs, lengths, batch_first=True, enforce_sorted=False)
    assert_close(lstm_last_states(xs, lengths, lstm_weights(cell)), lstm(packed)[1][0][0])


def test_forecasts_from_an_exact_model_continue_the_wave():
    wave = torch.sin(torch.arange(30) / 2)

    def exact(x):
        return 2 * torch.tensor(0.5).cos() * x[:, 1] - x[:, 0]

    assert_close(forecast_ahead(exact, wave[:2], 28), wave[2:])


def test_the_loss_is_the_surprise_at_each_id_given_only_those_before_it():
    model, ids = CharModel(5), torch.tensor([[0, 3, 3, 1, 4]])
    surprises = [-model(ids[:, :t])[0, -1].log_softmax(0)[ids[0, t]] for t in range(1, 5)]
    assert_close(next_token_loss(model(ids), ids), torch.stack(surprises).mean())


def test_generated_text_is_what_one_pass_over_it_finds_likeliest():
    model = CharModel(7)
    written = generate(model, [1, 2], 9)
    assert model(torch.tensor([[1, 2, *written]]))[0, 1:-1].argmax(1).tolist() == written


def test_the_grammar_has_as_many_sentences_as_it_says_and_draws_only_those():
    animals, verbs = ["cat", "dog", "hen", "pig", "rat", "cow"], ["sleep", "sing", "see", "hear", "like"]
    phrases = [f"{word} {animal}{s}" for word in ("a", "the", "two") for animal in animals for s in ("", "s")]
    subjects = [
        phrase for phrase in phrases if any(sentences.is_sentence(f"{phrase} sing{s}.") for s in ("", "s"))
    ]
    endings = itertools.product(verbs, ("", "s"), ["", *(f" {phrase}" for phrase in phrases)])
    rests = [rest for parts in endings if sentences.is_sentence(f"a cat {(rest := ''.join(parts))}.")]
    assert f"{len(subjects) * (1 + len(subjects)) * len(rests):,} sentences" in sentences.__doc__
    draws = random.Random(0)
    drawn = [sentences.random_sentence(draws) for _ in range(2000)]
    assert all(map(sentences.is_sentence, drawn))
    assert max(map(len, drawn)) < 40
    assert {"\n", *"".join(drawn)} == set(sentences.ALPHABET)
    assert deeper_probes.ALPHABET == sentences.ALPHABET


@pytest.mark.parametrize(("place", "sentence"), list(zip(PLACES, [0, 2, 4], strict=True)))
def test_a_reviews_label_follows_from_the_verdict_in_its_place(place, sentence):
    tokens, labels = make_reviews(place, length=5, n=200, seed=0)
    verdicts = [" ".join(WORDS[token] for token in row[4 * sentence :][:4]) for row in tokens]
    praise = {f"it was {words}" for words in ("very good", "very great", "not bad", "not dull")}
    assert labels.tolist() == [verdict in praise for verdict in verdicts]
    assert len(set(verdicts)) == 8
