"""Judging random text by its distribution, whatever random numbers made it.

Each row of a test's table holds the same logits in another order. So the rank of a rightly drawn id (0
for the likeliest) has the same chances at every step, whatever came before, and any count of ranks is
binomial. By Chernoff's bound, a share q in n draws with chance p lies so far out on its side with
probability at most exp(-n KL(q, p)). A count fails only where that is below RISK.
"""

import math

import torch

from grader.kit.api import expect, require

from .deeper_probes import ALPHABET, row_for, write, write_often

# A right answer fails one count, on either side, with probability at most 2 * RISK.
RISK = 1e-9
# Ranks are counted in these groups, since a rare id alone would tell nothing.
_GROUPS = [(0, 1), (1, 2), (2, 3), (3, 5), (5, 20), (20, 50), (50, 10**6)]


def is_plausible(count, n, chance):
    pairs = [(count / n, chance), (1 - count / n, 1 - chance)]
    return n * sum(q * math.log(q / p) for q, p in pairs if q) <= -math.log(RISK)


def _happens_as_often(hits, chance, what, name):
    count, n = int(hits.sum()), hits.numel()
    way = "always" if count == n else "never" if not count else "more" if count > n * chance else "less"
    seen = f"{what} {count} times in {n}. The right distribution gives about {n * chance:.0f}."
    # The count depends on the student's draws, so only its direction tells the mistake.
    require(is_plausible(count, n, chance), seen, [name, way])


def _follow_the_chances(ranks, chances):
    has_rare = bool((ranks >= 5).any())
    for low, high in _GROUPS:
        if low < len(chances):
            last = min(high, len(chances))
            which = f"{low + 1} to {last}" if last > low + 1 else low + 1
            what = f"An id in place {which} by likelihood was drawn" if low else "The likeliest id was drawn"
            _happens_as_often(
                (ranks >= low) & (ranks < high), float(chances[low:high].sum()), what, [low, has_rare]
            )


def _ranks(case, texts):
    """Return the rank of every id but the first of each text, given the ids before it."""
    logits = case["table"][row_for(texts, len(case["table"]))[:, :-1]]
    return (logits > logits.gather(2, texts[:, 1:, None])).sum(2)


def _chances(case):
    return (case["table"][0].double() / case["temperature"]).softmax(0).sort(descending=True)[0]


def _new_ids(result, case):
    ids, size = expect(result).items(case["length"]), case["table"].shape[1]
    require(all(type(id) is int for id in ids), "Not every entry of the result is an int.")
    require(all(0 <= id < size for id in ids), "The result holds a number that is not an id.")
    return ids


def writes_the_likeliest(student, case):
    ids = _new_ids(student.run(case, write), case)
    try:
        expect(torch.tensor(ids)).close_to(torch.tensor(student.expected(case, write)))
    except AssertionError as failure:
        # Where the text goes wrong by chance, one mistake would leave another fingerprint each time.
        is_random = ids != _new_ids(student.run(case, write), case)
        failure.fingerprint = ["random" if is_random else ids]
        raise


def draws_from_the_softmax(student, case):
    texts = [_new_ids(text, case) for text in expect(student.run(case, write_often)).items(case["calls"])]
    ranks = _ranks(case, torch.tensor([case["start"] + ids for ids in texts]))[:, -case["length"] :]
    chances = _chances(case)
    require(
        not ranks.any() or len(set(map(tuple, texts))) > 1,
        "Every call gave the same text. Is a seed set, or a new torch.Generator left unseeded?",
    )
    _follow_the_chances(ranks, chances)
    for step, name in [(0, "first"), (-1, "last")]:
        _happens_as_often(
            ranks[:, step] == 0, float(chances[0]), f"The {name} new id was the likeliest", name
        )
    # In pairs that do not overlap, which are independent as the single draws are.
    repeats = ranks[:, 0:-1:2] == ranks[:, 1::2]
    _happens_as_often(repeats, float((chances**2).sum()), "Two ids in a row had the same rank", "pairs")


def samples_each_sentence(student, case):
    """The sentences are cut at one character, so that each shows one draw."""
    sentences = [
        expect(item, "a sentence").text() for item in expect(student.run(case, write)).items(case["count"])
    ]
    require(
        set(sentences) <= {"", *ALPHABET[1:]}, "A sentence is longer than `longest`, or holds a line break."
    )
    require(len(set(sentences)) > 1, "Every sentence is the same, though the temperature is not 0.")
    texts = torch.tensor([[0, ALPHABET.index(sentence or "\n")] for sentence in sentences])
    _follow_the_chances(_ranks(case, texts), _chances(case))
