"""Wording that the terminal, the pages and the report share."""

import json
import re
import shlex
import sys
from pathlib import PurePath

# Escapes, NUL, halves of surrogate pairs, and overrides that would turn the text after them.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# JSON allows these two bare, but some readers take them for the end of a line.
_ESCAPED_IN_JSON = re.compile(rf"{CONTROLS.pattern}|[\u2028\u2029]")
_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str).encode


def json_line(value: object) -> str:
    """Write a value as one line of JSON, which no reader splits and no terminal obeys."""
    line = _as_json(value)
    if line.isprintable():
        return line
    return _ESCAPED_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def printable(text: str) -> str:
    """Replace the characters that a terminal would obey."""
    return CONTROLS.sub("\ufffd", text)


def storable(text: str) -> str:
    """Remove a NUL or half an emoji, which JSON can spell but no file or database takes."""
    text = text.replace("\0", "")
    return text if text.isascii() else text.encode(errors="replace").decode()


def pluralise(count: int, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun: "1 post", "2,000 posts"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def rounded(estimate: float) -> int:
    """Round to two figures, so that an estimate does not look exact."""
    return int(float(f"{estimate:.2g}"))


def shell_word(word: str | PurePath, platform: str = sys.platform) -> str:
    """Quote one argument of a command that the user is to copy."""
    text = str(word)
    if platform != "win32":
        return shlex.quote(text)
    if re.fullmatch(r"[\w.:/\\-]+", text):
        return text
    # cmd and PowerShell both know doubled quotes. A backslash would escape the quote after it.
    return '"' + re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", text).replace('"', '""') + '"'
