"""Properties of right answers, for tasks where no single value is the right one."""

import math
import re

import torch

from grader.kit.api import Failure, expect, require

from . import probes, training_probes

W = torch.tensor([[2.0, 1.0], [1.0, 2.0]], dtype=torch.float64)


def is_characteristic_polynomial(student):
    a, b, c = expect(student.run()).vector(3).tolist()
    require(a != 0 and math.isfinite(a + b + c), "The coefficient of lam^2 must be a non-zero number.")

    def vanishes_at(M, a=a, b=b, c=c):
        # Every matrix is a root of its own characteristic polynomial.
        return (M @ M + b / a * M + c / a * torch.eye(2)).abs().max() < 0.02

    clues = [vanishes_at(-W), c != 0 and vanishes_at(W, a=c, c=a), abs(b / a + W.trace()) < 0.02]
    clues.append(abs(c / a - W.det()) < 0.02)
    require(vanishes_at(W), "The roots of this polynomial are not the eigenvalues of W.", [*map(bool, clues)])


def are_eigenpairs(result, W, tolerance):
    W, values = W.double(), []
    for index, pair in enumerate(expect(result).items(len(W))):
        value, vector = expect(pair, f"pair {index}").items(2)
        values.append(
            (expect(value, "an eigenvalue").number(), expect(vector, "an eigenvector").vector(len(W)))
        )
    require(all(math.isfinite(lam + v.sum()) for lam, v in values), "A pair holds a NaN or an infinity.")
    require(all(v.any() for _, v in values), "The zero vector is not an eigenvector.")
    allowed = tolerance * max(1, W.abs().max())
    numbers, crosswise = [lam for lam, _ in values], torch.stack([v for _, v in values], 1)
    values = [(lam, v / v.abs().max()) for lam, v in values]

    def is_root(M, lam, allowed=allowed):
        return bool(torch.linalg.svdvals(M - lam * torch.eye(len(M)))[-1] <= allowed)

    if not all(is_root(W, lam) for lam in numbers):
        others = [W.tril() + W.tril(-1).T, W.diag().diag(), -W]
        clues = [all(is_root(M, lam) for lam in numbers) for M in others]
        clues += [
            all(is_root(W, lam) or is_root(W, -lam) for lam in numbers),
            all(is_root(W, lam, 0.06) for lam in numbers),
        ]
        seen = "One of the numbers is not an eigenvalue: W - lam I is invertible for it."
        require(False, seen, {"values": clues})

    def fits(M, lam, v):
        return (M @ v - lam * v).norm() <= allowed * v.norm()

    if not all(fits(W, lam, v) for lam, v in values):
        clues = [
            all(any(fits(W, lam, v) for lam, _ in values) for _, v in values),
            all(fits(W.T, lam, v) for lam, v in values),
            all(bool((v >= 0).all()) for _, v in values),
            all(int(v.count_nonzero()) == 1 for _, v in values),
            all(fits(W, lam, v) for lam, v in zip(numbers, crosswise, strict=True)),
        ]
        require(False, "The eigenvalues are right, but Wv = lam v does not hold for every pair.", clues)
    ordered = sorted(numbers)
    require(
        all(b - a > 0.1 for a, b in zip(ordered, ordered[1:], strict=False)), "An eigenvalue appears twice."
    )


def eigenvector(numbers, which, scale):
    v = torch.linalg.eigh(W).eigenvectors[:, which]
    return {"v": (v / v[0] * scale).float()}


def is_ten_steps_on(student, case):
    v = case["v"].double()
    got = expect(student.run(case)).vector(2)
    stretch, once = float(got @ v / (v @ v)), float((W @ v).norm() / v.norm())
    require(got.isfinite().all() and got.any(), "The result is zero, infinite or NaN.")
    sideways = float((got - stretch * v).norm() / got.norm())
    require(sideways < 0.01, "The result does not lie on the line of v, as it must for an eigenvector.")
    require(stretch > 0, "The result points against v.")
    # In steps of W, where those tell: the recorded mistakes then hold no eigenvalue.
    steps = round(math.log(stretch) / math.log(once), 1) if abs(once - 1) > 0.1 else stretch > 1
    miss = math.hypot(stretch / once**10 - 1, sideways * stretch / once**10)
    require(miss <= 0.01, "The result is not as long as ten steps of W make v.", steps)


def memory_data(student, length, n, seed, global_seed=0):
    """Return (x, target, whether torch's random state survived), once their form is right."""
    case = {"global_seed": global_seed, "length": length, "n": n, "seed": seed}
    result, undisturbed = expect(student.run(case, probes.draws)).items(2)
    x, target = expect(result).items(2)
    x, target = expect(x, "x").tensor(n, length, 1)[:, :, 0].double(), expect(target, "target").tensor(n)
    require(x.isfinite().all(), "x holds a NaN or an infinity.")
    first = x[:, 0]
    require(
        (first.abs() == 1).all(),
        "Not every first step is +1 or -1.",
        bool(((first == 0) | (first == 1)).all()),
    )
    require(((target == 0) | (target == 1)).all(), "Not every target is 0 or 1.")
    require(torch.equal(target == 1, first == 1), "target is not 1 exactly where the first step is +1.")
    return x, target, undisturbed


def _is_chance(value, count, deviation=1):
    """Six standard errors: a right answer falls outside about once in 500 million times."""
    return bool((value.abs() < 6 * deviation / count**0.5).all())


def has_fair_signs(student, seed):
    x, _, _ = memory_data(student, 2, 6000, seed)
    signs = x[:, 0]
    require(_is_chance(signs.mean(), 6000), "+1 and -1 are not equally likely.")
    echoes = torch.stack([(signs[lag:] * signs[:-lag]).mean() for lag in (1, 2, 3)])
    require(_is_chance(echoes, 6000), "The signs follow a pattern from row to row, so they are not random.")


def has_normal_noise(student, seed):
    n = 4000
    x, _, _ = memory_data(student, 6, n, seed)
    noise = x[:, 1:]
    require(noise.std(0).min() > 0, "A step after the first is the same in every row.")
    require(_is_chance(noise.mean(0), n), "The noise does not have mean 0.")
    spread = (noise**2).mean(0) - 1
    require(
        _is_chance(spread, n, 1.5),
        "The noise does not have variance 1.",
        ["variance", bool(spread.mean() > 0)],
    )
    # A cap on the noise would give its largest value to many entries.
    has_tails = noise.abs().max() > 3.1 and (noise.abs() == noise.abs().max()).sum() <= 2
    bell = _is_chance((noise.abs() < 1).double().mean() - 0.6827, 5 * n, 0.47) and has_tails
    require(bell, "The noise has the right mean and variance, but not the shape of a normal distribution.")
    links = (x.T @ x / n).triu(1)
    require(_is_chance(links[0], n), "The noise gives the first step away.")
    require(_is_chance(links, n), "The noise of one step depends on that of another.")


def follows_its_seed(student, seeds):
    def data(seed, global_seed):
        return memory_data(student, 3, 64, seed, global_seed)[0]

    first, again, *others = data(seeds[0], 1), data(seeds[0], 2), *(data(seed, 1) for seed in seeds[1:])
    alike = [torch.equal(first[:, 0], again[:, 0]), torch.equal(first[:, 1:], again[:, 1:])]
    require(all(alike), "The same seed gave different data when torch's global seed was another.", alike)
    pairs = [[torch.equal(first[:, 0], x[:, 0]), torch.equal(first[:, 1:], x[:, 1:])] for x in others]
    require(not any(map(any, pairs)), "Another seed gave the same signs or the same noise.", pairs)


def leaves_global_state_alone(student, seed):
    require(
        memory_data(student, 3, 8, seed, global_seed=77)[2], "The call changed torch's global random state."
    )


def visits_every_row(rows, N, epochs, batch_size):
    """`rows` holds the row numbers of each update."""
    rows = [expect(batch).items() for batch in expect(rows).items()]
    sizes = [min(batch_size, N - start) for start in range(0, N, batch_size)]
    found = [len(batch) for batch in rows]
    epoch_of = [rows[start : start + len(sizes)] for start in range(0, len(rows), len(sizes))]
    is_sized = len(rows) == epochs * len(sizes) and all(
        sorted(map(len, e)) == sorted(sizes) for e in epoch_of
    )
    require(rows or not epochs, "The optimiser never made an update. Is step() called, with its ()?", found)
    require(is_sized, f"The updates had batches of {found[:12]} rows, not {(sizes * epochs)[:12]}.", found)
    for epoch in epoch_of:
        require(
            sorted(row for batch in epoch for row in batch) == [*range(N)],
            "An epoch did not visit every row once.",
        )
    # With fewer rows or a thinner last batch, two honest shuffles could make the same batches.
    if math.comb(N, min(sizes)) * math.comb(N - min(sizes), min(batch_size, N - min(sizes))) > 10**7:
        groups = [frozenset(map(frozenset, epoch)) for epoch in epoch_of]
        in_order = frozenset(frozenset(range(k, min(k + batch_size, N))) for k in range(0, N, batch_size))
        require(in_order not in groups, "The rows of an epoch were not shuffled.")
        require(len(set(groups)) == epochs, "Two epochs used the same shuffle.")


def trains_in_batches(student, case):
    seen = student.run(case, training_probes.watch_training)
    visits_every_row(seen["rows"], len(case["X"]), case["epochs"], case.get("batch_size", 32))
    expect(seen["optimisers"], "the number of optimisers").close_to(1)
    expect(seen["settings"], "the optimiser").close_to(f"Adam(lr={case.get('lr', 0.01)})")
    return seen


def questions(student):
    """Return {question: (its options, whether only one may be chosen)}, from the task's docstring."""
    text = student.expected(probe=probes.docstring)
    indent = re.search(r"^( *)\w+: ", text, re.MULTILINE)[1]
    blocks = re.findall(rf"^{indent}(\w+): (.*(?:\n{indent} +\S.*)*)", text, re.MULTILINE)
    return {
        name: (
            re.findall(rf"^{indent}    (\w+): ", block, re.MULTILINE),
            "Choose one." in " ".join(block.split()),
        )
        for name, block in blocks
    }


def chosen(result, question):
    """Return the set of options chosen for a question."""
    if not isinstance(result, dict):
        expect(result).mapping()
    require(question in result, f"The question {question!r} has no answer.")
    options = result[question] if isinstance(result[question], list) else [result[question]]
    return {expect(option, f"an answer to {question!r}").text().strip().lower() for option in options}


def answers_every_question(student):
    result = student.run()
    for question, (options, only_one) in questions(student).items():
        picked = chosen(result, question)
        if unknown := picked - set(options):
            listed = f"The options of {question!r} are {', '.join(options)}."
            raise Failure(f"There is no option {min(unknown)[:40]!r}. {listed}", fingerprint=listed)
        require(
            picked != set(options), f"Choosing every option of {question!r} earns nothing.", "every option"
        )
        require(
            len(picked) == 1 or (picked and not only_one), f"{question!r} has {len(picked)} options chosen."
        )
