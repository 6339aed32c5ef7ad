"""Properties of right answers to the second homework, where no plain comparison will do."""

import torch

from grader.kit.api import DIFFERENCES, Failure, expect, require

from . import deeper_probes, probes

STEP = ("dx", "dh_prev", "dW_xh", "dW_hh", "db")
SEQUENCE = ("dxs", "dW_xh", "dW_hh", "db")
CELL = ("dc", "df", "di", "do", "dcandidate")
WEIGHTS = tuple(f"{kind}_{gate}" for kind in "Wb" for gate in "fico")


def is_derived(student, case):
    seen = "This backward pass is there to be derived by hand, but torch's automatic differentiation ran."
    require(not student.run(case, deeper_probes.walks_a_graph), seen)
    try:
        student.avoids(case, deeper_probes.AUTOGRAD)
    except Failure as failure:
        if failure.fingerprint == ["ready-made"]:
            raise Failure(seen) from None
        raise
    student.avoids(case, [*probes.READY_MADE, DIFFERENCES])


def agrees_at_its_own_scale(student, case):
    """An error is measured against the largest entry, so a tiny result is held as tightly as a huge one."""
    student.agrees(case, rtol=0, atol=5e-4 * float(student.expected(case).abs().max()))


def converts(student, case, names=WEIGHTS):
    got = expect(student.run(case, deeper_probes.convert)).mapping(*WEIGHTS)
    expected = student.expected(case, deeper_probes.convert)
    try:
        for name in names:
            expect(got[name], name).close_to(expected[name])
    except Failure as failure:
        failure.fingerprint = [got]
        raise


def trains_as_described(student, case):
    # Adam divides by the size of the gradient, which magnifies rounding where that is small.
    student.agrees(case, deeper_probes.train, rtol=1e-3, atol=1e-3)


def compares_directions(student, case):
    seen = student.run(case, deeper_probes.watch_readers)
    data, seeds = student.expected(case, deeper_probes.review_data), case["seeds"]
    result = expect(seen["result"]).mapping("one_way", "two_way")
    for arm, bidirectional in [("one_way", False), ("two_way", True)]:
        runs = [run for run in seen["runs"] if run["bidirectional"] == bidirectional]
        require(runs, f"No ReviewReader with bidirectional={bidirectional} was trained.")
        for seed, reported in zip(seeds, expect(result[arm], arm).vector(len(seeds)).tolist(), strict=True):
            run = next((run for run in runs if seed in run["seeds"]), None)
            require(
                run,
                f"No {arm} model started from the weights that a new ReviewReader with the default sizes "
                f"has just after torch.manual_seed({seed}).",
                [arm, seeds.index(seed)],
            )
            _was_taught(run, data[0][0], case["steps"])
            _was_tested(run, reported, [labels for _, labels in data], f"The {arm} accuracy for seed {seed}")


def _was_taught(run, tokens, steps):
    made, batches = len(run["batches"]), tokens.split(32)
    require(made == steps, f"A model had {made} updates, not {steps}.", "updates")
    require(
        run["optimiser"] == "Adam(lr=0.01)", f"The optimiser is {run['optimiser']}, and not that of teach."
    )
    require(
        all(torch.equal(batch, batches[step % len(batches)]) for step, batch in enumerate(run["batches"])),
        "A model did not learn from make_reviews(place, length, n, seed=0), in the batches that teach makes.",
    )


def _was_tested(run, reported, labels, what):
    def is_earned(part, cut=0):
        logits = run["logits"][part]
        slack = 1e-4 + float(((logits - cut).abs() < 1e-5).float().mean())
        return abs(float(((logits > cut) == labels[part].bool()).float().mean()) - reported) <= slack

    if not is_earned(1):
        clue = "training" if is_earned(0) else "half" if is_earned(1, 0.5) else reported > 1
        seen = f"{what} is {reported:.4g}, which is not what that model earns on the reviews of seed 1."
        raise Failure(seen, fingerprint=clue)
