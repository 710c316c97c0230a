"""Reading the text of a spec, such as "search(budget=200)". Nothing in it is run."""

import ast
import os
import re
from typing import Any

from turkeypigs_env.support import checks

_WITH_SETTINGS = re.compile(r"(.+)\(([^()]*)\)", re.DOTALL)
_WITH_NESTED_SETTINGS = re.compile(r"([^()]+)\((.*)\)", re.DOTALL)
# In the last way to match, a folder's closing backslash stands before the quote.
_STRING = re.compile(
    r"""(?P<prefix>\w*)(?P<quote>['"])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*|[^'"]*)(?P=quote)"""
)
_ONE_ESCAPE = re.compile(r"\\([abfnrtv]|[0-7]{1,3}|(x|u..|U.{6})[0-9a-fA-F]{2}|N\{.*\})")


def split(spec: str) -> tuple[str, str]:
    """A spec's head, and the settings in brackets after it."""
    match = _WITH_SETTINGS.fullmatch(spec) or _WITH_NESTED_SETTINGS.fullmatch(spec)
    return (match[1].strip(), match[2]) if match and not os.path.exists(spec) else (spec, "")


def _keeping_backslashes(string: re.Match[str]) -> str:
    r"""In 'runs\new' it is a path's. Doubled ones, escaped quotes and '\n' alone are Python's."""
    prefix, quote, text = string.groups()
    if prefix or _ONE_ESCAPE.fullmatch(text):
        return string[0]
    escaped = re.sub(r"""(\\[\\'"])|\\""", lambda found: found[1] or "\\\\", text)
    is_network_path = text.startswith("\\\\") and text[2:3] != "\\" and escaped != text
    return quote + "\\\\" * is_network_path + escaped + quote


def read_settings(spec: str, written: str, allowed: tuple[str, ...] | None) -> dict[str, Any]:
    """Read "budget=200, style=greedy". Bare words are text."""

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return {"true": True, "false": False}.get(node.id.lower(), node.id)
        return ast.literal_eval(node)

    try:
        written = _STRING.sub(_keeping_backslashes, written)
        call: Any = ast.parse(f"settings({written})", mode="eval").body
        unnamed = [value(node) for node in call.args]
        named = {keyword.arg: value(keyword.value) for keyword in call.keywords}
        settings = dict(zip((allowed or ())[: len(unnamed)], unnamed, strict=True))
        if len(named) != len(call.keywords) or None in named or named.keys() & settings:
            raise ValueError
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError(
            f"cannot read the settings of {spec!r}; write each once, as in search(budget=200)"
        ) from None
    settings |= named
    return settings if allowed is None else dict(checks.mapping(settings, spec, allowed))
