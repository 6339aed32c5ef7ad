"""Reading the files that an author edits, and pointing to a line of one."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec

from ..errors import InputError

Table = TypeVar("Table")


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence to append to a message, if `word` looks like a misspelling."""
    return "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(word, list(known), 1))


def read_text(path: Path) -> str:
    """Read a file that an author edits."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        lines = read_text(path).rstrip().split("\n")
        found = re.search(r"at line (\d+)", str(error))
        number = min(int(found[1]), len(lines)) if found else len(lines)
        # repr shows what cannot be seen, such as a no-break space.
        raise InputError(f"{path}:{number}: not valid TOML. {error}: {lines[number - 1][:100]!r}") from None
    except RecursionError:
        raise InputError(f"{path}: its values are nested too deeply.") from None


def read_table(path: Path, value: object, kind: type[Table]) -> Table:
    """Convert what a TOML file holds, or refuse it at the line of its first fault."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise refusal(path, *next(_faults("", value, kind, getattr(kind, "__struct_fields__", ())))) from None


def _faults(place: str, value: Any, kind: Any, top_keys: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield places and causes, the innermost first. msgspec tells where a fault lies only in words."""
    bare, *limits = get_args(kind) if get_origin(kind) is Annotated else [kind]
    origin, arguments, inside = get_origin(bare), get_args(bare), place and f"{place}."
    if isinstance(value, dict) and hasattr(bare, "__struct_fields__"):
        fields = {field.name: field for field in msgspec.structs.fields(bare)}
        for key in (key for key in value if key not in fields):
            advice = " It belongs at the top of the file, above every [table]." * (key in top_keys)
            yield inside + key, f"there is no key `{key}` here.{advice or suggestion(key, fields)}"
        for key, field in fields.items():
            if key in value:
                yield from _faults(inside + key, value[key], field.type, top_keys)
            elif field.required:
                yield place, f"{place and f'{place}: '}Missing the key `{key}`."
    elif isinstance(value, dict) and origin is dict:
        for key, item in value.items():
            yield from _faults(inside + key, item, arguments[1], top_keys)
    elif isinstance(value, dict) and origin is list and hasattr(arguments[0], "__struct_fields__"):
        yield place, f"{place}: Write [[{place}]], with two brackets."
    elif isinstance(value, list) and origin is list:
        for index, item in enumerate(value):
            yield from _faults(f"{place}[{index}]", item, arguments[0], top_keys)
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        # msgspec would leave the choices out, or show a pattern.
        choices = origin is Literal and f"Write one of {', '.join(arguments)}"
        described = limits and limits[0].description and f"Expected {limits[0].description}"
        yield place, f"{place}: {choices or described or error}."


def refusal(path: Path, place: str, cause: str) -> InputError:
    return InputError(f"{where(path, place)}: {cause}")


def where(path: Path, place: str) -> str:
    """Return the file and line of a place in a TOML file, such as `tasks[3].needs`."""
    lines, at = read_text(path).split("\n"), 0
    for key, index in re.findall(r"([^.\[\]]+)(?:\[(\d+)\])?", place):
        opens = re.compile(rf"\s*(\[+\s*(parts\.)?)?[\"']?{re.escape(key)}[\"']?\s*[\]=]")
        found = [number for number in range(at, len(lines)) if opens.match(lines[number])]
        # A part has a key `tasks` too, which is not the table [[tasks]].
        tables = [number for number in found if lines[number].lstrip().startswith("[[")] if index else []
        if found:
            at = tables[min(int(index), len(tables) - 1)] if tables else found[0]
    return f"{path}:{at + 1}"
