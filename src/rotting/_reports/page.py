"""Self-contained HTML pages, in one look: `templates/base.css` and `templates/tables.js`."""

import base64
import hashlib
from functools import cache
from typing import Any

import jinja2

from rotting._reports.svg_plots import COLOURS, COLOURS_ON_DARK, svg

__all__ = ["COLOURS", "colour", "page_headers", "plot_text", "printable", "render", "svg"]


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def plot_text(text: str) -> str:
    """A user's text for a Matplotlib label, which would take $x$ for a formula."""
    return printable(text).replace("$", r"\$")


def printable(text: str) -> str:
    """A user's text without the control characters that would steer a terminal."""
    return "".join(" " if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rotting._reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(COLOURS=COLOURS, COLOURS_ON_DARK=COLOURS_ON_DARK)
    return templates


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


@cache
def page_headers(*scripts: str, loads_files: bool = False) -> dict[str, str]:
    """The headers to serve a page with. It may run the tables' script and these, inline.

    So a name that escaped its quoting could still run none of its own.
    """
    digests = [hashlib.sha256(render(name).encode()).digest() for name in ("tables.js", *scripts)]
    allowed = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    own = " 'self'" if loads_files else ""
    policy = (
        f"default-src 'none'; script-src {allowed}{own}; style-src 'unsafe-inline'{own}; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    )
    return {
        "Content-Security-Policy": policy,
        "Cache-Control": "no-store",
        "Referrer-Policy": "strict-origin",
        "X-Content-Type-Options": "nosniff",
    }
