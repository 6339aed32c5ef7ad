"""From text to verdict."""

from .forms import Proof
from .layout import split_parts
from .limits import MAX_CHARACTERS, Budget, too_large
from .prose import has_a_sentence, is_informal
from .spelling import plain_lines
from .theorem import CELL_PATH, Theorem
from .verdict import Refusal, Verdict

# Words beside the formulas may hold the reasoning that these faults find wanting.
_GAPS = ("restates-claim", "circular-step", "missing-step")


def check_proof(text: str, theorem: Theorem = CELL_PATH) -> Verdict:
    """Judge `text` as a proof of `theorem`. Never raises, and always answers the same."""
    lines = plain_lines(text[:MAX_CHARACTERS])
    # A symbol may have become several characters.
    if max(len(text), sum(map(len, lines))) > MAX_CHARACTERS:
        refusal = too_large(f"the proof is longer than {MAX_CHARACTERS:,} characters")
        return Verdict("refused", refusal.fault, refusal.message)
    try:
        parts = split_parts(lines)
        if not parts:
            raise Refusal("empty", "The proof is empty.")
        Proof(parts, theorem, Budget()).check()
    except Refusal as refusal:
        if _needs_a_human(refusal, text, "\n".join(lines)):
            return Verdict(
                "prose",
                "",
                "This proof is not all in the notation that can be checked, so your instructor will read it. "
                f"To have it checked now, keep to the notation. {refusal.message}",
            )
        return Verdict("refused", refusal.fault, refusal.message)
    return Verdict("accepted", "", f"Every link holds, and together they show {theorem.goal}.")


def _needs_a_human(refusal: Refusal, text: str, uncommented: str) -> bool:
    if refusal.fault == "empty":  # it may all be in comments
        return has_a_sentence(text)
    if refusal.fault == "unreadable":
        return is_informal(uncommented)
    return refusal.fault in _GAPS and has_a_sentence(uncommented)
