"""What all pages share: every value is escaped, and only the page's own style and script may run."""

import base64
import hashlib
import re
from functools import cache
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from ..grades.values import count, plain
from ..kit.loader.text import printable
from .pictures import picture_of
from .status import STATUS_WORDS, status_of


def template(name: str) -> jinja2.Template:
    return _environment().get_template(name)


@cache
def asset(*names: str) -> Markup:
    """Style sheets or scripts of templates/, joined."""
    return Markup("\n".join(_LOADER.get_source(_environment(), name)[0] for name in names))


@cache
def _allowed(text: str) -> Markup:
    """The source expression by which a Content-Security-Policy admits exactly this text."""
    return Markup(f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'")


def _anchor(student: str) -> str:
    return "s-" + hashlib.sha256(student.encode(errors="replace")).hexdigest()[:12]


def _ticks(text: str) -> Markup:
    """Messages put code between backticks."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _shown(value: object) -> object:
    if isinstance(value, float):
        return plain(value)
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_LOADER = jinja2.PackageLoader(__package__)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_LOADER,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"asset": asset, "words": STATUS_WORDS}
    environment.filters |= {
        "of": count,
        "allowed": _allowed,
        "anchor": _anchor,
        "picture": picture_of,
        "status": status_of,
        "ticks": _ticks,
        "page": lambda student: f"feedback/{quote(student, safe='')}.html",
    }
    return environment
