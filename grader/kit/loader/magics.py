"""IPython's additions to Python, made harmless line for line.

IPython's own transformer would turn the body of a `%%time` cell into a string, and is slow to import.
"""

import re

from .scanning import pattern, statement_end

_CELL_MAGIC = pattern(r"(?:[ \t]*+(?:#[^\n]*+)?\n)*+[ \t]*+(%%(\w++)([^\n]*+))")
_RUNS_ITS_BODY = {"time", "timeit", "capture", "prun", "debug", "python", "python3", "memit", "pypy"}
_WRITES_ITS_BODY = {"writefile", "file"}
_PROMPT = pattern(r"^[ \t]*+(?:>>>|\.\.\.:?|In \[\d++\]:)(?: |$)", re.M)
_FIRST_INDENT = pattern(r"(?:[ \t]*+(?:#[^\n]*+)?\n)*+([ \t]*+)")
_MAY_HOLD_MAGIC = pattern(r"[%!?]|\binstall\b|^(?:cd|ls|pwd|mkdir)\b", re.M)

_TARGET = r"(?P<target>[\w.,()\[\]* \t]++=[ \t]*+)?"
_REST = r"(?:[^\n\\]++|\\\n?)*+"
_TIMED = pattern(rf"(?P<indent>[ \t]*+){_TARGET}%time[ \t]++(?=[^\s#%!?-])")
_RUN = pattern(
    r"(?P<indent>[ \t]*+)%run[ \t]++(?:-i[ \t]++)?['\"]?(?:\./)?"
    r"(?P<path>[\w/]++)(?:\.py|\.ipynb)?['\"]?[ \t]*+$",
    re.M,
)
_ENV = pattern(r"(?P<indent>[ \t]*+)%(?:set_)?env[ \t]++(?P<name>\w++)[= ](?P<value>[^\n]*+)")
# Only a plain path below the working folder: any other is of the student's own machine.
_FOLDER = pattern(
    r"(?P<indent>[ \t]*+)(?:%?(?P<cd>cd)|[%!]?mkdir(?:[ \t]++-p)?)[ \t]++"
    r"(?:\./)?(?P<path>\w[\w/-]*+)[ \t]*+$",
    re.M,
)
_RESET = pattern(r"(?P<indent>[ \t]*+)%reset(?:[ \t]++-[fs]++)*+[ \t]*+$", re.M)
_ESCAPED = pattern(rf"(?P<indent>[ \t]*+){_TARGET}[%!]{_REST}")
_HELP_OR_SHELL = pattern(
    r"(?P<indent>[ \t]*+)(?:"
    r"\?[^\n]*+|[\w.*\[\]]++\?\??[ \t]*+(?:#[^\n]*+)?$"
    # IPython takes the commonest commands without their %.
    rf"|(?:pip3?|conda)[ \t]++install\b{_REST}|cd[ \t]++[\w/~.][^\n=(]*+$|ls[ \t]++-\w++$"
    r")",
    re.M,
)


def written_file(cell: str) -> tuple[str, str] | None:
    """Return the path and the text of the file that a `%%writefile` cell makes."""
    magic = _CELL_MAGIC.match(cell)
    if not magic or magic[2] not in _WRITES_ITS_BODY or not magic[3].split():
        return None
    return magic[3].split()[-1].strip("'\"").removeprefix("./"), cell[magic.end() + 1 :].removesuffix(
        "\n"
    ) + "\n"


def plain_python(cell: str) -> str:
    if magic := _CELL_MAGIC.match(cell):
        writes_python = magic[2] in _WRITES_ITS_BODY and ".py" in magic[3].lower()
        if magic[2] not in _RUNS_ITS_BODY and not writes_python:
            return "\n" * cell.count("\n")
        cell = cell[: magic.start(1)] + cell[magic.end() :]
    if _PROMPT.match(cell.lstrip("\n")) and not cell.lstrip().startswith("..."):
        cell = _PROMPT.sub("", cell)
    # IPython accepts a cell that is indented as a whole.
    if (first := _FIRST_INDENT.match(cell)) and first[1]:
        cell = "\n".join(line.removeprefix(first[1]) for line in cell.split("\n"))
    if not _MAY_HOLD_MAGIC.search(cell):
        return cell
    # Only the start of a logical line can be a magic: `% 2` inside brackets is arithmetic.
    lines, start = [], 0
    while start <= len(cell):
        if match := _TIMED.match(cell, start):
            end = statement_end(cell, match.end())
            lines.append(match["indent"] + (match["target"] or "") + cell[match.end() : end])
        elif translated := _with_an_effect(cell, start):
            end = translated[0].end()
            lines.append(translated[0]["indent"] + translated[1])
        elif match := _ESCAPED.match(cell, start) or _HELP_OR_SHELL.match(cell, start):
            end, target = match.end(), match.groupdict().get("target")
            lines.append(
                match["indent"] + (f"{target}[]" if target else "pass") + "\n" * match[0].count("\n")
            )
        else:
            end = statement_end(cell, start)
            lines.append(cell[start:end])
        start = end + 1
    return "\n".join(lines)


def _with_an_effect(cell: str, start: int) -> tuple[re.Match[str], str] | None:
    """Match a magic whose effect an answer may rely on, and return Python that does the same."""
    os = "__import__('os')"
    if (match := _RUN.match(cell, start)) and not match["indent"]:
        return match, f"from {match['path'].replace('/', '.')} import *"
    if match := _ENV.match(cell, start):
        return match, f"{os}.environ[{match['name']!r}] = {match['value'].strip()!r}"
    if match := _FOLDER.match(cell, start):
        path = repr(match["path"])
        if match["cd"]:
            return match, f"{os}.path.isdir({path}) and {os}.chdir({path})"
        return match, f"{os}.makedirs({path}, exist_ok=True)"
    if match := _RESET.match(cell, start):
        return match, "get_ipython().reset()"
    return None
