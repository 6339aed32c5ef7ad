"""Work that may be in a submission, but is not among what is graded."""

from collections import Counter

from ..kit.loader.findings import Finding
from . import names, source
from .code import Code, read_code
from .walk import Walk
from .wanted import Wanted

# Fewer tasks than this, in a file of many other definitions, may share their names by chance.
_BY_CHANCE, _MANY = 3, 5


def find_doubts(walk: Walk, codes: list[Code], chosen: list[Code], wanted: Wanted) -> list[Finding]:
    """`codes` is all that was read, and `chosen` what is graded, in the order of precedence."""
    answers: dict[str, Code] = {}
    for code in chosen:
        for name in code.started:
            if name not in answers or code.module == wanted.tasks[name]:
                answers[name] = code
    text = "\n".join(text for code in chosen for text in code.texts)
    doubts = [doubt for fault in walk.faults if (doubt := _unread(fault, text, wanted))]
    for code in codes:
        if code in chosen:
            doubts += code.doubts
            if code.module and not code.texts[0].strip():
                doubts.append(
                    Finding("unread", code.found.shown, _tasks_of(code.module, wanted), "it is empty")
                )
        elif not code.found.age:
            doubts += [doubt for doubt in code.doubts if doubt.kind == "not_code"]
        if others := [
            name for name in wanted.tasks if name in code.started and _differs(code, name, answers)
        ]:
            age = " of an earlier attempt" * (code.found.age > min((c.found.age for c in chosen), default=0))
            doubts.append(Finding("other_copy", code.found.shown + age, others))
    if missing := [name for name in wanted.tasks if name not in answers]:
        for code in read_code(walk.saved, Walk(), wanted):
            if saved := [name for name in missing if name in code.started]:
                doubts.append(Finding("not_code", code.found.shown, saved, "it is Jupyter's own saved copy"))
    return doubts + _misdirected(codes, answers, wanted)


def _unread(fault: Finding, code: str, wanted: Wanted) -> Finding | None:
    """A helper or a data file is no doubt by itself: a task that misses it will say so."""
    name = fault.where.rpartition("/")[2] if fault.kind == "refused" and fault.where != "The entry" else ""
    if module := wanted.module_of((name,)):
        return Finding("unread", fault.where, _tasks_of(module, wanted), fault.detail)
    is_helper = names.is_python(name) and name.partition(".")[0] in source.import_words([code])
    is_data = name and not names.is_code(name) and (name in code or not names.may_hold_code(name))
    if is_helper or is_data:
        return None
    return Finding("unread", fault.where, list(wanted.tasks), fault.detail)


def _tasks_of(module: str, wanted: Wanted) -> list[str]:
    return [name for name, home in wanted.tasks.items() if home == module]


def _differs(code: Code, name: str, answers: dict[str, Code]) -> bool:
    """An answer that a later attempt has replaced is no rival."""
    if name not in answers:
        return True
    graded = answers[name]
    return code.found.age <= graded.found.age and code.definitions[name] != graded.definitions[name]


def _misdirected(codes: list[Code], answers: dict[str, Code], wanted: Wanted) -> list[Finding]:
    """Notice work that was meant for another part of the lesson, or for another lesson."""
    defined = {name for code in codes for name in code.tasks} & wanted.scored
    started = answers.keys() & wanted.scored
    elsewhere = {
        name for code in codes for name, text in code.definitions.items() if text
    } - wanted.tasks.keys()
    if elsewhere:
        [(part, count)] = Counter(wanted.other_parts[name] for name in sorted(elsewhere)).most_common(1)
        if not started or (count > len(started) and len(defined) < len(wanted.scored) / 2):
            return [Finding("other_part", detail=part)]
    is_by_chance = (
        len(defined) < _BY_CHANCE
        and not any(code.module and code.tasks for code in codes)
        and sum(text.count("\ndef ") + text.count("\nclass ") for code in codes for text in code.texts)
        >= len(defined) + _MANY
    )
    has_answer_elsewhere = any(doubt.kind == "not_code" for code in codes for doubt in code.doubts)
    has_code = any(text.strip() for code in codes for text in code.texts)
    is_empty_module = not has_code and any(code.module for code in codes)
    if codes and (not defined or is_by_chance) and not (has_answer_elsewhere or is_empty_module):
        shown = ", ".join(code.found.shown for code in codes[:3])
        return [Finding("other_lesson", shown + " and more" * (len(codes) > 3))]
    return []
