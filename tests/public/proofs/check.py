"""From text to verdict."""

from .forms import Proof
from .induction import Induction
from .layout import Layout, lay_out
from .limits import MAX_CHARACTERS, Budget, too_large
from .prose import doubtful_word, has_a_sentence, is_informal, supposes
from .reading import odd_mention
from .spelling import plain_lines
from .theorem import CELL_PATH, Theorem
from .verdict import Refusal, Verdict, quote

# Words beside the formulas may hold the reasoning that these faults find wanting.
_GAPS = ("restates-claim", "circular-step", "missing-step")
_ABSENCES = ("wrong-ends", "weak-claim", "missing-claim", "missing-base", "missing-induction-step")


def check_proof(text: str, theorem: Theorem = CELL_PATH) -> Verdict:
    """Judge `text` as a proof of `theorem`. Never raises, and always answers the same."""
    plain = "\n".join(plain_lines(text[:MAX_CHARACTERS]))
    # A symbol may have become several characters.
    if max(len(text), len(plain)) > MAX_CHARACTERS:
        refusal = too_large(f"the proof is longer than {MAX_CHARACTERS:,} characters")
        return Verdict("refused", refusal.fault, refusal.message)
    layout, budget = Layout(), Budget()
    try:
        layout = lay_out(plain, theorem, budget)
        odd = odd_mention(layout.mentions, theorem, budget) or doubtful_word(plain)
        if not layout.statements:
            if layout.mentions or layout.has_words:
                raise Refusal("unreadable", "The proof has no formula with `=`, `<=` or `>=` in it.")
            raise Refusal("empty", "The proof is empty.")
        is_induction = any(statement.part in ("base", "step") for statement in layout.statements)
        (Induction if is_induction else Proof)(layout, theorem, budget).check()
    except Refusal as refusal:
        if _needs_a_person(refusal, layout, text, plain):
            return _for_a_person(refusal.message)
        return Verdict("refused", refusal.fault, refusal.message)
    if odd:
        return _for_a_person(f"Its formulas hold, but the check cannot tell what you say with {quote(odd)}.")
    return Verdict("accepted", "", f"Every link holds, and together they show {theorem.goal}.")


def _for_a_person(why: str) -> Verdict:
    return Verdict(
        "prose",
        "",
        "This proof is not all in the notation that can be checked, so your instructor will read it. "
        f"To have it checked now, keep to the notation. {why}",
    )


def _needs_a_person(refusal: Refusal, layout: Layout, text: str, plain: str) -> bool:
    if refusal.fault == "empty":  # it may all be in comments
        return is_informal(text.replace("#", " "))
    if refusal.fault == "unreadable":
        return is_informal(plain)
    if refusal.fault == "too-large" or refusal.is_certain:
        return False
    if layout.is_guessed or supposes(plain) or doubtful_word(plain):
        return True
    if refusal.fault in _GAPS and any(s.role == "reason" or s.skips_links for s in layout.statements):
        return True
    return refusal.fault in _GAPS + _ABSENCES and has_a_sentence(plain)
