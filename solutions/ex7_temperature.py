"""Exercise 7: what does the temperature do to the sentences that a character model writes?"""

from collections.abc import Sequence

from torch import nn

from .language import generate
from .sentences import decode, encode, is_sentence

# In your own words: what is traded for what as the temperature rises, and why?
TEMPERATURE_EXPLANATION = ""


def sample_sentences(model: nn.Module, temperature: float, count: int = 40, longest: int = 40) -> list[str]:
    """Return `count` sentences that the model writes, each drawn afresh.

    For each, start from a line break, encode("\\n"), and generate `longest` ids at this temperature.
    The sentence is their text up to the first line break, without it, or all of it if there is none.
    Keep it as it came, even if it is empty, a repeat, or has spaces at its ends. Set no seed here.
    `model` is any module with CharModel's input and output. Leave its weights unchanged.

    Range: count and longest are at least 1, and temperature is from 0 to 3. Keep the defaults.

    >>> from .language import CharModel
    >>> from .sentences import ALPHABET
    >>> len(sample_sentences(CharModel(len(ALPHABET)), temperature=1., count=3))
    3
    """
    # BEGIN SOLUTION
    texts = [decode(generate(model, encode("\n"), longest, temperature)) for _ in range(count)]
    return [text.split("\n")[0] for text in texts]
    # END SOLUTION


def text_scores(sentences: Sequence[str]) -> tuple[float, float]:
    """Return (correct, varied), two shares from 0 to 1, for a list of at least one sentence.

    `correct` is the share of the list that `is_sentence` accepts, repeats included. `varied` is the
    number of different strings in it, accepted or not, divided by its length. Leave the list unchanged.

    Range: a sentence is any string, the empty one too.

    >>> text_scores(["a cat sings.", "a cat sings.", "a cat sings.", "a cat sing."])
    (0.75, 0.5)
    """
    # BEGIN SOLUTION
    return sum(map(is_sentence, sentences)) / len(sentences), len(set(sentences)) / len(sentences)
    # END SOLUTION


def temperature_findings() -> dict[str, str | list[str]]:
    """Return what you conclude from five seeds at each temperature, as {question: option}.

    `python -m exercises.ex7_temperature` runs the experiment. Judge each temperature by its mean over
    the seeds. Where a question says "all that hold", give a list. A question earns its share only when
    exactly the right options are chosen.

    cold: How many different sentences did one model write in its forty tries at temperature 0? Choose one.
        one: One.
        a_few: From two to ten.
        many: From eleven to thirty.
        nearly_all: More than thirty.

    hot: Compared with temperature 1, what were the sentences like at temperature 2? Choose one.
        as_correct: The share of correct ones was within 20 points of that at temperature 1.
        more_correct: That share was over 20 points higher.
        broken: That share was over 20 points lower, and most sentences still differed.
        stuck: That share was over 20 points lower, and most sentences were repeats.

    dial: What does raising the temperature do to the chances of the next character? Choose all that hold.
        evens_out: They come closer to being equal.
        reorders: Another character may become the likeliest.
        lifts_the_rarest: The least likely character gains.
        edits_weights: They change because the model's weights change.
        spares_spelling: The choice of words loosens, but a word once begun is as safe as before.

    greedy: At temperature 0, each character is the likeliest one. What follows? Choose one.
        likeliest_sentence: The whole sentence is the likeliest that the model can write.
        always_correct: The sentence is correct, however briefly the model was trained.
        same_start_same_text: The same model and the same start always give the same text.
        true_frequencies: Over many tries, each sentence comes up as often as in the training text.

    >>> sorted(temperature_findings())
    ['cold', 'dial', 'greedy', 'hot']
    """
    # BEGIN SOLUTION
    return {
        "cold": "one",
        "hot": "broken",
        "dial": ["evens_out", "lifts_the_rarest"],
        "greedy": "same_start_same_text",
    }
    # END SOLUTION


if __name__ == "__main__":
    from . import deeper_lab

    deeper_lab.main(deeper_lab.temperature_experiment, globals())
