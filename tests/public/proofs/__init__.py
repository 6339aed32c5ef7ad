"""Check a written proof link by link, with the standard library alone.

A link is one `=`, `<=` or `>=` with its two sides. docs/students.md has the notation. To check another goal
or other givens, pass a `Theorem` as the second argument of `check_proof`.

The outcome is `accepted`, `refused` or `prose`. A refusal names one of `FAULTS`, and the lesson's catalogue
has an example of each. A `prose` proof waits for a person. That happens when:

- part of it cannot be read, and it has sentences or other notation;
- a step or a part is missing from the formulas, and the words beside them might supply it;
- a link fails that was pieced together from words, or that may be meant for a special case;
- the words may deny the formulas, or give a number that is not the theorem's.

Why an accepted proof is true. Words never make a link hold. They only say where a formula belongs, and
whether it is assumed, announced or given as a reason. Each part of a proof has one chain that carries the
argument. Every other formula must hold too, so a false reason is refused. An assumption must be the claim, at
an index before the one that the step reaches.

Both sides of a link become polynomials in the gates and gradients, with exact fractions. The link holds if
their difference has no negative coefficient, as it stands or after one of the rules in facts.py. Numbers are
tried only to refute a link. The rules are incomplete: a true link that needs a square to be non-negative, for
example, is reported as a missing step.

The goal needs an induction at finitely many indices, so the step is proved at each one from the base to 50,
with the gates unknown. Unless its range says otherwise, it must also reach 51, 52 and 100. An accepted
induction therefore proves the goal, but is not certified for every t.

The text is parsed, never run, and limits.py bounds its size and the work that it may ask for.
tests/lesson/test_proofs_soundness.py compares what is accepted with an independent numeric evaluator.
"""

from .check import check_proof
from .theorem import CELL_PATH, Theorem
from .verdict import FAULTS, Verdict

__all__ = ["CELL_PATH", "FAULTS", "Theorem", "Verdict", "check_proof"]
