"""Proofs in a newcomer's own words: right ones pass, and each slip in one is caught."""

import pytest

from tests.public.proofs import check_proof

STEP = "g(t+1) = f(t+1)*g(t) <= 0.9*0.9^t = 0.9^(t+1)"
SHORT = f"Claim: g(t) <= 0.9^t\nBase: g(0) = 1\nStep: {STEP}"
CHAIN = "g(50) = prod(f(t), t, 1, 50) <= 0.9^50"
ASSUMING = SHORT.replace("Step:", "Step: assume g(t) <= 0.9^t. Then")
DOTS = "g(50) = f(1)*...*f(50) <= 0.9*...*0.9 = 0.9^50"
TEXTBOOK = """We prove by induction that g(t) <= 0.9^t for all t >= 0.
Base case: for t = 0, g(0) = 1 = 0.9^0, so the claim holds.
Inductive step: Assume g(k) <= 0.9^k for some k >= 0. We want to show g(k+1) <= 0.9^(k+1).
Then g(k+1) = f(k+1)*g(k) <= 0.9*0.9^k = 0.9^(k+1), since f(t) <= 0.9 for all t >= 1 and g(k) >= 0.
Hence by induction g(t) <= 0.9^t for all t, and in particular g(50) <= 0.9^50 ≈ 0.0052."""
NAMED = """Let P(n) be the statement g(n) <= 0.9^n.
P(0) holds because g(0) = 1.
Suppose P(k) is true. Then g(k+1) = f(k+1) g(k) <= 0.9 g(k) <= 0.9^(k+1), so P(k+1) holds. QED"""
IN_PIECES = """Claim: g(t) <= 0.9^t.
Base case (t = 0): g(0) = 1 and 0.9^0 = 1, so g(0) <= 0.9^0.
Induction hypothesis: g(t-1) <= 0.9^(t-1).
Induction step: By the recurrence, g(t) = f(t)*g(t-1). Since f(t) <= 0.9, g(t) <= 0.9*g(t-1).
By the hypothesis, 0.9*g(t-1) <= 0.9*0.9^(t-1) = 0.9^t. So g(t) <= 0.9^t.
Conclusion: setting t = 50 gives g(50) <= 0.9^50."""
UNROLLED = """Unrolling the recurrence gives g(50) = f(50)*f(49)*...*f(1)*g(0) = f(1)*f(2)*...*f(50).
Each of the 50 gates is between 0 and 0.9, so the product is at most 0.9*0.9*...*0.9 (50 times) = 0.9^50.
Therefore g(50) <= 0.9^50, which is about 0.005."""
TELESCOPE = """Since 0 <= f(t) <= 0.9 and g(t-1) >= 0, we have g(t) = f(t)*g(t-1) <= 0.9*g(t-1).
So g(50) <= 0.9*g(49) <= 0.9^2*g(48) <= ... <= 0.9^50*g(0) = 0.9^50."""

RIGHT = [
    SHORT,
    ASSUMING,
    DOTS,
    TEXTBOOK,
    NAMED,
    IN_PIECES,
    UNROLLED,
    TELESCOPE,
    *(
        f"{CHAIN} {end}"
        for end in (
            *("≈ 0.005", "≈ 0.0052", "~ 5.15e-3", "≈ 5.2 × 10^-3", "≈ 0.5%", "= 0.00515...", "< 0.01"),
            *("≈ 0.005 < 0.01", "(about 0.005)", "\\approx 0.005", "(≈ 0.005)", "~= 0.0051", "(2)"),
        )
    ),
    f"{CHAIN}, and 0.9^50 ≈ 0.0052, so g(50) < 0.006.",
    "0.005 ≈ 0.9^50 = 0.9·0.9···0.9 >= f(1)·f(2)···f(50) = g(50)",
    "g(50) = f(1) x f(2) x ... x f(50) <= (9/10) x ... x (9/10) = (9/10)^50",
    "g(n) = f(n)f(n-1)...f(2)f(1) <= 0.9*0.9*...*0.9 = 0.9^n. Now take n = 50.",
    "g(50) = f(50)*g(49) = f(50)*f(49)*g(48) = ... = f(50)*...*f(1)*g(0) <= 0.9*...*0.9*g(0) = 0.9^50",
    r"g_{50} = f_1 \cdots f_{50} \le \underbrace{0.9 \cdots 0.9}_{50 \text{ times}} = 0.9^{50}",
    "g(50) = prod(f(t), t=1..50) <= prod(0.9 for t in 1..50) = 0.9^50",
    "g(1) = f(1), g(2) = f(2)*f(1), ..., g(50) = f(50)*...*f(1). All factors are <= 0.9, so g(50) <= 0.9^50.",
    "Given: g(0) = 1, g(t) = f(t)*g(t-1), 0 <= f(t) <= 0.9.\nGoal: g(50) <= 0.9^50\nStep 1: " + CHAIN,
    "If 0 <= f(t) <= 0.9 then g(50) <= 0.9^50. Indeed, g(50) <= prod(f(t), t, 1, 50) <= 0.9^50.",
    "g(50) <= 0.9^50 because g(50) = prod(f(t), t, 1, 50) and no gate is negative and f(t) <= 0.9.",
    "For every t, g(t) = prod(f(k), k, 1, t). So g(50) = prod(f(k), k, 1, 50), which is at most 0.9^50.",
    "f(1)*...*f(50) <= 0.9^50, and g(50) = f(1)*...*f(50).",
    "g(50) = f(1)*...*f(50)  (as g(0) = 1)\n  <= 0.9^50  (since f(t) <= 0.9 for t = 1, ..., 50)",
    SHORT.replace(STEP, "g(t+1) = f(t+1)*g(t) <= 0.9^(t+1)"),
    SHORT.replace(STEP, "g(t+1) = f(t+1)*g(t) [definition]\n<= 0.9*g(t) [f(t+1) <= 0.9]\n<= 0.9^(t+1) [IH]"),
    SHORT.replace(STEP, "if g(t) <= 0.9^t then f(t+1)*g(t) <= 0.9^(t+1), hence g(t+1) <= 0.9^(t+1)"),
    SHORT.replace(STEP, f"suppose it holds for n = t. Then for n = t+1 we get {STEP}."),
    SHORT.replace(STEP, f"Assume the claim holds for t, i.e. g(t) <= 0.9^t.\n{STEP}"),
    SHORT.replace(STEP, f"assume g(k) <= 0.9^k for all k <= t; {STEP}"),
    SHORT.replace(STEP, f"{STEP}, using the induction hypothesis g(t) <= 0.9^t and f(t+1) <= 0.9."),
    SHORT.replace(STEP, "Assume g(t) <= 0.9^t => g(t+1) = f(t+1)*g(t) <= 0.9^(t+1)"),
    SHORT.replace("g(0) = 1", "LHS = g(0) = 1, RHS = 0.9^0 = 1. OK!"),
    SHORT.replace("g(0) = 1", "g(1) = f(1)*g(0) = f(1), and f(1) is at most 0.9."),
    SHORT.replace("Claim:", "**Claim.**").replace("Base:", "**Base case:**").replace("Step:", "- **Step**:"),
    SHORT.replace("Claim:", "1) Claim:").replace("Base:", "2) Base:").replace("Step:", "3) Induction:"),
    SHORT.replace(":", " -"),
    SHORT.replace(
        STEP, "g(t+1) = f(t+1)*g(t)\n<= 0.9*g(t)  since f(t+1) <= 0.9\n<= 0.9^(t+1)  as g(t) <= 0.9^t"
    ),
    SHORT.replace(
        STEP, "g(t+1) = f(t+1)*g(t)  by g(t) = f(t)*g(t-1)\n<= 0.9*g(t), f(t) <= 0.9\n<= 0.9^(t+1)"
    ),
    SHORT.replace(STEP, "g(t+1) = f(t+1)*g(t)\n<= 0.9*0.9^t  by the claim at t\n= 0.9^(t+1)"),
    SHORT.replace(STEP, "g(t+1) <= 0.9^(t+1), because g(t+1) = f(t+1)*g(t)\n<= 0.9*g(t)\n<= 0.9^(t+1)"),
    SHORT.replace(": ", ":\n- "),
    "g(50) = f(1)*...*f(50).\nEach f(i) <= 0.9 and there are 50 of them.\nSo g(50) <= 0.9^50 = about 0.005",
    SHORT.replace("\n", ". ") + ". By the base case and the inductive step, we are done.",
    "Goal: g(50) <= 0.9^50. More generally, we claim that\ng(t) <= 0.9^t.\n" + SHORT.partition("\n")[2],
    f"By induction on t, g(t) <= 0.9^t. At t = 0 we have g(0) = 1. If it holds for t, then {STEP}.",
    f"Base: g(0) = 1 <= 0.9^0.\nAssume g(t) <= 0.9^t.\nThen {STEP}.\nSo g(50) <= 0.9^50.",
    "Claim: g(t) = f(1)*...*f(t). Base: g(1) = f(1). Suppose g(t) = f(1)*...*f(t). Then\n"
    "g(t+1) = f(t+1)*g(t) = f(1)*...*f(t)*f(t+1). Hence g(50) = f(1)*...*f(50) <= 0.9^50.",
]

# A right proof, the piece to change, what it becomes, and the fault; "" where a person is to read it.
SLIPS = [
    (ASSUMING, "assume g(t) <= 0.9^t", "assume g(t+1) <= 0.9^(t+1)", "circular-step"),
    (ASSUMING, "assume g(t) <= 0.9^t", "assume it holds for t+1", "circular-step"),
    (ASSUMING, "assume g(t) <= 0.9^t", "assume g(t) = 0.9^t", "false-link"),
    (ASSUMING, "assume g(t) <= 0.9^t", "assume g(t) < 0.9^t", "false-link"),
    (ASSUMING, "assume g(t) <= 0.9^t", "assume g(t) >= 0.9^t", "false-link"),
    (ASSUMING, "assume g(t) <= 0.9^t", "assume g(t) <= 0.9^(t-1)", "false-link"),
    (ASSUMING, "0.9^t. Then", "0.9^t for some t >= 3. Then", "missing-base"),
    (ASSUMING, "Base: g(0) = 1", "", "missing-base"),
    (ASSUMING, "Base: g(0) = 1", "Base: obvious", "missing-base"),
    (ASSUMING, f". Then {STEP}", "", "missing-induction-step"),
    (ASSUMING, STEP, "g(t+1) <= 0.9^(t+1)", "circular-step"),
    (ASSUMING, "<= 0.9*0.9^t", "= 0.9*0.9^t", "false-link"),
    (SHORT, "0.9*0.9^t =", "0.9*0.9^(t+1) <=", "index-off-by-one"),
    (SHORT, "Step:", "Step: since f(t) <= 0.8,", "false-link"),
    (SHORT, "Base: g(0) = 1", "Base: g(0) = 1, so the claim does not hold.", ""),
    (TEXTBOOK, "f(t) <= 0.9 for", "f(t) >= 0.9 for", "false-link"),
    (TEXTBOOK, "0.0052", "0.052", "false-link"),
    (TEXTBOOK, "g(50) <= 0.9^50 ≈ 0.0052", "g(50) <= 0.9^51", "index-off-by-one"),
    (TEXTBOOK, "g(50) <= 0.9^50 ≈ 0.0052", "g(49) <= 0.9^49", "wrong-ends"),
    (TEXTBOOK, "show g(k+1) <=", "show g(k+1) >=", "false-link"),
    (NAMED, "Suppose P(k)", "Suppose P(k+1)", "circular-step"),
    (NAMED, "P(0) holds because g(0) = 1.", "We know that g(0) = 1.", ""),
    (IN_PIECES, "hypothesis: g(t-1) <= 0.9^(t-1)", "hypothesis: g(t) <= 0.9^t", "circular-step"),
    (IN_PIECES, "g(t) = f(t)*g(t-1)", "g(t) = f(t) + g(t-1)", "false-link"),
    (UNROLLED, "(50 times)", "(49 times)", ""),
    (UNROLLED, "between 0 and 0.9", "at least 0.9", ""),
    (UNROLLED, "between 0 and 0.9", "exactly 0.9", ""),
    (UNROLLED, "about 0.005", "about 0.5", ""),
    (TELESCOPE, "0.9^2*g(48)", "0.9^3*g(48)", "index-off-by-one"),
    (TELESCOPE, "= f(t)*g(t-1) <= 0.9*g(t-1)", "= f(t)*g(t-1) <= g(t-1)", ""),
    (DOTS, "= 0.9^50", "= 0.9^49", "index-off-by-one"),
    (DOTS, "f(1)*", "f(0)*", "index-off-by-one"),
    (DOTS, "f(50)", "f(49)", "index-off-by-one"),
    (DOTS, "f(1)*", "f(1)*f(3)*", "index-off-by-one"),
    (DOTS, "0.9*...*0.9", "0.9*...*0.8", ""),
    (CHAIN, "<= 0.9^50", "≈ 0.9^50", ""),
    (CHAIN, "<= 0.9^50", "<= 0.0052 ≈ 0.9^50", "wrong-ends"),
    (CHAIN, "0.9^50", "0.9^50 < 0.005", "false-link"),
    (CHAIN, "g(50) =", "Assume g(50) <= 0.9^50. Then g(50) =", "restates-claim"),
    (CHAIN, CHAIN, "Given g(0) = 1, g(t) = f(t)*g(t-1) and f(t) <= 0.9, we get g(50) <= 0.9^50.", ""),
    (CHAIN, CHAIN, "In the worst case f(t) = 0.9, so g(50) = 0.9^50.", ""),
]


@pytest.mark.parametrize("text", RIGHT, ids=range(len(RIGHT)))
def test_a_right_proof_in_free_wording_is_accepted(text):
    verdict = check_proof(text)
    assert verdict.outcome == "accepted", verdict.message


@pytest.mark.parametrize(("text", "old", "new", "fault"), SLIPS, ids=range(len(SLIPS)))
def test_a_slip_among_the_words_is_refused_or_goes_to_a_person(text, old, new, fault):
    assert old in text
    verdict = check_proof(text.replace(old, new))
    assert (verdict.outcome, verdict.fault) == ("refused" if fault else "prose", fault), verdict.message


@pytest.mark.parametrize(
    ("text", "advice", "mended"),
    [
        (
            SHORT.replace(STEP, "g(t+1) <= 0.9*g(t) <= 0.9^(t+1)"),
            "applies the recurrence once to `g(t+1)`. Then use the bound on the gates",
            SHORT.replace(STEP, "g(t+1) = f(t+1)*g(t) <= 0.9*g(t) <= 0.9^(t+1)"),
        ),
        (
            SHORT.replace(STEP, "g(t+1) <= f(t+1)*0.9^t <= 0.9^(t+1)"),
            "applies the recurrence once to `g(t+1)`. Then use the claim",
            SHORT.replace(STEP, "g(t+1) = f(t+1)*g(t) <= f(t+1)*0.9^t <= 0.9^(t+1)"),
        ),
        (
            "g(50) = f(50)*g(49) <= 0.9^50",
            "writes `f(50)*g(49)` as a product of gates",
            "g(50) = f(50)*g(49) = f(50)*...*f(1) <= 0.9^50",
        ),
        (
            "g(50) = g(0)*f(1)*...*f(50) <= 0.9^50",
            "puts in the number that g(0) is",
            "g(50) = g(0)*f(1)*...*f(50) = 1*f(1)*...*f(50) <= 0.9^50",
        ),
    ],
)
def test_a_skipped_step_is_named_and_adding_it_mends_the_proof(text, advice, mended):
    verdict = check_proof(text)
    assert verdict.outcome == "refused" and advice in verdict.message
    assert check_proof(mended).outcome == "accepted"
