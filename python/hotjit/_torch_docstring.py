"""torch pastes a docstring between two quotes. This spells it so that Clang reads it as text."""

import re

# Each escape can be read in one way only, which keeps the match linear.
_ESCAPE = (
    r"\\(?:x[0-9a-fA-F]+(?![0-9a-fA-F])|[0-7]{3}|[0-7]{1,2}(?![0-7])"
    r"|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[^xuU0-7\r])"
)
# What g++ takes for the inside of one string literal, or of several in a row.
_LITERALS = re.compile(rf'(?:[^"\\\n\r]|{_ESCAPE}|"\s*")*', re.DOTALL)


def _is_character(code: int) -> bool:
    return code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF


def _as_gcc_reads(match: re.Match[str]) -> str:
    """g++ only warns of a few escapes that Clang refuses."""
    escape = match[0]
    kind = escape[1]
    if kind in "oN":
        return kind
    if kind in "uU" and not _is_character(int(escape[2:], 16)):
        return "\\" + escape
    if kind in "x01234567":
        byte = int(escape[2:], 16) if kind == "x" else int(escape[1:], 8)
        return escape if byte < 256 else f"\\{byte % 256:03o}"
    return escape


def spell(doc: str) -> str:
    """A docstring that compiles under torch keeps its escapes. Any other is taken as plain text."""
    if _LITERALS.fullmatch(doc):
        return re.sub(_ESCAPE, _as_gcc_reads, doc)
    return re.sub(r'["\\?\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", doc)
