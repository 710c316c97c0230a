"""Web pages from Jinja templates, in which users' text stays text."""

from collections.abc import Callable
from typing import Any

import jinja2

# Control characters, and those that turn the direction of the text after them.
_UNSEEN = (
    *range(9),
    *range(11, 32),
    *range(127, 160),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
)
_SHOWN = {code: ascii(chr(code)).strip("'") for code in _UNSEEN}


def _as_text(value: Any) -> Any:
    return value.translate(_SHOWN) if type(value) is str else value


def load_template(package: str, name: str, **filters: Callable[..., str]) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= filters
    return environment.get_template(name)
