"""For --full: the student's own experiments on the lesson's whole protocol, against the measured table."""

from math import comb

from grader.kit.api import require

from . import table

SEEDS = 5
TRIES = 3
# A count of successes this unlikely, given the table, is a miss. Three misses in a row fail.
UNLIKELY = 0.01


def chance_of(successes, arm):
    """The chance of this many successes in SEEDS runs, if all that is known of the arm is its table."""
    runs, learned = len(table.values(arm)), table.learned(arm)
    ways = comb(SEEDS, successes) * comb(runs, learned) / comb(runs + SEEDS, learned + successes)
    return ways * (runs + 1) / (runs + SEEDS + 1)


def accuracies_fit(accuracies, arm):
    successes = sum(value >= table.LEARNED for value in accuracies)
    return all(0.4 <= value <= 1 for value in accuracies) and chance_of(successes, arm) >= UNLIKELY


def error_fits(error, arm):
    return 0.7 * min(table.values(arm)) <= error <= 1.4 * max(table.values(arm))


def fits_the_table(try_seeds, what):
    """`try_seeds(seeds)` runs the experiment and tells whether it fits."""
    tries = (list(range(SEEDS * k, SEEDS * (k + 1))) for k in range(TRIES))
    require(any(map(try_seeds, tries)), f"In {TRIES} tries, {what} never came out like the measured results.")
