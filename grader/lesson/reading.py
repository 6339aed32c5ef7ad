"""Reading the files that an author edits, and pointing to a line of one."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import inspect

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
    except msgspec.ValidationError as error:
        _check(path, "", value, inspect.type_info(kind), inspect.type_info(kind))
        raise InputError(f"{path}: {error}.") from None


def _check(path: Path, place: str, value: Any, kind: inspect.Type, top: Any) -> None:
    """Go through the tables ourselves, since msgspec tells where a fault lies only in words."""

    def refuse(cause: str, at: str = place) -> InputError:
        return InputError(f"{where(path, at)}: {cause}")

    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        fields = {field.name: field for field in kind.fields}
        for key in value:
            if key not in fields:
                advice = suggestion(key, fields)
                if any(field.name == key for field in top.fields):
                    advice = " It belongs at the top of the file, above every [table]."
                raise refuse(f"there is no key `{key}` here.{advice}", f"{place}.{key}")
        hints = {field.name: field.type for field in msgspec.structs.fields(kind.cls)}
        for name, field in fields.items():
            inner = f"{place}.{name}".lstrip(".")
            if name in value:
                _check(path, inner, value[name], field.type, top)
                try:
                    msgspec.convert(value[name], hints[name])
                except msgspec.ValidationError as error:
                    raise refuse(f"{inner}: {_wanted(hints[name]) or error}.", inner) from None
            elif field.required:
                raise refuse(f"{place and f'{place}: '}Missing the key `{name}`.")
    elif isinstance(kind, inspect.Metadata):
        _check(path, place, value, kind.type, top)
    elif isinstance(kind, inspect.DictType) and isinstance(value, dict):
        for key, item in value.items():
            _check(path, f"{place}.{key}", item, kind.value_type, top)
    elif isinstance(kind, inspect.ListType) and isinstance(kind.item_type, inspect.StructType):
        if isinstance(value, dict):
            raise refuse(f"{place}: Write [[{place}]], with two brackets.")
        for index, item in enumerate(value if isinstance(value, list) else []):
            _check(path, f"{place}[{index}]", item, kind.item_type, top)


def _wanted(hint: Any) -> str:
    """Say what a value must be, where msgspec would show a pattern or leave the choices out."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return f"Write one of {', '.join(arguments)}"
    if origin is Annotated and arguments[1].description:
        return f"Expected {arguments[1].description}"
    if origin is dict and get_args(arguments[1])[:1] == (float,):
        return "Expected a number from 0.01 up, without quotes, for each name"
    if origin is list and (each := _wanted(arguments[0])):
        return f"{each} in each entry of a list"
    return ""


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
