"""Work that may be in a submission, but is not among what is graded."""

from collections import Counter
from collections.abc import Iterator

from ..kit.loader.findings import Finding
from . import names, source
from .code import Code, read_code
from .walk import Walk
from .wanted import Wanted

# Fewer tasks than this, in a file of many other definitions, may share their names by chance.
_BY_CHANCE, _MANY = 3, 5


def find_doubts(walk: Walk, codes: list[Code], chosen: list[Code], wanted: Wanted) -> Iterator[Finding]:
    """`codes` is all that was read, and `chosen` what is graded, in the order of precedence."""
    answers: dict[str, Code] = {}
    for code in chosen:
        for name in code.started:
            if name not in answers or code.module == wanted.tasks[name]:
                answers[name] = code
    yield from _unread(walk.faults, "\n".join(code.text for code in chosen), wanted)
    for code in codes:
        is_newest = not code.age
        yield from (d for d in code.doubts if code in chosen or (is_newest and d.kind == "not_code"))
        if code in chosen and code.module and not code.text.strip():
            yield Finding("unread", code.shown, wanted.tasks_of(code.module), "it is empty")
        if others := [name for name in wanted.tasks if _has_another_answer(code, name, answers.get(name))]:
            yield Finding("other_copy", code.beside(min((each.age for each in chosen), default=0)), others)
    if missing := [name for name in wanted.tasks if name not in answers]:
        for code in read_code(walk.saved, Walk(), wanted):
            if saved := [name for name in missing if name in code.started]:
                yield Finding("not_code", code.shown, saved, "it is Jupyter's own saved copy")
    yield from _misdirected(codes, answers.keys() & wanted.scored, wanted)


def _unread(faults: list[Finding], code: str, wanted: Wanted) -> Iterator[Finding]:
    """A helper or a data file is no doubt by itself: a task that misses it will say so."""
    imported = source.import_words(code)
    for fault in faults:
        is_one_file = fault.kind == "refused" and fault.where != "The entry"
        name = fault.where.rpartition("/")[2] if is_one_file else ""
        is_helper = names.is_python(name) and name.partition(".")[0] in imported
        may_hold_code = "." not in name or name.lower().endswith((".zip", *names.OTHER_ARCHIVES))
        is_data = name and not names.is_code(name) and (name in code or not may_hold_code)
        if (module := wanted.module_of((name,))) or not (is_helper or is_data):
            yield Finding("unread", fault.where, wanted.tasks_of(module), fault.detail)


def _has_another_answer(code: Code, task: str, graded: Code | None) -> bool:
    """An answer that a later attempt has replaced is no rival."""
    if task not in code.started or not graded:
        return task in code.started
    return code.age <= graded.age and code.definitions[task] != graded.definitions[task]


def _misdirected(codes: list[Code], started: set[str], wanted: Wanted) -> list[Finding]:
    """Notice work that was meant for another part of the lesson, or for another lesson."""
    defined = {name for code in codes for name in code.tasks} & wanted.scored
    answered = {name for code in codes for name, text in code.definitions.items() if text}
    parts = Counter(wanted.other_parts[name] for name in sorted(answered - wanted.tasks.keys()))
    for part, count in parts.most_common(1):
        if not started or (count > len(started) and len(defined) < len(wanted.scored) / 2):
            return [Finding("other_part", detail=part)]
    count = sum(text.count("\ndef ") + text.count("\nclass ") for code in codes for _, text in code.pieces)
    has_module = any(code.module and code.tasks for code in codes)
    is_by_chance = len(defined) < _BY_CHANCE and count >= len(defined) + _MANY and not has_module
    has_answer_elsewhere = any(doubt.kind == "not_code" for code in codes for doubt in code.doubts)
    is_empty_module = any(code.module for code in codes) and not any(code.text.strip() for code in codes)
    if codes and (not defined or is_by_chance) and not (has_answer_elsewhere or is_empty_module):
        shown = ", ".join(code.shown for code in codes[:3])
        return [Finding("other_lesson", shown + " and more" * (len(codes) > 3))]
    return []
