"""The proof checker, case by case: spellings, faults, messages, prose and limits."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from tests.public.proofs import Theorem, check_proof

UNROLL = "g(50) = prod(f(t), t, 1, 50)"
CHAIN = f"{UNROLL} <= prod(0.9, t, 1, 50) = 0.9^50"
CLAIM = "g(t) <= 0.9^t"
BASE = "g(0) = 1 = 0.9^0"
STEP = "g(t+1) = f(t+1)*g(t) <= 0.9*g(t) <= 0.9*0.9^t = 0.9^(t+1)"


def induction(claim: str = CLAIM, base: str = BASE, step: str = STEP) -> str:
    return f"claim: {claim}\nbase: {base}\nstep: {step}\n"


def one_gate_at_a_time() -> str:
    links = (f"= 0.9^{50 - t}*f({t})*g({t - 1}) <= 0.9^{51 - t}*g({t - 1})" for t in range(50, 0, -1))
    return "g(50) " + "\n".join(links) + " = 0.9^50"


RIGHT = [
    CHAIN.replace(" ", ""),
    CHAIN.replace("0.9", ".90").replace(" = ", " == "),
    CHAIN.replace(" <= ", " <=\n").replace(" = ", " =\n= "),
    CHAIN.replace(", ", ",\n\t"),
    CHAIN.replace("(50)", "[50]").replace("t,", "idx,").replace("(t)", "[idx]"),
    CHAIN.replace("t", "τ").replace("prod", "Product"),
    f"\ufeff{CHAIN}. QED",
    f"Proof: 0 <= {CHAIN} ∎",
    f"Claim: g(50) <= 0.9^50\nProof:\n{CHAIN}",
    f"Claim: g(50) <= 0.9^50\n{CHAIN}",
    f"Claim: {CLAIM}\n{CHAIN}",
    f"{CHAIN}\nTherefore g(50) <= 0.9^50.",
    f"{CHAIN}, so g(50) <= 0.9^50",
    "0.9^50 >= prod(f(t), t, 1, 50) = g(50)\nso g(50) <= 0.9^50",
    f"{UNROLL}\nprod(f(t), t, 1, 50) <= 0.9^50",
    f"{UNROLL}\ng(50) <= prod(0.9, t, 1, 50)\n= 0.9^50",
    f"{UNROLL} (recurrence)\n<= 0.9^50 by the gate bound",
    f"{UNROLL} \\\n <= 9^50/10^50",
    f"{UNROLL} <= 0.81^25",
    f"{UNROLL} <= (10/9)^-50",
    f"{UNROLL} <= (1 - 0.1)^50",
    "|g(50)| = prod(|f(t)|, t, 1, 50) <= 0.9^50",
    "|g(50)| = |f(50)|*|f(49)|*...*|f(1)|*|g(0)| <= 0.9*0.9*...*0.9*|g(0)| = 0.9^50",
    "‖g(50)‖ = \\lvert f(1) \\rvert |f(2)| ... |f(50)| <= 0.9^50",
    "g(50) = f(50)*g(49) <= 0.9*g(49) <= ... <= 0.9^50*g(0) = 0.9^50",
    "|g(t)| = |f(t)|*|g(t-1)| <= 0.9*|g(t-1)| <= ... <= 0.9^t",
    "g(50) <= prod(f(t), t, 1, 50) <= 0.9^50",
    "g(50) = prod(f(2k-1)*f(2k), k, 1, 25) <= prod(0.81, k, 1, 25) = 0.9^50",
    "g(50) = prod(prod(f(10*i + j), j, 1, 10), i, 0, 4) <= 0.9^50",
    "g(50) = f(50) f(49) ... f(1) g(0) <= 0.9^50 g(0) = 0.9^50",
    "g₅₀ = ∏ₜ₌₁⁵⁰ fₜ ≤ ∏ₜ₌₁⁵⁰ 0.9 = 0.9⁵⁰",
    "\\begin{align*}\ng(50) &= \\prod_{t=1}^{50} f(t) \\\\\n&\\leq (\frac{9}{10})^{50}\n\\end{align*}",
    one_gate_at_a_time(),
    induction().replace("\n", "\r\n    "),
    induction().replace("\n", "; "),
    induction().replace(": ", ":\n  ").replace(" <= ", "\n  <= "),
    induction().replace("claim", "CLAIM").replace("base", "- Base Case").replace("step", "3. Induction step"),
    f"step: {STEP}\nbase: {BASE}\nclaim: {CLAIM}",
    "Proof by induction.\n" + induction() + "Hence g(50) <= 0.9^50.",
    induction() + "conclusion: g(t) <= 0.9^t for all t",
    induction() + "so for t = 50, g(50) <= 0.9^50",
    *(
        induction(claim=claim)
        for claim in (
            "g(n) <= (9/10)**n",
            "0 <= g(t) <= 0.9^t",
            "g(t)/0.9^t <= 1",
            "g(t) <= prod(0.9, k, 1, t)",
            "g(t+1) <= 0.9^(t+1)",
            "∀t ∈ ℕ: g(t) ≤ 0.9ᵗ",
            f"for all t >= 0, {CLAIM}",
            f"{CLAIM}, for every natural number t",
            f"{CLAIM} (for all t)",
            f"{CLAIM}, t ≥ 0",
            f"{CLAIM} for 0 <= t <= 50",
            f"{CLAIM} for t = 0, 1, ..., 50",
            f"{CLAIM} for t = 0, 1, 2, ...",
            f"{CLAIM} for t in 0..50",
        )
    ),
    *(
        induction(base=base)
        for base in (
            "g(0) = 1",
            "g(0) = 1 <= 1",
            "0.9^0 = 1 = g(0)",
            "t = 0: g(t) = 1 = 0.9^t",
            "t=0\ng(0) = 1 <= 0.9^0",
            "for t = 0, g(0) = 1",
            "g(1) = f(1) <= 0.9^1",
            "g(2) = f(2)*f(1) <= 0.81",
        )
    ),
    *(
        induction(step=step)
        for step in (
            "g(t+1) = f(t+1)g(t) <= 0.9g(t) <= 0.9·0.9^t",
            "g_{t+1} = f_{t+1} g_t ≤ 0.9 g_t ≤ 0.9ᵗ⁺¹",
            f"(t -> t+1) {STEP}, for t >= 0",
            f"{STEP} for t < 50",
            "g(k) = g(k-1)*f(k) <= 0.9^(k-1)*f(k) <= 0.9^k for k >= 1",
            "g(t+1) - 0.9^(t+1) = f(t+1)*g(t) - 0.9^(t+1) <= 0.9*(g(t) - 0.9^t) <= 0",
            "g(t) = prod(f(t), t, 1, t) <= 0.9^t",
            "g(t+1) = prod(f(t+1-k), k, 0, t) = f(t+1)*prod(f(t+1-k), k, 1, t)"
            " <= 0.9*prod(f(t+1-k), k, 1, t) = 0.9*g(t) <= 0.9*prod(0.9, k, 1, t) = 0.9^(t+1)",
        )
    ),
    induction("g(t) <= 0.9^t*g(0)", "g(0) = 0.9^0*g(0)", "g(t+1) = f(t+1)g(t) <= 0.9g(t) <= 0.9^(t+1)*g(0)"),
    induction(
        "g(50) <= 0.9^t*g(50-t)",
        "g(50) = 0.9^0*g(50)",
        "g(50) <= 0.9^t*g(50-t) = 0.9^t*f(50-t)*g(49-t) <= 0.9^(t+1)*g(49-t)",
    ),
    induction("g(2t) <= 0.81^t", BASE, "g(2t+2) = f(2t+2)f(2t+1)g(2t) <= 0.81g(2t) <= 0.81^(t+1)"),
]

WRONG = [
    ("", "empty"),
    (" \n\t\r\n", "empty"),
    ("claim:\nbase:\nstep:", "empty"),
    ("TODO", "unreadable"),
    ("I don't know", "unreadable"),
    ("g(50)", "unreadable"),
    (CHAIN.replace("prod", "prd"), "unreadable"),
    (CHAIN.replace("0.9", "0,9"), "unreadable"),
    (CHAIN.replace("t, 1, 50", "t, 50, 1"), "unreadable"),
    (CHAIN.replace("f(t)", "f(t/2)"), "unreadable"),
    (f"{UNROLL} <= 0.9^50\ng(50) = 0.9^50", "false-link"),
    (f"{CHAIN}\n1 = 2", "false-link"),
    (induction().replace("step", "stpe"), "missing-induction-step"),
    (induction() + f"base: {BASE}", "unreadable"),
    (induction(step=STEP.replace("f(t+1)", "f(k+1)")), "unreadable"),
    ("__import__('os')", "unreadable"),
    ("0.9^50 >= g(50)", "restates-claim"),
    ("g(50) = 1*g(50) + 0 <= 0.9*0.9^49 = 0.9^50", "restates-claim"),
    (f"{UNROLL} = g(50) <= 0.9^50", "restates-claim"),
    ("g(50) <= 0.9^50  # since every one of the gates is at most 0.9", "restates-claim"),
    ("g(50) <= 0.9^50 by induction", "restates-claim"),
    (CLAIM, "restates-claim"),
    (induction(step=CLAIM), "circular-step"),
    ("g(50) = f(50)*g(49) <= 0.9*g(49) <= 0.9^50", "missing-step"),
    ("g(50) = g(0)*prod(f(t), t, 1, 50) <= 0.9^50", "missing-step"),
    (induction(base="g(1) <= 0.9"), "missing-step"),
    (induction(step="g(t+1) <= 0.9*g(t) <= 0.9^(t+1)"), "missing-step"),
    (induction(step="g(t+1) <= f(t+1)*0.9^t <= 0.9^(t+1)"), "missing-step"),
    ("g(50) = 0.9^50", "false-link"),
    (f"{CHAIN} since f(t) >= 0.9", "false-link"),
    (f"claim: g(50) = 0.9^50\n{CHAIN}", "false-link"),
    (f"claim: g(t) <= 0.9^50\n{CHAIN}", "false-link"),
    ("g(50) = f(1)^50 <= 0.9^50", "false-link"),
    (f"{UNROLL} <= 9/10^50", "false-link"),
    (induction(base="g(0) = 0 <= 1"), "false-link"),
    (induction(step=STEP + " + prod(t-k, k, 0, 49)"), "false-link"),
    (f"{UNROLL} <= prod(0.9, t, 0, 50) = 0.9^50", "index-off-by-one"),
    ("g(50) = prod(f(t), t, 2, 51) <= 0.9^50", "index-off-by-one"),
    (induction(base="g(1) = f(1) <= 0.9", step=STEP.replace("f(t+1)", "f(t)")), "index-off-by-one"),
    (induction(step="g(t+2) = f(t+2)f(t+1)g(t) <= 0.81g(t) <= 0.9^(t+2)"), "index-off-by-one"),
    (induction(claim="g(t) < 0.9^t"), "strict-inequality"),
    ("0.9^50 <= prod(f(t), t, 1, 50) = g(50)", "reversed-inequality"),
    (induction(step=STEP.replace("<=", ">=")), "reversed-inequality"),
    (induction(base="g(0) >= 1"), "reversed-inequality"),
    (induction(step=STEP.replace("<=", ">=", 1)), "mixed-inequalities"),
    ("g(50) = 1/0", "division-by-zero"),
    ("g(50) = g(51)*f(51)^-1", "division-by-zero"),
    ("1 = 1", "wrong-ends"),
    (f"{CHAIN} <= 1", "wrong-ends"),
    ("prod(f(t), t, 1, 50) <= 0.9^50", "wrong-ends"),
    (induction(step="g(1) = f(1) <= 0.9"), "wrong-ends"),
    (induction(step=f"{STEP} for t < 10"), "wrong-ends"),
    (induction(base="g(t) <= 0.9^t"), "wrong-ends"),
    (induction(claim="g(t) <= 0.9^(t-1)"), "weak-claim"),
    (induction(claim="g(50) <= 0.9^50"), "weak-claim"),
    (induction(claim=f"{CLAIM} for t <= 10"), "weak-claim"),
    (induction(base=""), "missing-base"),
    (induction(base="g(60) = prod(f(t), t, 1, 60) <= 0.9^60"), "missing-base"),
]

TOO_LARGE = {
    "tower": "g(50) <= 9^9^9^9",
    "powers of powers": "g(50) <= ((9^999)^999)^999",
    "many large factors": "g(50) <= " + "*".join(["9e999"] * 1000),
    "long number": "g(50) <= " + "9" * 5000,
    "long text": CHAIN + " " * 10**6,
    "long once spelt out": "∀" * 10_000,
    "brackets": "(" * 5000,
    "signs": "g(50) <= " + "-" * 5000 + "1",
    "large index": "g(10^100) <= 1",
    "long product": "g(50) = prod(f(t), t, 1, 10^9)",
    "nested products": "g(50) = prod(prod(prod(1 + 0*i*j*k, i, 1, 400), j, 1, 400), k, 1, 400)",
    "many terms": "g(50) <= prod(1 + f(t), t, 1, 50)",
    "power of a sum": "g(50) <= (f(1) + f(2) + f(3) + f(4))^400",
    "high degree": "g(50) <= g(500)^500",
    "long step": induction(step="g(t+1) = " * 2000 + STEP),
}


@pytest.mark.parametrize("text", RIGHT, ids=range(len(RIGHT)))
def test_a_reasonable_spelling_is_accepted(text: str) -> None:
    verdict = check_proof(text)
    assert verdict.outcome == "accepted", verdict.message


@pytest.mark.parametrize(("text", "fault"), WRONG, ids=[fault for _, fault in WRONG])
def test_a_faulty_proof_is_refused_with_its_fault(text: str, fault: str) -> None:
    verdict = check_proof(text)
    assert (verdict.outcome, verdict.fault) == ("refused", fault), verdict.message


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_blow_up_is_refused(name: str) -> None:
    assert check_proof(TOO_LARGE[name]).fault == "too-large"


@pytest.mark.parametrize(
    "text",
    [
        "Each step multiplies the gradient by a gate of at most 0.9, and there are fifty steps.",
        "# Each step multiplies the gradient by a gate of at most 0.9.",
        "每一步梯度都乘以不超过0.9的遗忘门，所以五十步之后最多是0.9的五十次方",
        "g(50) <= 0.9^50 because f(t) <= 0.9",
        "g(50) <= 0.9^50 by multiplying the bounds on all fifty gates",
        r"\frac{\partial c_{50}}{\partial c_0} = \prod_t f_t \le 0.9^{50}",
    ],
)
def test_an_attempt_in_words_goes_to_a_human(text: str) -> None:
    verdict = check_proof(text)
    assert (verdict.outcome, verdict.fault) == ("prose", "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            induction(step="g(t+1) = f(t+1)*g(t) = 0.9*g(t) <= 0.9^(t+1)"),
            "Link 2 of the step, `f(t+1)*g(t) = 0.9*g(t)`, is false: at t = 0, with every gate at 0.45, "
            "the left side is 0.45 and the right side is 0.9.",
        ),
        (f"{CHAIN} = 0.005153775", "the left side is 0.0051537752 and the right side is 0.005153775."),
        ("g(50) = f(1)^50 <= 0.9^50", "with f(1) = 0.45 and every other gate at 0.9"),
        (induction(step="g(t+1) <= 0.9*g(t) <= 0.9^(t+1)"), "a step is missing"),
        (induction(step="g(t+1) = f(t+1)*)g(t)"), "line 3, at `)g(t)`"),
        ("g(50) = \x1b\ud800", "at `??`"),
    ],
    ids=["false link", "close numbers", "uneven gates", "gap", "typo", "unprintable"],
)
def test_the_message_says_where_and_why(text: str, expected: str) -> None:
    assert expected in check_proof(text).message


def test_a_theorem_with_negative_gates_is_rejected() -> None:
    with pytest.raises(ValueError, match="0 <= low"):
        Theorem("g(1) <= 1", 1, "g", "f", start=Fraction(1), low=Fraction(-1), high=Fraction(1))


def test_the_checker_runs_alone_on_the_standard_library() -> None:
    code = f"import proofs; print(proofs.check_proof({CHAIN!r}).outcome)"
    public = Path(__file__).parents[1] / "public"
    run = subprocess.run([sys.executable, "-S", "-E", "-c", code], cwd=public, capture_output=True, text=True)
    assert run.stdout == "accepted\n", run.stderr


@pytest.mark.parametrize("start", ["g(50)", "g(50) = f(50)*g(49)", "g(50) <= 1*g(50)"])
def test_dots_repeat_only_a_step_that_is_shown(start):
    assert check_proof(f"{start} <= ... <= 0.9^50").outcome == "prose"
